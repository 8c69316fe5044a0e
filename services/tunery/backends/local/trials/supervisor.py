"""One attempt of a trial, as a process group that outlives the controller.

A restarted controller cannot wait on an orphan, so a few lines of `sh` lead the group and write down how the
command ended. The attempt's record is a file of `WORD VALUE` lines, only ever appended to:

    db ADDRESS    where it was told to find the DB manager
    port N        where the attempt serves Prometheus metrics
    limits N T T  its Job's retries that are left, its own deadline and its Job's, in Unix time
    pid N         the supervisor has started; whatever happens next, this attempt never starts again
    stop T        it was sent SIGTERM, and gets SIGKILL at Unix time T
    interrupt T   likewise, but the trial is to run again
    exit N        the command's exit status

The supervisor holds the record's lock, and every process of the group inherits the output file's lock. So
the locks tell what still lives, and a process id that has since been reused misleads nobody.
"""

import fcntl
import math
import os
import signal
import time
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, suppress
from dataclasses import astuple, dataclass, replace
from functools import partial
from pathlib import Path

from tunery.backends.local.store.locks import is_locked, try_lock

# Descriptors: 1 and 6 are the output (6 survives the command's own redirections), 7 keeps the DB manager
# alive, 8 tells the controller of the end, and 9 is the record. `exec` passes over the shell's built-ins.
# What the command leaves behind is killed, as in a container; but after SIGTERM it gets its time to save.
_SCRIPT = """
trap 'echo "exit $?" >&9; exit' HUP INT QUIT TERM
echo "pid $$" >&9 || exit
(exec 2>&1 7>&- 8>&- 9>&-; cd "$0" && exec "$@")
echo "exit $?" >&9
kill -9 0
"""
_RESET_SIGNALS = (
    signal.SIGHUP,
    signal.SIGINT,
    signal.SIGQUIT,
    signal.SIGTERM,
    signal.SIGPIPE,
    signal.SIGXFSZ,
)


_FILE_CLOCK_LAG = 0.05


@dataclass(frozen=True)
class Limits:
    retries: int = 0
    deadline: float = math.inf
    job_deadline: float = math.inf


@dataclass(frozen=True)
class Record:
    pid: int | None = None
    db_manager: str | None = None
    port: int | None = None
    exit_status: int | None = None
    kill_at: float | None = None
    interrupted: bool = False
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


class Attempt:
    def __init__(self, record: Path, output: Path) -> None:
        self._record = record
        self._output = output
        self._seen = Record()

    def start(
        self, command: Command, *, db_manager: str, port: int | None, lifeline: int | None
    ) -> tuple[int, int] | None:
        """Start it, unless that has been done. Returns the supervisor's id, and a pipe that ends with it."""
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
            output = os.open(self._output, os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o666)
            descriptors.callback(os.close, output)
            fcntl.flock(output, fcntl.LOCK_EX)
            ended, ending = os.pipe()
            descriptors.callback(os.close, ending)
            try:
                pid = _spawn(command, {1: output, 6: output, 7: lifeline, 8: ending, 9: record})
                self._seen = Record(pid)
                return pid, ended
            except OSError:
                os.close(ended)
                raise

    def look(self) -> Record:
        """How it stands. Also kills what has outlived its grace period or its supervisor."""
        # In this order: a supervisor that is seen to be gone has written all that it will.
        supervised = is_locked(self._record)
        record = self.read()
        if not record.written_at and self._seen.pid is not None:
            # Its record was removed, as with the whole home, so nothing could stop it later.
            _signal_group(self._seen.pid, signal.SIGKILL)
        if record.pid is not None or not supervised:
            self._seen = record if supervised else Record()
        if record.pid is None:
            return replace(record, running=supervised)
        lingering = not supervised and is_locked(self._output)
        saving = record.kill_at is not None and time.time() < record.kill_at
        if not saving and (lingering or (supervised and record.kill_at is not None)):
            _signal_group(record.pid, signal.SIGKILL)
        return replace(record, running=supervised or (lingering and saving))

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
                _signal_group(record.pid, signal.SIGTERM)

    def kill(self) -> None:
        """End it at once, without writing anything."""
        if (record := self.look()).running and record.pid is not None:
            _signal_group(record.pid, signal.SIGKILL)

    def read(self) -> Record:
        """What is written down, with no look at the processes."""
        try:
            with open(self._record, "rb", buffering=0) as file:
                text, record = file.read().decode(), Record(written_at=os.fstat(file.fileno()).st_mtime)
        except FileNotFoundError:
            return Record()
        *whole_lines, _ = text.split("\n")
        for line in whole_lines:
            match line.split():
                case ["pid", value]:
                    record = replace(record, pid=int(value))
                case ["db", value]:
                    record = replace(record, db_manager=value)
                case ["port", value]:
                    record = replace(record, port=int(value))
                case ["limits", retries, deadline, job_deadline]:
                    record = replace(
                        record, limits=Limits(int(retries), float(deadline), float(job_deadline))
                    )
                case ["exit", value] if record.exit_status is None:
                    record = replace(record, exit_status=int(value))
                case ["stop" | "interrupt" as word, value]:
                    too_late = record.exit_status is not None
                    interrupted = record.interrupted or (word == "interrupt" and not too_late)
                    record = replace(record, kill_at=float(value), interrupted=interrupted)
        return record


def _spawn(command: Command, descriptors: Mapping[int, int | None]) -> int:
    # Some shells drop variables such as `my.setting`; `env` hands them over.
    odd = [
        f"{name}={value}"
        for name, value in command.env.items()
        if not (name.isascii() and name.isidentifier())
    ]
    argv = ["/usr/bin/env", "--", *odd, *command.argv] if odd else command.argv
    descriptors = {**descriptors, **dict(enumerate(command.locks, 10))}
    with ExitStack() as copies:
        actions: list[tuple[int | str, ...]] = [
            (os.POSIX_SPAWN_OPEN, number, os.devnull, os.O_RDWR, 0) for number in (0, 2)
        ]
        for number, descriptor in descriptors.items():
            if descriptor is not None:
                # Copied out of the way first, since it may itself have one of the numbers wanted.
                copy = fcntl.fcntl(descriptor, fcntl.F_DUPFD_CLOEXEC, max(descriptors) + 1)
                copies.callback(os.close, copy)
                actions.append((os.POSIX_SPAWN_DUP2, copy, number))
        words = ["sh", "-c", _SCRIPT, str(command.workdir), *argv]
        spawn = partial(
            os.posix_spawn, "/bin/sh", words, command.env, file_actions=actions, setsigdef=_RESET_SIGNALS
        )
        try:
            return spawn(setsid=True)
        except NotImplementedError:
            # Pythons that are built for an old C library, as conda's are. A group of its own will do.
            return spawn(setpgroup=0)


def _signal_group(leader: int, number: signal.Signals) -> None:
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(leader, number)
