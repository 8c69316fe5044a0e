"""The documents of one local experiment, for the controller that runs it."""

from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import contextmanager

from tunery.backends.client import Observer
from tunery.backends.local.store.home import ExperimentFolder
from tunery.backends.local.store.state import StateFile
from tunery.controller.backend import ExperimentKey, TrialKey
from tunery.errors import Conflict, TemporaryError
from tunery.spec.model.experiment import Experiment
from tunery.spec.model.trial import Trial
from tunery.timestamps import now_text

_CACHED_TRIALS = 1024


class LocalDocuments:
    def __init__(
        self, folder: ExperimentFolder, state: StateFile, observer: Observer, changed: Callable[[], None]
    ) -> None:
        self._folder = folder
        self._state = state
        self._observer = observer
        self._changed = changed
        self._edits = state.changes_by_others()
        self._trials: dict[str, Trial] = {}
        self._last_error = ""
        self.current = state.experiment()
        """The experiment; None once it has been deleted."""

    def apply_edits(self) -> bool:
        """Whether another process, such as `tunery delete`, has edited the experiment."""
        if self.current is None or self._edits == (edits := self._state.changes_by_others()):
            return False
        self._edits, self.current = edits, self._state.experiment()
        return True

    async def experiment(self, key: ExperimentKey) -> Experiment | None:
        return self.current if self.current and ExperimentKey.of(self.current) == key else None

    async def trial(self, key: TrialKey) -> Trial | None:
        if self.current is None:
            return None
        trial = self._trials.get(key.name) or self._state.trial(key.name)
        return trial and self._cached(trial)

    async def trials(self, experiment: Experiment) -> AsyncIterator[Trial]:
        for trial in self._state.trials():
            yield trial

    async def create_trial(self, experiment: Experiment, trial: Trial) -> Trial:
        if stored := self._state.trial(trial.name):
            return stored
        metadata = trial.metadata.model_copy(update={"creation_timestamp": now_text()})
        trial = trial.model_copy(update={"metadata": metadata})
        with self._writing():
            self._state.add_trial(trial)
        return self._cached(trial)

    async def save_experiment_status(self, experiment: Experiment) -> Experiment:
        with self._writing():
            self._state.put_experiment_status(experiment)
        self.current = (self.current or experiment).model_copy(update={"status": experiment.status})
        self._observer.experiment_changed(self.current)
        self._changed()
        return self.current

    async def save_trial_status(self, trial: Trial) -> Trial:
        if (before := await self.trial(TrialKey.of(trial))) is None:
            raise Conflict(f"{trial.name} has been deleted")
        with self._writing():
            self._state.put_trial_status(trial)
        if trial.status.outcome and not before.status.outcome:
            self._observer.trial_finished(trial)
        return self._cached(before.model_copy(update={"status": trial.status}))

    async def save_trial_spec(self, trial: Trial) -> Trial:
        if (before := await self.trial(TrialKey.of(trial))) is None:
            raise Conflict(f"{trial.name} has been deleted")
        with self._writing():
            self._state.put_trial(trial := before.model_copy(update={"spec": trial.spec}))
        return self._cached(trial)

    async def delete_trial(self, trial: Trial) -> None:
        stored = await self.trial(TrialKey.of(trial))
        if stored is None or stored.metadata.deletion_timestamp:
            return
        metadata = stored.metadata.model_copy(update={"deletion_timestamp": now_text()})
        trial = stored.model_copy(update={"metadata": metadata})
        with self._writing():
            self._state.put_trial(trial)
        self._cached(trial)

    async def forget_trial(self, trial: Trial) -> None:
        with self._writing():
            self._state.remove_trial(trial.name)
        self._trials.pop(trial.name, None)

    async def forget_experiment(self, experiment: Experiment) -> None:
        self._folder.remove()
        self.current = None
        self._changed()

    def _cached(self, trial: Trial) -> Trial:
        self._trials.pop(trial.name, None)
        self._trials[trial.name] = trial
        if len(self._trials) > _CACHED_TRIALS:
            del self._trials[next(iter(self._trials))]
        return trial

    @contextmanager
    def _writing(self) -> Iterator[None]:
        """A full disk cannot be recorded in a condition, so the user is told directly."""
        try:
            yield
        except TemporaryError as error:
            if self._last_error != str(error):
                self._last_error = str(error)
                self._observer.notice(f"waiting: {error}")
            raise
        self._last_error = ""
