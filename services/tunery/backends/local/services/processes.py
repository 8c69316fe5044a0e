"""The services of a local experiment, each in a process of its own."""

import asyncio
import socket
from collections.abc import Callable, Iterable
from contextlib import suppress

from tunery.backends.local.store.home import ExperimentFolder
from tunery.errors import TemporaryError
from tunery.rpc.address import Address, SocketPath
from tunery.rpc.peers import CAN_TELL_USERS
from tunery.rpc.process import ServiceProcess, db_manager_process
from tunery.rpc.relays import Relays
from tunery.spec.model.experiment import Experiment
from tunery.spec.model.status import ServiceAddresses

_USUAL_START_SECONDS = 15.0


class LocalServices:
    def __init__(
        self, folder: ExperimentFolder, db_url: str, died: Callable[[], None], *, trials_push: bool = False
    ) -> None:
        # Held here as well as by the DB manager, so that nobody can take the port while that restarts.
        self._port = socket.create_server(("127.0.0.1", 0)) if trials_push and CAN_TELL_USERS else None
        self.db_url = db_url
        self.db = db_manager_process(folder.service_log("db-manager"), db_url, died, self._port)
        self._relays = Relays(self._reports_socket)
        self._suggestion = ServiceProcess("suggestion", folder.service_log("suggestion"), {}, died)
        self._stopping = ServiceProcess("early-stopping", folder.service_log("early-stopping"), {}, died)
        self._starts: dict[ServiceProcess, asyncio.Task[str]] = {}

    async def db_manager(self) -> str:
        return await self.db.address()

    async def address_for_trials(self) -> str:
        """A port for trials that push, since some clients take only HOST:PORT. Others get the socket."""
        address = await self.db.address()
        return str(Address(*self._port.getsockname())) if self._port else address

    async def take_reports_at(self, address: str) -> None:
        """For a trial of an earlier run. Call it again and again: that run's DB manager may still listen."""
        if self._port and not SocketPath.of(address):
            with suppress(OSError):
                await self._relays.add(socket.create_server(Address.parse(address)))

    async def _reports_socket(self) -> SocketPath:
        place = SocketPath.of(await self.db.address())
        assert place
        return place.for_reports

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
        await asyncio.gather(self._relays.close(), *self._starts.values(), return_exceptions=True)
        await asyncio.gather(self.db.stop(), self._suggestion.stop(), self._stopping.stop())
        if self._port:
            self._port.close()
