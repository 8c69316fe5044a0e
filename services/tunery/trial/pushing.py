"""Sends points to the DB manager with no protobuf runtime, whose version a training framework may dictate."""

import itertools
import math
import os
import struct
import subprocess
import sys
import threading
from collections.abc import Mapping
from contextlib import suppress

from tunery.errors import PermanentError
from tunery.timestamps import format_time, now

_deliverers = threading.local()

_RANDOM = os.urandom(8).hex()
_sequence = itertools.count(1)


def _varint(number: int) -> bytes:
    low_parts = bytearray()
    while number > 127:
        low_parts.append(number & 127 | 128)
        number >>= 7
    return bytes([*low_parts, number])


def _field(number: int, content: bytes | int | float) -> bytes:
    if isinstance(content, float):
        return _varint(number << 3 | 1) + struct.pack("<d", content)
    if isinstance(content, int):
        return _varint(number << 3) + _varint(content)
    return _varint(number << 3 | 2) + _varint(len(content)) + content


def _step(values: Mapping[str, str]) -> float | None:
    for name in (os.environ.get("TUNERY_STEP_METRIC", ""), "step", "epoch"):
        with suppress(KeyError, ValueError):
            if math.isfinite(step := float(values[name])):
                return step
    return None


def encode_request(
    trial_name: str, stamp: str, step: float | None, values: Mapping[str, str], sender: str, sequence: int
) -> bytes:
    metrics = (_field(1, name.encode()) + _field(2, value.encode()) for name, value in values.items())
    step_and_reported = (b"" if step is None else _field(100, step)) + _field(101, True)
    logs = (
        _field(1, _field(1, stamp.encode()) + _field(2, metric) + step_and_reported) for metric in metrics
    )
    fields = {1: trial_name.encode(), 2: b"".join(logs), 100: sender.encode()}
    return b"".join(itertools.starmap(_field, fields.items())) + _field(101, sequence)


def push(values: Mapping[str, str]) -> None:
    """Waits out an outage of the DB manager, since a lost point costs more than a pause."""
    # A sender makes one call at a time, so each thread of each forked process is one.
    sender = f"{_RANDOM}-{os.getpid()}-{threading.get_ident():x}"
    request = encode_request(
        os.environ["KATIB_TRIAL_NAME"], format_time(now()), _step(values), values, sender, next(_sequence)
    )
    _deliver(request)


def _deliver(request: bytes) -> None:
    """Another process makes the call: a child forked after gRPC has started may hang, even as it exits."""
    # It is put back only after its answer, so that a call that is interrupted cannot mislead the next.
    process = vars(_deliverers).pop(str(os.getpid()), None) or subprocess.Popen(
        [sys.executable, "-P", "-m", "tunery.trial.delivery"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
    )
    assert process.stdin
    assert process.stdout
    process.stdin.write(request.hex().encode() + b"\n")
    process.stdin.flush()
    if (answer := process.stdout.readline()) != b"\n":
        cause = answer.decode().strip() or "the process that sends it has ended"
        raise PermanentError(f"the report was not stored: {cause}")
    vars(_deliverers)[str(os.getpid())] = process
