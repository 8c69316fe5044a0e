"""Bayesian optimization. Each implementation is an engine in a module of its own."""

import importlib
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from random import Random
from typing import Literal, Protocol

from pydantic import Field

from tunery_algorithms.algorithm import Search
from tunery_algorithms.definition import Extension
from tunery_algorithms.faults import Fault
from tunery_algorithms.importing import LIBRARY_IMPORT
from tunery_algorithms.sampler import Sampler, SamplerSettings
from tunery_algorithms.settings import setting_fault
from tunery_algorithms.space import Point

_ENGINES = {
    "gp": "tunery_algorithms.samplers.bayesian.gp.engine",
    "skopt": "tunery_algorithms.samplers.bayesian.skopt_engine",
}
_TRADEOFFS_ENGINE = "tunery_algorithms.samplers.bayesian.gp.tradeoffs"
_SKOPT_SETTINGS = ("base_estimator", "n_initial_points", "acq_func", "acq_optimizer")


class BayesianSettings(SamplerSettings):
    engine: Literal["gp", "skopt"] | None = Field(
        None, description="Tunery's own gp, unless a setting of skopt (scikit-optimize) is given."
    )
    base_estimator: Literal["GP", "RF", "ET", "GBRT"] = Field(
        "GP", description="skopt: a Gaussian process, random forest, extra trees or boosted trees."
    )
    n_initial_points: int = Field(
        10, ge=0, description="skopt: points are random until this many have a result."
    )
    acq_func: Literal["gp_hedge", "LCB", "EI", "PI", "EIps", "PIps"] = Field(
        "gp_hedge", description="skopt: what a point is chosen by. EIps and PIps favour quick trials."
    )
    acq_optimizer: Literal["auto", "sampling", "lbfgs"] = Field(
        "auto", description="skopt: how acq_func is maximized. auto is lbfgs for GP and sampling for trees."
    )

    @property
    def given_for_skopt(self) -> list[str]:
        return [name for name in _SKOPT_SETTINGS if name in self.model_fields_set]


class Engine(Protocol):
    """The class `Engine` of an engine's module, made from the search and its history for one request."""

    def candidates(self, index: int, rng: Random, pending: Sequence[Point]) -> Iterable[Point]:
        """As `Sampler.candidates`."""


class BayesianOptimization(Sampler[BayesianSettings]):
    """Fits a model to the results and tries the most promising point. For few, costly trials."""

    settings_model = BayesianSettings
    honours = frozenset(Extension)

    @classmethod
    def wants_curves(cls, *, stops_early: bool) -> bool:
        return stops_early

    @classmethod
    def check(cls, search: Search[BayesianSettings]) -> Iterator[Fault]:
        settings, written = search.settings, search.definition.algorithm
        model = settings.base_estimator
        if settings.engine == "gp":
            for name in settings.given_for_skopt:
                yield setting_fault(written, name, "is a setting of skopt; remove it, or remove engine")
        elif settings.acq_optimizer == "lbfgs" and model != "GP":
            message = f"lbfgs needs gradients, and base_estimator {model} has none; use sampling or auto"
            yield setting_fault(written, "acq_optimizer", message)
        if settings.engine != "gp" and (settings.engine or settings.given_for_skopt):
            for extension in search.definition.extensions:
                if extension in (Extension.OBJECTIVES, Extension.CONSTRAINTS):
                    yield Fault(extension.value, "the engine skopt cannot honour this; remove its settings")

    def candidates(self, index: int, rng: Random, pending: Sequence[Point]) -> Iterable[Point]:
        return self._engine.candidates(index, rng, pending)

    @cached_property
    def _engine(self) -> Engine:
        name = self.settings.engine or ("skopt" if self.settings.given_for_skopt else "gp")
        path = _TRADEOFFS_ENGINE if self.search.definition.has_tradeoffs else _ENGINES[name]
        with LIBRARY_IMPORT:
            module = importlib.import_module(path)
        engine: Engine = module.Engine(self.search, self.history)
        return engine
