"""Read the start of trials' curves from a DB manager, be it ours or Katib's."""

from collections.abc import Iterable

import grpc

from tunery.errors import Unsupported
from tunery.rpc.channel import CALL_TIMEOUT
from tunery.rpc.status import calling
from tunery_algorithms.text import number_or_nan
from tunery_proto import api_pb2 as api
from tunery_proto import api_pb2_grpc, observations_pb2, observations_pb2_grpc


class CurveReader:
    def __init__(self, channel: grpc.aio.Channel, address: str) -> None:
        self._peer = f"the DB manager at {address}"
        self._observations = observations_pb2_grpc.ObservationsStub(channel)
        self._katib = api_pb2_grpc.DBManagerStub(channel)
        self._reads_pages = True

    async def first_points(self, trial_name: str, metric: str, count: int) -> list[float]:
        """The metric's first values, with nan for whatever is not a number."""
        if self._reads_pages:
            try:
                return await self._paged(trial_name, metric, count)
            except Unsupported:
                self._reads_pages = False
        request = api.GetObservationLogRequest(trial_name=trial_name, metric_name=metric)
        with calling(self._peer, reason="DBManagerUnavailable"):
            reply = await self._katib.GetObservationLog(request, timeout=CALL_TIMEOUT)
        return _numbers(reply.observation_log.metric_logs[:count])

    async def _paged(self, trial_name: str, metric: str, count: int) -> list[float]:
        request = observations_pb2.ReadPointsRequest(trial_name=trial_name, metric_name=metric, limit=count)
        values = []
        with calling(self._peer, reason="DBManagerUnavailable"):
            async for page in self._observations.ReadPoints(request, timeout=CALL_TIMEOUT):
                values += _numbers(page.points)
        return values


def _numbers(points: Iterable[api.MetricLog]) -> list[float]:
    return [number_or_nan(point.metric.value) for point in points]
