"""A small process that forks a supervisor for each attempt.

Starting an interpreter for each would cost more than all the rest of a trial. Nor can the controller fork
itself: it has threads, and under `tune` it holds the memory of the user's script.
"""

import marshal
import os
import signal
import socket
import struct
import subprocess
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress

from tunery.backends.local.trials.supervisor.supervision import Request, Supervisor

_LENGTH = struct.Struct("I")
_MOST_DESCRIPTORS = 253
_PATIENCE_SECONDS = 30


class Launcher:
    """The controller's end. The process starts on first use, and supervisors do not depend on it."""

    def __init__(self, python: Sequence[str], env: Mapping[str, str]) -> None:
        self._command = [*python, "-m", __name__]
        self._env = env
        self._running: tuple[subprocess.Popen[bytes], socket.socket] | None = None

    def launch(self, request: Request, descriptors: Sequence[int]) -> socket.socket:
        """Returns a socket that ends with the supervisor. Raises OSError."""
        ended, ending = socket.socketpair()
        try:
            with ending:
                message = marshal.dumps(tuple(request))
                connection = self._connection()
                socket.send_fds(connection, [_LENGTH.pack(len(message))], [ending.fileno(), *descriptors])
                connection.sendall(message)
            ended.settimeout(_PATIENCE_SECONDS)
            if (answer := ended.recv(1)) != b"\0":
                raise OSError(answer[0], os.strerror(answer[0])) if answer else OSError("it ended at once")
        except OSError as error:
            ended.close()
            self.close()
            raise OSError(f"the trial's supervisor did not start: {error}") from None
        return ended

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
        if self._running:
            (process, connection), self._running = self._running, None
            connection.close()
            process.kill()
            process.wait()


def _serve(connection: socket.socket) -> None:
    while True:
        length, descriptors, _, _ = socket.recv_fds(connection, _LENGTH.size, _MOST_DESCRIPTORS)
        if not length:
            return
        request = Request(*marshal.loads(connection.recv(_LENGTH.unpack(length)[0], socket.MSG_WAITALL)))
        try:
            if os.fork() == 0:
                try:
                    os.dup2(sys.stdout.fileno(), connection.fileno())
                    Supervisor(request, *descriptors).run()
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
    signal.pthread_sigmask(signal.SIG_SETMASK, ())
    signal.signal(signal.SIGCHLD, _reap)
    _serve(socket.socket(fileno=0))
