"""Opens the client of the backend that the user means."""

import os

from tunery.backends.client import ExperimentClient
from tunery.errors import InvalidInput
from tunery.hints import option


def open_client(
    *,
    home: str | os.PathLike[str] | None = None,
    db: str | None = None,
    kube: bool = False,
    namespace: str | None = None,
    context: str | None = None,
) -> ExperimentClient:
    if kube and (home or db):
        raise InvalidInput(
            f"{option('home')} and {option('db')} are for this machine, "
            f"and do not go with {option('kube', True)}"
        )
    if not kube and (namespace or context):
        raise InvalidInput(
            f"{option('namespace')} and {option('context')} are for a cluster: add {option('kube', True)}"
        )
    if kube:
        from tunery.backends.kubernetes.client.commands import KubernetesClient

        return KubernetesClient(namespace, context)

    from tunery.backends.local.client.commands import LocalClient
    from tunery.backends.local.store.home import Home

    return LocalClient(Home.at(home), db or os.environ.get("TUNERY_DB") or None)
