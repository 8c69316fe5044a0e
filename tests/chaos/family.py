"""The processes that descend from this one. A chaos run signals no other."""

import ctypes
import os
from contextlib import suppress
from pathlib import Path

_PR_SET_CHILD_SUBREAPER = 36


def adopt_orphans():
    """From now on, a process whose parent is killed stays a descendant, and so cannot hide."""
    if ctypes.CDLL(None, use_errno=True).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0):
        raise OSError(ctypes.get_errno(), "cannot adopt orphans")


def descendants():
    """The command line of each that is alive, by its id, parents first."""
    table = _table()
    found, parents = {}, {os.getpid()}
    while parents := {pid for pid, (parent, _) in table.items() if parent in parents}:
        found |= {pid: " ".join(_words(pid, "cmdline")) for pid in parents if table[pid][1] != "Z"}
    return found


def send(pids, number):
    """Parents first, so that none lives to record its child's end."""
    for pid in filter(set(pids).__contains__, descendants()):
        with suppress(ProcessLookupError):
            os.kill(pid, number)


def trial_processes():
    """The trial that each process works for, by its id."""
    variables = ((pid, each.partition("=")) for pid in descendants() for each in _words(pid, "environ"))
    return {pid: value for pid, (name, _, value) in variables if name == "KATIB_TRIAL_NAME"}


def supervisors():
    """Their ids, as keys. That of the process which forks them is among them."""
    return dict.fromkeys(pid for pid, line in descendants().items() if "supervisor.launcher" in line)


def bury_orphans(keep):
    """`keep` holds the ids of children that someone else will wait for."""
    for pid, entry in _table().items():
        if entry == (os.getpid(), "Z") and pid not in keep:
            os.waitpid(pid, os.WNOHANG)


def _table():
    table = {}
    for name in filter(str.isdecimal, os.listdir("/proc")):
        with suppress(OSError, ValueError):
            state, parent = Path(f"/proc/{name}/stat").read_bytes().rpartition(b")")[2].split()[:2]
            table[int(name)] = int(parent), state.decode()
    return table


def _words(pid, file):
    try:
        return Path(f"/proc/{pid}/{file}").read_text(errors="replace").split("\0")
    except OSError:
        return []
