"""Reads a trial's points from a DB manager, for a user."""

import asyncio
from collections.abc import AsyncIterator, Sequence

import grpc

from tunery.backends.client import Curves
from tunery.metrics.shipper import calling_db_manager
from tunery.metrics.source import Point
from tunery.metrics.wire import from_log
from tunery_proto.observations_pb2 import ReadPointsRequest, SampleCurveRequest
from tunery_proto.observations_pb2_grpc import ObservationsStub

_CALLS_AT_ONCE = 4
_CALL_SECONDS = 30


async def read_points(channel: grpc.aio.Channel, trial_name: str) -> AsyncIterator[Point]:
    with calling_db_manager():
        async for page in ObservationsStub(channel).ReadPoints(ReadPointsRequest(trial_name=trial_name)):
            for point in page.points:
                yield from_log(point)


async def read_curves(
    channel: grpc.aio.Channel, trial_names: Sequence[str], metrics: Sequence[str], max_points: int
) -> Curves:
    stub, turns = ObservationsStub(channel), asyncio.Semaphore(_CALLS_AT_ONCE)
    curves: Curves = {name: {metric: [] for metric in metrics} for name in trial_names}

    async def read(name: str, metric: str) -> None:
        request = SampleCurveRequest(trial_name=name, metric_name=metric, max_points=max_points)
        async with turns:
            reply = await stub.SampleCurve(request, timeout=_CALL_SECONDS)
        curves[name][metric] = [
            (point.step if point.HasField("step") else point.index + 1, point.value) for point in reply.points
        ]

    with calling_db_manager():
        await asyncio.gather(*(read(name, metric) for name in curves for metric in metrics))
    return curves
