"""The choices that make up the method. They are not settings: only the ablations vary them."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Recipe:
    lengthscale: float = 0.35
    lengthscale_spread: float = 1.0
    noise: float = -6.0
    noise_spread: float = 3.0
    additive: float | None = None
    rough: float | None = None
    bend: float = 0.0
    saturate: bool = False
    half_rank: bool = False
    pessimism: float = 0.75
    nugget: float = 0.0
    doubt: float = 1.0
    local_share: float = 0.0
    local_model: bool = False
    reach: float = 0.2
    failure_model: bool = False
    initial: int = 6
    shrink: float = 1.0
    margin: float = 0.0
    tpe: float = 0.0
    aei: bool = False
    flip: float = 0.0
    offset: float = 0.05
    xi: float = 0.0


RECIPE = Recipe()
