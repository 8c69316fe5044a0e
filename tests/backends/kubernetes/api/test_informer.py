"""The order in which writes and watch events can arrive."""

import asyncio

import pytest

from tunery.backends.kubernetes.api.informer import Informer
from tunery.backends.kubernetes.api.resources import CONFIG_MAPS


def thing(version, name="a", **fields):
    return {"metadata": {"namespace": "ns", "name": name, "resourceVersion": str(version)}, **fields}


class Server:
    def __init__(self):
        self._events = asyncio.Queue()

    async def pages(self, *_):
        yield {"metadata": {"resourceVersion": "10"}, "items": [thing(5)]}

    async def watch(self, *_):
        while True:
            yield await self._events.get()
            self._events.task_done()

    async def tell(self, *events):
        for event in events:
            self._events.put_nowait(event)
        await self._events.join()


@pytest.fixture
def server():
    return Server()


@pytest.fixture
async def informer(server):
    def changed(_before, after):
        assert not (after or {}).get("strange")

    informer = Informer(server, CONFIG_MAPS, [], changed, group_by=lambda found: found.get("group", ""))
    task = asyncio.create_task(informer.run())
    await informer.filled()
    yield informer
    task.cancel()


async def test_a_late_event_does_not_undo_a_write(server, informer):
    informer.wrote(thing(13))
    await server.tell(("MODIFIED", thing(11)), ("DELETED", thing(12)))
    assert informer.get("ns", "a") == thing(13)


async def test_a_late_reply_does_not_bring_back_what_was_deleted(server, informer):
    await server.tell(("MODIFIED", thing(11)), ("DELETED", thing(12)))
    informer.wrote(thing(11))
    assert informer.get("ns", "a") is None


async def test_groups_follow_their_members(server, informer):
    await server.tell(("MODIFIED", thing(11, group="x")), ("ADDED", thing(12, "b", group="x")))
    assert informer.names("ns", "x") == ["a", "b"]
    await server.tell(("MODIFIED", thing(13, group="y")), ("DELETED", thing(14, "b", group="x")))
    assert informer.groups() == [("ns", "y")]


async def test_an_object_that_cannot_be_handled_does_not_end_the_watch(server, informer):
    await server.tell(("MODIFIED", thing(11, strange=True)), ("ADDED", thing(12, "b")))
    assert informer.get("ns", "b")
