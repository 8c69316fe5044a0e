"""Runs an attempt's command, stores its output, ends all that it started, and records how it ended.

SIGTERM asks a supervisor to stop the attempt within its grace period, and SIGALRM to kill it now.
"""

import errno
import os
import select
import shutil
import signal
import time
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple, NoReturn, TypeVar

from tunery.backends.local.trials.supervisor.descendants import (
    CAN_FIND,
    adopt_orphans,
    groups_below,
    signal_groups,
)
from tunery.backends.local.trials.supervisor.room import RoomWatch

_HANDLED = (signal.SIGCHLD, signal.SIGTERM, signal.SIGALRM)
# A batch system may send these to every process of a job. They are meant for the trial.
_IGNORED = (signal.SIGHUP, signal.SIGINT, signal.SIGQUIT, signal.SIGUSR1, signal.SIGUSR2)
RESET_SIGNALS = (*_HANDLED, *_IGNORED, signal.SIGPIPE, signal.SIGXFSZ)
_CHUNK_BYTES = 1 << 16
_DRAIN_CHUNKS = 64
_KILL_PATIENCE_SECONDS = 10.0
_RETRY_SECONDS = 0.1

_T = TypeVar("_T")


class Request(NamedTuple):
    argv: list[str]
    env: dict[str, str]
    workdir: str
    grace_seconds: float
    folder: str
    """The folder of the attempt's record, which is on the disk of its files."""
    metric_files: str
    """A pattern for the files in which the trial writes its points; or empty."""
    lock_count: int


RunTrial = Callable[[Request], NoReturn]


def become_supervisor() -> int:
    """Once in a process. Returns the descriptor from which the signals that it gets are read."""
    os.setsid()
    adopt_orphans()
    signals, wake = os.pipe()
    os.set_blocking(signals, False)
    os.set_blocking(wake, False)
    signal.set_wakeup_fd(wake)
    for number in _HANDLED:
        signal.signal(number, lambda *_: None)
    for number in _IGNORED:
        signal.signal(number, signal.SIG_IGN)
    return signals


def _spawn(request: Request, pipe: int) -> int:
    argv, env = request.argv, request.env

    def spawn(program: str, words: list[str]) -> int:
        actions = [(os.POSIX_SPAWN_DUP2, pipe, 1), (os.POSIX_SPAWN_DUP2, pipe, 2)]
        return os.posix_spawn(program, words, env, file_actions=actions, setpgroup=0, setsigdef=RESET_SIGNALS)

    program = argv[0] if "/" in argv[0] else shutil.which(argv[0], path=env.get("PATH", os.defpath))
    if not program:
        raise FileNotFoundError(errno.ENOENT, "not found")
    try:
        return spawn(program, argv)
    except OSError as error:
        if error.errno != errno.ENOEXEC:
            raise
        # A script with no `#!` line, which a shell would run too.
        return spawn("/bin/sh", ["sh", "--", program, *argv[1:]])


