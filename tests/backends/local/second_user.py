"""Started as root, it becomes another user and prints which of a run's files, sockets and ports let it in.

usage: second_user.py UID < {"files": [...], "sockets": [...], "addresses": [...], "trial": NAME}
"""

import json
import os
import socket
import sys
from contextlib import suppress

import grpc

from tunery_proto import api_pb2 as api
from tunery_proto import api_pb2_grpc


def connects(path):
    with suppress(PermissionError), socket.socket(socket.AF_UNIX) as client:
        client.connect(path)
        return True
    return False


def reports(address, trial):
    point = api.MetricLog(metric=api.Metric(name="loss", value="-99"))
    log = api.ObservationLog(metric_logs=[point])
    request = api.ReportObservationLogRequest(trial_name=trial, observation_log=log)
    try:
        with grpc.insecure_channel(address, [("grpc.enable_http_proxy", 0)]) as channel:
            api_pb2_grpc.DBManagerStub(channel).ReportObservationLog(request, timeout=30)
    except grpc.RpcError as error:
        return error.code() is not grpc.StatusCode.UNAVAILABLE
    return True


if __name__ == "__main__":
    run, user = json.load(sys.stdin), int(sys.argv[1])
    os.setgroups([])
    os.setgid(user)
    os.setuid(user)
    admitted = [path for path in run["files"] if os.access(path, os.R_OK) or os.access(path, os.W_OK)]
    admitted += filter(connects, run["sockets"])
    admitted += [address for address in run["addresses"] if reports(address, run["trial"])]
    print(json.dumps(admitted))
