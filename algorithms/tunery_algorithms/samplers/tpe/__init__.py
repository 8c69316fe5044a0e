"""Tree-structured Parzen estimators. Each engine is in a module of its own."""

import math
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from importlib.util import find_spec
from random import Random
from typing import Literal, TypeVar

from pydantic import Field

from tunery_algorithms.algorithm import Search
from tunery_algorithms.definition import Extension
from tunery_algorithms.faults import Fault
from tunery_algorithms.history import Result
from tunery_algorithms.history.thinning import thinned
from tunery_algorithms.importing import LIBRARY_IMPORT
from tunery_algorithms.sampler import Sampler, SamplerSettings
from tunery_algorithms.settings import setting_fault
from tunery_algorithms.space import Point
from tunery_algorithms.space.neighbours import outward_from

MOST_GOOD = 25
"""No more results than this count as good, except under hyperopt."""
_MOST_CANDIDATES = 10_000
_HYPEROPT_SETTINGS = ("gamma", "prior_weight", "n_EI_candidates")


class ParzenSettings(SamplerSettings):
    n_startup_trials: int = Field(10, ge=0, description="Points are random until this many have a result.")
    n_ei_candidates: int = Field(
        24, ge=1, le=_MOST_CANDIDATES, description="Candidates that are scored for each suggestion."
    )


class TpeSettings(ParzenSettings):
    engine: Literal["parzen", "optuna", "hyperopt", "rustuna"] | None = Field(
        None, description="Tunery's own, parzen, unless one of hyperopt's settings is given."
    )
    gamma: float = Field(
        0.25, gt=0, lt=1, description="hyperopt: the best gamma * sqrt(n) of n trials count as good."
    )
    prior_weight: float = Field(
        1.0, ge=1e-9, le=1e9, description="hyperopt: the weight of the prior, where one trial weighs 1."
    )
    n_EI_candidates: int | None = Field(
        None, ge=1, le=_MOST_CANDIDATES, description="hyperopt's name for n_ei_candidates."
    )

    @property
    def given_for_hyperopt(self) -> list[str]:
        return [name for name in _HYPEROPT_SETTINGS if name in self.model_fields_set]


S = TypeVar("S", bound=ParzenSettings)


class _Parzen(Sampler[S]):
    honours = frozenset(Extension)
    multivariate = False

    @property
    def most_modelled(self) -> int:
        return 1000

    def candidates(self, index: int, rng: Random, pending: Sequence[Point]) -> Iterable[Point]:
        if len(self.history.results) < max(1, self.settings.n_startup_trials):
            return [self.space.draw(rng)]
        return outward_from(self._best_candidate(pending, rng.getrandbits(32)), self.space, rng)

    @cached_property
    def _modelled(self) -> tuple[Sequence[Result], Sequence[Point]]:
        """All the good results, with a sample of the others and of the failures that bounds the cost."""
        results, failures = self.history.results, self.history.failures
        share = self.most_modelled / (len(results) + len(failures))
        if share >= 1:
            return results, failures
        kept = math.ceil(share * len(failures))
        return (
            thinned(
                results, best=MOST_GOOD, others=max(int(share * len(results)) - MOST_GOOD, 9 * MOST_GOOD)
            ),
            [failures[-1 - turn * len(failures) // kept] for turn in reversed(range(kept))],
        )

    def _evidence(self, pending: Sequence[Point]) -> tuple[Sequence[Result], list[Point]]:
        """The results, and the points that count among the bad ones: failures and running trials."""
        results, failures = self._modelled
        return results, [*failures, *pending]

    def _best_candidate(self, pending: Sequence[Point], seed: int) -> Point:
        with LIBRARY_IMPORT:
            from tunery_algorithms.samplers.tpe import parzen_engine

        return parzen_engine.propose(
            self.space,
            *self._evidence(pending),
            seed=seed,
            candidates=self.settings.n_ei_candidates,
            multivariate=self.multivariate,
        )


class MultivariateTpe(_Parzen[ParzenSettings]):
    """TPE that models the parameters together, and so finds their interactions."""

    settings_model = ParzenSettings
    multivariate = True


class Tpe(_Parzen[TpeSettings]):
    """Tree-structured Parzen estimator with a model for each parameter."""

    settings_model = TpeSettings

    @property
    def most_modelled(self) -> int:
        # A larger model finds better points, but the libraries are slow to take each result.
        return super().most_modelled if self.settings.engine in ("optuna", "rustuna") else 3000

    @classmethod
    def check(cls, search: Search[TpeSettings]) -> Iterator[Fault]:
        settings, written = search.settings, search.definition.algorithm
        if settings.engine not in (None, "hyperopt"):
            for name in settings.given_for_hyperopt:
                yield setting_fault(written, name, "is a setting of hyperopt; remove it, or remove engine")
        if settings.engine == "rustuna":
            if "n_ei_candidates" in settings.model_fields_set:
                yield setting_fault(
                    written, "n_ei_candidates", "is fixed in rustuna; remove it, or remove engine"
                )
            if not find_spec("rustuna"):
                lack = (
                    "is rustuna, which is not installed; run pip install 'tunery[rustuna]', or remove engine"
                )
                yield setting_fault(written, "engine", lack)
        if {"n_ei_candidates", "n_EI_candidates"} <= settings.model_fields_set:
            yield setting_fault(written, "n_EI_candidates", "means the same as n_ei_candidates; remove one")

    def _best_candidate(self, pending: Sequence[Point], seed: int) -> Point:
        settings = self.settings
        if settings.engine == "rustuna":
            with LIBRARY_IMPORT:
                from tunery_algorithms.samplers.tpe import rustuna_engine

            return rustuna_engine.propose(self.space, *self._evidence(pending), seed=seed)
        if settings.engine == "optuna":
            with LIBRARY_IMPORT:
                from tunery_algorithms.samplers.tpe import optuna_engine

            return optuna_engine.propose(
                self.space, *self._evidence(pending), seed=seed, candidates=settings.n_ei_candidates
            )
        if settings.engine != "hyperopt" and not settings.given_for_hyperopt:
            return super()._best_candidate(pending, seed)
        with LIBRARY_IMPORT:
            from tunery_algorithms.samplers.tpe import hyperopt_engine

        return hyperopt_engine.propose(
            self.space,
            # Its share of good results depends on how many there are.
            self.history.results,
            [*self.history.failures, *pending],
            seed=seed,
            candidates=settings.n_EI_candidates or settings.n_ei_candidates,
            gamma=settings.gamma,
            prior_weight=settings.prior_weight,
        )
