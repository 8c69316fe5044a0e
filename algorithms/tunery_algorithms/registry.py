"""The algorithms by name: ours, and those that other packages add through an entry point."""

from typing import Any

from tunery_algorithms.algorithm import Algorithm
from tunery_algorithms.faults import Fault, InvalidSearch
from tunery_algorithms.plugins import added, added_subclasses, load_class
from tunery_algorithms.stopping.stopper import Stopper
from tunery_algorithms.text import did_you_mean

_PATH = "spec.algorithm.algorithmName"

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


def built_in_names() -> list[str]:
    return list(_BUILT_IN)


def algorithm_names() -> list[str]:
    """With the added ones that cannot be loaded, so that their fault is shown."""
    stoppers = added_subclasses(Stopper)
    return [*_BUILT_IN, *(name for name in added() if name not in _BUILT_IN and name not in stoppers)]


def load_algorithm(name: str) -> type[Algorithm[Any]]:
    """Raises InvalidSearch if there is none of this name, or if it cannot be imported."""
    if name not in _BUILT_IN and name not in added():
        known = algorithm_names()
        message = f"there is no algorithm {name[:60]!r}{did_you_mean(name, known)}"
        raise InvalidSearch([Fault(_PATH, f"{message}; choose from {', '.join(known)}")])
    return load_class(name, _BUILT_IN.get(name) or added()[name], Algorithm, _PATH)
