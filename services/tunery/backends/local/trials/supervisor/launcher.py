"""A small process that forks supervisors.

Starting an interpreter for each would cost more than all the rest of a trial. Nor can the controller fork
itself: it has threads, and under `tune` it holds the memory of the user's script. Even a fork adds half
to a trial's cost, so a supervisor whose attempt ended cleanly waits for the next.
"""

import marshal
import os
import signal
import socket
import struct
import subprocess
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress

from tunery.backends.local.trials.supervisor.supervision import (
    Request,
    RunTrial,
    Supervision,
    become_supervisor,
)

_LENGTH = struct.Struct("I")
_MOST_DESCRIPTORS = 253
_PATIENCE_SECONDS = 30
_IDLE = b"\1"


class Launcher:
    """The controller's end. The process starts on first use, and supervisors do not depend on it."""

    def __init__(self, python: Sequence[str], env: Mapping[str, str]) -> None:
        self._command = [*python, "-m", __name__]
        self._env = env
        self._running: tuple[subprocess.Popen[bytes], socket.socket] | None = None
        self._idle: list[socket.socket] = []

    def launch(self, request: Request, descriptors: Sequence[int]) -> socket.socket:
        """Returns a socket that is readable once the attempt has ended. Raises OSError."""
        while self._idle:
            ended = self._idle.pop()
            try:
                _send(ended, request, descriptors)
                _await_start(ended)
                return ended
            except ConnectionError:
                ended.close()
            except OSError:
                # It may yet get the request, so no other must.
                ended.close()
                raise
        ended, ending = socket.socketpair()
        try:
            with ending:
                _send(self._connection(), request, [ending.fileno(), *descriptors])
            ended.settimeout(_PATIENCE_SECONDS)
            _await_start(ended)
        except OSError as error:
            ended.close()
            self.close()
            raise OSError(f"the trial's supervisor did not start: {error}") from None
        return ended

    def take_back(self, ended: socket.socket) -> None:
        """Call it once the socket is readable."""
        with suppress(OSError):
            if ended.recv(1) == _IDLE:
                self._idle.append(ended)
                return
        ended.close()

    def _connection(self) -> socket.socket:
        if self._running and self._running[0].poll() is None:
            return self._running[1]
        self.close()
        ours, theirs = socket.socketpair()
        with theirs:
            quiet = subprocess.DEVNULL
            process = subprocess.Popen(
                self._command,
                stdin=theirs.fileno(),
                stdout=quiet,
                stderr=quiet,
                env=self._env,
                start_new_session=True,
            )
        ours.settimeout(_PATIENCE_SECONDS)
        self._running = process, ours
        return ours

    def close(self) -> None:
        while self._idle:
            self._idle.pop().close()
        if self._running:
            (process, connection), self._running = self._running, None
            connection.close()
            process.kill()
            process.wait()


def _send(connection: socket.socket, request: Request, descriptors: Sequence[int]) -> None:
    message = marshal.dumps(tuple(request))
    socket.send_fds(connection, [_LENGTH.pack(len(message))], descriptors)
    connection.sendall(message)


def _await_start(ended: socket.socket) -> None:
    if not (answer := ended.recv(1)):
        raise ConnectionError("it ended at once")
    if answer[0]:
        raise OSError(answer[0], os.strerror(answer[0]))


def _requests(connection: socket.socket) -> Iterator[tuple[Request, list[int]]]:
    while True:
        length, descriptors, _, _ = socket.recv_fds(connection, _LENGTH.size, _MOST_DESCRIPTORS)
        if not length:
            return
        message = connection.recv(_LENGTH.unpack(length)[0], socket.MSG_WAITALL)
        yield Request(*marshal.loads(message)), descriptors


def _supervise(request: Request, run_trial: RunTrial | None, ending: int, *descriptors: int) -> None:
    signals, controller = become_supervisor(), socket.socket(fileno=ending)
    further, given = _requests(controller), list(descriptors)
    while Supervision(request, signals, ending, *given).run(run_trial):
        controller.sendall(_IDLE)
        if (found := next(further, None)) is None:
            return
        request, given = found


def take_connection() -> socket.socket:
    """It comes as standard input, which no trial must inherit."""
    signal.pthread_sigmask(signal.SIG_SETMASK, ())
    connection = socket.socket(fileno=os.dup(0))
    with open(os.devnull, "rb") as nothing:
        os.dup2(nothing.fileno(), 0)
    return connection


def serve(connection: socket.socket, run_trial: RunTrial | None = None) -> None:
    """With `run_trial`, a trial is a fork of this process that calls it, whatever its command."""
    signal.signal(signal.SIGCHLD, _reap)
    for request, descriptors in _requests(connection):
        try:
            if os.fork() == 0:
                try:
                    connection.close()
                    _supervise(request, run_trial, *descriptors)
                finally:
                    os._exit(0)
        except OSError as error:
            os.write(descriptors[0], bytes([error.errno or 1]))
        for descriptor in descriptors:
            os.close(descriptor)


def _reap(*_: object) -> None:
    with suppress(ChildProcessError):
        while os.waitpid(-1, os.WNOHANG)[0]:
            pass


if __name__ == "__main__":
    serve(take_connection())
