"""The experiments of one home folder.

What only reads imports neither gRPC nor the controller, so that `list` and `show` answer at once.
"""

import asyncio
import os
import uuid
from collections.abc import AsyncIterator, Iterator, Sequence
from contextlib import asynccontextmanager, closing, contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from tunery.backends.client import Curves, DesiredState, Observer, TrialTracker
from tunery.backends.local.store.database import database_url, new_placement
from tunery.backends.local.store.home import ExperimentFolder, Home
from tunery.backends.local.store.locks import is_locked, try_lock
from tunery.backends.local.store.output import read_output
from tunery.backends.local.store.state import StateFile
from tunery.backends.local.store.tracking import StateTracker
from tunery.errors import InvalidInput, NotFound, Refused
from tunery.excerpt import last_bytes
from tunery.spec.model.experiment import Experiment
from tunery.spec.model.status import Condition
from tunery.spec.model.trial import Trial
from tunery.timestamps import now_text
from tunery_algorithms.text import did_you_mean

if TYPE_CHECKING:
    import grpc

    from tunery.backends.local.services.readers import ReaderProcesses
    from tunery.metrics.source import Point
    from tunery.spec.files.manifest import Manifest

_LOCK_TRIES = 10
_LOCK_PAUSE_SECONDS = 0.05


class _AlreadyRunning(Refused):
    reason = "AlreadyRunning"

    def __init__(self, experiment: Experiment, process: str) -> None:
        name = experiment.metadata.name
        super().__init__(
            f"{name} is already running, in process {process}; see how it goes with `tunery show {name}`, "
            "or give it new budgets with `tunery run --detach`"
        )
        self.experiment = experiment


