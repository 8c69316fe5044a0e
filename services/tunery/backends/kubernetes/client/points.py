"""Finds the DB manager that holds a trial's points, and reaches it from inside the cluster or outside it."""

import os
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager, suppress

import grpc

from tunery.backends.kubernetes.api.http import Api
from tunery.backends.kubernetes.api.resources import DB_MANAGER_ANNOTATION, PODS, SERVICES, Object
from tunery.backends.kubernetes.client.tunnel import tunnel
from tunery.backends.kubernetes.objects.pods import condition
from tunery.errors import Forbidden, TemporaryError
from tunery.rpc.address import Address
from tunery.rpc.channel import open_channel
from tunery.rpc.credentials import Credentials
from tunery.spec.model.trial import Trial

_UNDER_KATIB = Address("katib-db-manager.kubeflow", 6789)
_CHART_LABELS = "app.kubernetes.io/name=tunery,app.kubernetes.io/component=db-manager"


@asynccontextmanager
async def db_manager_channel(api: Api, trial: Trial) -> AsyncIterator[grpc.aio.Channel]:
    recorded = trial.metadata.annotations.get(DB_MANAGER_ANNOTATION)
    address = Address.parse(recorded) if recorded else await _usual_address(api)
    async with AsyncExitStack() as stack:
        target = str(address)
        if not _is_inside(api):
            try:
                target = await stack.enter_async_context(tunnel(api, *await _ready_pod(api, address)))
            except Forbidden as error:
                raise Forbidden(
                    f"cannot reach the DB manager: {error}. An administrator can add you to the chart's "
                    "rbac.dbManagerUsers"
                ) from None
        yield await stack.enter_async_context(
            open_channel(target, Credentials.for_given_address(str(address)))
        )


def _is_inside(api: Api) -> bool:
    host = os.environ.get("KUBERNETES_SERVICE_HOST")
    return bool(host and f"//{host}:" in api.credentials.host.replace("[", "").replace("]", ""))


async def _usual_address(api: Api) -> Address:
    """For a trial that Katib made."""
    with suppress(Forbidden):
        for service in await api.items(SERVICES, None, labels=_CHART_LABELS):
            return Address("{name}.{namespace}".format_map(service["metadata"]), _UNDER_KATIB.port)
    return _UNDER_KATIB


async def _ready_pod(api: Api, address: Address) -> tuple[str, str, int]:
    """The namespace, name and port of a pod behind the Service at this address."""
    name, namespace, *_ = (*address.host.split("."), api.credentials.namespace)
    service: Object = await api.find(SERVICES, namespace, name) or {}
    selector = service.get("spec", {}).get("selector")
    if not selector:
        raise TemporaryError(
            f"the DB manager's Service {namespace}/{name} is gone: is Tunery's chart installed?"
        )
    pods = await api.items(PODS, namespace, labels=",".join(map("=".join, selector.items())))
    running = [
        pod
        for pod in pods
        if pod["status"].get("phase") == "Running" and "deletionTimestamp" not in pod["metadata"]
    ]
    if not running:
        raise TemporaryError(f"no pod of the DB manager {namespace}/{name} is running")
    # One that is not ready can still say what is wrong with its database.
    pod = max(running, key=lambda pod: bool(condition(pod, "Ready")))
    return namespace, pod["metadata"]["name"], address.port
