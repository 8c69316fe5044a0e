"""Deletes an experiment, and waits for the operator to finish with it."""

import asyncio
import time

from tunery.backends.kubernetes.api.http import Api
from tunery.backends.kubernetes.api.resources import EXPERIMENTS, Object
from tunery.backends.kubernetes.client.lookup import as_experiment
from tunery.errors import TemporaryError

_POLL_SECONDS = 0.5
_PATIENCE_SECONDS = 600.0


async def delete_experiment(api: Api, stored: Object) -> None:
    namespace, name, uid = (stored["metadata"][field] for field in ("namespace", "name", "uid"))
    await api.delete(EXPERIMENTS, namespace, name, uid=uid)
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while (left := await api.find(EXPERIMENTS, namespace, name)) and left["metadata"]["uid"] == uid:
        if time.monotonic() > deadline:
            waiting = as_experiment(left).status.true_condition("Waiting")
            cause = waiting.message if waiting else "it goes on as long as Tunery's controller runs"
            raise TemporaryError(f"the deletion of {name} has begun, but is not done: {cause}")
        await asyncio.sleep(_POLL_SECONDS)
