"""The GPUs that a container asks for."""

import re
from decimal import Decimal
from typing import Any

from tunery.spec.model.workload_kinds import mapping_at

WHOLE = 1000

_RESOURCE = re.compile(r"(nvidia|amd)\.com/gpu|nvidia\.com/mig-.+")
_QUANTITY = re.compile(r"([0-9]{1,9}(?:\.[0-9]{0,20})?|\.[0-9]{1,20})(m?)")


def gpu_requests(container: dict[str, Any]) -> dict[str, object]:
    """The amount of each kind, as it is written."""
    stated = mapping_at(container, "resources", "requests") | mapping_at(container, "resources", "limits")
    return {name: amount for name, amount in stated.items() if _RESOURCE.fullmatch(str(name))}


def thousandths(amount: object) -> int | None:
    """Of `2`, `0.25` or `250m`. Rounded down, so that three thirds fit one GPU. None if it is no amount."""
    if not (found := _QUANTITY.fullmatch(str(amount))):
        return None
    exact = Decimal(found[1]) * (1 if found[2] else WHOLE)
    return None if 0 < exact < 1 else int(exact)
