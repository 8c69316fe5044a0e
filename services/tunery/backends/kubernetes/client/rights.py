"""Asks the API server what the caller may do to an experiment, and changes nothing."""

from contextlib import suppress

from tunery.backends.client import Rights
from tunery.backends.kubernetes.api.http import Api
from tunery.backends.kubernetes.api.resources import EXPERIMENTS, Resource
from tunery.errors import Forbidden, InvalidInput

_REVIEWS = Resource("authorization.k8s.io/v1", "SelfSubjectAccessReview", "selfsubjectaccessreviews")


async def rights_to(api: Api, namespace: str, name: str) -> Rights:
    group = EXPERIMENTS.api_version.partition("/")[0]
    patching = {"verb": "patch", "group": group, "resource": EXPERIMENTS.plural}
    review = {
        "apiVersion": _REVIEWS.api_version,
        "kind": _REVIEWS.kind,
        "metadata": {},
        "spec": {"resourceAttributes": patching | {"namespace": namespace, "name": name}},
    }
    if not (await api.create(_REVIEWS, review))["status"]["allowed"]:
        return Rights(set_state=False, edit=False)
    # The chart's admission policy asks more of an edit that chooses what runs. Only a dry run consults it.
    wish = {"spec": {"wishes": {"dry-run": {"rerunFailed": True}}}}
    try:
        with suppress(InvalidInput):
            await api.patch(EXPERIMENTS, namespace, name, wish, query={"dryRun": "All"})
    except Forbidden:
        return Rights(set_state=True, edit=False)
    return Rights(set_state=True, edit=True)
