"""Finds the processes of an attempt. Beyond its process group, this takes Linux."""

import ctypes
import os
import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress

CAN_FIND = sys.platform == "linux"
MARK_VARIABLE = "TUNERY_ATTEMPT_ID"

_PR_SET_CHILD_SUBREAPER = 36
_prctl = ctypes.CDLL(None).prctl if CAN_FIND else None


def adopt_orphans() -> None:
    """From now on, a descendant whose parent ends becomes this process's child, and so stays a descendant."""
    if _prctl:
        _prctl(_PR_SET_CHILD_SUBREAPER, *map(ctypes.c_ulong, (1, 0, 0, 0)))


def groups_below(ancestors: Iterable[int]) -> set[int]:
    """The process groups of their descendants. A group lies within a session, so no stranger can join one."""
    children = defaultdict(list)
    for pid, stat in _files("stat"):
        with suppress(ValueError):
            parent, group = map(int, stat.rpartition(b")")[2].split()[1:3])
            children[parent].append((pid, group))
    groups, parents = set(), list(ancestors)
    while parents:
        for pid, group in children.pop(parents.pop(), ()):
            groups.add(group)
            parents.append(pid)
    # A process that is being reaped shows the group 0, which to `killpg` means the caller's own.
    return {group for group in groups if group > 0}


def marked_groups(mark: str) -> set[int]:
    """For an attempt whose supervisor was killed, so that only their environment tells its processes."""
    entry = f"{MARK_VARIABLE}={mark}".encode()
    marked = [pid for pid, environment in _files("environ") if entry in environment.split(b"\0")]
    groups = groups_below(marked)
    for pid in marked:
        with suppress(ProcessLookupError):
            groups.add(os.getpgid(pid))
    return groups


def signal_groups(groups: Iterable[int], number: int) -> None:
    """By group, since that also reaches a process that is being forked."""
    for group in groups:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(group, number)


def _files(name: str) -> Iterator[tuple[int, bytes]]:
    for pid in filter(str.isdecimal, os.listdir("/proc") if CAN_FIND else ()):
        with suppress(OSError), open(f"/proc/{pid}/{name}", "rb", buffering=0) as file:
            yield int(pid), file.read()
