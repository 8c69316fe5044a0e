"""The choices that make up the method. They are not settings: only the ablations vary them."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Recipe:
    warp_spread: float = 1.5
    """The prior deviation of how much an input is stretched towards one of its ends."""
    ranks: bool = True
    """Whether the model of the whole space sees only the order of the results."""
    half_rank: bool = True
    """Whether the worse half of the trust region's results counts by rank alone."""
    local_share: float = 0.5
    """The share of suggestions that stay in the trust region."""
    detour_share: float = 0.15
    """The share that must give up one of the best result's categories."""
    scatter_share: float = 0.25
    """The share of all but the detours that are picked from a scatter around the best results."""
    margin: float = 1.0
    """What is taken off the log of the expected improvement for each input at an end of its range."""
    local_margin: float = 0.0
    """The same in the trust region, which reaches an end only when the results lead there."""


RECIPE = Recipe()
