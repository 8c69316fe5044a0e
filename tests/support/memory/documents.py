"""Experiments and trials in two dictionaries."""

import itertools

from tunery.controller.backend import ExperimentKey, TrialKey
from tunery.errors import Conflict


class MemoryDocuments:
    """The two real stores differ as far as the contract allows, and this one can behave like either.

    Like a cluster, it refuses a write from a stale copy, announces every write, and deletes the trials of an
    experiment that is gone. Otherwise it merges a status into what is stored, and announces only the
    user's edits.
    """

    def __init__(self, clock, changed, *, like_a_cluster):
        self.like_a_cluster = like_a_cluster
        self.stored_experiments, self.stored_trials = {}, {}
        self._clock, self._changed = clock, changed
        self._numbers = itertools.count(1)

    def submit(self, experiment):
        key = ExperimentKey.of(experiment)
        self._put(key, self._new(experiment), by_user=True)
        return self.stored_experiments[key]

    def edit(self, key, **change):
        stored = self.stored_experiments[key]
        self._put(
            key, stored.model_copy(update={"spec": stored.spec.model_copy(update=change)}), by_user=True
        )

    def delete(self, key, *, by_user=True):
        stored = self._table(key).get(key)
        if stored and not stored.metadata.deletion_timestamp:
            self._put(key, _with_metadata(stored, deletion_timestamp=self._clock.now()), by_user=by_user)

    async def experiment(self, key):
        return self.stored_experiments.get(key)

    async def trial(self, key):
        return self.stored_trials.get(key)

    async def trials(self, experiment):
        # Newest first, since the contract promises no order.
        for key in reversed(self._trials_of(experiment)):
            if trial := self.stored_trials.get(key):
                yield trial

    async def create_trial(self, experiment, trial):
        key = TrialKey.of(trial)
        return self.stored_trials.get(key) or self._put(key, self._new(trial))

    async def save_experiment_status(self, experiment):
        return self._save_status(ExperimentKey.of(experiment), experiment)

    async def save_trial_status(self, trial):
        return self._save_status(TrialKey.of(trial), trial)

    async def save_trial_spec(self, trial):
        key = TrialKey.of(trial)
        return self._put(key, self._current(key, trial).model_copy(update={"spec": trial.spec}))

    async def delete_trial(self, trial):
        self.delete(TrialKey.of(trial), by_user=False)

    async def forget_trial(self, trial):
        self._forget(TrialKey.of(trial), trial)

    async def forget_experiment(self, experiment):
        self._forget(ExperimentKey.of(experiment), experiment)
        if self.like_a_cluster:
            for key in self._trials_of(experiment):
                self.delete(key)

    def _trials_of(self, experiment):
        return [key for key in self.stored_trials if key.experiment == ExperimentKey.of(experiment)]

    def _table(self, key):
        return self.stored_trials if isinstance(key, TrialKey) else self.stored_experiments

    def _new(self, document):
        return _with_metadata(
            document, uid=f"uid-{next(self._numbers)}", creation_timestamp=self._clock.now()
        )

    def _put(self, key, document, *, by_user=False):
        self._table(key)[key] = stored = _with_metadata(document, resource_version=str(next(self._numbers)))
        if by_user or self.like_a_cluster:
            self._changed(key)
        return stored

    def _current(self, key, document):
        stored = self._table(key).get(key)
        if stored is None:
            raise Conflict(f"{key.name} has been deleted")
        if self.like_a_cluster and stored.metadata.resource_version != document.metadata.resource_version:
            raise Conflict(f"{key.name} has been changed")
        return stored

    def _save_status(self, key, document):
        return self._put(key, self._current(key, document).model_copy(update={"status": document.status}))

    def _forget(self, key, document):
        self._current(key, document)
        del self._table(key)[key]
        if self.like_a_cluster:
            self._changed(key)


def _with_metadata(document, **change):
    return document.model_copy(update={"metadata": document.metadata.model_copy(update=change)})
