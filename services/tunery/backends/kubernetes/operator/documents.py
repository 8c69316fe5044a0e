"""Experiments and Trials as custom resources, read from caches."""

import asyncio
import logging
import re
from collections.abc import AsyncIterator, Sequence
from contextlib import suppress

from tunery.backends.kubernetes.api.http import AlreadyExists, Api
from tunery.backends.kubernetes.api.informer import Changed, Informer
from tunery.backends.kubernetes.api.resources import (
    DB_MANAGER_ANNOTATION,
    EXPERIMENT_FINALIZER,
    EXPERIMENTS,
    TRIAL_FINALIZER,
    TRIALS,
    Object,
    is_deleting,
    label,
    owners,
)
from tunery.backends.kubernetes.objects import parsing
from tunery.backends.kubernetes.objects.finalizers import with_finalizer, without_finalizer
from tunery.backends.kubernetes.objects.naming import owner_reference
from tunery.backends.kubernetes.objects.ownership import ORIGIN, is_restored, operator_of, owner_among
from tunery.backends.kubernetes.operator.config import OperatorConfig
from tunery.backends.kubernetes.operator.events import Recorder
from tunery.backends.revisions import RevisionRefused
from tunery.controller.backend import ExperimentKey, TrialKey
from tunery.errors import Conflict, InvalidInput, NotFound, TemporaryError
from tunery.spec.model.experiment import Experiment
from tunery.spec.model.status import Status
from tunery.spec.model.trial import EXPERIMENT_LABEL, Trial
from tunery_algorithms.faults import Fault

log = logging.getLogger(__name__)

_MAX_WARNINGS = 20
_WORD = r"[A-Za-z0-9]([-\w.]{0,61}[A-Za-z0-9])?"
_LABEL = re.compile(rf"([a-z0-9]([-a-z0-9.]{{0,251}}[a-z0-9])?/)?{_WORD}=({_WORD})?", re.ASCII)


def trial_key(found: Object) -> TrialKey:
    metadata = found["metadata"]
    return TrialKey(ExperimentKey(metadata["namespace"], _experiment_of(found)), metadata["name"])


def _experiment_of(trial: Object) -> str:
    return label(trial, EXPERIMENT_LABEL)


def _is_finalized(found: Object, finalizer: str) -> bool:
    """It is gone as far as we are concerned, whoever else still holds it."""
    return is_deleting(found) and finalizer not in found["metadata"].get("finalizers", ())


