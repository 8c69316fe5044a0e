"""Sends points to the DB manager with no protobuf runtime, whose version a training framework may dictate."""

import functools
import os
import time
from collections.abc import Callable, Mapping

from tunery.errors import TemporaryError
from tunery.rpc.channel import blocking_method
from tunery.rpc.status import calling
from tunery.timestamps import format_time, now

_PATIENCE_SECONDS = 600


def _field(number: int, content: bytes) -> bytes:
    """A length-delimited field, the only kind that a ReportObservationLogRequest has."""
    header, length = bytearray([number << 3 | 2]), len(content)
    while length > 127:
        header.append(length & 127 | 128)
        length >>= 7
    return bytes([*header, length]) + content


def encode_request(trial_name: str, stamp: str, values: Mapping[str, str]) -> bytes:
    metrics = (_field(1, name.encode()) + _field(2, value.encode()) for name, value in values.items())
    logs = (_field(1, _field(1, stamp.encode()) + _field(2, metric)) for metric in metrics)
    return _field(1, trial_name.encode()) + _field(2, b"".join(logs))


@functools.cache
def _method() -> Callable[..., bytes]:
    return blocking_method(os.environ["TUNERY_DB_MANAGER"], "/api.v1.beta1.DBManager/ReportObservationLog")


def push(values: Mapping[str, str]) -> None:
    """Waits out an outage of the DB manager, since a lost point costs more than a pause."""
    request = encode_request(os.environ["KATIB_TRIAL_NAME"], format_time(now()), values)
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