class LocalClient:
    def __init__(self, home: Home, db: str | None = None) -> None:
        self._home = home
        self._db = db
        self._managers: ReaderProcesses | None = None

    async def start(self, manifest: "Manifest", experiment: Experiment, observer: Observer) -> Experiment:
        from tunery.backends.local.detached import detach

        try:
            async with self._submitted(manifest, experiment, observer) as (folder, state, lock):
                detach(folder, lock, self._database(folder, state))
        except _AlreadyRunning as running:
            return await self._hand_over(running, observer)
        return await self.experiment(folder.name)

    async def _hand_over(self, running: "_AlreadyRunning", observer: Observer) -> Experiment:
        """Give new budgets to the process that drives the experiment."""
        name = running.experiment.metadata.name
        with self._opened(name) as (state, stored):
            edited = _to_store(running.experiment, stored)
            if edited.spec == stored.spec:
                raise running
            state.put_experiment(edited)
        observer.notice(f"{name} is already running, and takes up the new budgets")
        return await self.set_desired_state(name, edited.spec.desired_state or "Running")

    async def run(self, manifest: "Manifest", experiment: Experiment, observer: Observer) -> Experiment:
        from tunery.backends.local.controller import LocalController

        async with self._submitted(manifest, experiment, observer) as (folder, state, _):
            return await LocalController(folder, state, self._database(folder, state), observer).run()

    @asynccontextmanager
    async def _submitted(
        self, manifest: "Manifest", experiment: Experiment, observer: Observer
    ) -> AsyncIterator[tuple[ExperimentFolder, StateFile, int]]:
        """Store the experiment, or its new budgets, and hold its lock."""
        from tunery.backends.local.trials.admission import admit
        from tunery.spec.files.manifest import inline_templates

        experiment = inline_templates(manifest, experiment)
        folder, workdir = self._home.folder(experiment.metadata.name), manifest.path.absolute().parent
        experiment, notices = admit(experiment, folder, workdir)
        experiment = await self._warmed(experiment, notices)
        placement = new_placement(workdir, self._db)
        self._home.create()
        lock = await _lock(folder)
        if lock is None:
            raise _AlreadyRunning(experiment, folder.lock.read_text().strip())
        with os.fdopen(lock, "w"):
            folder.path.mkdir(parents=True, exist_ok=True)
            with closing(StateFile(folder.state, create=True)) as state:
                if stored := state.experiment():
                    self._database(folder, state)
                    placement = state.placement()._replace(workdir=str(workdir))
                experiment = _to_store(experiment, stored)
                state.put_experiment(experiment, placement)
                for notice in notices:
                    observer.notice(notice)
                observer.experiment_changed(experiment)
                yield folder, state, lock

    async def _warmed(self, experiment: Experiment, notices: list[str]) -> Experiment:
        """A driver sees only its own experiment, so the results of another are copied here."""
        from tunery.spec.search.warm_start import PATH, source_to_copy, with_copied_results

        if (source := source_to_copy(experiment)) is None:
            return experiment
        with suppress(NotFound), self._opened(experiment.metadata.name):
            return experiment
        try:
            experiment, note = with_copied_results(experiment, await self.trials(source))
        except NotFound as error:
            raise InvalidInput(f"{PATH}.experiment: {error}") from None
        notices += filter(None, [note])
        return experiment

    async def experiments(self) -> list[Experiment]:
        found = []
        for name in self._home.names():
            with closing(StateFile(self._home.folder(name).state)) as state:
                found += [self._as_it_stands(each) for each in [state.experiment()] if each]
        return found

    async def experiment(self, name: str) -> Experiment:
        with self._opened(name) as (_, experiment):
            return self._as_it_stands(experiment)

    async def trials(self, name: str) -> list[Trial]:
        return list(await self.each_trial(name))

    async def each_trial(self, name: str) -> Iterator[Trial]:
        def read() -> Iterator[Trial]:
            with self._opened(name) as (state, _):
                yield from state.trials()

        return read()

    async def trial(self, trial_name: str) -> Trial:
        return self._find(trial_name)

    async def track_trials(self, name: str) -> TrialTracker:
        return StateTracker(self._home.folder(name).state)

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
        from tunery.backends.stored_points import read_points

        async with await self._db_manager_of(trial_name) as channel:
            async for point in read_points(channel, trial_name):
                yield point

    async def curves(self, trial_names: Sequence[str], metrics: Sequence[str], max_points: int) -> Curves:
        from tunery.backends.stored_points import read_curves

        if not trial_names:
            return {}
        async with await self._db_manager_of(trial_names[0]) as channel:
            return await read_curves(channel, trial_names, metrics, max_points)

    async def _db_manager_of(self, trial_name: str) -> "grpc.aio.Channel":
        from tunery.backends.local.services.readers import ReaderProcesses

        folder = self._home.folder(self._find(trial_name).experiment_name)
        with self._opened(folder.name) as (state, _):
            db_url = self._database(folder, state)
        self._managers = self._managers or ReaderProcesses()
        return await self._managers.channel(folder, db_url)

    async def files(self, trial_name: str) -> str | None:
        return str(self._home.folder(self._find(trial_name).experiment_name).trial(trial_name))

    async def set_desired_state(self, name: str, state: DesiredState) -> Experiment:
        from tunery.backends.local.controller import LocalController
        from tunery.backends.local.detached import detach
        from tunery.backends.local.trials.function import check_function_loads
        from tunery.controller.rules.experiment_rules import is_finished

        folder = self._home.folder(name)
        with self._opened(name) as (file, experiment):
            spec = experiment.spec.model_copy(update={"desired_state": None if state == "Running" else state})
            file.put_experiment(experiment.model_copy(update={"spec": spec}))
            # A run that holds the lock sees the edit. If there is none, or it exits first, we take over.
            while state != "Paused" and (current := file.experiment()) and not is_finished(current):
                if (lock := await _lock(folder)) is not None:
                    with os.fdopen(lock, "w"):
                        if state == "Running":
                            file.migrate()
                            workdir = Path(file.placement().workdir)
                            check_function_loads(file.experiment() or current, folder, workdir)
                            detach(folder, lock, self._database(folder, file))
                        else:
                            await LocalController(
                                folder, file, self._database(folder, file), Observer()
                            ).run()
                    break
                if state == "Running" and not current.status.outcome:
                    break
        return await self.experiment(name)

    async def delete(self, name: str) -> None:
        from tunery.backends.local.controller import LocalController

        folder = self._home.folder(name)
        with self._opened(name) as (state, experiment):
            db_url = self._database(folder, state)
            metadata = experiment.metadata.model_copy(update={"deletion_timestamp": now_text()})
            state.put_experiment(experiment.model_copy(update={"metadata": metadata}))
        # A run that holds the lock sees the mark, does the work and exits.
        self._home.create()
        while (lock := await _lock(folder)) is None:
            pass
        with os.fdopen(lock, "w"):
            if folder.state.exists():
                with self._opened(name) as (state, remaining):
                    if remaining.metadata.deletion_timestamp:
                        await LocalController(folder, state, db_url, Observer()).delete()

    async def namespaces(self) -> list[str]:
        return [""]

    async def within(self, namespace: str) -> "LocalClient":
        if namespace:
            raise NotFound(f"there is no namespace {namespace}: these are the experiments of one machine")
        return self

    async def close(self) -> None:
        if self._managers:
            await self._managers.close()

    def _database(self, folder: ExperimentFolder, state: StateFile) -> str:
        return database_url(self._home, folder.name, state.placement(), self._db)

    @contextmanager
    def _opened(self, name: str) -> Iterator[tuple[StateFile, Experiment]]:
        names = self._home.names()
        if name in names:
            with closing(StateFile(self._home.folder(name).state)) as state:
                if experiment := state.experiment():
                    yield state, experiment
                    return
        raise NotFound(f"there is no experiment {name}{did_you_mean(name, names)} in {self._home.path}")

    def _find(self, trial_name: str) -> Trial:
        names = self._home.names()
        for name in sorted(names, key=lambda name: not trial_name.startswith(name)):
            with closing(StateFile(self._home.folder(name).state)) as state:
                if state.experiment() and (trial := state.trial(trial_name)):
                    return trial
        listing = f"`tunery trials {trial_name if trial_name in names else 'EXPERIMENT'}` lists them"
        raise NotFound(f"there is no trial {trial_name} in {self._home.path}; {listing}")

    def _as_it_stands(self, experiment: Experiment) -> Experiment:
        """Neither a kill nor a full disk can be recorded, so they are added on reading."""
        status, name = experiment.status, experiment.metadata.name
        conditions = [each for each in status.conditions if each.type != "Waiting"]
        if is_locked(self._home.folder(name).lock):
            if not self._home.is_full():
                return experiment
            message = f"the disk that holds {self._home.path} is full; it goes on once there is room"
            conditions.insert(-1, Condition(type="Waiting", reason="DiskFull", message=message))
            return experiment.model_copy(
                update={"status": status.model_copy(update={"conditions": conditions})}
            )
        if experiment.metadata.deletion_timestamp or not status.outcome:
            command = "delete" if experiment.metadata.deletion_timestamp else "resume"
            message = f"nothing drives it; `tunery {command} {name}` takes it up again"
            conditions.insert(-1, Condition(type="Waiting", reason="Interrupted", message=message))
        status = status.model_copy(update={"conditions": conditions, "services": None})
        return experiment.model_copy(update={"status": status})


async def _lock(folder: ExperimentFolder) -> int | None:
    for _ in range(_LOCK_TRIES):
        if (lock := try_lock(folder.lock)) is not None:
            os.ftruncate(lock, 0)
            os.write(lock, f"{os.getpid()}\n".encode())
            return lock
        await asyncio.sleep(_LOCK_PAUSE_SECONDS)
    return None


def _to_store(experiment: Experiment, stored: Experiment | None) -> Experiment:
    from tunery.backends.resubmission import check_resubmission

    if stored:
        check_resubmission(stored, experiment)
        spec = experiment.spec.model_copy(update={"warm_start": stored.spec.warm_start})
        return stored.model_copy(update={"spec": spec})
    identity = {"uid": str(uuid.uuid4()), "creation_timestamp": now_text()}
    return experiment.model_copy(update={"metadata": experiment.metadata.model_copy(update=identity)})
