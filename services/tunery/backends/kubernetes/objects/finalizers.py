"""Putting a finalizer on an object and taking it off, without losing anyone else's."""

from tunery.backends.kubernetes.api.http import Api
from tunery.backends.kubernetes.api.resources import Object, Resource


def with_finalizer(found: Object, finalizer: str) -> Object:
    """The change to its metadata, which is empty if none is needed."""
    present = found["metadata"].get("finalizers", [])
    return {} if finalizer in present else {"finalizers": [*present, finalizer]}


def without_finalizer(found: Object, finalizer: str) -> Object:
    present = found["metadata"].get("finalizers", [])
    return {"finalizers": [each for each in present if each != finalizer]} if finalizer in present else {}


async def patch_metadata(api: Api, resource: Resource, found: Object, change: Object) -> Object:
    """Raises Conflict if the object has changed since it was read."""
    metadata = found["metadata"]
    patch = {"metadata": change | {"resourceVersion": metadata["resourceVersion"]}}
    return await api.patch(resource, metadata["namespace"], metadata["name"], patch)
