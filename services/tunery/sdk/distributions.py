"""SciPy's distributions as dimensions."""

import math
from typing import Any

from tunery.errors import InvalidInput
from tunery.sdk import space

_QUANTILES = 200


def is_distribution(value: object) -> bool:
    return type(value).__module__.startswith("scipy.stats") and hasattr(value, "support")


def as_dimension(name: str, distribution: Any) -> "space.Range | space.Choice":
    """One that a manifest has no word for becomes a list of its quantiles, each as likely as the next."""
    quantile = getattr(distribution, "ppf", None) or distribution.icdf
    family = getattr(getattr(distribution, "dist", None), "name", type(distribution).__name__.lower())
    try:
        low, high = map(float, distribution.support())
    except TypeError:
        low = high = math.nan
    if math.isnan(low) or hasattr(distribution, "freeze"):
        raise InvalidInput(
            f"{name}: give the distribution valid arguments, as in scipy.stats.loguniform(1e-4, 1)"
        )
    if family == "uniform":
        return space.uniform(low, high)
    if family == "randint":
        return space.integer(int(low), int(high))
    if family in ("loguniform", "reciprocal") and low > 0 and math.isclose(quantile(0.5) ** 2, low * high):
        return space.log_uniform(low, high)
    if family in ("norm", "normal") or (family == "lognorm" and low == 0):
        # Ours reach three deviations to each side.
        tail = math.erfc(3 / math.sqrt(2)) / 2
        ends = (_rounded(quantile(share), 12) for share in (tail, 1 - tail))
        return (space.log_normal if family == "lognorm" else space.normal)(*ends)
    values = quantile([(index + 0.5) / _QUANTILES for index in range(_QUANTILES)])
    is_whole = all(float(each).is_integer() for each in values)
    return space.choice(dict.fromkeys(int(each) if is_whole else _rounded(each, 6) for each in values))


def _rounded(value: float, digits: int) -> float:
    return float(f"{value:.{digits}g}")
