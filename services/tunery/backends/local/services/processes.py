"""The services of a local experiment, each in a process of its own."""

import asyncio
import json
import os
import sys
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress

from tunery.backends.excerpt import describe_exit
from tunery.backends.local.services.relays import Relays
from tunery.backends.local.store.home import ExperimentFolder
from tunery.backends.local.store.output import last_lines
from tunery.errors import TemporaryError
from tunery.rpc.environment import without_client_credentials, without_server_settings
from tunery.spec.model.experiment import Experiment
from tunery.spec.model.status import ServiceAddresses

PYTHON = (sys.executable, "-P")
"""With -P, a `random.py` in the user's folder cannot take the place of a module that we import."""

_ANY_PORT = "127.0.0.1:0"
_USUAL_START_SECONDS = 15.0
_START_SECONDS = 120.0
_STOP_SECONDS = 10.0


class ServiceProcess:
    """Started on first use, and again whenever it has died, on the same port if that is free.

    It reads a pipe, and exits when the last holder of `lifeline` is gone, so it is never left behind.
    """

    def __init__(
        self, name: str, folder: ExperimentFolder, died: Callable[[], None], env: Mapping[str, str]
    ) -> None:
        self.name = name
        self._log = folder.service_log(name)
        self._died = died
        self._env = without_client_credentials(without_server_settings(os.environ)) | dict(env)
        self._starting = asyncio.Lock()
        self._address = _ANY_PORT
        self._process: asyncio.subprocess.Process | None = None
        self._watcher: asyncio.Task[None] | None = None
        self.lifeline: int | None = None

    @property
    def is_ready(self) -> bool:
        return not self._starting.locked() and self._process is not None and self._process.returncode is None

    async def address(self) -> str:
        async with self._starting:
            if self._process is None or self._process.returncode is not None:
                try:
                    await self._start()
                except BaseException:
                    self._address = _ANY_PORT
                    await self.stop()
                    raise
            return self._address

    async def _start(self) -> None:
        await self.stop()
        waiting, self.lifeline = os.pipe()
        arguments = ("-m", "tunery", "serve", self.name, "--listen", self._address, "--supervised")
        with os.fdopen(waiting) as stdin, self._log.open("ab") as log:
            # In a session of its own, so that Ctrl-C reaches the controller alone.
            self._process = process = await asyncio.create_subprocess_exec(
                *PYTHON,
                *arguments,
                stdin=stdin,
                stdout=asyncio.subprocess.PIPE,
                stderr=log,
                env=self._env,
                start_new_session=True,
            )
        assert process.stdout
        line = b""
        with suppress(TimeoutError):
            async with asyncio.timeout(_START_SECONDS):
                if not (line := await process.stdout.readline()):
                    await process.wait()
        if not line:
            cause = self._why_not_started(process.returncode)
            raise TemporaryError(
                f"the {self.name} service does not start: {cause} (its log is {self._log})",
                reason="ServiceNotStarting",
            )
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


def db_manager_process(folder: ExperimentFolder, db_url: str, died: Callable[[], None]) -> ServiceProcess:
    # The URL may hold a password, which `ps` would show if it were an argument.
    return ServiceProcess("db-manager", folder, died, {"TUNERY_DB": db_url})


class LocalServices:
    def __init__(self, folder: ExperimentFolder, db_url: str, died: Callable[[], None]) -> None:
        self.db = db_manager_process(folder, db_url, died)
        self.relays = Relays(self.db.address)
        self._suggestion = ServiceProcess("suggestion", folder, died, {})
        self._stopping = ServiceProcess("early-stopping", folder, died, {})
        self._starts: dict[ServiceProcess, asyncio.Task[str]] = {}

    async def db_manager(self) -> str:
        return await self.db.address()

    async def ensure(self, experiment: Experiment) -> ServiceAddresses:
        wanted = {"db_manager": self.db, "suggestion": self._suggestion}
        if experiment.spec.early_stopping:
            wanted["early_stopping"] = self._stopping
        while self._starts or not all(service.is_ready for service in wanted.values()):
            await self._start_all(wanted.values())
        return ServiceAddresses(**{role: await service.address() for role, service in wanted.items()})

    async def _start_all(self, services: Iterable[ServiceProcess]) -> None:
        """A slow start goes on in the background, so that the experiment can say what it waits for."""
        for service in services:
            if not service.is_ready and service not in self._starts:
                self._starts[service] = asyncio.create_task(service.address())
        await asyncio.wait(self._starts.values(), timeout=_USUAL_START_SECONDS)
        ended = [self._starts.pop(service) for service, start in list(self._starts.items()) if start.done()]
        if failures := [failure for start in ended if (failure := start.exception())]:
            raise failures[0]
        if slow := next(iter(self._starts), None):
            raise TemporaryError(f"the {slow.name} service is still starting", reason="ServiceStarting")

    async def release(self, experiment: Experiment) -> None:
        """They keep no state and end with the run, whatever the `resumePolicy`."""

    async def close(self) -> None:
        for start in self._starts.values():
            start.cancel()
        await asyncio.gather(self.relays.close(), *self._starts.values(), return_exceptions=True)
        await asyncio.gather(self.db.stop(), self._suggestion.stop(), self._stopping.stop())
