"""Moves a failed experiment's trials to the copy that a client has made to free its name."""

from contextlib import suppress

from tunery.backends.kubernetes.api.http import Api
from tunery.backends.kubernetes.api.resources import EXPERIMENTS, TRIALS, Object
from tunery.backends.kubernetes.objects.naming import owner_reference
from tunery.backends.kubernetes.objects.parsing import SET_ASIDE_AS
from tunery.backends.kubernetes.objects.pods import condition
from tunery.controller.backend import ExperimentKey
from tunery.errors import NotFound
from tunery.spec.model.document import Metadata
from tunery.spec.model.trial import EXPERIMENT_LABEL


def aside_name(experiment: Object | None) -> str | None:
    if experiment is None or not condition(experiment, "Failed"):
        return None
    return experiment["metadata"].get("annotations", {}).get(SET_ASIDE_AS) or None


async def move_trials(api: Api, key: ExperimentKey) -> None:
    name = aside_name(await api.find(EXPERIMENTS, *key))
    if not name or name == key.name or not (copy := await api.find(EXPERIMENTS, key.namespace, name)):
        return
    owner = owner_reference(EXPERIMENTS, Metadata(name=name, uid=copy["metadata"]["uid"]))
    patch = {"metadata": {"labels": {EXPERIMENT_LABEL: name}, "ownerReferences": [owner]}}
    labels = f"{EXPERIMENT_LABEL}={key.name}"
    for trial in await api.items(TRIALS, key.namespace, labels=labels, metadata_only=True):
        with suppress(NotFound):
            await api.patch(TRIALS, key.namespace, trial["metadata"]["name"], patch)
