"""Opens the site that the user means."""

import os

from tunery.backends.client import ExperimentClient
from tunery.errors import InvalidInput


def open_client(
    *,
    home: str | os.PathLike[str] | None = None,
    db: str | None = None,
    kube: bool = False,
    namespace: str | None = None,
    context: str | None = None,
) -> ExperimentClient:
    if kube and (home or db):
        raise InvalidInput("--home and --db are for this machine, and do not go with --kube")
    if not kube and (namespace or context):
        raise InvalidInput("--namespace and --context are for a cluster: add --kube")
    if kube:
        from tunery.backends.kubernetes.client.experiments import KubernetesClient

        return KubernetesClient(namespace, context)

    from tunery.backends.local.client import LocalClient
    from tunery.backends.local.store.home import Home

    return LocalClient(Home.at(home), db or os.environ.get("TUNERY_DB") or None)
