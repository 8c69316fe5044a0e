"""Lengths of time, written as `90s`, `1h30m`, `2d` or a bare number of seconds."""

import re
from decimal import Decimal
from typing import Annotated

from pydantic import BeforeValidator, WithJsonSchema

from tunery.spec.model.scalars import as_text, shown

_UNITS = {"d": 86_400, "h": 3_600, "m": 60, "s": 1}
_AMOUNT = r"(\d{1,12}(?:\.\d{1,9})?)"
_DURATION = re.compile("".join(f"(?:{_AMOUNT} ?{unit} ?)?" for unit in _UNITS), re.ASCII)
_LONGEST_DAYS = 3_650


def seconds(text: str) -> float:
    """Raises ValueError, with a message for the user."""
    return float(_exact_seconds(text))


def _exact_seconds(value: object) -> Decimal:
    text = as_text(value).strip().lower() if isinstance(value, str | int | float) else ""
    found = _DURATION.fullmatch(f"{text}s" if re.fullmatch(_AMOUNT, text) else text)
    if not text or found is None:
        raise ValueError(f"expected a duration such as 90s, 1.5h, 1h30m or 2d, got {shown(value)}")
    parts = zip(found.groups("0"), _UNITS.values(), strict=True)
    total = sum((Decimal(amount) * size for amount, size in parts), Decimal())
    if not 0 < total <= _LONGEST_DAYS * _UNITS["d"]:
        raise ValueError(
            f"must be above 0 and at most {_LONGEST_DAYS}d, got {shown(value)}: for no limit, remove it"
        )
    return total


def _canonical(value: object) -> str:
    left, text = _exact_seconds(value), ""
    for unit, size in _UNITS.items():
        amount, left = divmod(left, size) if size > 1 else (left, left)
        text += f"{amount.normalize():f}{unit}" if amount else ""
    return text


Duration = Annotated[str, BeforeValidator(_canonical), WithJsonSchema({"type": ["string", "integer"]})]
