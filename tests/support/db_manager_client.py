"""A client of the DB manager that speaks in plain values.

A point is (time, name, value), and then its step if it has one. To be sent, it may also have `reported`.
"""

from contextlib import asynccontextmanager, contextmanager

import grpc
import pytest
from grpc_health.v1 import health_pb2, health_pb2_grpc

from tests.support.waiting import eventually
from tunery.db_manager.service import db_manager
from tunery.db_manager.url import DatabaseUrl
from tunery.rpc.channel import open_channel
from tunery.rpc.server import ServerOptions
from tunery_proto import api_pb2 as api
from tunery_proto import api_pb2_grpc, observations_pb2_grpc
from tunery_proto import observations_pb2 as own

NOON = "2020-01-31T12:00:00Z"


def losses(values, time=NOON):
    return [(time, "loss", str(value)) for value in values]


def reported(values, name="loss"):
    return [(NOON, name, str(value), None, True) for value in values]


def _logs(points):
    return [
        api.MetricLog(
            time_stamp=time,
            metric=api.Metric(name=name, value=value),
            **dict(zip(("step", "reported", "supersedes"), more, strict=False)),
        )
        for time, name, value, *more in points
    ]


def _points(logs):
    return [
        (log.time_stamp, log.metric.name, log.metric.value, *[log.step] * log.HasField("step"))
        for log in logs
    ]


class Client:
    def __init__(self, channel, address=""):
        self.address = address
        self.katib = api_pb2_grpc.DBManagerStub(channel)
        self.own = observations_pb2_grpc.ObservationsStub(channel)
        self._health = health_pb2_grpc.HealthStub(channel)

    async def report(self, trial, points, sender="", sequence=0, **options):
        log = api.ObservationLog(metric_logs=_logs(points))
        request = api.ReportObservationLogRequest(
            trial_name=trial, observation_log=log, sender=sender, sequence=sequence
        )
        await self.katib.ReportObservationLog(request, **options)

    async def get(self, trial, **filters):
        reply = await self.katib.GetObservationLog(api.GetObservationLogRequest(trial_name=trial, **filters))
        return _points(reply.observation_log.metric_logs)

    async def values(self, trial, **filters):
        return [value for _, _, value, *_ in await self.get(trial, **filters)]

    async def delete(self, trial):
        await self.katib.DeleteObservationLog(api.DeleteObservationLogRequest(trial_name=trial))

    async def open(self, trial, attempt=0, source="stdout", **curve):
        stream = own.Stream(trial_name=trial, attempt=attempt, source=source)
        request = own.OpenStreamRequest(stream=stream, curve=own.Curve(**curve) if curve else None)
        return (await self.own.OpenStream(request)).cursor

    async def append(self, trial, expected, cursor, points, attempt=0, source="stdout", **fields):
        stream = own.Stream(trial_name=trial, attempt=attempt, source=source)
        reply = await self.own.AppendPoints(
            own.AppendPointsRequest(
                stream=stream, expected_cursor=expected, next_cursor=cursor, points=_logs(points), **fields
            )
        )
        return reply.applied, reply.cursor

    async def read(self, trial, **fields):
        replies = self.own.ReadPoints(own.ReadPointsRequest(trial_name=trial, **fields))
        return [point async for reply in replies for point in _points(reply.points)]

    async def replies(self, trial):
        return [reply async for reply in self.own.ReadPoints(own.ReadPointsRequest(trial_name=trial))]

    async def summarize(self, trial):
        reply = await self.own.SummarizePoints(own.SummarizePointsRequest(trial_name=trial))
        return [(each.name, each.count, each.min, each.max, each.latest) for each in reply.metrics]

    async def curve(self, trial, metric="loss", **fields):
        return await self.own.SampleCurve(
            own.SampleCurveRequest(trial_name=trial, metric_name=metric, **fields)
        )

    async def purge(self, *trials):
        await self.own.PurgeTrials(own.PurgeTrialsRequest(trial_names=trials))

    async def serving(self, service="api.v1.beta1.DBManager"):
        reply = await self._health.Check(health_pb2.HealthCheckRequest(service=service))
        return reply.status == reply.SERVING

    async def unready(self):
        return not await self.serving()

    async def why_unavailable(self):
        """Once the manager has an opinion on its database."""

        async def cause():
            with fails("UNAVAILABLE") as failure:
                await self.get("any")
            return "still connecting" not in (details := failure.value.details()) and details

        return await eventually(cause, "the first probe to end")


@asynccontextmanager
async def managing(url, *, ready=True, **options):
    """A DB manager on this event loop, and a client of it."""
    async with (
        db_manager(DatabaseUrl.parse(url), ServerOptions(), **options) as server,
        open_channel(str(server.address)) as channel,
    ):
        client = Client(channel, str(server.address))
        if ready:
            await eventually(client.serving, "the DB manager to be ready")
        yield client


@contextmanager
def fails(code, *phrases):
    """The block's call ends with this status, and its message holds each of the phrases."""
    with pytest.raises(grpc.RpcError) as failure:
        yield failure
    assert failure.value.code().name == code, failure.value.details()
    for phrase in phrases:
        assert phrase in failure.value.details()
