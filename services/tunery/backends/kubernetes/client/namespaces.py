"""Finds the namespaces whose experiments a user may read."""

import asyncio
from contextlib import suppress

from tunery.backends.kubernetes.api.http import Api
from tunery.backends.kubernetes.api.resources import EXPERIMENTS, NAMESPACES
from tunery.backends.kubernetes.client.lookup import not_installed
from tunery.errors import Forbidden, NotFound

_CALLS_AT_ONCE = 16


async def readable_namespaces(user: Api, lister: Api) -> list[str]:
    """Those that hold experiments. Few users may list namespaces, so `lister` gives the names to try."""
    try:
        experiments = await user.items(EXPERIMENTS, None, metadata_only=True)
        return sorted({each["metadata"]["namespace"] for each in experiments})
    except NotFound:
        raise not_installed(user) from None
    except Forbidden:
        names = [lister.credentials.namespace]
    with suppress(Forbidden):
        names = [
            each["metadata"]["name"] for each in await lister.items(NAMESPACES, None, metadata_only=True)
        ]
    turns = asyncio.Semaphore(_CALLS_AT_ONCE)

    async def has_experiments(namespace: str) -> bool:
        async with turns:
            try:
                return bool(
                    (await user.request("GET", EXPERIMENTS.path(namespace), query={"limit": 1}))["items"]
                )
            except Forbidden:
                return False

    answers = await asyncio.gather(*map(has_experiments, names))
    return sorted(name for name, answer in zip(names, answers, strict=True) if answer)