class ClusterDocuments:
    def __init__(
        self,
        api: Api,
        config: OperatorConfig,
        recorder: Recorder,
        experiment_changed: Changed,
        trial_changed: Changed,
    ) -> None:
        self._api = api
        self._db_manager = config.db_manager
        self._recorder = recorder
        namespaces = config.watch_namespaces
        self._specs: dict[ExperimentKey, tuple[object, parsing.SpecReading]] = {}
        self._parsed: dict[ExperimentKey, Experiment] = {}
        self._being_created: set[TrialKey] = set()
        self._experiment_changed = experiment_changed
        self.experiments = Informer(api, EXPERIMENTS, namespaces, self._on_experiment)
        self.stored_trials = Informer(api, TRIALS, namespaces, trial_changed, group_by=_experiment_of)

    def _on_experiment(self, before: Object | None, after: Object | None) -> None:
        metadata = (after or before or {})["metadata"]
        key = ExperimentKey(metadata["namespace"], metadata["name"])
        self._parsed.pop(key, None)
        if after is None:
            self._specs.pop(key, None)
        self._experiment_changed(before, after)

    async def experiment(self, key: ExperimentKey) -> Experiment | None:
        if key not in self._parsed:
            found = self.experiments.get(*key)
            if found is None or _is_finalized(found, EXPERIMENT_FINALIZER) or not self._is_ours(found):
                return None
            self._parsed[key] = parsing.read_experiment(found, self._spec(key, found).spec)
        return self._parsed[key]

    def _is_ours(self, experiment: Object) -> bool:
        return operator_of(experiment) == self._db_manager

    def owns_points(self, trial: Trial) -> bool:
        """Where two trials that name no origin share a name, the points go with the last of them."""
        namesakes = self.stored_trials.namesakes(trial.name)
        owner = owner_among(namesakes)
        is_owner = owner is not None and owner["metadata"]["uid"] == trial.metadata.uid
        return is_owner and (ORIGIN in trial.metadata.annotations or len(namesakes) == 1)

    def _spec(self, key: ExperimentKey, found: Object) -> parsing.SpecReading:
        edition = found["metadata"]["uid"], found["metadata"]["generation"], parsing.admission(found)
        if key not in self._specs or self._specs[key][0] != edition:
            self._specs[key] = edition, (reading := parsing.read_spec(found))
            # An experiment that has ended has no Waiting condition to say so.
            if reading.objection and reading.objection.reason == RevisionRefused.reason:
                self._recorder.record(found, reading.objection.reason, str(reading.objection), warning=True)
        return self._specs[key][1]

    def check_spec(self, experiment: Experiment) -> None:
        """Raises InvalidInput if its spec cannot be read, and TemporaryError while a frozen field differs."""
        key = ExperimentKey.of(experiment)
        if objection := self._spec(key, self._stored(self.experiments, experiment)).objection:
            raise objection.with_traceback(None)

    def is_checked(self, experiment: Experiment, template_text: str) -> bool:
        return parsing.is_checked(self._stored(self.experiments, experiment), template_text)

    async def accept(
        self, experiment: Experiment, template_text: str | None = None, warnings: Sequence[Fault] = ()
    ) -> None:
        """Freeze the spec, and see to it that the experiment is not deleted without us.

        With `template_text`, record that it has passed the checks, and publish their warnings as Events.
        """
        self.check_spec(experiment)
        key, found = ExperimentKey.of(experiment), self._stored(self.experiments, experiment)
        change = with_finalizer(found, EXPERIMENT_FINALIZER)
        notes = {}
        reading = self._spec(key, found)
        if not reading.is_accepted and (record := parsing.accepted(found, reading.spec)):
            notes[parsing.ADMISSION] = record
        if template_text is not None:
            notes[parsing.CHECKED] = parsing.check_record(found, template_text)
        if not notes.items() <= found["metadata"].get("annotations", {}).items():
            change["annotations"] = notes
        if change:
            await self._change_metadata(self.experiments, experiment, change)
            for warning in warnings[:_MAX_WARNINGS]:
                self._recorder.record(found, "ManifestWarning", str(warning), warning=True)
            raise Conflict("the experiment has a new version")

    async def trial(self, key: TrialKey) -> Trial | None:
        found = self.stored_trials.get(key.experiment.namespace, key.name)
        if found is None or key in self._being_created or trial_key(found) != key:
            return None
        if _is_finalized(found, TRIAL_FINALIZER):
            return None
        parent = self.experiments.get(*key.experiment)
        if (parent and not self._is_ours(parent)) or is_restored(found, parent):
            return None
        experiment = await self.experiment(key.experiment)
        parents = [each["uid"] for each in owners(found) if each["kind"] == EXPERIMENTS.kind]
        trial = parsing.read_trial(found)
        # An earlier experiment of this name left it, and the garbage collector will delete it.
        is_stale = experiment and parents and experiment.metadata.uid not in parents
        return None if is_stale and not trial.metadata.deletion_timestamp else trial

    async def trials(self, experiment: Experiment) -> AsyncIterator[Trial]:
        key = ExperimentKey.of(experiment)
        for name in self.stored_trials.names(*key):
            if trial := await self.trial(TrialKey(key, name)):
                yield trial
            await asyncio.sleep(0)

    async def create_trial(self, experiment: Experiment, trial: Trial) -> Trial:
        key = TrialKey.of(trial)
        # The API takes no status with a new object. Until it has one, nobody else gets to see the trial.
        if any(trial_key(each) != key for each in self.stored_trials.namesakes(trial.name)):
            # The database knows trials by name alone, and a suggestion service may choose any.
            raise TemporaryError(f"another trial has the name {trial.name}", reason="NameTaken")
        self._being_created.add(key)
        try:
            created = await self._api.create(TRIALS, _new_trial(experiment, trial, self._db_manager))
            self.stored_trials.wrote(created)
            first = parsing.read_trial(created).model_copy(update={"status": trial.status})
            # The trial exists now, so it must be counted. It can do without its first condition.
            with suppress(TemporaryError):
                await self.save_trial_status(first)
        except AlreadyExists:
            self.stored_trials.wrote(await self._api.get(TRIALS, key.experiment.namespace, key.name))
        finally:
            self._being_created.discard(key)
        stored = await self.trial(key)
        if stored is None:
            raise TemporaryError(f"another trial has the name {trial.name}", reason="NameTaken")
        return stored

    async def save_experiment_status(self, experiment: Experiment) -> Experiment:
        key, found = ExperimentKey.of(experiment), self._stored(self.experiments, experiment)
        before = await self.experiment(key)
        version = experiment.metadata.resource_version
        if experiment.status.was_refused and parsing.admission(found) != parsing.refused(found):
            change = {"annotations": {parsing.ADMISSION: parsing.refused(found)}}
            found = await self._change_metadata(self.experiments, experiment, change)
            version = found["metadata"]["resourceVersion"]
        written = await self._save_status(self.experiments, experiment, version)
        self._recorder.announce(written, before.status if before else Status(), experiment.status)
        return parsing.read_experiment(written, self._spec(key, written).spec)

    async def save_trial_status(self, trial: Trial) -> Trial:
        before = await self.trial(TrialKey.of(trial))
        written = await self._save_status(self.stored_trials, trial, trial.metadata.resource_version)
        if before:
            self._recorder.announce(written, before.status, trial.status)
        return parsing.read_trial(written)

    async def save_trial_spec(self, trial: Trial) -> Trial:
        patch: list[Object] = [
            {"op": "replace", "path": "/metadata/resourceVersion", "value": trial.metadata.resource_version},
            {"op": "replace", "path": "/spec", "value": _trial_spec(trial)},
        ]
        return parsing.read_trial(await self._patch(self.stored_trials, trial, patch))

    async def delete_trial(self, trial: Trial) -> None:
        metadata = trial.metadata
        if kept := await self._api.delete(TRIALS, metadata.namespace, metadata.name, uid=metadata.uid):
            self.stored_trials.wrote(kept)

    async def forget_trial(self, trial: Trial) -> None:
        await self._remove_finalizer(self.stored_trials, trial, TRIAL_FINALIZER)

    async def forget_experiment(self, experiment: Experiment) -> None:
        await self._remove_finalizer(self.experiments, experiment, EXPERIMENT_FINALIZER)

    async def _remove_finalizer(
        self, informer: Informer, document: Experiment | Trial, finalizer: str
    ) -> None:
        await self._change_metadata(
            informer, document, without_finalizer(self._stored(informer, document), finalizer)
        )

    @staticmethod
    def _stored(informer: Informer, document: Experiment | Trial) -> Object:
        found = informer.get(document.metadata.namespace or "", document.metadata.name)
        if found is None or found["metadata"]["uid"] != document.metadata.uid:
            raise Conflict(f"{document.metadata.name} has been deleted")
        return found

    async def _change_metadata(
        self, informer: Informer, document: Experiment | Trial, change: Object
    ) -> Object:
        patch = {"metadata": change | {"resourceVersion": document.metadata.resource_version}}
        return await self._patch(informer, document, patch)

    async def _save_status(
        self, informer: Informer, document: Experiment | Trial, version: str | None
    ) -> Object:
        claim: Object = {}
        if isinstance(document, Experiment):
            claim = {
                "operator": self._db_manager,
                "admission": parsing.admission(self._stored(informer, document)),
            }
        patch: list[Object] = [
            {"op": "replace", "path": "/metadata/resourceVersion", "value": version},
            {"op": "add", "path": "/status", "value": document.status.to_dict() | claim},
        ]
        return await self._patch(informer, document, patch, "status")

    async def _patch(
        self, informer: Informer, document: Experiment | Trial, patch: Object | list[Object], part: str = ""
    ) -> Object:
        namespace, name = document.metadata.namespace, document.metadata.name
        try:
            written = await self._api.patch(informer.resource, namespace, name, patch, subresource=part)
        except NotFound:
            raise Conflict(f"{name} has been deleted") from None
        except InvalidInput as error:
            # Not the user's fault, so no reason to fail their experiment.
            log.error("a write was refused", extra={"object": f"{namespace}/{name}", "cause": str(error)})
            raise TemporaryError(
                f"the CRDs may be of another version: {error}", reason="WriteRefused"
            ) from None
        informer.wrote(written)
        return written


def _trial_spec(trial: Trial) -> Object:
    spec = trial.spec.to_dict()
    # Given StdOut, Katib's client would ask for the log of a collector's container, and there is none.
    if trial.spec.metrics_collector.reads_output:
        del spec["metricsCollector"]["collector"]["kind"]
    return spec


def _new_trial(experiment: Experiment, trial: Trial, db_manager: str) -> Object:
    recommended = {
        name: value
        for name, value in (trial.spec.labels or {}).items()
        if _LABEL.fullmatch(f"{name}={value}")
    }
    metadata = {
        "name": trial.name,
        "namespace": experiment.metadata.namespace,
        "labels": recommended | trial.metadata.labels,
        "annotations": {DB_MANAGER_ANNOTATION: db_manager, ORIGIN: experiment.metadata.namespace},
        "finalizers": [TRIAL_FINALIZER],
        "ownerReferences": [owner_reference(EXPERIMENTS, experiment.metadata)],
    }
    return {
        "apiVersion": trial.api_version,
        "kind": trial.kind,
        "metadata": metadata,
        "spec": _trial_spec(trial),
    }
