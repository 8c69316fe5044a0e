"""Finding Katib's controller. It acts on the same objects, so the two must never run together.

Anyone who may create a pod can give it Katib's label. So it counts only where an administrator has put it.
"""

from contextlib import suppress

from tunery.backends.kubernetes.api.http import Api
from tunery.backends.kubernetes.api.resources import (
    COMPONENT_LABEL,
    DEPLOYMENTS,
    PODS,
    SUGGESTION_LABEL,
    TRIAL_LABEL,
    VALIDATING_WEBHOOKS,
    Object,
)
from tunery.errors import Forbidden, Refused

KATIB_WEBHOOKS = "katib.kubeflow.org"

_USUAL_NAMESPACE = "kubeflow"
_SELECTOR = f"{COMPONENT_LABEL}=controller,!{SUGGESTION_LABEL},!{TRIAL_LABEL}"


async def find_katib_controllers(api: Api, own_namespace: str = _USUAL_NAMESPACE) -> list[str]:
    """What runs it or is about to, as in "Deployment kubeflow/katib-controller"."""
    namespaces = {_USUAL_NAMESPACE, own_namespace}
    with suppress(Forbidden):
        registered = await api.find(VALIDATING_WEBHOOKS, None, KATIB_WEBHOOKS) or {}
        services = (hook["clientConfig"].get("service") for hook in registered.get("webhooks", ()))
        namespaces |= {service["namespace"] for service in services if service}
    found = []
    for namespace in sorted(namespaces):
        with suppress(Forbidden):
            found += await _search(api, namespace)
    return found


async def refuse_beside_katib(api: Api, own_namespace: str) -> None:
    if found := await find_katib_controllers(api, own_namespace):
        raise Refused(
            f"Katib's controller is running ({', '.join(found)}), and both would act on every experiment. "
            "Scale it to 0 replicas or delete its Deployment, and keep the CRDs"
        )


async def _search(api: Api, namespace: str) -> list[str]:
    deployments = await api.items(DEPLOYMENTS, namespace, labels=_SELECTOR)
    if scaled_up := [each for each in deployments if each["spec"].get("replicas", 1)]:
        return [_named("Deployment", each) for each in scaled_up]
    live = "status.phase!=Succeeded,status.phase!=Failed"
    pods = await api.items(PODS, namespace, labels=_SELECTOR, fields=live) if deployments else []
    return [_named("Pod", each) for each in pods]


def _named(kind: str, found: Object) -> str:
    return f"{kind} {found['metadata']['namespace']}/{found['metadata']['name']}"
