import asyncio
from contextlib import asynccontextmanager

from tests.support.waiting import eventually
from tunery.controller.clock import Clock
from tunery.controller.queue import KeyedQueue
from tunery.errors import TemporaryError


@asynccontextmanager
async def running(handler):
    queue = KeyedQueue(handler, Clock())
    task = asyncio.create_task(queue.run())
    try:
        yield queue
    finally:
        task.cancel()
        await asyncio.gather(task, return_exceptions=True)


async def test_wakes_during_a_call_cause_one_more_call_and_hold_up_no_other_key():
    calls, release = [], asyncio.Event()

    async def handler(key):
        calls.append(key)
        if key == "slow":
            await release.wait()

    async with running(handler) as queue:
        queue.wake("slow")
        await eventually(lambda: calls, "the first call")
        for key in ("slow", "slow", "other"):
            queue.wake(key)
        await eventually(lambda: "other" in calls, "the other key")
        release.set()
        await eventually(lambda: len(calls) == 3, "the second call")
        queue.wake("last")
        await eventually(lambda: "last" in calls, "the last key")

    assert calls == ["slow", "other", "slow", "last"]


async def test_a_handler_is_called_again_after_any_failure_or_when_it_asks():
    outcomes = [TemporaryError("down"), KeyError("bug"), asyncio.CancelledError(), 0.01, None]

    async def handler(key):
        if isinstance(outcome := outcomes.pop(0), BaseException):
            raise outcome
        return outcome

    async with running(handler) as queue:
        queue.wake("key")
        await eventually(lambda: not outcomes, "every retry")
