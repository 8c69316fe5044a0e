"""The points that are tried before there is anything to model."""

from typing import Any

from tunery_algorithms.algorithm import Search
from tunery_algorithms.history import History, State
from tunery_algorithms.history.curves import MARKS
from tunery_algorithms.space import Point

_BLOCK = 5
_CENTRE_REACH = 0.02
_FULL_TRAININGS = 6
_MOST_POINTS = 30
_MOST_SHARE = 0.25


def is_still_cheap(search: Search[Any], history: History) -> bool:
    """Whether the trials so far have cost less than a few full trainings, because many were stopped early.

    Such trials are cheap, so more of them are spread over the space before a model narrows it.
    """
    definition = search.definition
    most = min(_MOST_POINTS, _MOST_SHARE * definition.max_trials or _MOST_POINTS)
    if definition.warm_start or len(history) >= most:
        return False
    lengths = [MARKS[len(each.trial.curve) - 1] for each in history if each.trial.curve]
    has_whole = any(each.trial.state is State.SUCCEEDED for each in history)
    return bool(lengths) and (not has_whole or sum(lengths) < _FULL_TRAININGS * max(lengths))


def initial_point(search: Search[Any], index: int) -> Point:
    """The centre, then Latin hypercubes of five points each.

    The centre is moved a little, so that experiments with different seeds share no trial.
    """
    space, rng = search.space, search.stream("design", index)
    if index == 0:
        return space.from_unit(
            0.5 + rng.uniform(-_CENTRE_REACH, _CENTRE_REACH) if each.ordered else rng.random()
            for each in space.free
        )
    return space.from_unit(latin_units(search, index - 1))


def latin_units(search: Search[Any], number: int) -> list[float]:
    block, position = divmod(number, _BLOCK)
    shuffler, rng = search.stream("strata", block), search.stream("design", number + 1)
    strata = [shuffler.sample(range(_BLOCK), _BLOCK)[position] for _ in search.space.free]
    return [(stratum + rng.random()) / _BLOCK for stratum in strata]
