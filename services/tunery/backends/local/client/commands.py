"""Runs, edits and deletes the experiments of one home folder. What runs them is imported on first use."""

import asyncio
import os
from contextlib import closing, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from tunery.backends.client import DesiredState, Edit, Observer, Rights, refuse_if_deleted, with_spec
from tunery.backends.local.client.reader import LocalReader
from tunery.backends.local.store.home import ExperimentFolder
from tunery.backends.local.store.locks import acquire, holder, is_held_for_a_run, is_locked
from tunery.backends.local.store.state import NoRoom
from tunery.errors import Conflict, Damaged, NotFound, Refused, TemporaryError
from tunery.hints import command, option
from tunery.spec.model.experiment import Experiment
from tunery.timestamps import now_text

if TYPE_CHECKING:
    from tunery.spec.submission import Revise, Submission

_MOST_STARTS = 3


class LocalClient(LocalReader):
    async def start(self, submission: "Submission", observer: Observer) -> Experiment:
        from tunery.backends.local.client.submission import admit, store
        from tunery.backends.local.detached import detach

        await self._check_database(submission.experiment.metadata.name)
        admitted = admit(submission, self._home, self._db)
        folder = admitted.folder
        if (lock := await acquire(folder.lock)) is None:
            return await self._send_budgets(admitted.submission, observer)
        with os.fdopen(lock, "w"), closing(store(admitted, observer)) as state:
            detach(folder, lock, self._database(folder, state))
        return await self.experiment(folder.name)

    async def run(self, submission: "Submission", observer: Observer) -> Experiment:
        from tunery.backends.local.client.submission import admit, store
        from tunery.backends.local.controller import LocalController

        await self._check_database(submission.experiment.metadata.name)
        admitted = admit(submission, self._home, self._db)
        folder = admitted.folder
        if (lock := await acquire(folder.lock)) is None:
            raise _already_running(folder)
        with os.fdopen(lock, "w"), closing(store(admitted, observer)) as state:
            return await LocalController(folder, state, self._database(folder, state), observer).run()

    async def _send_budgets(self, submission: "Submission", observer: Observer) -> Experiment:
        """Give new budgets to the process that runs the experiment."""
        from tunery.backends.resubmission import Action, decide, edited
        from tunery.backends.revisions import revision_notice

        folder = self._home.folder(submission.experiment.metadata.name)

        def change(stored: Experiment) -> Experiment:
            is_edit = decide(stored, submission) is Action.EDIT
            if not is_edit or (experiment := edited(stored, submission)).spec == stored.spec:
                raise _already_running(folder)
            return experiment

        before = await self.experiment(folder.name)
        experiment = self._edit(folder, change)
        if experiment.revision > before.revision:
            observer.notice(revision_notice(experiment))
        else:
            observer.notice(f"{folder.name} is already running, and applies the new budgets")
        await self._see_through(folder, experiment.spec.desired_state or "Running")
        return await self.experiment(folder.name)

    async def rights(self, name: str) -> Rights:
        """A home is private to its user."""
        return Rights(set_state=True, edit=True)

    async def edit(self, name: str, change: Edit) -> Experiment:
        def change_unless_deleted(stored: Experiment) -> Experiment:
            refuse_if_deleted(stored)
            return change(stored)

        return self._edit(self._home.folder(name), change_unless_deleted)

    async def check_files(self, name: str, revise: "Revise | None" = None) -> None:
        from tunery.backends.local.client.submission import with_present_files

        folder = self._home.folder(name)
        with self._opened(name) as (state, stored):
            workdir = Path(state.placement().workdir)
        if with_present_files(stored, folder, workdir, revise).revision > stored.revision:
            await self.edit(name, lambda current: with_present_files(current, folder, workdir, revise))

    async def take_up_wishes(self, name: str, *, run_trials: bool) -> None:
        folder = self._home.folder(name)
        if run_trials and (await self.experiment(name)).spec.desired_state in (None, "WishesOnly"):
            await self._check_database(name)
            await self._see_through(folder, None)
        elif not is_locked(folder.lock):
            from tunery.backends.local.controller import LocalController

            self._home.create()
            if (lock := await acquire(folder.lock, briefly=True)) is not None:
                with os.fdopen(lock, "w"), self._opened(name, to_write=True) as (state, _):
                    db_url = self._database(folder, state)
                    await LocalController(
                        folder, state, db_url, Observer(), starts_trials=False
                    ).settle_wishes()

    async def set_desired_state(self, name: str, state: DesiredState) -> Experiment:
        from tunery.controller.rules.experiment_rules import is_finished

        if state == "Running":
            await self._check_database(name)
            await self.check_files(name)

        folder = self._home.folder(name)
        try:
            written = None if state == "Running" else state
            await self.edit(name, lambda stored: with_spec(stored, desired_state=written))
            await self._see_through(folder, state)
        except NoRoom:
            if state != "Stopped":
                raise
            if not is_finished(await self.experiment(name)):
                os.close(await _halt(folder, "stopped"))
        return await self.experiment(name)

    def _edit(self, folder: ExperimentFolder, change: Edit) -> Experiment:
        with self._opened(folder.name, to_write=True) as (state, _):
            experiment = state.edit_experiment(change)
        folder.halt.unlink(missing_ok=True)
        return experiment

    async def _see_through(self, folder: ExperimentFolder, state: str | None) -> None:
        """A controller that holds the lock sees the edit. If there is none, or it exits first, one starts.

        `state` is the one that the edit asked for, if any.
        """
        from tunery.backends.local.client.patience import Patience
        from tunery.backends.local.trials.attempts import live_attempts
        from tunery.controller.rules.experiment_rules import is_finished

        wanted = state if state in ("Paused", "Stopped") else "Running"
        patience, starts = Patience(folder, "stopped" if wanted == "Stopped" else "resumed"), 0
        while wanted != "Paused":
            current = await self.experiment(folder.name)
            status = current.status
            refuse_if_deleted(current)
            asked = current.spec.desired_state or "Running"
            if state and asked != state and not folder.halt.exists():
                raise Conflict(f"another command has set {folder.name} to {asked} meanwhile")
            if is_finished(current):
                # The next command may need the lock, which the controller is about to let go.
                if not is_locked(folder.lock) or not await patience.lasts(current):
                    return
                continue
            if wanted == "Stopped":
                self._need_room()
            if not is_locked(folder.lock) and await self._take_over(folder, wanted):
                if wanted == "Running":
                    return
                if (starts := starts + 1) > _MOST_STARTS:
                    log = folder.service_log("controller")
                    raise TemporaryError(f"{folder.name} is not stopped yet: its controller fails; see {log}")
            elif wanted == "Running" and not status.outcome and is_held_for_a_run(folder.lock):
                return
            if not await patience.lasts(current, (status.outcome, status.trials_active)):
                if wanted == "Stopped" and status.outcome and not live_attempts(folder):
                    return  # Nothing runs any more. The controller stores the remaining points.
                raise patience.exhausted()

    async def _take_over(self, folder: ExperimentFolder, wanted: str) -> bool:
        """Start a controller in the background, unless another command is quicker."""
        from tunery.backends.local.detached import detach
        from tunery.backends.local.trials.function import check_function_loads

        self._home.create()
        if (lock := await acquire(folder.lock)) is None:
            return False
        with os.fdopen(lock, "w"), self._opened(folder.name, to_write=True) as (state, experiment):
            if wanted == "Running":
                state.migrate()
                # It imports the user's frameworks, and the dashboard has other requests to answer meanwhile.
                workdir = Path(state.placement().workdir)
                await asyncio.to_thread(
                    check_function_loads, state.experiment() or experiment, folder, workdir
                )
            detach(folder, lock, self._database(folder, state))
        return True

    async def delete(self, name: str) -> None:
        from tunery.backends.local.client.removal import make_room, remove

        folder = self._home.folder(name)
        with suppress(Damaged):
            await self._check_database(name)
            with suppress(NoRoom):
                await self._delete_in_order(folder)
                return
            with os.fdopen(await _halt(folder, "deleted"), "w"):
                await make_room(folder)
            with suppress(NoRoom, NotFound):
                await self._delete_in_order(folder)
                return
        with os.fdopen(await _halt(folder, "deleted"), "w"):
            if folder.path.exists():
                await remove(folder)

    async def _delete_in_order(self, folder: ExperimentFolder) -> None:
        from tunery.backends.local.client.patience import Patience
        from tunery.backends.local.controller import LocalController

        def mark(stored: Experiment) -> Experiment:
            metadata = stored.metadata.model_copy(update={"deletion_timestamp": now_text()})
            return stored.model_copy(update={"metadata": metadata})

        with self._opened(folder.name) as (state, _):
            db_url = self._database(folder, state)
        self._need_room()
        uid = self._edit(folder, mark).metadata.uid
        self._home.create()
        patience = Patience(folder, "deleted")
        # A run that holds the lock sees the mark, does the work and exits.
        with suppress(NotFound):
            while (lock := await acquire(folder.lock)) is None:
                with suppress(NotFound), self._opened(folder.name) as (state, current):
                    if current.metadata.uid != uid:
                        return
                    self._need_room()
                    if not await patience.lasts(current, len(state.trial_names())):
                        raise patience.exhausted()
                if not folder.state.exists() and not await patience.lasts():
                    return
            with os.fdopen(lock, "w"), self._opened(folder.name, to_write=True) as (state, current):
                if current.metadata.uid == uid:
                    await LocalController(folder, state, db_url, Observer()).delete()

    def _need_room(self) -> None:
        """A controller would wait for room, although one small write may still succeed."""
        if self._home.is_full():
            raise NoRoom(f"the disk that holds {self._home.path} is full")


async def _halt(folder: ExperimentFolder, goal: str) -> int:
    """End the experiment's controller and trials without writing a byte. Returns its lock, held."""
    from tunery.backends.local.client.patience import Patience
    from tunery.backends.local.controller import INTERRUPT_GRACE_SECONDS
    from tunery.backends.local.trials.attempts import interrupt_attempts

    folder.home.create()
    patience = Patience(folder, goal)
    while True:
        with suppress(OSError):
            folder.halt.touch()
        if (lock := await acquire(folder.lock)) is not None:
            break
        if not await patience.lasts():
            raise patience.exhausted()
    try:
        await interrupt_attempts(folder, INTERRUPT_GRACE_SECONDS)
    except BaseException:
        os.close(lock)
        raise
    return lock


def _already_running(folder: ExperimentFolder) -> Refused:
    return Refused(
        f"{folder.name} is already running, in process {holder(folder.lock)}; see how it goes "
        f"with {command('show', folder.name)}, or run it with {option('detach', True)} to change it"
    )
