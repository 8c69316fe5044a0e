"""A cluster as other people see it, each with a token of their own."""

from typing import Self

from tunery.backends.kubernetes.api.http import Api
from tunery.backends.kubernetes.client.commands import KubernetesClient
from tunery.backends.kubernetes.client.namespaces import readable_namespaces
from tunery.backends.kubernetes.client.points import StoredPoints
from tunery.rpc.address import Address
from tunery.spec.model.trial import Trial


class Viewers:
    """`own` serves only to list the names of namespaces. With `namespace`, no other one is in view."""

    def __init__(self, own: Api, namespace: str | None, db_manager: Address) -> None:
        self.own = own
        self.namespace = namespace
        self.db_manager = db_manager

    def client(self, token: str) -> KubernetesClient:
        credentials = self.own.credentials.with_token(token)
        return _ViewerClient(self, self.namespace, Api(self.own.session, credentials))


class _ViewerClient(KubernetesClient):
    def __init__(self, viewers: Viewers, namespace: str | None, api: Api) -> None:
        super().__init__(namespace, None, api)
        self._viewers = viewers
        self._viewer = api

    async def namespaces(self) -> list[str]:
        if self._namespace:
            return [self._namespace]
        return await readable_namespaces(self._viewer, self._viewers.own)

    async def within(self, namespace: str) -> Self:
        self._check_in_view(namespace)
        return type(self)(self._viewers, namespace, self._viewer)

    async def _points_of(self, trial: Trial) -> StoredPoints:
        """Never the one that the trial names: whoever can edit a trial would choose whom we call."""
        return StoredPoints(self._viewer, self._viewers.db_manager)
