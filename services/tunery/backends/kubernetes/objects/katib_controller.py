"""Finding Katib's controller. It acts on the same objects, so the two must never run together."""

from collections.abc import Sequence
from contextlib import suppress

from tunery.backends.kubernetes.api.http import Api
from tunery.backends.kubernetes.api.resources import COMPONENT_LABEL, DEPLOYMENTS, PODS, Object
from tunery.errors import Forbidden, Refused

_SELECTOR = f"{COMPONENT_LABEL}=controller"


async def find_katib_controllers(api: Api, namespaces: Sequence[str] = ()) -> list[str]:
    """What runs it or is about to, as in "Deployment kubeflow/katib-controller".

    The namespaces are searched if the whole cluster may not be.
    """
    try:
        return await _search(api, None)
    except Forbidden:
        if not namespaces:
            raise
    found = []
    for namespace in dict.fromkeys(namespaces):
        with suppress(Forbidden):
            found += await _search(api, namespace)
    return found


async def refuse_beside_katib(api: Api, namespaces: Sequence[str]) -> None:
    if found := await find_katib_controllers(api, namespaces):
        raise Refused(
            f"Katib's controller is running ({', '.join(found)}), and both would act on every experiment. "
            "Scale it to 0 replicas or delete its Deployment, and keep the CRDs"
        )


async def _search(api: Api, namespace: str | None) -> list[str]:
    deployments = await api.items(DEPLOYMENTS, namespace, labels=_SELECTOR)
    if scaled_up := [each for each in deployments if each["spec"].get("replicas", 1)]:
        return [_named("Deployment", each) for each in scaled_up]
    live = "status.phase!=Succeeded,status.phase!=Failed"
    return [_named("Pod", each) for each in await api.items(PODS, namespace, labels=_SELECTOR, fields=live)]


def _named(kind: str, found: Object) -> str:
    return f"{kind} {found['metadata']['namespace']}/{found['metadata']['name']}"