class Supervision:
    def __init__(
        self, request: Request, signals: int, ending: int, record: int, output: int, *held: int
    ) -> None:
        """`held` are the locks that the trial's processes inherit, and then those that they do not."""
        self._request, self._signals = request, signals
        self._ending, self._record, self._output, self._held = ending, record, output, held
        for descriptor in (ending, record, *held[request.lock_count :]):
            os.set_inheritable(descriptor, False)
        self._room = RoomWatch(request.folder, request.metric_files) if request.metric_files else None
        self._leader = 0
        self._status: int | None = None
        self._is_stopping = self._is_killing = self._is_lost = False
        self._unrecorded = b""

    def run(self, run_trial: RunTrial | None) -> bool:
        """Returns whether it ended by itself and left nothing, so that this process may lead another."""
        # What came before now was meant for the last attempt.
        with suppress(BlockingIOError):
            os.read(self._signals, _CHUNK_BYTES)
        pipe, trials_end = os.pipe()
        os.set_blocking(pipe, False)
        os.write(self._record, f"pid {os.getpid()}\n".encode())
        with suppress(OSError):  # The controller may have been killed.
            os.write(self._ending, b"\0")
        self._start(run_trial, pipe, trials_end)
        os.close(trials_end)
        self._follow(pipe)
        self._kill_what_is_left()
        # A process that cannot be killed may write for ever.
        for _ in range(_DRAIN_CHUNKS):
            if not self._copy(pipe):
                break
        # NFS reports a failed write when a descriptor is closed.
        self._storing(lambda: os.close(os.dup(self._output)))
        if self._room:
            self._storing(self._room.finish)
        # Only now, since an exit status vouches for the output.
        self._note("exit", 128 + signal.SIGKILL if self._status is None else self._status)
        self._wait([], 0)
        signal.setitimer(signal.ITIMER_REAL, 0)
        is_clean = not (self._is_stopping or self._is_killing or self._unrecorded or self._reap())
        # On a full disk it waits with the record, unless it is asked again to end.
        self._is_stopping = self._is_killing = False
        while self._unrecorded and not self._is_killing and os.fstat(self._record).st_nlink:
            self._wait([], _RETRY_SECONDS)
            self._flush_record()
        # In this order, so that whoever learns of the end finds the locks free.
        for descriptor in (pipe, *self._held, self._output, self._record):
            with suppress(OSError):
                os.close(descriptor)
        return is_clean

    def _start(self, run_trial: RunTrial | None, our_end: int, pipe: int) -> None:
        subject = self._request.workdir
        try:
            os.chdir(subject)
            subject = self._request.argv[0]
            self._leader = self._fork(run_trial, our_end, pipe) if run_trial else _spawn(self._request, pipe)
            self._note("group", self._leader)
        except (OSError, ValueError) as error:
            os.write(pipe, os.fsencode(f"{subject[:1000]}: {getattr(error, 'strerror', error)}\n"))
            self._status = 127 if isinstance(error, FileNotFoundError) else 126

    def _fork(self, run_trial: RunTrial, our_end: int, pipe: int) -> int:
        """The trial gets the descriptors and the process group that `_spawn` would give it."""
        # Until the trial has its own handlers, a signal to it would be taken for one to us.
        signal.pthread_sigmask(signal.SIG_BLOCK, RESET_SIGNALS)
        try:
            if (child := os.fork()) == 0:
                try:
                    os.setpgid(0, 0)
                    os.dup2(pipe, 1)
                    os.dup2(pipe, 2)
                    ours = (
                        signal.set_wakeup_fd(-1),
                        self._signals,
                        self._ending,
                        self._record,
                        our_end,
                        pipe,
                    )
                    for descriptor in (*ours, *self._held[self._request.lock_count :]):
                        os.close(descriptor)
                    run_trial(self._request)
                finally:
                    os._exit(126)
        finally:
            signal.pthread_sigmask(signal.SIG_UNBLOCK, RESET_SIGNALS)
        with suppress(OSError):
            os.setpgid(child, child)
        return child

    def _follow(self, pipe: int) -> None:
        """What the command leaves behind is killed, as in a container; but in a stop it gets time to save."""
        pipes = [pipe]
        while not self._is_killing:
            is_anything_left = self._reap()
            if self._status is not None and not (self._is_stopping and is_anything_left):
                return
            # Where orphans are not adopted, nothing announces the end of the last.
            pause = _RETRY_SECONDS if self._is_stopping else None
            if self._room and not self._is_lost:
                pause = self._storing(self._room.look)
            if self._is_lost and not self._is_stopping:
                self._stop()
            elif self._wait(pipes, pause) and self._copy(pipe) == b"":
                pipes = []

    def _wait(self, pipes: list[int], seconds: float | None) -> bool:
        """Acts on signals. Returns whether there is output."""
        ready = select.select([self._signals, *pipes], [], [], seconds)[0]
        if self._signals in ready:
            numbers = os.read(self._signals, _CHUNK_BYTES)
            self._is_killing |= signal.SIGALRM in numbers
            if signal.SIGTERM in numbers:
                self._stop()
        return any(pipe in ready for pipe in pipes)

    def _stop(self) -> None:
        if not self._is_stopping:
            self._is_stopping = True
            if self._status is None:
                self._note("signal", signal.SIGTERM)
            signal_groups(self._groups(), signal.SIGTERM)
            signal.setitimer(signal.ITIMER_REAL, min(max(self._request.grace_seconds, 0.001), 1e8))

    def _kill_what_is_left(self) -> None:
        deadline = time.monotonic() + _KILL_PATIENCE_SECONDS
        while self._reap() and time.monotonic() < deadline:
            signal_groups(self._groups(), signal.SIGKILL)
            self._wait([], _RETRY_SECONDS)

    def _groups(self) -> set[int]:
        return (groups_below([os.getpid()]) if CAN_FIND else {self._leader}) - {0, os.getpid()}

    def _reap(self) -> bool:
        """Returns whether any process of the trial is left."""
        with suppress(ChildProcessError):
            while (child := os.waitpid(-1, os.WNOHANG))[0]:
                if child[0] == self._leader and self._status is None:
                    code = os.waitstatus_to_exitcode(child[1])
                    self._status = code if code >= 0 else 128 - code
            return True
        if self._leader and not CAN_FIND:
            with suppress(OSError):
                os.killpg(self._leader, 0)
                return True
        return False

    def _copy(self, pipe: int) -> bytes | None:
        """Returns what was read: None if there is nothing yet. Past a gap, nothing more is stored."""
        try:
            rest = chunk = os.read(pipe, _CHUNK_BYTES)
        except BlockingIOError:
            return None
        while rest and not self._is_lost:
            rest = rest[self._storing(lambda: os.write(self._output, rest)) :]  # noqa: B023 (called at once)
        return chunk

    def _storing(self, step: Callable[[], _T]) -> _T | None:
        try:
            return step()
        except OSError as error:
            if not self._is_lost:
                self._is_lost = True
                self._note("lost", error.errno or errno.EIO)
            return None

    def _note(self, word: str, value: int) -> None:
        self._unrecorded += f"{word} {value}\n".encode()
        self._flush_record()

    def _flush_record(self) -> None:
        with suppress(OSError):
            self._unrecorded = self._unrecorded[os.write(self._record, self._unrecorded) :]
