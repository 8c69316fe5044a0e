"""Makes a fork of the warm parent begin and end as a process of its own would."""

import atexit
import ctypes
import gc
import io
import os
import signal
import sys
import threading
import traceback
import weakref
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import NoReturn

from tunery.backends.local.trials.supervisor.descendants import MARK_VARIABLE
from tunery.backends.local.trials.supervisor.supervision import RESET_SIGNALS, Request

_libc = ctypes.CDLL(None)
_libc.getenv.restype = ctypes.c_void_p


class ForkedTrials:
    """Made in the parent, once that has loaded all that trials share."""

    def __init__(self, call: Callable[[], None]) -> None:
        self._call = call
        self._handlers = {number: signal.getsignal(number) for number in RESET_SIGNALS}
        self._environment = dict(os.environ)
        gc.collect()
        self._files = _files()
        _flush(self._files)
        # The collector writes to each object that it visits, and the page would be copied in every trial.
        gc.freeze()

    def run(self, request: Request) -> NoReturn:
        """In the trial's process, where all signals are blocked."""
        status = 1
        try:
            status = self._status(request)
            _finish()
            _flush([*self._files, *_files()])
        finally:
            # Taking the libraries apart, as the interpreter would, costs more than many a trial.
            os._exit(status)

    def _status(self, request: Request) -> int:
        try:
            self._begin(request)
            self._call()
        except SystemExit as end:
            if isinstance(end.code, int | None):
                return (end.code or 0) & 0xFF
            print(end.code, file=sys.stderr)
        except BaseException:
            traceback.print_exc()
        else:
            return 0
        return 1

    def _begin(self, request: Request) -> None:
        # /proc shows the environment that the parent began with, which has room for the mark.
        mark = request.env[MARK_VARIABLE].encode()
        ctypes.memmove(
            _libc.getenv(MARK_VARIABLE.encode()), mark, min(len(mark), len(os.environ[MARK_VARIABLE]))
        )
        os.environ.update({name: request.env[name] for name in request.env if is_own_variable(name)})
        _forget_parents_clean_up()
        for number, handler in self._handlers.items():
            signal.signal(number, signal.SIG_DFL if handler is None else handler)
        signal.pthread_sigmask(signal.SIG_SETMASK, ())


def is_own_variable(name: str) -> bool:
    """Whether each trial has its own value. A parent serves the trials that agree in all others."""
    return name.startswith(("TUNERY_", "KATIB_")) or name in ("MASTER_PORT", "PWD")


def _forget_parents_clean_up() -> None:
    """Otherwise the first trial to end would remove, say, a temporary folder that a module made for all."""
    atexit._clear()
    vars(weakref.finalize)["_registry"].clear()
    atexit.register(weakref.finalize._exitfunc)  # type: ignore[attr-defined]
    if logging := sys.modules.get("logging"):
        atexit.register(logging.shutdown)
    if multiprocessing := sys.modules.get("multiprocessing.util"):
        atexit.register(multiprocessing._exit_function)


def _finish() -> None:
    threading._shutdown()  # type: ignore[attr-defined]
    atexit._run_exitfuncs()


def _files() -> list[io.IOBase]:
    """Those that may hold unwritten data. The collector lists no object that is frozen."""
    kinds = (io.TextIOWrapper, io.BufferedWriter, io.BufferedRandom)
    return [each for each in gc.get_objects() if type(each) in kinds]


def _flush(files: Iterable[io.IOBase]) -> None:
    for file in (sys.stdout, sys.stderr, *files):
        with suppress(OSError, ValueError, AttributeError):
            file.flush()
    _libc.fflush(None)
