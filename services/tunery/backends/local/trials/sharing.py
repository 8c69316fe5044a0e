"""The variables that keep parallel trials out of each other's way."""

import math
import os
import socket
from collections import OrderedDict
from collections.abc import Collection
from contextlib import suppress

_THREAD_COUNTS = ("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS", "VECLIB_MAXIMUM_THREADS")
_QUOTA = "/sys/fs/cgroup/cpu.max"
_REMEMBERED_PORTS = 2048

_handed_out: OrderedDict[int, None] = OrderedDict()


def free_port() -> int:
    """One that nothing listens on, nor was lately given to a trial that may be about to."""
    while True:
        with socket.socket() as probe:
            probe.bind(("", 0))
            port: int = probe.getsockname()[1]
        if port not in _handed_out:
            _handed_out[port] = None
            if len(_handed_out) > _REMEMBERED_PORTS:
                _handed_out.popitem(last=False)
            return port


def usable_cores() -> int:
    """In a container, no more than its quota."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    with suppress(OSError, ValueError), open(_QUOTA, "rb", buffering=0) as file:
        quota, period = map(int, file.read().split())
        cores = min(cores, math.ceil(quota / period))
    return cores


def sharing_environment(parallel_trials: int, set_by_user: Collection[str]) -> dict[str, str]:
    env = {"MASTER_ADDR": "127.0.0.1", "MASTER_PORT": str(free_port())}
    # Libraries prefer their own variable to OpenMP's, so any one that the user set must be left to rule.
    if parallel_trials > 1 and not any(name in set_by_user for name in _THREAD_COUNTS):
        env |= dict.fromkeys(_THREAD_COUNTS, str(max(usable_cores() // parallel_trials, 1)))
    return env
