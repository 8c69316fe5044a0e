"""Which database holds a local experiment's points."""

import os
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from tunery.backends.local.store.home import Home
from tunery.backends.local.store.state import Placement, StateFile
from tunery.db_manager.environment import choose_database
from tunery.db_manager.url import DatabaseUrl
from tunery.errors import InvalidInput, Refused
from tunery.hints import option


class ExperimentDatabase(NamedTuple):
    name: str
    """The experiment's."""
    url_text: str
    id: str | None
    """None until the experiment has been run by a release that records it."""

    @property
    def url(self) -> DatabaseUrl:
        return choose_database(self.url_text, os.environ)

    def check_id(self, found: str | None) -> None:
        if self.id not in (None, found):
            raise Refused(
                f"the points of {self.name} are not in {self.url}, which is another database than the one it "
                f"was run with: name that one with {option('db')}, or restore it from a backup",
                reason="WrongDatabase",
            )


def trials_that_may_use(url: DatabaseUrl) -> set[str]:
    """Those of the current home, and of the home that an SQLite file lies in."""
    homes = {Home.at(), *([Home.at(Path(url.database).resolve().parent)] if url.kind == "sqlite" else [])}
    names: set[str] = set()
    for folder in (home.folder(name) for home in homes for name in home.names()):
        with closing(StateFile(folder.state)) as state:
            names.update(state.trial_names() if state.experiment() else ())
    return names


def new_placement(workdir: Path, db: str | None) -> Placement:
    """A password is never stored: a state folder gets copied, archived and shared."""
    if db is None:
        return Placement(str(workdir), None)
    url = DatabaseUrl.parse(db)
    return Placement(str(workdir), str(url), db_has_password=bool(url.password))


def database_url(home: Home, name: str, placement: Placement, db: str | None) -> str:
    """The URL for the experiment's DB manager. `db` is what the user gave this time, if anything."""
    stored = placement.db or f"sqlite://{home.default_db}"
    if db is None or (placement.former_db and _is_like(db, placement.former_db)):
        if placement.db_has_password and not {"DB_PASSWORD", "TUNERY_DB_PASSWORD_FILE"} & set(os.environ):
            raise InvalidInput(
                f"the points of {name} are in {stored}, whose password is not stored: "
                "set DB_PASSWORD, or give the URL again in TUNERY_DB"
            )
        return stored
    if not _is_like(db, stored):
        raise Refused(f"the points of {name} are in {stored}, not in {DatabaseUrl.parse(db)}")
    return db


def _is_like(one: str, other: str) -> bool:
    """A server may move and its users may change. Whether it is the same, only the database's id tells."""
    return len({(url.kind, url.database) for url in map(DatabaseUrl.parse, (one, other))}) == 1
