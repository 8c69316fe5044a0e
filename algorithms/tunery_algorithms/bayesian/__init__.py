"""Bayesian optimization. Each implementation is an engine in a module of its own."""

import importlib
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from random import Random
from typing import Literal, Protocol

from pydantic import Field

from tunery_algorithms.algorithm import Search
from tunery_algorithms.faults import Fault
from tunery_algorithms.importing import LIBRARY_IMPORT
from tunery_algorithms.sampler import Sampler, SamplerSettings
from tunery_algorithms.settings import setting_fault
from tunery_algorithms.space import Point

_ENGINES = {"skopt": "tunery_algorithms.bayesian.skopt_engine"}


class BayesianSettings(SamplerSettings):
    engine: Literal["skopt"] = Field("skopt", description="The implementation: skopt is scikit-optimize.")
    base_estimator: Literal["GP", "RF", "ET", "GBRT"] = Field(
        "GP", description="The model: Gaussian process, random forest, extra trees or boosted trees."
    )
    n_initial_points: int = Field(10, ge=0, description="Points are random until this many have a result.")
    acq_func: Literal["gp_hedge", "LCB", "EI", "PI", "EIps", "PIps"] = Field(
        "gp_hedge", description="What a point is chosen by. EIps and PIps favour trials that end sooner."
    )
    acq_optimizer: Literal["auto", "sampling", "lbfgs"] = Field(
        "auto", description="How acq_func is maximized. auto is lbfgs for GP and sampling for trees."
    )


class Engine(Protocol):
    """The class `Engine` of an engine's module, made from the search and its history for one request."""

    def candidates(self, index: int, rng: Random, pending: Sequence[Point]) -> Iterable[Point]:
        """As `Sampler.candidates`."""


class BayesianOptimization(Sampler[BayesianSettings]):
    """Fits a model to the results and tries the most promising point. For few, costly trials."""

    settings_model = BayesianSettings

    @classmethod
    def check(cls, search: Search[BayesianSettings]) -> Iterator[Fault]:
        model = search.settings.base_estimator
        if search.settings.acq_optimizer == "lbfgs" and model != "GP":
            message = f"lbfgs needs gradients, and base_estimator {model} has none; use sampling or auto"
            yield setting_fault(search.definition.algorithm, "acq_optimizer", message)

    def candidates(self, index: int, rng: Random, pending: Sequence[Point]) -> Iterable[Point]:
        return self._engine.candidates(index, rng, pending)

    @cached_property
    def _engine(self) -> Engine:
        with LIBRARY_IMPORT:
            module = importlib.import_module(_ENGINES[self.settings.engine])
        engine: Engine = module.Engine(self.search, self.history)
        return engine
