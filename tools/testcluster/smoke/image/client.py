"""Calls a Service by its name, and the API server with the pod's service account."""

import ssl
import urllib.request
from pathlib import Path

import grpc
from grpc_health.v1 import health_pb2, health_pb2_grpc

stub = health_pb2_grpc.HealthStub(grpc.insecure_channel("grpc:6789"))
print(stub.Check(health_pb2.HealthCheckRequest(), timeout=30, wait_for_ready=True))

account = Path("/var/run/secrets/kubernetes.io/serviceaccount")
request = urllib.request.Request(
    f"https://kubernetes.default.svc/api/v1/namespaces/{(account / 'namespace').read_text()}/pods",
    headers={"Authorization": "Bearer " + (account / "token").read_text()},
)
context = ssl.create_default_context(cafile=account / "ca.crt")
print("api:", urllib.request.urlopen(request, context=context, timeout=10).status)
