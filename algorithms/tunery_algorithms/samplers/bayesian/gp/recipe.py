"""The choices that make up the method. They are not settings: only the ablations vary them."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Recipe:
    warp_spread: float = 1.5
    """The prior deviation of how much an input is stretched towards one of its ends."""
    lengthscale: float = 0.45
    """The centre of its prior for an ordered input, over the root of the number of inputs."""
    log_trend: float = -0.35
    """The centre of the prior on the logarithm of the trends' variance, where the Matérn term has 1."""
    log_noise: float = -7.0
    """The same for the noise."""
    noise_slope: float = 4.0
    """The logarithm of how much noisier the worst result is taken to be than the best."""
    early_results: int = 22
    """Until there are this many, or one diverges, the search looks for a valley and has no trust region."""
    early_exploration: float = 1.8
    """What the model's deviation is multiplied by until then. A fit to few results is too sure of itself."""
    exploration: float = 1.2
    """The same from then on."""
    local_share: float = 0.3
    """The share of the later suggestions that stay in the trust region."""
    detour_share: float = 0.2
    """The share of all suggestions that must give up one of the best result's categories."""
    margin: float = 1.2
    """The most that is taken off the log of the expected improvement for an input at an end of its range."""


RECIPE = Recipe()
