"""The DB manager as the chart runs it."""

import asyncio
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from tunery.backends.kubernetes.api.http import connect
from tunery.backends.kubernetes.db_access.callers import Callers
from tunery.backends.kubernetes.db_access.guard import NamespaceGuard
from tunery.backends.kubernetes.db_access.owners import TrialOwners
from tunery.backends.kubernetes.db_access.reads import reads_app
from tunery.backends.kubernetes.objects.ports import READS_PORT
from tunery.backends.kubernetes.objects.tokens import Tokens
from tunery.db_manager.service import db_manager
from tunery.db_manager.servicers import ObservationsServicer
from tunery.db_manager.url import DatabaseUrl
from tunery.rpc.address import Address
from tunery.rpc.http import server_context, serving_http
from tunery.rpc.server import ServerOptions


class ClusterAccess(NamedTuple):
    credentials: Path
    """The folder of the install's Secret."""
    namespace: str | None
    """The only one that is served. None is all."""
    checks_callers: bool
    needs_tls: bool


async def serve_in_cluster(
    url: DatabaseUrl, options: ServerOptions, access: ClusterAccess, *, initialize: bool
) -> None:
    namespaces = [access.namespace] if access.namespace else []
    certificate = access.credentials / "db-manager.crt", access.credentials / "db-manager.key"
    async with connect() as api:
        owners = TrialOwners(api, namespaces)
        callers = Callers(api, Tokens.read(access.credentials), api.credentials.namespace, namespaces)
        if access.checks_callers:
            options = replace(options, guard=NamespaceGuard(callers, owners, needs_tls=access.needs_tls))
        watching = asyncio.create_task(owners.informer.run())
        try:
            async with db_manager(url, options, initialize=initialize) as server:
                reads = reads_app(server.servicer(ObservationsServicer), owners, server.count_refusal)
                address = Address(Address.parse(options.listen).host, READS_PORT)
                async with serving_http(reads, address, server_context(*certificate)):
                    await server.wait_for_shutdown()
        finally:
            watching.cancel()
