"""One attempt of a trial, as processes that outlive the controller.

A restarted controller cannot wait on an orphan, so a supervisor leads them and writes down how the command
ended. The attempt's record is a file of `WORD VALUE` lines, only ever appended to:

    db ADDRESS    where it was told to find the DB manager
    port N        where the attempt serves Prometheus metrics
    limits N T T  its Job's retries that are left, its own deadline and its Job's, in Unix time
    mark ID       what its processes have in their environment
    pid N         the supervisor has started; whatever happens next, this attempt never starts again
    group N       the command's process group
    stop T        it was sent SIGTERM, and gets SIGKILL at Unix time T
    interrupt T   likewise, but the trial is to run again
    signal N      the supervisor sent the command this; with no `stop` or `interrupt`, for someone else
    lost N        some of its output could not be stored, with this `errno`
    exit N        the command's exit status

The supervisor holds the record's lock, and the command inherits the output file's lock. So the locks tell
what still lives, and a process id that has since been reused misleads nobody.

A record with no mark is from version 0.1.0, whose supervisor is a shell in the command's own process group.
"""

import fcntl
import math
import os
import signal
import socket
import time
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import astuple, dataclass
from pathlib import Path
from typing import Any, NamedTuple

from tunery.backends.local.store.locks import is_held, is_locked, try_lock
from tunery.backends.local.trials.supervisor.descendants import MARK_VARIABLE, marked_groups, signal_groups
from tunery.backends.local.trials.supervisor.launcher import Launcher
from tunery.backends.local.trials.supervisor.supervision import Request

_FILE_CLOCK_LAG = 0.05
_FIELDS: dict[str, tuple[str, type]] = {
    "pid": ("pid", int),
    "mark": ("mark", str),
    "group": ("group", int),
    "lost": ("write_error", int),
    "db": ("db_manager", str),
    "port": ("port", int),
}


@dataclass(frozen=True)
class Limits:
    retries: int = 0
    deadline: float = math.inf
    job_deadline: float = math.inf


class Record(NamedTuple):
    pid: int | None = None
    mark: str | None = None
    group: int | None = None
    write_error: int | None = None
    db_manager: str | None = None
    port: int | None = None
    exit_status: int | None = None
    kill_at: float | None = None
    interrupted: bool = False
    signalled: bool = False
    """Someone else has had it stopped, as a shutdown or a batch system does."""
    running: bool = False
    written_at: float = 0.0
    limits: Limits = Limits()

    @property
    def expired(self) -> bool:
        """It ended, or was told to, after its deadline. This also holds if no controller saw that pass."""
        return self.written_at >= self.limits.deadline

    @property
    def is_overdue(self) -> bool:
        """It is to be stopped. The margin lets the record's time, which is coarse, show why."""
        return self.running and time.time() > self.limits.deadline + _FILE_CLOCK_LAG


_NO_RECORD = Record()


@dataclass(frozen=True)
class Command:
    argv: Sequence[str]
    env: Mapping[str, str]
    workdir: Path
    locks: Sequence[int] = ()
    """Descriptors that its processes keep open for as long as they live."""
    limits: Limits = Limits()
    grace_seconds: float = 0.0
    metric_files: str = ""
    """A pattern for the files in which it writes its points, if it does."""


