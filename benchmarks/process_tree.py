"""What a command costs, with all the processes that it starts. Linux only."""

import os
import subprocess
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from tunery.backends.local.trials.supervisor.descendants import adopt_orphans

TUNERY = (sys.executable, "-m", "tunery")
_SAMPLE_SECONDS = 0.5


class Cost(NamedTuple):
    wall: float
    cpu: float
    peak_mib: dict[str, float]
    """By process: "main", and each `tunery serve` below it."""
    own_cpu: dict[str, float]
    """Likewise, and without their children, as last sampled."""


def compiling_into(folder):
    """An environment in which a first run leaves bytecode for the next, as installing a package does."""
    return os.environ | {"PYTHONDONTWRITEBYTECODE": "", "PYTHONPYCACHEPREFIX": str(Path(folder) / "bytecode")}


def cost_of(command, env):
    peaks, own_cpu, done = {}, {}, threading.Event()

    def sample():
        while not done.wait(_SAMPLE_SECONDS):
            with suppress(OSError, IndexError):
                for name, pid in _with_services(process.pid):
                    peaks[name], own_cpu[name] = memory_mib(pid, "VmHWM"), cpu_seconds(pid)

    adopt_orphans()
    began = time.perf_counter()
    process = subprocess.Popen(command, env=env, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    sampler = threading.Thread(target=sample, daemon=True)
    sampler.start()
    _, status, usage = os.wait4(process.pid, 0)
    wall = time.perf_counter() - began
    cpu = usage.ru_utime + usage.ru_stime
    # Idle supervisors end with the controller, which does not wait for them.
    with suppress(ChildProcessError):
        while (orphan := os.wait4(-1, os.WNOHANG))[0]:
            cpu += orphan[2].ru_utime + orphan[2].ru_stime
    done.set()
    sampler.join()
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command)
    if len(peaks) <= 1:
        # This is exact, but it is that of the largest process in the tree.
        peaks["main"] = usage.ru_maxrss / 1024
    return Cost(wall, cpu, peaks, own_cpu)


def _with_services(pid):
    yield "main", pid
    for child in Path(f"/proc/{pid}/task/{pid}/children").read_text().split():
        with suppress(OSError, ValueError):
            words = Path(f"/proc/{child}/cmdline").read_text().split("\0")
            yield words[words.index("serve") + 1], int(child)


def memory_mib(pid, field="VmRSS"):
    """Resident now; with VmHWM, at its peak."""
    return int(Path(f"/proc/{pid}/status").read_text().split(f"{field}:")[1].split()[0]) / 1024


def cpu_seconds(pid):
    """Of all of a process's threads, to the nanosecond: this is how Linux numbers its CPU clock."""
    return time.clock_gettime(~pid << 3 | 2)
