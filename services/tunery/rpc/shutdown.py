"""When a service's process stops, and making sure that it does."""

import asyncio
import contextlib
import logging
import os
import signal
import threading
from collections.abc import Callable

log = logging.getLogger(__name__)

_CLEAN_UP_SECONDS = 3.0


def on_stop_signal(stop: Callable[[], None]) -> None:
    """Call `stop` at SIGTERM or SIGINT. A second Ctrl-C ends the process at once. Main thread only."""
    loop = asyncio.get_running_loop()

    def interrupted() -> None:
        loop.add_signal_handler(signal.SIGINT, os._exit, 130)
        stop()

    loop.add_signal_handler(signal.SIGTERM, stop)
    loop.add_signal_handler(signal.SIGINT, interrupted)


def on_end_of_input(stop: Callable[[], None]) -> None:
    """Call `stop` on the event loop when standard input closes, as it does however the parent dies."""
    loop = asyncio.get_running_loop()

    def watch() -> None:
        with contextlib.suppress(OSError):
            while os.read(0, 1024):
                pass
        with contextlib.suppress(RuntimeError):  # The loop has closed already.
            loop.call_soon_threadsafe(stop)

    threading.Thread(target=watch, daemon=True).start()


def exit_after_clean_up() -> None:
    """End the process shortly, if it is still there.

    Python waits at exit for its worker threads, and nothing can interrupt one in the middle of a long fit.
    """

    def leave() -> None:
        log.warning("exiting with work unfinished")
        os._exit(0)

    # asyncio closes this descriptor before it unregisters it, and a signal in between prints a traceback.
    signal.set_wakeup_fd(-1)
    timer = threading.Timer(_CLEAN_UP_SECONDS, leave)
    timer.daemon = True
    timer.start()
