"""Numbers to and from text, and the known word that a text may have meant.

A number is what C's `strtod` reads in decimal: ASCII digits with an optional sign, point and exponent, or
`inf`, `infinity` or `nan` in any case. ASCII white space may surround it. `1_000`, and the digits and
spaces of other scripts, are text: Python alone would read them, and Katib's controller does not.
"""

import math
import re
from collections.abc import Iterable


def any_number(text: str) -> float | None:
    """The number that the text spells, which may be infinite or nan. None if it spells none."""
    try:
        value = float(text)
    except ValueError:
        return None
    return value if text.isascii() and "_" not in text else None


def finite_number(text: str) -> float | None:
    """The number that the text spells, unless it is infinite or nan."""
    # This runs once for every stored point, so it does not pay for a call to `any_number`.
    try:
        value = float(text)
    except ValueError:
        return None
    return value if math.isfinite(value) and text.isascii() and "_" not in text else None


def number_or_nan(text: str) -> float:
    """For a curve, in which every point keeps its place."""
    value = any_number(text)
    return math.nan if value is None else value


def listed_number(text: str) -> float | None:
    """For a value in a parameter's list. People write those, and a manifest may group digits with `_`."""
    return finite_number(re.sub(r"(?<=\d)_(?=\d)", "", text) if "_" in text else text)


def number_text(number: float) -> str:
    """The shortest digits of a finite number, written so that argparse, YAML 1.1 and JSON read a float.

    argparse takes `-1e-05` for an option, and YAML 1.1 takes `1e-05` for text.
    """
    text = repr(float(number))
    digits, _, exponent = text.partition("e")
    if not exponent:
        return text
    if number > 0 and abs(int(exponent)) > 20:
        return text if "." in digits else f"{digits}.0e{exponent}"
    from decimal import Decimal

    text = format(Decimal(text), "f")
    return text if "." in text else f"{text}.0"


def did_you_mean(word: str, known: Iterable[str]) -> str:
    """` (did you mean X?)` for the known word closest to this one, or nothing if none is close."""
    import difflib

    by_folded = {name.casefold(): name for name in known}
    close = difflib.get_close_matches(word.casefold(), by_folded, n=1)
    return f" (did you mean {by_folded[close[0]]}?)" if close else ""
