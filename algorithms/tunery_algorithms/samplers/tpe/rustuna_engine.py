"""TPE on Rustuna, which is an optional extra."""

from collections.abc import Sequence
from typing import Any

import rustuna
from rustuna.distributions import CategoricalDistribution, FloatDistribution, IntDistribution
from rustuna.samplers import TPESampler

from tunery_algorithms.history import Result
from tunery_algorithms.samplers.tpe import axes
from tunery_algorithms.space import Point, Space
from tunery_algorithms.space.dimensions import Dimension


def propose(space: Space, results: Sequence[Result], avoided: Sequence[Point], *, seed: int) -> Point:
    named = {axes.axis_name(number): each for number, each in enumerate(space.free)}
    distributions = {name: _distribution(each) for name, each in named.items()}
    # Rustuna looks only at finished trials, and only at their order. So the avoided ones finish last.
    places = {loss: place for place, loss in enumerate(sorted({each.loss for each in results}))}
    outcomes = [
        *((each.point, places[each.loss]) for each in results),
        *((point, len(places)) for point in avoided),
    ]
    study = rustuna.create_study(sampler=TPESampler(seed=seed, n_startup_trials=0, multivariate=False))
    for point, place in outcomes:
        params = axes.encode(space, point)
        study.add_trial(rustuna.create_trial(params=params, distributions=distributions, value=place))
    asked = study.ask()
    return axes.decode(space, {name: _suggested(asked, name, each) for name, each in named.items()})


def _distribution(dimension: Dimension) -> Any:
    size = axes.positions(dimension)
    if size is None:
        return FloatDistribution(0.0, 1.0)
    return IntDistribution(0, size - 1) if dimension.ordered else CategoricalDistribution([*range(size)])


def _suggested(trial: rustuna.Trial, name: str, dimension: Dimension) -> Any:
    size = axes.positions(dimension)
    if size is None:
        return trial.suggest_float(name, 0.0, 1.0)
    if dimension.ordered:
        return trial.suggest_int(name, 0, size - 1)
    return trial.suggest_categorical(name, [*range(size)])
