"""The services of a local experiment, each in a process of its own."""

import asyncio
from collections.abc import Callable, Iterable

from tunery.backends.local.services.relays import Relays
from tunery.backends.local.store.home import ExperimentFolder
from tunery.errors import TemporaryError
from tunery.rpc.process import ServiceProcess, db_manager_process
from tunery.spec.model.experiment import Experiment
from tunery.spec.model.status import ServiceAddresses

_USUAL_START_SECONDS = 15.0


class LocalServices:
    def __init__(self, folder: ExperimentFolder, db_url: str, died: Callable[[], None]) -> None:
        self.db_url = db_url
        self.db = db_manager_process(folder.service_log("db-manager"), db_url, died)
        self.relays = Relays(self.db.address)
        self._suggestion = ServiceProcess("suggestion", folder.service_log("suggestion"), {}, died)
        self._stopping = ServiceProcess("early-stopping", folder.service_log("early-stopping"), {}, died)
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