class Attempt:
    def __init__(self, record: Path, output: Path) -> None:
        self._record = record
        self._output = output
        self._seen = _NO_RECORD

    def start(
        self, command: Command, launcher: Launcher, *, db_manager: str, port: int | None, lifeline: int | None
    ) -> socket.socket | None:
        """Start it, unless that has been done. Returns a socket that is readable at its end."""
        with ExitStack() as descriptors:
            record = try_lock(self._record)
            if record is None:
                return None
            descriptors.callback(os.close, record)
            if os.fstat(record).st_size and self.read().pid is not None:
                return None
            lines = f"db {db_manager}\n"
            if port is not None:
                lines += f"port {port}\n"
            if command.limits != _NO_RECORD.limits:
                lines += "limits {} {} {}\n".format(*astuple(command.limits))
            mark = os.urandom(16).hex()
            unwritten = f"{lines}mark {mark}\n".encode()
            # On a full disk this raises, where the supervisor could only vanish without a word.
            while unwritten:
                unwritten = unwritten[os.write(record, unwritten) :]
            output = os.open(self._output, os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o666)
            descriptors.callback(os.close, output)
            fcntl.flock(output, fcntl.LOCK_EX)
            request = Request(
                list(command.argv),
                {**command.env, "PWD": os.path.abspath(command.workdir), MARK_VARIABLE: mark},
                str(command.workdir),
                command.grace_seconds,
                str(self._record.parent),
                command.metric_files,
                len(command.locks),
            )
            held = [*command.locks, *([] if lifeline is None else [lifeline])]
            ended = launcher.launch(request, [record, output, *held])
            self._seen = self.read()
            return ended

    def look(self) -> Record:
        """How it stands. Also kills what has outlived its grace period or its supervisor."""
        supervised, record = self._read(probe=True)
        if not record.written_at and self._seen.pid is not None:
            # Its record was removed, as with the whole home, so nothing could stop it later.
            _kill(self._seen)
        if record.pid is not None or not supervised:
            self._seen = record if supervised else _NO_RECORD
        if record.pid is None:
            return record
        saving = record.kill_at is not None and time.time() < record.kill_at
        if supervised:
            if record.kill_at is not None and not saving:
                _kill(record)
            return record
        # Not its supervisor's group, since that may lead another attempt by now.
        group = record.group if record.mark else record.pid
        groups = {group} if group and is_locked(self._output) else set()
        if groups and saving and not record.mark:
            return record._replace(running=True)
        if record.mark and record.exit_status is None:
            groups |= marked_groups(record.mark)
        signal_groups(groups, signal.SIGKILL)
        return record

    def stop(self, grace_seconds: float, *, interrupt: bool = False) -> None:
        """Send SIGTERM, once. A later call may shorten the grace period."""
        record = self.look()
        kill_at = time.time() + grace_seconds
        if not record.running or record.pid is None or (record.kill_at or kill_at) < kill_at:
            return
        try:
            with self._record.open("a") as file:
                file.write(f"{'interrupt' if interrupt else 'stop'} {kill_at}\n")
        finally:
            if record.kill_at is None:
                signal_groups([record.pid], signal.SIGTERM)

    def kill(self) -> None:
        """End it at once, without writing anything."""
        if (record := self.look()).running:
            _kill(record)

    def read(self) -> Record:
        """What is written down, with no look at the processes."""
        return self._read()[1]

    def _read(self, *, probe: bool = False) -> tuple[bool, Record]:
        """With `probe`, also whether a supervisor holds the record."""
        try:
            file = os.open(self._record, os.O_RDONLY)
        except FileNotFoundError:
            return False, _NO_RECORD
        try:
            # In this order: a supervisor that is seen to be gone has written all that it will.
            supervised = probe and is_held(file)
            status = os.fstat(file)
            text = os.read(file, status.st_size)
        finally:
            os.close(file)
        return supervised, _parsed(text, status.st_mtime, running=supervised)


def _parsed(text: bytes, written_at: float, *, running: bool) -> Record:
    *whole_lines, _ = text.decode().split("\n")
    found: dict[str, Any] = {}
    cut_short = 0
    for line in whole_lines:
        match line.split():
            case [word, value] if word in _FIELDS:
                name, kind = _FIELDS[word]
                found[name] = kind(value)
            case ["limits", retries, deadline, job_deadline]:
                found["limits"] = Limits(int(retries), float(deadline), float(job_deadline))
            case ["signal", value] if "kill_at" not in found:
                # A program that answers a batch system by exiting with 0 has not finished.
                cut_short, found["signalled"] = 128 + int(value), True
            case ["exit", value]:
                found.setdefault("exit_status", int(value) or cut_short)
            case ["stop" | "interrupt" as word, value]:
                found["kill_at"] = float(value)
                if word == "interrupt" and "exit_status" not in found:
                    found["interrupted"] = True
    return Record(**found, running=running, written_at=written_at)


def _kill(record: Record) -> None:
    """Has its supervisor kill it, also if that was suspended."""
    if record.pid is not None:
        signal_groups([record.pid], signal.SIGALRM if record.mark else signal.SIGKILL)
        signal_groups([record.pid], signal.SIGCONT)
