"""One output of a notebook's cell, kept current while a search runs."""

import contextvars
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

_REDRAW_SECONDS = 0.5


def is_in_notebook() -> bool:
    """IPython is never imported for this. Spyder's console has a kernel too, but cannot redraw an output."""
    shell = getattr(sys.modules.get("IPython"), "get_ipython", lambda: None)()
    return hasattr(shell, "kernel") and not type(shell).__module__.startswith("spyder")


@contextmanager
def live_output(render: Callable[[], dict[str, str]]) -> Iterator[None]:
    """`render` gives the output by MIME type. It is called from another thread too."""
    shown, ended = render(), threading.Event()
    handle = sys.modules["IPython.display"].display(shown, raw=True, display_id=True)

    def redraw() -> None:
        nonlocal shown
        if (current := render()) != shown:
            handle.update(shown := current, raw=True)

    def keep_current() -> None:
        while not ended.wait(_REDRAW_SECONDS):
            redraw()

    # The kernel tells by the context which cell an output belongs to.
    thread = threading.Thread(target=contextvars.copy_context().run, args=[keep_current], daemon=True)
    thread.start()
    try:
        yield
    finally:
        ended.set()
        thread.join()
        redraw()
