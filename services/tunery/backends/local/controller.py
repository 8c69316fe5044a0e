"""Runs the controller for one local experiment. The caller holds the experiment's lock."""

import asyncio
import functools
import time
from collections.abc import Callable
from contextlib import suppress

from tunery.backends.client import Observer
from tunery.backends.local.services.ownership import Ownership
from tunery.backends.local.services.processes import LocalServices
from tunery.backends.local.store.activity import beat, last_active
from tunery.backends.local.store.documents import LocalDocuments
from tunery.backends.local.store.home import ExperimentFolder
from tunery.backends.local.store.locks import announce_release
from tunery.backends.local.store.state import NoRoom, StateFile
from tunery.backends.local.trials.attempts import interrupt_attempts, live_attempts
from tunery.backends.local.trials.workloads import LocalWorkloads
from tunery.backends.revisions import InputsChanged
from tunery.controller.backend import Backend, ExperimentKey, TrialKey
from tunery.controller.loop import Controller
from tunery.controller.rules.experiment_rules import is_finished
from tunery.controller.rules.wishes import are_settled
from tunery.errors import Damaged, PermanentError, TemporaryError, TuneryError
from tunery.rpc.channel import open_channel
from tunery.rpc.credentials import PLAIN
from tunery.spec.model.experiment import Experiment
from tunery.spec.model.trial import Trial

_POLL_SECONDS = 0.2
INTERRUPT_GRACE_SECONDS = 10.0
_RECORDING_SECONDS = 2.0
_DELETE_PATIENCE_SECONDS = 10.0
_WISH_PATIENCE_SECONDS = 10.0


class Halted(PermanentError):
    """Another command has asked the controller to leave, since it cannot write to the state file."""

    reason = "Halted"


def _record_idleness(folder: ExperimentFolder, state: StateFile) -> None:
    """Time in which neither a controller nor a trial runs counts as a pause."""
    experiment = state.experiment()
    if experiment is None or experiment.metadata.deletion_timestamp:
        return
    status = experiment.status
    if status.start_time and not status.outcome and not status.idle_since:
        since = last_active(folder, status, state.unfinished_trials())
        status = status.model_copy(update={"idle_since": since})
        state.put_experiment_status(experiment.model_copy(update={"status": status}))


