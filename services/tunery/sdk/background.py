"""Runs coroutines for callers that have no event loop, or, as in a notebook, already run one."""

import asyncio
import concurrent.futures
import functools
import os
import threading
from collections.abc import Coroutine
from typing import Any, TypeVar

T = TypeVar("T")


@functools.cache
def _loop(pid: int) -> asyncio.AbstractEventLoop:
    """One for the process, since gRPC's asyncio support misbehaves when several loops use it."""
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name="tunery", daemon=True).start()
    return loop


def wait_for(work: Coroutine[Any, Any, T]) -> T:
    """Each KeyboardInterrupt cancels the work; once that has cleaned up, the interrupt is raised."""
    loop = _loop(os.getpid())
    finished: concurrent.futures.Future[asyncio.Task[T]] = concurrent.futures.Future()
    tasks: list[asyncio.Task[T]] = []

    def start() -> None:
        tasks.append(loop.create_task(work))
        tasks[0].add_done_callback(finished.set_result)

    loop.call_soon_threadsafe(start)
    interrupted = False
    while not finished.done():
        try:
            concurrent.futures.wait([finished], timeout=0.5)
        except KeyboardInterrupt:
            interrupted = True
            loop.call_soon_threadsafe(lambda: tasks[0].cancel())
    if interrupted:
        raise KeyboardInterrupt
    return finished.result().result()
