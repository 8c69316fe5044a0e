"""Reads a trial's points from a DB manager, for a user."""

from collections.abc import AsyncIterator

import grpc

from tunery.metrics.shipper import calling_db_manager
from tunery.metrics.source import Point
from tunery_proto.observations_pb2 import ReadPointsRequest
from tunery_proto.observations_pb2_grpc import ObservationsStub


async def read_points(channel: grpc.aio.Channel, trial_name: str) -> AsyncIterator[Point]:
    with calling_db_manager():
        async for page in ObservationsStub(channel).ReadPoints(ReadPointsRequest(trial_name=trial_name)):
            for point in page.points:
                yield Point(point.time_stamp, point.metric.name, point.metric.value)
