"""A private service in a process of its own, on a Unix socket that only this user can reach."""

import asyncio
import json
import os
import shutil
import socket
import sys
from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress
from pathlib import Path

from tunery.errors import TemporaryError
from tunery.excerpt import describe_exit, last_lines
from tunery.rpc.address import SocketPath
from tunery.rpc.environment import without_client_credentials, without_server_settings
from tunery.rpc.socket_folder import socket_folder

PYTHON = (sys.executable, "-P")
"""With -P, a `random.py` in the user's folder cannot take the place of a module that we import."""

_START_SECONDS = 120.0
_STOP_SECONDS = 10.0


class ServiceNotStarting(TemporaryError):
    """`exit_status` is None if it hung."""

    reason = "ServiceNotStarting"

    def __init__(self, name: str, cause: str, log: Path, exit_status: int | None) -> None:
        super().__init__(f"the {name} service does not start: {cause} (its log is {log})")
        self.cause = cause
        self.exit_status = exit_status


class ServiceProcess:
    """Started on first use, and again whenever it has died, at the same address.

    It reads a pipe, and exits when the last holder of `lifeline` is gone, so it is never left behind.
    """

    def __init__(
        self,
        name: str,
        log: Path,
        env: Mapping[str, str],
        died: Callable[[], None] = lambda: None,
        reports: socket.socket | None = None,
    ) -> None:
        self.name = name
        self._log = log
        self._died = died
        self._env = without_client_credentials(without_server_settings(os.environ)) | dict(env)
        self._starting = asyncio.Lock()
        self._reports = reports
        self._folder: Path | None = None
        self._address = ""
        self._process: asyncio.subprocess.Process | None = None
        self._watcher: asyncio.Task[None] | None = None
        self.lifeline: int | None = None
        self.before_start: Callable[[], Awaitable[Mapping[str, str]]] | None = None
        """Gives further variables. If it raises, the service does not start."""

    @property
    def is_ready(self) -> bool:
        return not self._starting.locked() and self._process is not None and self._process.returncode is None

    async def address(self) -> str:
        async with self._starting:
            if self._process is None or self._process.returncode is not None:
                try:
                    self._env |= await self.before_start() if self.before_start else {}
                    await self._start()
                except BaseException:
                    await self.stop()
                    raise
            return self._address

    async def _start(self) -> None:
        await self._end_process()
        self._folder = socket_folder(self._folder)
        place = SocketPath(self._folder / self.name)
        waiting, self.lifeline = os.pipe()
        descriptors = [self._reports.fileno()] if self._reports else []
        arguments = ["-m", "tunery", "serve", self.name, "--listen", str(place), "--supervised"]
        arguments += [f"--reports-fd={each}" for each in descriptors]
        with os.fdopen(waiting) as stdin, self._log.open("ab") as log:
            # In a session of its own, so that Ctrl-C reaches only the process that started it.
            self._process = process = await asyncio.create_subprocess_exec(
                *PYTHON,
                *arguments,
                stdin=stdin,
                stdout=asyncio.subprocess.PIPE,
                stderr=log,
                env=self._env,
                start_new_session=True,
                pass_fds=descriptors,
                umask=0o077,
            )
        assert process.stdout
        line = b""
        with suppress(TimeoutError):
            async with asyncio.timeout(_START_SECONDS):
                if not (line := await process.stdout.readline()):
                    await process.wait()
        if not line:
            cause = self._why_not_started(process.returncode)
            raise ServiceNotStarting(self.name, cause, self._log, process.returncode)
        self._address = line.decode().strip()
        self._watcher = asyncio.create_task(self._watch(process))

    async def _watch(self, process: asyncio.subprocess.Process) -> None:
        # Whatever an algorithm prints must be read, or the pipe would fill and block it.
        while process.stdout and await process.stdout.read(65536):
            pass
        await process.wait()
        self._died()

    def _why_not_started(self, status: int | None) -> str:
        """Unless it gave up by itself, the log's last line may be that of an earlier process."""
        if status is None:
            return f"it was not ready within {_START_SECONDS:.0f} s"
        if status < 0:
            return describe_exit(128 - status)
        line = last_lines(self._log, 1)
        with suppress(ValueError, LookupError, TypeError):
            return str(json.loads(line)["message"])
        return line or "it said nothing"

    async def stop(self) -> None:
        try:
            await self._end_process()
        finally:
            if self._folder:
                shutil.rmtree(self._folder, ignore_errors=True)
                self._folder = None

    async def _end_process(self) -> None:
        process, self._process = self._process, None
        if self._watcher:
            self._watcher.cancel()
        if self.lifeline is not None:
            os.close(self.lifeline)
            self.lifeline = None
        if process and process.returncode is None:
            with suppress(ProcessLookupError):
                process.terminate()
                try:
                    await asyncio.wait_for(process.wait(), _STOP_SECONDS)
                except TimeoutError:
                    process.kill()
                    await process.wait()


def db_manager_process(
    log: Path, db_url: str, died: Callable[[], None] = lambda: None, reports: socket.socket | None = None
) -> ServiceProcess:
    """`reports` is a listening port, at which it then takes this user's reports too."""
    # The URL may hold a password, which `ps` would show if it were an argument.
    return ServiceProcess("db-manager", log, {"TUNERY_DB": db_url}, died, reports)
