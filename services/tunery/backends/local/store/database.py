"""Which database holds a local experiment's points."""

import os
from pathlib import Path

from tunery.backends.local.store.home import Home
from tunery.backends.local.store.state import Placement
from tunery.db_manager.url import DatabaseUrl
from tunery.errors import InvalidInput, Refused
from tunery.hints import option


def new_placement(workdir: Path, db: str | None) -> Placement:
    """A password is never stored: a state folder gets copied, archived and shared."""
    if db is None:
        return Placement(str(workdir), None)
    url = DatabaseUrl.parse(db)
    return Placement(str(workdir), str(url), db_has_password=bool(url.password))


def database_url(home: Home, name: str, placement: Placement, db: str | None) -> str:
    """The URL for the experiment's DB manager. `db` is what the user gave this time, if anything."""
    stored = placement.db or f"sqlite://{home.default_db}"
    if db is None:
        if placement.db_has_password and not {"DB_PASSWORD", "TUNERY_DB_PASSWORD_FILE"} & set(os.environ):
            raise InvalidInput(
                f"the points of {name} are in {stored}, whose password is not stored: "
                f"give the URL again with {option('db')} or TUNERY_DB, or set DB_PASSWORD"
            )
        return stored
    given, known = DatabaseUrl.parse(db), DatabaseUrl.parse(stored)
    # A server may move and its users may change, but the points are not in another database.
    if (given.kind, given.database) != (known.kind, known.database):
        raise Refused(f"the points of {name} are in {stored}, not in {given}")
    return db
