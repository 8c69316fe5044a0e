"""Server reflection, through which a client such as grpcurl learns the services."""

from collections.abc import Sequence
from typing import Any

import grpc
from google.protobuf.descriptor import FileDescriptor, ServiceDescriptor
from google.protobuf.descriptor_pool import DescriptorPool
from grpc_health.v1 import health_pb2
from grpc_reflection.v1alpha import reflection, reflection_pb2

_BUILT_IN = (
    health_pb2.DESCRIPTOR.services_by_name["Health"],
    reflection_pb2.DESCRIPTOR.services_by_name["ServerReflection"],
)


def add_reflection(server: grpc.aio.Server, services: Sequence[ServiceDescriptor]) -> None:
    """Describe the services, and health and reflection themselves."""
    # Reflection reads one pool, and our stubs are not in the default one, as gRPC's are.
    pool = DescriptorPool()

    def add(file: FileDescriptor) -> None:
        for dependency in file.dependencies:
            add(dependency)
        pool.AddSerializedFile(file.serialized_pb)

    described: list[Any] = [*services, *_BUILT_IN]
    for service in described:
        add(service.file)
    reflection.enable_server_reflection([each.full_name for each in described], server, pool)
