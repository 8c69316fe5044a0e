"""The native sidecar: collects a pod's metric file, event files or Prometheus page for as long as it runs."""

import asyncio
import logging
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from pydantic import ValidationError

from tunery.errors import InvalidInput, PermanentError, TemporaryError, TuneryError
from tunery.metrics.missing_objective import closest_first
from tunery.metrics.shipper import Shipper
from tunery.metrics.sidecar.attempts import claim_attempt, confirm_attempt
from tunery.metrics.sidecar.receipt import Receipt
from tunery.metrics.source import CollectionIssues, PointSource
from tunery.metrics.sources.factory import open_source
from tunery.rpc.address import Address
from tunery.rpc.channel import open_channel
from tunery.rpc.server import Server, ServerOptions, Service
from tunery.spec.model.collector import MetricsCollectorSpec
from tunery_proto import sidecar_pb2, sidecar_pb2_grpc
from tunery_proto.observations_pb2_grpc import ObservationsStub

if TYPE_CHECKING:
    from tunery_proto.observations_pb2_grpc import ObservationsAsyncStub

log = logging.getLogger(__name__)

POLL_SECONDS = 0.5
_CATCH_UP_SECONDS = 20.0
_NAMES_IN_RECEIPT = 30


@dataclass(frozen=True)
class SidecarOptions:
    db_manager: str
    trial: str
    pod: str
    first_attempt: int
    collector: str
    """A metricsCollectorSpec, as JSON."""
    metric_names: Sequence[str]
    only_if: Sequence[str]
    receipt: Path
    step_metric_name: str | None = None


class Collector:
    """Ships the source under the attempt that it claims. With no source, this pod does not count."""

    def __init__(
        self, stub: "ObservationsAsyncStub", options: SidecarOptions, source: PointSource | None
    ) -> None:
        self._stub = stub
        self._options = options
        self._source = source
        self._attempt: int | None = None
        self._shipper: Shipper | None = None
        self._last_error = ""

    async def Drain(self, request: sidecar_pb2.DrainRequest, context: object) -> sidecar_pb2.DrainReply:
        return (await self._drain(final=request.final))[0].to_reply()

    async def follow(self) -> None:
        while self._source:
            try:
                shipper = await self._ship(self._source, final=False)
            except TuneryError as error:
                self._log(error)
                if isinstance(error, PermanentError):
                    return
            else:
                if not shipper.caught_up:
                    continue
            await asyncio.sleep(POLL_SECONDS)

    async def finish(self) -> None:
        """Try until all is stored. SIGKILL may come at any moment, so a true receipt is always in place."""
        self._write_receipt(
            Receipt(False, "the sidecar was killed before it had stored every point", self._attempt)
        )
        while True:
            receipt, worth_retrying = await self._drain(final=True)
            self._write_receipt(receipt)
            if not worth_retrying:
                return
            await asyncio.sleep(POLL_SECONDS)

    async def _drain(self, *, final: bool) -> tuple[Receipt, bool]:
        """The receipt, and whether another try might give a better one."""
        if not self._source:
            return Receipt(stored=True), False
        failure = None
        deadline = time.monotonic() + _CATCH_UP_SECONDS
        try:
            while not (await self._ship(self._source, final=final)).caught_up:
                if time.monotonic() > deadline:
                    raise TemporaryError("the trial writes points faster than they can be stored")
            await confirm_attempt(self._stub, self._options.trial, self._options.pod, self._attempt or 0)
        except TuneryError as error:
            self._log(error)
            failure = error
        issues = self._shipper.issues if self._shipper else CollectionIssues()
        if failure:
            return Receipt(False, str(failure), self._attempt, issues), isinstance(failure, TemporaryError)
        names = closest_first(self._options.metric_names[0], await self._source.names_seen())
        if_succeeded = self._shipper.if_succeeded if self._shipper else None
        return Receipt(True, "", self._attempt, issues, names[:_NAMES_IN_RECEIPT], if_succeeded), False

    async def _ship(self, source: PointSource, *, final: bool) -> Shipper:
        if not self._shipper:
            options = self._options
            self._attempt = await claim_attempt(self._stub, options.trial, options.pod, options.first_attempt)
            # A drain may have come this far in the meantime.
            self._shipper = self._shipper or Shipper(self._stub, options.trial, self._attempt, source)
            log.info("collecting", extra={"trial": options.trial, "attempt": self._attempt})
        # Only the operator learns how the primary container ended, and by then this one may have gone.
        await self._shipper.ship(final=final, succeeded=None)
        self._last_error = ""
        return self._shipper

    def _write_receipt(self, receipt: Receipt) -> None:
        if receipt.stored and (receipt.if_succeeded or receipt.issues.skipped_lines or receipt.issues.series):
            log.info("collected with issues", extra={"receipt": repr(receipt)})
        try:
            self._options.receipt.write_text(receipt.termination_message(), encoding="utf-8")
        except OSError as error:
            log.warning("cannot write the receipt", extra={"error": str(error)})

    def _log(self, error: TuneryError) -> None:
        if str(error) != self._last_error:
            log.warning("cannot store points", extra={"error": str(error)})
        self._last_error = str(error)


async def run_sidecar(options: SidecarOptions, server_options: ServerOptions) -> None:
    source = _source_of(options)
    async with open_channel(str(Address.parse(options.db_manager))) as channel:
        collector = Collector(ObservationsStub(channel), options, source)
        descriptor = sidecar_pb2.DESCRIPTOR.services_by_name["Sidecar"]
        service = Service(descriptor, sidecar_pb2_grpc.add_SidecarServicer_to_server, collector)
        async with Server([service], server_options) as server, asyncio.TaskGroup() as tasks:
            following = tasks.create_task(collector.follow())
            await server.wait_for_shutdown()
            following.cancel()
            await collector.finish()


def _source_of(options: SidecarOptions) -> PointSource | None:
    if not options.pod:
        raise InvalidInput("--pod is empty; give the pod's UID")
    try:
        spec = MetricsCollectorSpec.model_validate_json(options.collector)
    except ValidationError as error:
        problem = error.errors()[0]
        where = "".join(f"{part}: " for part in [".".join(map(str, problem["loc"]))] if part)
        raise InvalidInput(
            f"--collector: {where}{problem['msg']}; give a metricsCollectorSpec as JSON"
        ) from None
    if not spec.needs_sidecar:
        raise InvalidInput(
            f"--collector: {spec.kind} needs no sidecar; give a kind that reads files or an endpoint"
        )
    for condition in options.only_if:
        actual, found, expected = condition.partition("=")
        if not found:
            raise InvalidInput(f"--only-if: {condition!r} is not of the form ACTUAL=EXPECTED")
        if actual != expected:
            log.info("this pod does not count", extra={"condition": condition})
            return None
    return open_source(spec, options.metric_names, step_metric_name=options.step_metric_name)
