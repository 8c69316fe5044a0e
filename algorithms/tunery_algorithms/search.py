"""Whether a search can be served. Validation and suggestion share this path, so they cannot disagree."""

import hashlib
import math
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import lru_cache
from typing import Any

from tunery_algorithms.algorithm import Algorithm, Batch, Reply, S, Search
from tunery_algorithms.definition import ConditionDefinition, ParameterDefinition, SearchDefinition
from tunery_algorithms.faults import Fault, InvalidSearch
from tunery_algorithms.foreign import Foreign
from tunery_algorithms.history import History, Trial
from tunery_algorithms.registry import built_in_names, load_algorithm
from tunery_algorithms.settings import Settings
from tunery_algorithms.space import Space
from tunery_algorithms.space.conditions import with_conditions
from tunery_algorithms.space.initial_points import parse_initial_points, with_defaults_first
from tunery_algorithms.space.parsing import parse_space


@lru_cache(maxsize=64)
def _shared_space(
    parameters: tuple[ParameterDefinition, ...],
    conditions: tuple[ConditionDefinition, ...],
    ignored: frozenset[str],
) -> Space:
    """What was read of a trial is cached by the identity of its space."""
    space = parse_space(parameters, ignored=ignored)
    return with_conditions(space, conditions) if conditions else space


def check_search(definition: SearchDefinition, *, foreign: bool = False) -> list[Fault]:
    """Every fault in the search. No search library is imported."""
    faults: list[Fault] = []
    with _collecting(faults):
        parse_search(definition, foreign=foreign)
    return faults


def parse_search(definition: SearchDefinition, *, foreign: bool = False) -> Search[Any]:
    """Raises InvalidSearch with every fault.

    With `foreign`, another service has the algorithm, and only what is wrong under any algorithm is a fault.
    """
    faults = list(_objective_faults(definition))
    distinct = False
    ignored: frozenset[str] = frozenset()
    with _collecting(faults):
        algorithm: type[Algorithm[Any]] = Foreign if foreign else load_algorithm(definition.algorithm.name)
        if not (foreign and definition.nas):
            faults += _kind_faults(definition, algorithm)
        faults += _extension_faults(definition, algorithm)
        settings = algorithm.settings_model.parse(definition.algorithm)
        ignored = frozenset(algorithm.ignored_parameters(settings))
        distinct = not getattr(settings, "allow_duplicates", False)
    with _collecting(faults):
        space = _shared_space(definition.parameters, definition.conditions, ignored)
        stated = parse_initial_points(space, definition.initial_points, distinct=distinct)
        initial_points = with_defaults_first(space, definition.parameters, stated)
    if faults:
        raise InvalidSearch(faults)
    search = Search(algorithm, definition, space, settings, _seed(definition, settings), initial_points)
    if faults := list(algorithm.check(search)):
        raise InvalidSearch(faults)
    return search


def searched_space(definition: SearchDefinition) -> Space:
    """The space alone, for a reader of results. It is empty if the parameters are faulty."""
    ignored: frozenset[str] = frozenset()
    with _collecting([]):
        algorithm = load_algorithm(definition.algorithm.name)
        ignored = frozenset(
            algorithm.ignored_parameters(algorithm.settings_model.parse(definition.algorithm))
        )
    with _collecting([]):
        return _shared_space(definition.parameters, definition.conditions, ignored)
    return Space([])


@contextmanager
def _collecting(faults: list[Fault]) -> Iterator[None]:
    try:
        yield
    except InvalidSearch as invalid:
        faults += invalid.faults


def _objective_faults(definition: SearchDefinition) -> Iterator[Fault]:
    if definition.objective_type not in ("minimize", "maximize"):
        found = repr(definition.objective_type) if definition.objective_type else "nothing"
        yield Fault("spec.objective.type", f"needs minimize or maximize, got {found}")
    if not definition.objective_metric:
        yield Fault("spec.objective.objectiveMetricName", "is empty; name the metric to optimize")
    metrics = [term.metric for term in definition.terms]
    for position, term in enumerate(definition.additional_objectives):
        path = f"spec.objective.additionalObjectives[{position}]"
        if term.type not in ("minimize", "maximize") or not term.metric:
            yield Fault(path, "needs a metric, and minimize or maximize")
        elif term.metric in metrics[: position + 1]:
            yield Fault(f"{path}.metricName", f"{term.metric} is an objective already; remove one")
    for position, constraint in enumerate(definition.constraints):
        path = f"spec.objective.constraints[{position}]"
        limits = [each for each in (constraint.min, constraint.max) if each is not None]
        if not (constraint.metric and limits and all(map(math.isfinite, limits))):
            yield Fault(path, "needs a metric, and a number for min, max or both")
        elif limits[0] > limits[-1]:
            yield Fault(f"{path}.min", f"{limits[0]:g} is above max, {limits[-1]:g}; swap them")
        elif any(each.metric == constraint.metric for each in definition.constraints[:position]):
            yield Fault(f"{path}.metricName", f"{constraint.metric} has a constraint already; join the two")


def _extension_faults(definition: SearchDefinition, algorithm: type[Algorithm[Any]]) -> Iterator[Fault]:
    for extension in definition.extensions:
        if extension not in algorithm.honours:
            able = ", ".join(name for name in built_in_names() if extension in load_algorithm(name).honours)
            yield Fault(
                extension.value, f"{definition.algorithm.name} cannot honour this; remove it, or use {able}"
            )


def _kind_faults(definition: SearchDefinition, algorithm: type[Algorithm[Any]]) -> Iterator[Fault]:
    name = definition.algorithm.name
    if algorithm.searches_architectures:
        if definition.nas is None:
            yield Fault("spec.nasConfig", f"is missing; {name} searches the architectures that it describes")
        if definition.parameters:
            yield Fault("spec.parameters", f"{name} searches nasConfig only; remove the parameters")
    elif definition.nas is not None:
        yield Fault("spec.nasConfig", f"{name} searches parameters only; remove it, or use enas or darts")
    elif not definition.parameters:
        yield Fault("spec.parameters", f"is empty; {name} needs at least one parameter to search")


def _seed(definition: SearchDefinition, settings: Settings) -> int:
    for stated in (getattr(settings, "random_state", None), definition.seed):
        if stated is not None:
            return int(stated)
    # Budgets may be edited and settings come back in replies, so neither takes part.
    names = [parameter.name for parameter in definition.parameters]
    identity = (definition.name, definition.algorithm.name, definition.objective_metric, names)
    return int.from_bytes(hashlib.sha256(ascii(identity).encode()).digest()[:8])


def suggest(search: Search[S], trials: Iterable[Trial] | History, batch: Batch) -> Reply:
    """Run the search's algorithm, and hold it to the number of suggestions that the caller must get."""
    if not batch.indices:
        return Reply([])
    history = trials if isinstance(trials, History) else History(search.definition, search.space, trials)
    reply = search.algorithm(search, history).suggest(batch)
    lacking = len(batch.indices) - len(reply.proposals)
    shortfall = reply.shortfall
    excused = lacking > 0 and shortfall is not None and (batch.accepts_fewer or not shortfall.exhausted)
    if lacking and not excused and not batch.abandoned():
        name = search.definition.algorithm.name
        raise RuntimeError(f"{name} made {len(reply.proposals)} proposals for {len(batch.indices)} indices")
    return reply
