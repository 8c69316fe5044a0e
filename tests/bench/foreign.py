"""Servers that speak Katib's protocol and nothing else."""

from contextlib import asynccontextmanager

import grpc
from grpc_health.v1 import health, health_pb2, health_pb2_grpc

from tunery_proto import api_pb2, api_pb2_grpc


class KatibOnly(api_pb2_grpc.DBManagerServicer):
    """Stands in for another project's DB manager, which knows nothing but Katib's RPCs."""

    def __init__(self):
        self.points = {}
        self.most_rows = 0
        self.room = float("inf")

    async def ReportObservationLog(self, request, context):
        if self.room <= 0:
            await context.abort(grpc.StatusCode.UNKNOWN, "Too many connections")
        self.room -= 1
        assert len(request.observation_log.metric_logs) < 16_384
        self.points.setdefault(request.trial_name, []).extend(request.observation_log.metric_logs)
        self.most_rows = max(self.most_rows, sum(map(len, self.points.values())))
        return api_pb2.ReportObservationLogReply()

    async def GetObservationLog(self, request, context):
        stored = self.points.get(request.trial_name, [])
        logs = [each for each in stored if request.metric_name in ("", each.metric.name)]
        return api_pb2.GetObservationLogReply(observation_log={"metric_logs": logs})

    async def DeleteObservationLog(self, request, context):
        self.points.pop(request.trial_name, None)
        return api_pb2.DeleteObservationLogReply()


class ProbeNameOnly(health.aio.HealthServicer):
    async def Check(self, request, context):
        if request.service != "manager.v1beta1.Suggestion":
            await context.abort(grpc.StatusCode.NOT_FOUND, "")
        return health_pb2.HealthCheckResponse(status="SERVING")


@asynccontextmanager
async def foreign_server(servicer):
    server = grpc.aio.server()
    if isinstance(servicer, api_pb2_grpc.SuggestionServicer):
        api_pb2_grpc.add_SuggestionServicer_to_server(servicer, server)
    else:
        api_pb2_grpc.add_DBManagerServicer_to_server(servicer, server)
    health_pb2_grpc.add_HealthServicer_to_server(ProbeNameOnly(), server)
    port = server.add_insecure_port("127.0.0.1:0")
    await server.start()
    try:
        yield f"127.0.0.1:{port}"
    finally:
        await server.stop(None)
