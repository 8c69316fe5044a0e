"""The covariance matrix adaptation evolution strategy."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from random import Random
from typing import TYPE_CHECKING, Literal

from pydantic import Field

from tunery_algorithms.definition import Extension
from tunery_algorithms.importing import LIBRARY_IMPORT
from tunery_algorithms.sampler import Sampler, SamplerSettings
from tunery_algorithms.space import Point
from tunery_algorithms.space.neighbours import outward_from

if TYPE_CHECKING:
    from tunery_algorithms.samplers.cma.population import Population


class CmaSettings(SamplerSettings):
    sigma: float | None = Field(
        None,
        gt=0,
        description="The first step size around the centre, as a share of each range; above 1 counts as 1. "
        "If unset, the first generation is random.",
    )
    restart_strategy: Literal["none", "ipop", "bipop"] = Field(
        "none",
        description="On convergence, ipop starts again with twice the population; bipop alternates large "
        "and small ones.",
    )


class CmaEs(Sampler[CmaSettings]):
    """An evolution strategy that learns how parameters vary together. For hundreds of trials and more."""

    settings_model = CmaSettings
    honours = frozenset({Extension.CONSTRAINTS, Extension.INITIAL_POINTS})
    # Its population has contracted in the old space, and would not spread to what is new.
    takes_changed_space = False

    def candidates(self, index: int, rng: Random, pending: Sequence[Point]) -> Iterable[Point]:
        if self._population is None:
            return [self.space.draw(rng)]
        return outward_from(self._population.sample(rng), self.space, rng)

    @cached_property
    def _population(self) -> "Population | None":
        with LIBRARY_IMPORT:
            from tunery_algorithms.samplers.cma.replay import replay

        return replay(self.search, self.history)
