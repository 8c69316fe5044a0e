"""Makes an install's Secrets, once. A chart that made them would make new ones at each rendering."""

import asyncio
import secrets
from collections.abc import Callable

from tunery.backends.kubernetes.api.http import Api
from tunery.backends.kubernetes.api.resources import CLAIMS, SECRETS, VALIDATING_WEBHOOKS, Resource
from tunery.backends.kubernetes.objects.katib_controller import KATIB_WEBHOOKS
from tunery.backends.kubernetes.objects.tokens import SIGNING_KEY
from tunery.errors import Forbidden, InvalidInput, Refused
from tunery.rpc.certificates import issue, new_authority

_STATEFUL_SETS = Resource("apps/v1", "StatefulSet", "statefulsets")
_SERVERS = ("db-manager", "dashboard", "mysql")


async def set_up(api: Api, name: str, storage: str | None, *, mysql: bool, crds: bool) -> None:
    """`name` begins the names of the release's objects. `storage` is the size of its MySQL's claim."""
    namespace = api.credentials.namespace
    if crds and await api.find(VALIDATING_WEBHOOKS, None, KATIB_WEBHOOKS):
        raise Refused(
            "Katib is installed here, and Tunery's CRDs would replace its own: run `tunery preflight`, and "
            "see docs/moving-from-katib.md"
        )
    if mysql:
        secret, claim = f"{name}-mysql", f"data-{name}-mysql-0"
        found = await api.find(CLAIMS, namespace, claim)
        if found and found["spec"].get("volumeName") and not await api.find(SECRETS, namespace, secret):
            raise Refused(
                f"the database in the claim {claim} has a password, but its Secret {secret} is gone: "
                "restore the Secret, set mysql.existingSecret, or delete the claim with all its points"
            )
        await _have_secret(api, secret, lambda: {"password": secrets.token_hex(16)})
    await _have_secret(api, f"{name}-credentials", lambda: _credentials(name, namespace))
    if storage:
        await _resize(api, f"{name}-mysql", storage)


async def _resize(api: Api, name: str, size: str) -> None:
    """A StatefulSet's claim template cannot be edited. So the upgrade makes it anew, around its pod."""
    namespace, wanted = api.credentials.namespace, {"resources": {"requests": {"storage": size}}}
    found = await api.find(_STATEFUL_SETS, namespace, name)
    if not found or found["spec"]["volumeClaimTemplates"][0]["spec"]["resources"] == wanted["resources"]:
        return
    try:
        await api.patch(CLAIMS, namespace, f"data-{name}-0", {"spec": wanted})
    except (Forbidden, InvalidInput) as error:
        raise Refused(f"mysql.storage.size: the claim cannot be changed to {size}: {error}") from None
    await api.delete(_STATEFUL_SETS, namespace, name, propagation="Orphan")
    while await api.find(_STATEFUL_SETS, namespace, name):
        await asyncio.sleep(0.5)


async def _have_secret(api: Api, name: str, content: Callable[[], dict[str, str]]) -> None:
    namespace = api.credentials.namespace
    if await api.find(SECRETS, namespace, name) is None:
        metadata = {"name": name, "namespace": namespace, "labels": {"app.kubernetes.io/name": "tunery"}}
        await api.create(SECRETS, {"metadata": metadata, "stringData": content()})


def _credentials(name: str, namespace: str) -> dict[str, str]:
    authority = new_authority()
    content = {SIGNING_KEY: secrets.token_hex(32), "ca.crt": authority.certificate, "ca.key": authority.key}
    for server in _SERVERS:
        suffixes = ("", f".{namespace}", f".{namespace}.svc", f".{namespace}.svc.cluster.local")
        pair = issue(authority, [f"{name}-{server}{suffix}" for suffix in suffixes])
        content |= {f"{server}.crt": pair.certificate, f"{server}.key": pair.key}
    return content
