"""The points that are tried before there is anything to model."""

from typing import Any

from tunery_algorithms.algorithm import Search
from tunery_algorithms.history import History, State
from tunery_algorithms.history.curves import MARKS
from tunery_algorithms.space import Point

_BLOCK = 5
_CENTRE_REACH = 0.02
_FULL_TRAININGS = 5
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
    block, position = divmod(index - 1, _BLOCK)
    shuffler = search.stream("strata", block)
    strata = [shuffler.sample(range(_BLOCK), _BLOCK)[position] for _ in space.free]
    return space.from_unit((stratum + rng.random()) / _BLOCK for stratum in strata)
