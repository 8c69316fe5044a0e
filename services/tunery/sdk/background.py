"""Runs coroutines for callers that have no event loop, or, as in a notebook, already run one."""

import asyncio
import concurrent.futures
import functools
import os
import queue
import threading
from collections.abc import Callable, Coroutine
from contextlib import suppress
from typing import Any, TypeVar

T = TypeVar("T")


@functools.cache
def _loop(pid: int) -> asyncio.AbstractEventLoop:
    """One for the process, since gRPC's asyncio support misbehaves when several loops use it."""
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name="tunery", daemon=True).start()
    return loop


Errands = queue.SimpleQueue[Callable[[], object]]


def wait_for(work: Coroutine[Any, Any, T], errands: Errands | None = None) -> T:
    """Meanwhile this thread calls what the work puts in `errands`.

    Each KeyboardInterrupt, or an errand's error, cancels the work; once that has cleaned up, it is raised.
    """
    loop, inbox = _loop(os.getpid()), errands or Errands()
    finished: concurrent.futures.Future[asyncio.Task[T]] = concurrent.futures.Future()
    finished.add_done_callback(lambda _: inbox.put(lambda: None))
    tasks: list[asyncio.Task[T]] = []

    def start() -> None:
        tasks.append(loop.create_task(work))
        tasks[0].add_done_callback(finished.set_result)

    loop.call_soon_threadsafe(start)
    raised: BaseException | None = None
    while not (finished.done() and inbox.empty()):
        try:
            if errand := _next(inbox, is_wanted=raised is None):
                errand()
        except BaseException as error:
            raised = error
            loop.call_soon_threadsafe(lambda: tasks[0].cancel())
    if raised:
        raise raised
    return finished.result().result()


def _next(inbox: Errands, *, is_wanted: bool) -> Callable[[], object] | None:
    with suppress(queue.Empty):
        errand = inbox.get(timeout=0.5)
        return errand if is_wanted else None
    return None
