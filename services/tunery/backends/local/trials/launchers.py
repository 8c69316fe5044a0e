"""Chooses what launches a command: a warm parent for a tuned function, where that is safe."""

import asyncio
import os
import signal
import socket
import subprocess
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path

from tunery.backends.local.trials import function
from tunery.backends.local.trials.attempt import Command
from tunery.backends.local.trials.supervisor import warm_parent
from tunery.backends.local.trials.supervisor.descendants import CAN_FIND, MARK_VARIABLE
from tunery.backends.local.trials.supervisor.forked_trial import is_own_variable
from tunery.backends.local.trials.supervisor.launcher import Launcher
from tunery.errors import TemporaryError
from tunery.rpc.process import PYTHON

_USUAL_LOAD_SECONDS = 30.0
_EXIT_SECONDS = 2.0
_ROOM_FOR_A_MARK = "-" * 32


class _WarmParent(Launcher):
    """The controller's end of `warm_parent`."""

    def __init__(self, file: str, env: Mapping[str, str], workdir: Path, log: Path) -> None:
        super().__init__(PYTHON, env)
        self.serves = file, env
        self._socket, theirs = socket.socketpair()
        with theirs:
            self._process = subprocess.Popen(
                [*PYTHON, "-m", warm_parent.__name__, file, log],
                stdin=theirs.fileno(),
                stdout=theirs.fileno(),
                stderr=theirs.fileno(),
                cwd=workdir,
                env={**env, MARK_VARIABLE: _ROOM_FOR_A_MARK},
                start_new_session=True,
            )
        self._socket.setblocking(False)
        self.obstacle = asyncio.create_task(self._answer())

    async def _answer(self) -> str:
        answer = await asyncio.get_running_loop().sock_recv(self._socket, 4096)
        self._socket.settimeout(_USUAL_LOAD_SECONDS)
        return answer.decode(errors="replace").strip() if answer else "ends the process"

    @property
    def has_gone(self) -> bool:
        """It has served, and no longer does."""
        has_served = self.obstacle.done() and not self.obstacle.result()
        return has_served and (self._socket.fileno() < 0 or self._process.poll() is not None)

    def _connection(self) -> socket.socket:
        return self._socket

    def take_back(self, ended: socket.socket) -> None:
        if self._socket.fileno() < 0:
            ended.close()
        else:
            super().take_back(ended)

    def close(self) -> None:
        """It exits once its trials have."""
        super().close()
        if self.obstacle.done():
            self._socket.close()

    def end(self) -> None:
        """Trials that still run go on."""
        is_loading = self.obstacle.cancel()
        if is_loading:
            self.obstacle.get_loop().remove_reader(self._socket)
        self.close()
        self._socket.close()
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(0 if is_loading else _EXIT_SECONDS)
        if self._process.returncode is None:
            os.killpg(self._process.pid, signal.SIGKILL)
            self._process.wait()


class Launchers:
    def __init__(
        self, env: Mapping[str, str], workdir: Path, log: Path, notice: Callable[[str], None]
    ) -> None:
        self._plain = Launcher(PYTHON, env)
        self._workdir, self._log, self._notice = workdir, log, notice
        self._parents: dict[str, _WarmParent] = {}
        """By the GPUs that it sees, since a library may look at those as it is imported."""
        self._replaced: list[_WarmParent] = []
        self._unforkable: set[str] = set()
        self._revision = 0

    def serve(self, revision: int) -> None:
        """A parent has the modules that it loaded under an earlier revision."""
        if revision != self._revision:
            for parent in self._parents.values():
                parent.close()
            self._replaced += self._parents.values()
            self._revision, self._parents = revision, {}

    async def of(self, command: Command, gpus: Mapping[str, str]) -> Launcher:
        """`gpus` are the variables that name the trial's. Raises TemporaryError while the function loads."""
        file = function.called_file(command.argv)
        if file is None or file in self._unforkable:
            return self._plain
        if not CAN_FIND:
            return self._give_up(file, "only Linux can tell whether a fork is safe")
        shared = {name: value for name, value in command.env.items() if not is_own_variable(name)}
        parent = self._parent(str(gpus), file, {**shared, **gpus})
        if not parent.obstacle.done():
            await asyncio.wait([parent.obstacle], timeout=_USUAL_LOAD_SECONDS)
        if not parent.obstacle.done():
            message = f"the function and its modules are still being loaded; their output is in {self._log}"
            raise TemporaryError(message, reason="ServiceStarting")
        if obstacle := parent.obstacle.result():
            return self._give_up(file, f"loading the function and its modules {obstacle}")
        return parent

    def _parent(self, key: str, file: str, env: Mapping[str, str]) -> _WarmParent:
        if (old := self._parents.get(key)) and (old.serves != (file, env) or old.has_gone):
            old.close()
            self._replaced.append(self._parents.pop(key))
        if key not in self._parents:
            self._parents[key] = _WarmParent(file, env, self._workdir, self._log)
        return self._parents[key]

    def _give_up(self, file: str, why: str) -> Launcher:
        if file not in self._unforkable:
            self._unforkable.add(file)
            self._notice(f"each trial starts a fresh process, which takes longer than a fork, since {why}")
        return self._plain

    def close(self) -> None:
        self._plain.close()
        for parent in (*self._parents.values(), *self._replaced):
            parent.end()
