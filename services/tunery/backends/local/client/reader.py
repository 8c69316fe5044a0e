"""Reads the experiments of one home folder.

It imports neither gRPC nor the controller until it reads points, so that `list` and `show` answer at once.
"""

from collections.abc import AsyncIterator, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from functools import partial
from typing import TYPE_CHECKING, Self

from tunery.backends.client import Curves, TrialTracker
from tunery.backends.local.client.live_status import live_experiment, live_trial
from tunery.backends.local.store.database import ExperimentDatabase, database_url
from tunery.backends.local.store.home import ExperimentFolder, Home
from tunery.backends.local.store.locks import is_locked
from tunery.backends.local.store.output import read_output
from tunery.backends.local.store.privacy import make_private
from tunery.backends.local.store.state import StateFile
from tunery.backends.local.store.tracking import StateTracker
from tunery.errors import Damaged, NotFound, TemporaryError
from tunery.excerpt import last_bytes
from tunery.hints import command
from tunery.spec.model.experiment import Experiment
from tunery.spec.model.trial import Trial

if TYPE_CHECKING:
    from tunery.metrics.source import Point


class LocalReader:
    def __init__(self, home: Home, db: str | None = None) -> None:
        make_private(home.path)
        self._home = home
        self._db = db
        self._sound: dict[str, int] = {}
        """When each state file had been written as it passed its check."""

    async def experiments(self) -> list[Experiment]:
        return [each for _, each in self._listing() if isinstance(each, Experiment)]

    async def damaged(self) -> dict[str, str]:
        return {name: str(each) for name, each in self._listing() if isinstance(each, Damaged)}

    def _listing(self) -> Iterator[tuple[str, Experiment | Damaged]]:
        for name in self._home.names():
            try:
                yield name, self._checked(name)
            except Damaged as damage:
                yield name, damage
            except NotFound:
                continue  # It is being created or deleted.

    async def experiment(self, name: str) -> Experiment:
        return self._checked(name)

    def _checked(self, name: str) -> Experiment:
        folder = self._home.folder(name)
        with self._opened(name) as (state, experiment):
            # A controller has checked the file at its start, and changes it all the time.
            if not is_locked(folder.lock):
                with suppress(FileNotFoundError):
                    if self._sound.get(name) != (written := folder.state.stat().st_mtime_ns):
                        state.check()
                        self._sound[name] = written
            return live_experiment(folder, state, experiment)

    async def trials(self, name: str) -> list[Trial]:
        return list(await self.each_trial(name))

    async def each_trial(self, name: str) -> Iterator[Trial]:
        await self.experiment(name)

        def read() -> Iterator[Trial]:
            with self._opened(name) as (state, _):
                yield from map(partial(live_trial, self._home.folder(name)), state.trials())

        return read()

    async def trial(self, trial_name: str) -> Trial:
        return self._find(trial_name)

    async def track_trials(self, name: str) -> TrialTracker:
        folder = self._home.folder(name)
        return StateTracker(folder.state, partial(live_trial, folder))

    async def log(self, trial_name: str, *, follow: bool) -> AsyncIterator[bytes]:
        folder = self._home.folder(self._find(trial_name).experiment_name)

        def more_to_come() -> bool:
            status = self._find(trial_name).status
            alive = is_locked(folder.lock) or is_locked(folder.attempt_record(trial_name, status.attempt))
            return follow and alive and not status.outcome

        async for chunk in read_output(folder.output(trial_name), more_to_come):
            yield chunk

    async def log_tail(self, trial_name: str, size: int) -> bytes:
        return last_bytes(self._home.folder(self._find(trial_name).experiment_name).output(trial_name), size)

    async def points(self, trial_name: str) -> AsyncIterator["Point"]:
        from tunery.backends.local.services.readers import read_points

        async for point in read_points(self._database_of(trial_name), trial_name):
            yield point

    async def curves(self, trial_names: Sequence[str], metrics: Sequence[str], max_points: int) -> Curves:
        from tunery.backends.local.services.readers import read_curves

        if not (first := next(filter(None, map(self._look_up, trial_names)), None)):
            return {}
        with self._opened(first.experiment_name) as (state, _):
            known = [name for name in trial_names if state.trial(name)]
        return await read_curves(self._database_of(known[0]), known, metrics, max_points)

    def _database_of(self, trial_name: str) -> ExperimentDatabase:
        folder = self._home.folder(self._find(trial_name).experiment_name)
        with self._opened(folder.name) as (state, _):
            return ExperimentDatabase(folder.name, self._database(folder, state), state.placement().db_id)

    async def files(self, trial_name: str) -> str | None:
        return self.files_in(await self.experiment(self._find(trial_name).experiment_name), trial_name)

    def files_in(self, experiment: Experiment, trial_name: str, inside: str = "") -> str | None:
        return str(self._home.folder(experiment.metadata.name).trial(trial_name) / inside)

    async def namespaces(self) -> list[str]:
        return [""]

    async def within(self, namespace: str) -> Self:
        if namespace:
            raise NotFound(f"there is no namespace {namespace}: these are the experiments of one machine")
        return self

    async def close(self) -> None:
        """Nothing stays open between calls."""

    async def _check_database(self, name: str) -> None:
        """Refuses another database before anything is changed. One that is unavailable is checked later."""
        from tunery.backends.local.services.readers import check_database

        if name not in self._home.names():
            return
        with suppress(TemporaryError, NotFound), self._opened(name) as (state, _):
            if (placement := state.placement()).db and placement.db_id:
                url = self._database(self._home.folder(name), state)
                await check_database(ExperimentDatabase(name, url, placement.db_id))

    def _database(self, folder: ExperimentFolder, state: StateFile) -> str:
        return database_url(self._home, folder.name, state.placement(), self._db)

    @contextmanager
    def _opened(self, name: str, *, to_write: bool = False) -> Iterator[tuple[StateFile, Experiment]]:
        folder = self._home.folder(name)
        try:
            if name in self._home.names():
                with closing(StateFile(folder.state, only_read=not to_write)) as state:
                    if experiment := state.experiment():
                        yield state, experiment
                        return
                    if folder.records() or not is_locked(folder.lock):
                        raise state.damaged("it holds no experiment")
        except TemporaryError:
            if folder.state.exists():
                raise
        raise self._home.no_experiment(name)

    def _look_up(self, trial_name: str) -> Trial | None:
        for name in sorted(self._home.names(), key=lambda name: not trial_name.startswith(name)):
            try:
                with self._opened(name) as (state, _):
                    if trial := state.trial(trial_name):
                        return live_trial(self._home.folder(name), trial)
            except NotFound:
                continue
            except Damaged:
                if trial_name.rpartition("-")[0] == name:
                    raise
        return None

    def _find(self, trial_name: str) -> Trial:
        if trial := self._look_up(trial_name):
            return trial
        names = self._home.names()
        listing = f"{command('trials', trial_name if trial_name in names else 'EXPERIMENT')} lists them"
        raise NotFound(f"there is no trial {trial_name} in {self._home.path}; {listing}")
