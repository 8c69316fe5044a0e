"""The program that calls the DB manager for `pushing`, so that a trial never loads gRPC."""

import functools
import os
import signal
import sys
import time
from collections.abc import Callable

from tunery.errors import TemporaryError, TuneryError
from tunery.rpc.channel import blocking_method
from tunery.rpc.status import calling

_PATIENCE_SECONDS = 600


@functools.cache
def _method() -> Callable[..., bytes]:
    return blocking_method(os.environ["TUNERY_DB_MANAGER"], "/api.v1.beta1.DBManager/ReportObservationLog")


def deliver(request: bytes) -> None:
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while True:
        try:
            with calling("the DB manager"):
                _method()(request)
            return
        except TemporaryError:
            if time.monotonic() > deadline:
                raise
            time.sleep(1)


def _serve() -> None:
    """Each line is a request in hexadecimal. The answer is a line with the error, if there is one."""
    for line in sys.stdin:
        try:
            deliver(bytes.fromhex(line))
            print(flush=True)
        except TuneryError as error:
            print(*str(error).split(), flush=True)


if __name__ == "__main__":
    # A trial that is told to stop may still report. This process ends when its input does.
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    _serve()
