"""Lets go of a release's experiments, so that deleting one or its namespace waits for no operator."""

import asyncio
from contextlib import suppress

from tunery.backends.kubernetes.api.http import Api
from tunery.backends.kubernetes.api.resources import (
    DEPLOYMENTS,
    EXPERIMENT_FINALIZER,
    EXPERIMENTS,
    PODS,
    TRIAL_FINALIZER,
    TRIALS,
    Object,
    Resource,
    is_deleting,
    label,
)
from tunery.backends.kubernetes.objects.finalizers import patch_metadata, without_finalizer
from tunery.backends.kubernetes.objects.ownership import operator_of
from tunery.errors import Conflict, NotFound
from tunery.spec.model.trial import EXPERIMENT_LABEL

_POLL_SECONDS = 1.0


async def let_go(api: Api, db_manager: str, namespace: str | None, controller_labels: str) -> None:
    """`db_manager` is the release's address, by which its objects know it. Nothing is deleted."""
    home = api.credentials.namespace
    controllers = await api.items(DEPLOYMENTS, home, labels=controller_labels, metadata_only=True)
    if any(not is_deleting(each) for each in controllers):
        return  # The rendered chart was applied as plain objects, this hook among them.
    # One that still ran would claim the experiments again.
    while await api.items(PODS, home, labels=controller_labels, metadata_only=True):
        await asyncio.sleep(_POLL_SECONDS)
    with suppress(NotFound):  # The CRDs are gone.
        others = set()
        for found in await api.items(EXPERIMENTS, namespace):
            key = found["metadata"]["namespace"], found["metadata"]["name"]
            if operator_of(found) not in (None, db_manager):
                others.add(key)
                continue
            if operator_of(found):
                with suppress(NotFound):
                    await api.patch(EXPERIMENTS, *key, {"status": {"operator": None}}, subresource="status")
            await _release(api, EXPERIMENTS, found, EXPERIMENT_FINALIZER)
        for found in await api.items(TRIALS, namespace, metadata_only=True):
            key = found["metadata"]["namespace"], label(found, EXPERIMENT_LABEL)
            if key not in others:
                await _release(api, TRIALS, found, TRIAL_FINALIZER)


async def _release(api: Api, resource: Resource, found: Object | None, finalizer: str) -> None:
    while found and (change := without_finalizer(found, finalizer)):
        try:
            await patch_metadata(api, resource, found, change)
            return
        except (Conflict, NotFound):
            found = await api.find(resource, found["metadata"]["namespace"], found["metadata"]["name"])
