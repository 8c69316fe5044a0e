"""The algorithms by name: ours, and those that other packages add through an entry point."""

import importlib
from functools import cache
from typing import Any

from tunery_algorithms.algorithm import Algorithm
from tunery_algorithms.faults import Fault, InvalidSearch
from tunery_algorithms.text import did_you_mean

ENTRY_POINT_GROUP = "tunery.algorithms"

_BUILT_IN = {
    "random": "tunery_algorithms.samplers.random_search:RandomSearch",
    "grid": "tunery_algorithms.samplers.grid:Grid",
    "sobol": "tunery_algorithms.samplers.sobol:Sobol",
    "tpe": "tunery_algorithms.samplers.tpe:Tpe",
    "multivariate-tpe": "tunery_algorithms.samplers.tpe:MultivariateTpe",
    "bayesianoptimization": "tunery_algorithms.samplers.bayesian:BayesianOptimization",
    "cmaes": "tunery_algorithms.samplers.cma:CmaEs",
    "hyperband": "tunery_algorithms.schedulers.hyperband:Hyperband",
    "pbt": "tunery_algorithms.schedulers.pbt:Pbt",
    "enas": "tunery_algorithms.nas.enas.search:Enas",
    "darts": "tunery_algorithms.nas.darts:Darts",
}


@cache
def _added() -> dict[str, str]:
    # Reading every installed package's metadata is slow, so our own names never get here.
    from importlib.metadata import entry_points

    found = sorted(entry_points(group=ENTRY_POINT_GROUP), key=lambda entry: entry.name)
    return {entry.name: f"{entry.module}:{entry.attr}" for entry in found if entry.name not in _BUILT_IN}


def built_in_names() -> list[str]:
    return list(_BUILT_IN)


def algorithm_names() -> list[str]:
    return [*_BUILT_IN, *_added()]


def load_algorithm(name: str) -> type[Algorithm[Any]]:
    """Raises InvalidSearch if there is none of this name, or if it cannot be imported."""
    target = _BUILT_IN.get(name) or _added().get(name)
    if target is None:
        known = algorithm_names()
        raise _refusal(
            f"there is no algorithm {name[:60]!r}{did_you_mean(name, known)}; choose from {', '.join(known)}"
        )
    module, _, attribute = target.partition(":")
    try:
        found = getattr(importlib.import_module(module), attribute)
    except Exception as error:
        cause = f"{type(error).__name__}: {error}"
        raise _refusal(f"{name} cannot be loaded from {target} ({cause}); fix its package") from error
    if not (isinstance(found, type) and issubclass(found, Algorithm)):
        raise _refusal(f"{name} names {target}, which is not a subclass of Algorithm; fix its entry point")
    return found


def _refusal(message: str) -> InvalidSearch:
    return InvalidSearch([Fault("spec.algorithm.algorithmName", message)])
