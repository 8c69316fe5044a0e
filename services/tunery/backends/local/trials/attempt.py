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
from dataclasses import astuple, dataclass, replace
from pathlib import Path

from tunery.backends.local.store.locks import is_locked, try_lock
from tunery.backends.local.trials.supervisor.descendants import MARK_VARIABLE, marked_groups, signal_groups
from tunery.backends.local.trials.supervisor.launcher import Launcher
from tunery.backends.local.trials.supervisor.supervision import Request

_FILE_CLOCK_LAG = 0.05


@dataclass(frozen=True)
class Limits:
    retries: int = 0
    deadline: float = math.inf
    job_deadline: float = math.inf


@dataclass(frozen=True)
class Record:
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
        self._seen = Record()

    def start(
        self, command: Command, launcher: Launcher, *, db_manager: str, port: int | None, lifeline: int | None
    ) -> socket.socket | None:
        """Start it, unless that has been done. Returns a socket that is readable at its end."""
        with ExitStack() as descriptors:
            record = try_lock(self._record)
            if record is None:
                return None
            descriptors.callback(os.close, record)
            if self.read().pid is not None:
                return None
            # On a full disk this raises, where the supervisor could only vanish without a word.
            os.write(record, f"db {db_manager}\n".encode())
            if port is not None:
                os.write(record, f"port {port}\n".encode())
            if command.limits != Limits():
                os.write(record, "limits {} {} {}\n".format(*astuple(command.limits)).encode())
            mark = os.urandom(16).hex()
            os.write(record, f"mark {mark}\n".encode())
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
        # In this order: a supervisor that is seen to be gone has written all that it will.
        supervised = is_locked(self._record)
        record = self.read()
        if not record.written_at and self._seen.pid is not None:
            # Its record was removed, as with the whole home, so nothing could stop it later.
            _kill(self._seen)
        if record.pid is not None or not supervised:
            self._seen = record if supervised else Record()
        if record.pid is None:
            return replace(record, running=supervised)
        saving = record.kill_at is not None and time.time() < record.kill_at
        if supervised:
            if record.kill_at is not None and not saving:
                _kill(record)
            return replace(record, running=True)
        # Not its supervisor's group, since that may lead another attempt by now.
        group = record.group if record.mark else record.pid
        groups = {group} if group and is_locked(self._output) else set()
        if groups and saving and not record.mark:
            return replace(record, running=True)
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
        try:
            with open(self._record, "rb", buffering=0) as file:
                text, record = file.read().decode(), Record(written_at=os.fstat(file.fileno()).st_mtime)
        except FileNotFoundError:
            return Record()
        *whole_lines, _ = text.split("\n")
        cut_short = 0
        for line in whole_lines:
            match line.split():
                case ["pid", value]:
                    record = replace(record, pid=int(value))
                case ["mark", value]:
                    record = replace(record, mark=value)
                case ["group", value]:
                    record = replace(record, group=int(value))
                case ["lost", value]:
                    record = replace(record, write_error=int(value))
                case ["db", value]:
                    record = replace(record, db_manager=value)
                case ["port", value]:
                    record = replace(record, port=int(value))
                case ["limits", retries, deadline, job_deadline]:
                    record = replace(
                        record, limits=Limits(int(retries), float(deadline), float(job_deadline))
                    )
                case ["signal", value] if record.kill_at is None:
                    # A program that answers a batch system by exiting with 0 has not finished.
                    cut_short, record = 128 + int(value), replace(record, signalled=True)
                case ["exit", value] if record.exit_status is None:
                    record = replace(record, exit_status=int(value) or cut_short)
                case ["stop" | "interrupt" as word, value]:
                    too_late = record.exit_status is not None
                    interrupted = record.interrupted or (word == "interrupt" and not too_late)
                    record = replace(record, kill_at=float(value), interrupted=interrupted)
        return record


def _kill(record: Record) -> None:
    """Has its supervisor kill it, also if that was suspended."""
    if record.pid is not None:
        signal_groups([record.pid], signal.SIGALRM if record.mark else signal.SIGKILL)
        signal_groups([record.pid], signal.SIGCONT)
