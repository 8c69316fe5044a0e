"""Puts a submission on the cluster, or gives the one that is there its new budgets."""

import asyncio
from contextlib import suppress

from tunery.backends.client import Observer
from tunery.backends.kubernetes.api.http import AlreadyExists, Api
from tunery.backends.kubernetes.api.resources import EXPERIMENTS, TRIALS, Object
from tunery.backends.kubernetes.client.deletion import delete_experiment
from tunery.backends.kubernetes.client.editing import replace, until_no_conflict, write_edit
from tunery.backends.kubernetes.client.lookup import as_experiment, not_installed
from tunery.backends.kubernetes.objects.parsing import ADMISSION, CHECKED, SET_ASIDE_AS, refused
from tunery.backends.kubernetes.objects.pods import pick
from tunery.backends.kubernetes.objects.saved_status import SAVED_STATUS
from tunery.backends.resubmission import Action, aside_name, aside_notice, decide, edited
from tunery.backends.revisions import revision_notice
from tunery.errors import NotFound, TemporaryError
from tunery.hints import option
from tunery.spec.checks.validation import check_for_cluster
from tunery.spec.model.problems import InvalidDocument
from tunery.spec.model.trial import EXPERIMENT_LABEL
from tunery.spec.submission import Submission
from tunery.spec.template.outputs import needs_volume

_POLL_SECONDS = 0.5
_MOVE_POLLS = 120
_NOT_COPIED = (
    ADMISSION,
    CHECKED,
    SET_ASIDE_AS,
    SAVED_STATUS,
    "kubectl.kubernetes.io/last-applied-configuration",
)


async def submit(api: Api, namespace: str, submission: Submission, observer: Observer) -> Object:
    """The experiment as stored. A template from the file is inside it, so no ConfigMap is written."""
    if faults := check_for_cluster(submission.experiment):
        raise InvalidDocument(faults)
    return await until_no_conflict(lambda: _submit(api, namespace, submission, observer))


async def _submit(api: Api, namespace: str, submission: Submission, observer: Observer) -> Object:
    name = submission.experiment.metadata.name
    body = submission.experiment.to_dict()
    del body["status"]
    body["metadata"]["namespace"] = namespace
    if (stored := await api.find(EXPERIMENTS, namespace, name)) is None:
        submission.check_may_begin()
        return await _create(api, body)

    current = as_experiment(stored)
    action = decide(current, submission, has_volume=needs_volume(current))
    if action is Action.SET_ASIDE:
        await _set_aside(api, stored, aside_name(name, current))
        observer.notice(aside_notice(name, current))
        return await _create(api, body)
    if action is Action.RESTART:
        notes = stored["metadata"].get("annotations", {}) | submission.experiment.metadata.annotations
        notes[ADMISSION] = refused(stored, generation=0)
        return await replace(api, stored, {"/spec": body["spec"], "/metadata/annotations": notes})

    observer.experiment_changed(current)
    written = await write_edit(api, stored, lambda experiment: edited(experiment, submission))
    if (experiment := as_experiment(written)).revision > current.revision:
        observer.notice(revision_notice(experiment))
    return written


async def _set_aside(api: Api, stored: Object, name: str) -> None:
    """No object can be renamed. So a stopped copy gets the trials, and only then does the empty one go.

    The operator moves the trials, since users may not edit them. Each step can be repeated.
    """
    old = stored["metadata"]
    namespace, labels = old["namespace"], f"{EXPERIMENT_LABEL}={old['name']}"
    notes = {key: text for key, text in old.get("annotations", {}).items() if key not in _NOT_COPIED}
    copy = {"name": name, "namespace": namespace, "labels": old.get("labels", {}), "annotations": notes}
    spec = stored["spec"] | {"desiredState": "Stopped"}
    spec.pop("wishes", None)
    with suppress(AlreadyExists):
        await api.create(EXPERIMENTS, pick(stored, ("apiVersion", "kind")) | {"metadata": copy, "spec": spec})
    await replace(api, stored, {"/metadata/annotations": old.get("annotations", {}) | {SET_ASIDE_AS: name}})
    for _ in range(_MOVE_POLLS):
        if not await api.items(TRIALS, namespace, labels=labels, metadata_only=True):
            return await delete_experiment(api, stored)
        await asyncio.sleep(_POLL_SECONDS)
    raise TemporaryError(
        f"{old['name']} has failed, and no operator has moved its trials to {name} yet; try again once "
        "Tunery's controller runs in this release, or give the new experiment another name"
    )


async def _create(api: Api, body: Object) -> Object:
    try:
        return await api.create(EXPERIMENTS, body)
    except NotFound:
        if not await api.discover(EXPERIMENTS.api_version, EXPERIMENTS.kind):
            raise not_installed(api) from None
        namespace = body["metadata"]["namespace"]
        raise NotFound(
            f"the cluster has no namespace {namespace}: choose one with {option('namespace')}"
        ) from None
