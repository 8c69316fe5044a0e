"""The choices that make up the method. They are not settings: only the ablations vary them."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Recipe:
    warp_spread: float = 1.5
    """The prior deviation of how much an input is stretched towards one of its ends."""
    lengthscale: float = 0.45
    """The centre of its prior for an ordered input, over the root of the number of inputs."""
    log_noise: float = -4.0
    """The centre of the prior on the logarithm of the noise's share of the variance."""
    rank_share: float = 0.5
    """The share of fits in which the model of the whole space sees only the order of the results."""
    half_rank: bool = True
    """Whether the worse half of the results counts by rank alone."""
    local_share: float = 0.5
    """The share of suggestions that stay in the trust region."""
    detour_share: float = 0.15
    """The share that must give up one of the best result's categories."""
    scatter_share: float = 0.25
    """The share of all but the detours that are picked from a scatter around the best results."""
    margin: float = 1.0
    """What is first taken off the log of the expected improvement for each input at an end of its range."""
    margin_results: float = 60
    """By this many results the margin has faded. The trust region never has one."""


RECIPE = Recipe()
