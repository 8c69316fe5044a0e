"""Runs the controller for one local experiment. The caller holds the experiment's lock."""

import asyncio
import functools
import time
from collections.abc import Callable
from contextlib import suppress

from tunery.backends.client import Observer
from tunery.backends.local.services.ownership import Ownership
from tunery.backends.local.services.processes import LocalServices
from tunery.backends.local.store.documents import LocalDocuments
from tunery.backends.local.store.home import ExperimentFolder
from tunery.backends.local.store.state import StateFile
from tunery.backends.local.trials.workloads import LocalWorkloads
from tunery.controller.backend import Backend, ExperimentKey, TrialKey
from tunery.controller.loop import Controller
from tunery.controller.rules.experiment_rules import is_finished
from tunery.errors import PermanentError, TemporaryError
from tunery.rpc.channel import open_channel
from tunery.rpc.credentials import PLAIN
from tunery.spec.model.experiment import Experiment
from tunery.spec.model.trial import Trial

_POLL_SECONDS = 0.2
_INTERRUPT_GRACE_SECONDS = 10.0
_RECORDING_SECONDS = 2.0
_DELETE_PATIENCE_SECONDS = 10.0


class LocalController:
    def __init__(self, folder: ExperimentFolder, state: StateFile, db_url: str, observer: Observer) -> None:
        state.migrate()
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
            folder, state, self._services, lambda key: self._controller.wake(key)
        )
        plain = functools.partial(open_channel, credentials=PLAIN)
        self._controller: Controller = Controller(
            Backend(self._documents, self._workloads, self._services, _POLL_SECONDS, open_channel=plain)
        )

    async def run(self) -> Experiment:
        """Run it to its end. If cancelled, stop its trials first; if cancelled again, kill them."""
        await self._run_controller(
            lambda experiment: not experiment.metadata.deletion_timestamp and is_finished(experiment)
        )
        if self._documents.current is None:
            raise PermanentError(f"the experiment {self._key.name} was deleted while it ran")
        return self._documents.current

    async def delete(self) -> None:
        """Reconcile an experiment that is marked as deleted until it is gone."""
        unhindered = time.monotonic()

        def give_up_if_stuck(experiment: Experiment) -> bool:
            nonlocal unhindered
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
        self._controller.wake(self._key)
        controller = asyncio.create_task(self._controller.run())
        try:
            while self._documents.current and not done(self._documents.current):
                await self._next_change()
                if controller.done():
                    controller.result()
                with suppress(TemporaryError):
                    if self._documents.apply_edits():
                        self._controller.wake(self._key)
        except asyncio.CancelledError:
            await self._interrupt()
            raise
        finally:
            controller.cancel()
            await asyncio.gather(controller, return_exceptions=True)
            await self._services.close()
            if self._documents.current is None:
                await self._ownership.release()

    async def _next_change(self) -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout(_POLL_SECONDS):
                await self._changed.wait()
        self._changed.clear()

    async def _interrupt(self) -> None:
        if self._documents.current is None:
            return
        self._workloads.interrupting = True
        trials = self._state.unfinished_trials()
        try:
            if self._stop(trials, _INTERRUPT_GRACE_SECONDS):
                self._observer.notice("stopping the running trials; press Ctrl-C again to kill them")
            while self._stop(trials, _INTERRUPT_GRACE_SECONDS):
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
