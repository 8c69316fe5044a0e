"""Claims each experiment for this release, and keeps in it what a restore needs.

The controller sees an experiment only once it is claimed, so two releases never act on one.
"""

import time
from contextlib import suppress

from tunery.backends.kubernetes.api.http import Api
from tunery.backends.kubernetes.api.resources import (
    EXPERIMENT_FINALIZER,
    EXPERIMENTS,
    TRIAL_FINALIZER,
    TRIALS,
    Object,
    is_deleting,
)
from tunery.backends.kubernetes.objects import parsing
from tunery.backends.kubernetes.objects.finalizers import patch_metadata, with_finalizer
from tunery.backends.kubernetes.objects.ownership import is_restored, operator_of
from tunery.backends.kubernetes.objects.saved_status import (
    SAVED_STATUS,
    annotation_for,
    experiment_needs_saving,
    outcome_of,
    saved_status,
    was_saved_by_another,
)
from tunery.backends.kubernetes.operator.documents import ClusterDocuments
from tunery.controller.backend import ExperimentKey
from tunery.errors import InvalidInput, NotFound

# A restore creates an experiment's trials after it, and nothing says how many are still to come.
_QUIET_SECONDS = 10.0
_ENDING = ("conditions", "completionTime", "finalBudget")


class Claims:
    def __init__(self, api: Api, release: str, documents: ClusterDocuments) -> None:
        self._api = api
        self._release = release
        self._experiments = documents.experiments
        self._trials = documents.stored_trials
        self._arrivals: dict[ExperimentKey, tuple[int, float]] = {}

    async def reconcile(self, key: ExperimentKey) -> float | None:
        found = self._experiments.get(*key)
        with suppress(NotFound):
            if found and operator_of(found) is None:
                return await self._claim(key, found)
            if found and operator_of(found) == self._release and not is_deleting(found):
                await self._save(found)
        self._arrivals.pop(key, None)
        return None

    async def _claim(self, key: ExperimentKey, found: Object) -> float | None:
        trials = self._trials.group(*key)
        statuses = [found.get("status") or {}]
        if not is_deleting(found) and _came_from_another(found):
            count, since = self._arrivals.get(key, (-1, 0.0))
            if count != len(trials) or any(
                is_restored(each, found) for each in trials if not is_deleting(each)
            ):
                self._arrivals[key] = len(trials), time.monotonic()
                return 1.0
            if time.monotonic() - since < _QUIET_SECONDS:
                return 1.0
            # Without its trials it is a manifest that someone has copied, and begins afresh.
            if trials and not statuses[0] and (saved := saved_status(found)):
                statuses.insert(0, _as_restored(saved, trials))
                found = await self._keep_admission(found)
        for trial in trials:  # An uninstall takes them off.
            if not is_deleting(trial) and (change := with_finalizer(trial, TRIAL_FINALIZER)):
                with suppress(NotFound):
                    self._trials.wrote(await patch_metadata(self._api, TRIALS, trial, change))
        for status in statuses:
            patch: list[Object] = [
                {
                    "op": "replace",
                    "path": "/metadata/resourceVersion",
                    "value": found["metadata"]["resourceVersion"],
                },
                {"op": "add", "path": "/status", "value": status | {"operator": self._release}},
            ]
            with suppress(InvalidInput):  # A saved status that was tampered with.
                self._experiments.wrote(await self._api.patch(EXPERIMENTS, *key, patch, subresource="status"))
                break
        return None

    async def _keep_admission(self, found: Object) -> Object:
        """It holds what earlier revisions were, and spares the spec any check that has come since."""
        notes, uid = found["metadata"].get("annotations", {}), found["metadata"]["uid"]
        records = {
            name: f"{uid} {notes[name].partition(' ')[2]}"
            for name in (parsing.ADMISSION, parsing.CHECKED)
            if name in notes
        }
        return await patch_metadata(self._api, EXPERIMENTS, found, {"annotations": records})

    async def _save(self, found: Object) -> None:
        # Until it has begun there is nothing to save, and the controller is busy writing to it.
        if found["status"].get("trials") and experiment_needs_saving(found):
            change = with_finalizer(found, EXPERIMENT_FINALIZER) | {
                "annotations": {SAVED_STATUS: annotation_for(found)}
            }
            self._experiments.wrote(await patch_metadata(self._api, EXPERIMENTS, found, change))


def _as_restored(saved: Object, trials: list[Object]) -> Object:
    if all(map(outcome_of, trials)) and saved.get("completionTime"):
        return saved
    # An ended experiment would kill its unfinished trials. And `maxDuration` does not count the time since.
    times = (each.get("status", {}).get("completionTime") for each in trials)
    last = max(map(str, filter(None, (saved.get("startTime"), *times))), default=None)
    return {"idleSince": last} | {name: value for name, value in saved.items() if name not in _ENDING}


def _came_from_another(experiment: Object) -> bool:
    admitted_as = parsing.admission(experiment).partition(" ")[0]
    return was_saved_by_another(experiment) or admitted_as not in ("", experiment["metadata"]["uid"])