class LocalController:
    def __init__(
        self,
        folder: ExperimentFolder,
        state: StateFile,
        db_url: str,
        observer: Observer,
        *,
        starts_trials: bool = True,
    ) -> None:
        state.check()
        state.migrate()
        _record_idleness(folder, state)
        folder.halt.unlink(missing_ok=True)
        self._identity = folder.state.stat().st_ino
        self._folder = folder
        self._state = state
        self._observer = observer
        self._changed = asyncio.Event()
        self._documents = LocalDocuments(folder, state, observer, self._changed.set)
        assert self._documents.current
        self._key = ExperimentKey.of(self._documents.current)
        pushes = self._documents.current.spec.metrics_collector_spec.trial_may_push
        self._services = LocalServices(
            folder, db_url, lambda: self._controller.wake(self._key), trials_push=pushes
        )
        self._ownership = Ownership(folder, state, db_url, observer.notice)
        self._services.db.before_start = self._ownership.db_manager_variables
        self._workloads = LocalWorkloads(
            folder,
            state,
            self._services,
            lambda key: self._controller.wake(key),
            observer.notice,
            lambda: self._documents.current,
        )
        plain = functools.partial(open_channel, credentials=PLAIN)
        self._backend = Backend(
            self._documents,
            self._workloads,
            self._services,
            _POLL_SECONDS,
            open_channel=plain,
            starts_trials=starts_trials,
        )
        self._controller: Controller = Controller(self._backend)

    async def run(self) -> Experiment:
        """Run it to its end. If cancelled, stop its trials first; if cancelled again, kill them."""
        await self._run_controller(self._has_ended)
        if self._documents.current is None:
            raise PermanentError(f"the experiment {self._key.name} was deleted while it ran")
        return self._documents.current

    def _has_ended(self, experiment: Experiment) -> bool:
        """Raises once a changed file is all that it waits for, since that may be for ever."""
        if experiment.metadata.deletion_timestamp:
            return False
        waiting = experiment.status.true_condition("Waiting")
        is_held = waiting and waiting.reason == InputsChanged.reason and not experiment.status.trials_running
        if is_held and (names := self._workloads.inputs.changed()) and not live_attempts(self._folder):
            raise InputsChanged(experiment, names)
        return is_finished(experiment)

    async def settle_wishes(self) -> None:
        """For a controller that starts no trials. A kill that takes longer is concluded by the next one."""
        deadline = time.monotonic() + _WISH_PATIENCE_SECONDS
        await self._run_controller(lambda experiment: are_settled(experiment) or time.monotonic() > deadline)

    async def delete(self) -> None:
        """Reconcile an experiment that is marked as deleted until it is gone."""
        unhindered = time.monotonic()

        def give_up_if_stuck(experiment: Experiment) -> bool:
            nonlocal unhindered
            if self._folder.home.is_full():
                raise NoRoom(f"the disk that holds {self._folder.home.path} is full")
            if not (waiting := experiment.status.true_condition("Waiting")):
                unhindered = time.monotonic()
            elif time.monotonic() - unhindered > _DELETE_PATIENCE_SECONDS:
                raise TemporaryError(
                    f"{self._key.name} is not deleted yet: {waiting.message}. Try again later, "
                    f"or remove {self._folder.path} to leave its points where they are"
                )
            return False

        await self._run_controller(give_up_if_stuck)

    async def _run_controller(self, done: Callable[[Experiment], bool]) -> None:
        self._start()
        try:
            try:
                await self._follow(done)
                if self._documents.current:
                    announce_release(self._folder.lock)
            except asyncio.CancelledError:
                await self._interrupt()
                raise
            finally:
                await self._end_reconcilers()
        except asyncio.CancelledError:
            # The next run would work it out from the times of files, but a copy of the home loses those.
            with suppress(TuneryError):
                if self._documents.current:
                    _record_idleness(self._folder, self._state)
            raise
        except (Halted, Damaged):
            await interrupt_attempts(self._folder, INTERRUPT_GRACE_SECONDS)
            raise
        finally:
            if self._documents.current and self._is_removed():
                self._workloads.kill_all()
            self._workloads.close()
            await self._services.close()
            if self._documents.current is None:
                await self._ownership.release()

    def _start(self) -> None:
        self._controller.wake(self._key)
        self._reconcilers = asyncio.create_task(self._controller.run())

    async def _end_reconcilers(self) -> None:
        self._reconcilers.cancel()
        await asyncio.gather(self._reconcilers, return_exceptions=True)

    async def _follow(self, done: Callable[[Experiment], bool]) -> None:
        while (before := self._documents.current) and not done(before):
            await self._next_change()
            if self._reconcilers.done():
                self._reconcilers.result()
            if self._documents.current is None:
                return
            self._check_folder()
            with suppress(TemporaryError):
                if self._documents.apply_edits():
                    self._controller.wake(self._key)
            if (current := self._documents.current) is None:
                raise self._state.damaged("it holds no experiment")
            if current.metadata.deletion_timestamp and not before.metadata.deletion_timestamp:
                # Storing or scoring a trial's points may take minutes, and they are about to be removed.
                await self._end_reconcilers()
                self._controller = Controller(self._backend)
                self._start()

    def _is_removed(self) -> bool:
        try:
            return self._folder.state.stat().st_ino != self._identity
        except FileNotFoundError:
            return True

    def _check_folder(self) -> None:
        name = self._key.name
        if self._is_removed():
            raise PermanentError(
                f"{self._folder.state} was removed while {name} ran, so its trials were killed. "
                "Its results are lost with that file"
            )
        if self._state.damage:
            raise self._state.damage
        if self._folder.halt.exists():
            raise Halted(
                f"{name} was ended by a stop or a delete that could not write to {self._folder.state}"
            )

    async def _next_change(self) -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout(_POLL_SECONDS):
                await self._changed.wait()
        self._changed.clear()
        beat(self._folder)

    async def _interrupt(self) -> None:
        if self._documents.current is None or not self._backend.starts_trials:
            return
        self._workloads.interrupting = True
        trials = self._state.unfinished_trials()
        try:
            if self._stop(trials, INTERRUPT_GRACE_SECONDS):
                self._observer.notice("stopping the running trials; press Ctrl-C again to kill them")
            while self._stop(trials, INTERRUPT_GRACE_SECONDS):
                await self._next_change()
        except asyncio.CancelledError:
            while self._stop(trials, 0):
                time.sleep(0.01)
            raise
        self._observer.notice(f"interrupted; running {self._key.name} again goes on from here")
        # The next run would record how they ended, but until then `show` would call them running.
        for trial in trials:
            self._controller.wake(TrialKey.of(trial))
        with suppress(TimeoutError):
            async with asyncio.timeout(_RECORDING_SECONDS):
                while self._documents.current and self._documents.current.status.trials_running:
                    await self._next_change()

    def _stop(self, trials: list[Trial], grace_seconds: float) -> bool:
        """Whether any still runs. Each is signalled, so the list must be built in full."""
        still_running = [self._workloads.interrupt(trial, grace_seconds) for trial in trials]
        return any(still_running)
