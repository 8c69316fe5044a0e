"""A copy of an object's status in an annotation. The API server drops that of a restored object."""

import base64
import json
import zlib

from tunery.backends.kubernetes.api.resources import Object
from tunery.backends.kubernetes.objects.pods import condition
from tunery.spec.model.limits import MAX_BYTES
from tunery.spec.model.status import OUTCOMES

SAVED_STATUS = "tunery/saved-status"
"""`UID PACKED-STATUS`. In a restored object the uid is another than its own."""

_MAX_PACKED = 128 * 1024
# They follow from the trials or from the moment, and would cost a write at each change.
_DERIVED = (
    "trial",
    "currentOptimalTrial",
    "paretoFront",
    "suggestionCount",
    "services",
    "conditions",
    "observedG",
)
_OF_THIS_OBJECT = ("operator", "admission", "observedGeneration", "services")


def pack(value: Object) -> str:
    return base64.b64encode(zlib.compress(json.dumps(value, sort_keys=True).encode())).decode()


def unpack(text: str) -> Object | None:
    """None if it is damaged. Users can write annotations."""
    try:
        return dict(json.loads(zlib.decompressobj().decompress(base64.b64decode(text), MAX_BYTES)))
    except (ValueError, TypeError, zlib.error, RecursionError):
        return None


def outcome_of(found: Object) -> str | None:
    return next((each for each in OUTCOMES if condition(found, each)), None)


def saved_status(found: Object) -> Object | None:
    return unpack(_annotation(found).partition(" ")[2])


def was_saved_by_another(found: Object) -> bool:
    return _annotation(found).partition(" ")[0] not in ("", found["metadata"]["uid"])


def annotation_for(found: Object) -> str:
    status = {name: value for name, value in found["status"].items() if name not in _OF_THIS_OBJECT}
    while len(packed := pack(status)) > _MAX_PACKED:
        del status[max(status, key=lambda name: len(json.dumps(status[name])))]
    return f"{found['metadata']['uid']} {packed}"


def trial_needs_saving(found: Object) -> bool:
    return bool(outcome_of(found)) and _annotation(found) != annotation_for(found)


def experiment_needs_saving(found: Object) -> bool:
    def essence(status: Object) -> tuple[str | None, Object]:
        own = {name: value for name, value in status.items() if not name.startswith(_DERIVED)}
        return outcome_of({"status": status}), {name: own[name] for name in own if not name.endswith("List")}

    saved = saved_status(found)
    if saved is None or was_saved_by_another(found):
        return True
    try:
        return essence(saved) != essence(unpack(annotation_for(found).partition(" ")[2]) or {})
    except (TypeError, KeyError, AttributeError):
        return True


def _annotation(found: Object) -> str:
    return str(found["metadata"].get("annotations", {}).get(SAVED_STATUS, ""))
