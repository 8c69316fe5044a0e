"""Opens the site that the user means."""

import os

from tunery.backends.client import Site
from tunery.errors import InvalidInput


def open_site(
    *,
    home: str | os.PathLike[str] | None = None,
    db: str | None = None,
    kube: bool = False,
    namespace: str | None = None,
    context: str | None = None,
) -> Site:
    if kube and (home or db):
        raise InvalidInput("--home and --db are for this machine, and do not go with --kube")
    if not kube and (namespace or context):
        raise InvalidInput("--namespace and --context are for a cluster: add --kube")
    if kube:
        from tunery.backends.kubernetes.client.experiments import KubernetesSite

        return KubernetesSite(namespace, context)

    from tunery.backends.local.client import LocalSite
    from tunery.backends.local.store.home import Home

    return LocalSite(Home.at(home), db or os.environ.get("TUNERY_DB") or None)
