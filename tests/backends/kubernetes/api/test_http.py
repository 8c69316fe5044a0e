"""An API server that asks its clients to wait."""

import asyncio
import json
import time

import pytest
from aiohttp import web

from tests.support.waiting import eventually
from tunery.backends.kubernetes.api import informer
from tunery.backends.kubernetes.api.http import connect
from tunery.backends.kubernetes.api.resources import CONFIG_MAPS
from tunery.errors import Overloaded, TuneryError


def busy(status=429, seconds="0"):
    return web.Response(status=status, headers={"Retry-After": seconds} if seconds else {})


@pytest.fixture(autouse=True)
def _configured(cluster):
    cluster.configure({"token": "mine"})


async def test_a_call_is_made_again_up_to_ten_times(either, cluster):
    cluster.replies = [busy(status) for status in [429, 503] * 5]
    assert await either() == {"authorization": "Bearer mine"}
    cluster.replies = [busy() for _ in range(12)]
    with pytest.raises(TuneryError):
        await either()
    assert len(cluster.replies) == 1


@pytest.mark.parametrize(("status", "seconds"), [(429, None), (429, "soon"), (500, None), (403, "0")])
async def test_other_failures_are_not_retried(either, cluster, status, seconds):
    cluster.replies = [busy(status, seconds)]
    with pytest.raises(TuneryError):
        await either()


async def test_the_wait_is_as_long_as_asked_unless_that_is_minutes(tunery, cluster):
    cluster.replies = [busy(seconds="1"), busy(seconds="3600")]
    start = time.monotonic()
    with pytest.raises(Overloaded):
        await tunery()
    assert time.monotonic() - start >= 1


async def test_a_watch_that_is_told_to_wait_goes_on_without_another_list(cluster, monkeypatch):
    def event(kind, found):
        return web.Response(text=json.dumps({"type": kind, "object": found}) + "\n")

    monkeypatch.setattr(informer, "_FIRST_PAUSE", 0.001)
    cluster.replies = [
        web.json_response({"metadata": {"resourceVersion": "5"}}),
        busy(),
        busy(seconds=None),
        event("ERROR", {"code": 429, "details": {"retryAfterSeconds": 0}}),
        event("ADDED", {"metadata": {"namespace": "ns", "name": "a", "resourceVersion": "6"}}),
    ]
    async with connect() as api:
        cache = informer.Informer(api, CONFIG_MAPS, [])
        task = asyncio.create_task(cache.run())
        await eventually(lambda: cache.get("ns", "a"), "the object")
        task.cancel()
    assert [call.query.get("resourceVersion") for call in cluster.calls[:5]] == [None, "5", "5", "5", "5"]
