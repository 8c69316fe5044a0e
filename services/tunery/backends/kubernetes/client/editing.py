"""Changes a stored experiment by compare-and-set, so that no editor undoes another's change."""

import asyncio
import random
from collections.abc import Awaitable, Callable
from contextlib import suppress

from tunery.backends.client import Edit
from tunery.backends.kubernetes.api.http import Api
from tunery.backends.kubernetes.api.resources import EXPERIMENTS, Object
from tunery.backends.kubernetes.client.lookup import as_experiment
from tunery.errors import Conflict, InvalidInput

_TRIES = 12
_PAUSE_SECONDS = 0.05


async def until_no_conflict(attempt: Callable[[], Awaitable[Object]]) -> Object:
    for tries in range(1, _TRIES):
        with suppress(Conflict):
            return await attempt()
        await asyncio.sleep(random.uniform(0, tries * _PAUSE_SECONDS))
    return await attempt()


async def write_edit(api: Api, stored: Object, change: Edit) -> Object:
    """Write what `change` alters in the spec and the annotations. The rest stays as its user spelt it."""
    before = as_experiment(stored)
    after = change(before)
    was, now = before.spec.to_dict(), after.spec.to_dict()
    altered = {field for field in was | now if was.get(field) != now.get(field)}
    values: Object = {}
    if altered:
        kept = {field: value for field, value in stored["spec"].items() if field not in altered}
        values["/spec"] = kept | {field: value for field, value in now.items() if field in altered}
    if after.metadata.annotations != before.metadata.annotations:
        values["/metadata/annotations"] = after.metadata.annotations
    return await replace(api, stored, values) if values else stored


async def replace(api: Api, stored: Object, values: Object) -> Object:
    """Set these paths. Raises Conflict if the experiment has been edited since `stored` was read."""
    namespace, name = stored["metadata"]["namespace"], stored["metadata"]["name"]
    # Not by resource version, which each write of a busy experiment's status changes.
    compared = ["uid", "generation", *["annotations"] * ("/metadata/annotations" in values)]
    version = {field: stored["metadata"].get(field) for field in compared}
    patch = [{"op": "test", "path": f"/metadata/{field}", "value": value} for field, value in version.items()]
    patch += ({"op": "add", "path": path, "value": value} for path, value in values.items())
    try:
        return await api.patch(EXPERIMENTS, namespace, name, patch)
    except InvalidInput:
        # The API server answers a failed test as it does an invalid value.
        current = (await api.get(EXPERIMENTS, namespace, name))["metadata"]
        if any(current.get(field) != value for field, value in version.items()):
            raise Conflict(f"{name} is being edited by someone else; try again") from None
        raise
