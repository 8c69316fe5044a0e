"""A service on the base server that does what a request's trial name says. Run it as a module."""

import asyncio
import logging
import sys
from contextlib import suppress
from pathlib import Path

import grpc
import typer

from tunery import errors
from tunery.cli.server_options import server_command
from tunery.rpc.server import Service, serve
from tunery_proto import api_pb2, api_pb2_grpc, observations_pb2, observations_pb2_grpc

log = logging.getLogger("tunery.scripted")


def _compute_for_ever():
    while True:
        sum(range(10_000))


class Scripted(api_pb2_grpc.DBManagerServicer, observations_pb2_grpc.ObservationsServicer):
    async def GetObservationLog(self, request, context):
        """`trial_name` is the action, and `metric_name` its argument."""
        action, argument = request.trial_name, request.metric_name
        log.info("began", extra={"action": action})
        if action == "crash":
            raise KeyError(argument)
        if action == "abort":
            await context.abort(grpc.StatusCode[argument], "on request")
        if hasattr(errors, action):
            raise getattr(errors, action)(argument)
        while action == "compute":  # It outlasts even the cancellation of its call.
            with suppress(asyncio.CancelledError):
                await asyncio.to_thread(_compute_for_ever)
        while action == "await-file" and not Path(argument).exists():
            await asyncio.sleep(0.01)
        if action == "modules":
            argument = " ".join(sys.modules)
        reply = api_pb2.GetObservationLogReply()
        reply.observation_log.metric_logs.add().metric.value = argument
        return reply

    async def ReadPoints(self, request, context):
        """`limit` pages, and then the error that `trial_name` names, if any."""
        try:
            for _ in range(request.limit):
                yield observations_pb2.ReadPointsReply(points=[api_pb2.MetricLog(time_stamp="x" * 1000)])
        finally:
            log.info("stream closed")
        if request.trial_name:
            raise getattr(errors, request.trial_name)("after the pages")


SERVICES = [
    Service(
        api_pb2.DESCRIPTOR.services_by_name["DBManager"],
        api_pb2_grpc.add_DBManagerServicer_to_server,
        Scripted(),
    ),
    Service(
        observations_pb2.DESCRIPTOR.services_by_name["Observations"],
        observations_pb2_grpc.add_ObservationsServicer_to_server,
        Scripted(),
    ),
]


@server_command(port=0)
def command(options):
    asyncio.run(serve(SERVICES, options))


if __name__ == "__main__":
    try:
        typer.run(command)
    except errors.InvalidInput as error:
        sys.exit(f"error: {error}")
