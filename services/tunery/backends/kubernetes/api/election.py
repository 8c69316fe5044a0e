"""Leader election on a Lease: of several operators, one acts.

The official client's election blocks a thread, and cannot cancel its work when the lead is lost.
"""

import asyncio
import logging
import socket
import time
import uuid
from collections.abc import Callable, Coroutine
from contextlib import suppress
from dataclasses import dataclass

from tunery.backends.kubernetes.api.http import Api
from tunery.backends.kubernetes.api.resources import LEASES, Object
from tunery.backends.kubernetes.api.tasks import first_to_end
from tunery.errors import Conflict, TemporaryError, TuneryError
from tunery.timestamps import now

log = logging.getLogger(__name__)

LEASE_NAME = "tunery-controller"


@dataclass(frozen=True)
class Timing:
    """In seconds. The leader gives up at `renew_deadline`, before another may take over at `duration`."""

    duration: int = 30
    renew_deadline: float = 20.0
    retry: float = 2.0


class Election:
    def __init__(self, api: Api, namespace: str, timing: Timing | None = None) -> None:
        self._api = api
        self._namespace = namespace
        self._timing = timing or Timing()
        self.identity = f"{socket.gethostname()}_{uuid.uuid4().hex[:8]}"
        # Another's lease is timed from when we saw it change, since its clock may differ from ours.
        self._seen: Object | None = None
        self._seen_at = 0.0
        self._renewed_at = 0.0
        self.error: TuneryError | None = None
        """Why the Lease could not be read or written at the last try."""
        self.last_led_at: str | None = None
        """When the leader before this one last renewed the Lease, in whole seconds."""

    async def lead(self, work: Callable[[], Coroutine[None, None, None]]) -> None:
        """Do the work once elected. Cancels it and raises TemporaryError if the lease is lost."""
        log.info("waiting for the lease", extra={"identity": self.identity})
        try:
            while not await self._try(self._timing.renew_deadline):
                await asyncio.sleep(self._timing.retry)
            log.info("leading")
            await first_to_end(work(), self._keep())
        finally:
            await self._release()

    async def _keep(self) -> None:
        while True:
            await asyncio.sleep(min(self._timing.retry, max(self._time_left(), 0)))
            if self._time_left() <= 0:
                raise TemporaryError(f"lost the lease: {self.error or 'it was not renewed in time'}")
            if await self._try(self._time_left()) is False:
                raise TemporaryError("lost the lease: another operator holds it")

    def _time_left(self) -> float:
        return self._renewed_at + self._timing.renew_deadline - time.monotonic()

    async def _try(self, seconds: float) -> bool | None:
        """Whether the lease is ours; None if that could not be found out."""
        began = time.monotonic()
        try:
            async with asyncio.timeout(seconds):
                held = await self._take()
        except (TimeoutError, Conflict):
            return None
        except TuneryError as error:
            if str(error) != str(self.error):
                log.warning("cannot use the lease", extra={"cause": str(error)})
            self.error = error
            return None
        self.error = None
        if held:
            self._renewed_at = began
        return held

    async def _take(self) -> bool:
        lease = await self._api.find(LEASES, self._namespace, LEASE_NAME)
        spec = lease.get("spec", {}) if lease else {}
        if spec != self._seen:
            self._seen, self._seen_at = spec, time.monotonic()
        holder = spec.get("holderIdentity")
        expires_at = self._seen_at + spec.get("leaseDurationSeconds", self._timing.duration)
        if holder and holder != self.identity and time.monotonic() < expires_at:
            return False
        stamp = now().strftime("%Y-%m-%dT%H:%M:%S.%fZ")
        claim = {"holderIdentity": self.identity, "leaseDurationSeconds": self._timing.duration}
        if holder != self.identity:
            self.last_led_at = f"{spec['renewTime'][:19]}Z" if spec.get("renewTime") else None
            claim |= {"acquireTime": stamp, "leaseTransitions": spec.get("leaseTransitions", -1) + 1}
        spec = spec | claim | {"renewTime": stamp}
        if lease:
            await self._api.replace(LEASES, lease | {"spec": spec})
        else:
            metadata = {"name": LEASE_NAME, "namespace": self._namespace}
            await self._api.create(LEASES, {"metadata": metadata, "spec": spec})
        return True

    async def _release(self) -> None:
        """Let the next leader begin at once."""
        with suppress(TuneryError, TimeoutError):
            async with asyncio.timeout(self._timing.retry * 2):
                lease = await self._api.get(LEASES, self._namespace, LEASE_NAME)
                if lease["spec"].get("holderIdentity") == self.identity:
                    lease["spec"]["holderIdentity"] = ""
                    await self._api.replace(LEASES, lease)
