"""From `parameterConditions` to a space's activations, with a fault for everything that is wrong."""

from collections.abc import Sequence

from tunery_algorithms.definition import ConditionDefinition
from tunery_algorithms.faults import Fault, InvalidSearch
from tunery_algorithms.space import Space
from tunery_algorithms.space.activation import Activation, Spans
from tunery_algorithms.space.dimensions import Dimension, Listed, Range
from tunery_algorithms.text import did_you_mean, finite_number, listed_number

_PATH = "spec.parameterConditions"
_DEEPEST = 32


def with_conditions(space: Space, conditions: Sequence[ConditionDefinition]) -> Space:
    """Raises InvalidSearch with every fault."""
    faults: list[Fault] = []
    activations: dict[int, Activation] = {}
    places: dict[int, str] = {}
    for position, condition in enumerate(conditions):
        path = f"{_PATH}[{position}]"
        try:
            activation = _activation(space, condition, path)
        except InvalidSearch as invalid:
            faults += invalid.faults
            continue
        if activations.setdefault(activation.child, activation) is not activation:
            message = f"{condition.parameter} has a condition already; for two, make one's `when` conditional"
            faults.append(Fault(f"{path}.parameter", message))
        places.setdefault(activation.child, path)
    depths = {child: _depth(child, activations) for child in activations}
    for child in (each for each in activations if depths[each] > _DEEPEST):
        name = space.dimensions[child].name
        message = f"the conditions above {name} form a circle, or more than {_DEEPEST} levels; remove one"
        faults.append(Fault(f"{places[child]}.when", message))
    if faults:
        raise InvalidSearch(faults)
    return Space(
        space.dimensions, sorted(activations.values(), key=lambda activation: depths[activation.child])
    )


def axis_of(space: Space, name: str, path: str) -> int:
    """The position of a parameter that the field at `path` names. Raises InvalidSearch."""
    names = [each.name for each in space.dimensions]
    if name not in names:
        hint = did_you_mean(name, names) or f"; choose from {', '.join(names[:20])}"
        raise InvalidSearch([Fault(path, f"{name[:60]!r} is not a parameter that is searched{hint}")])
    return names.index(name)


def not_a_value(dimension: Dimension, text: str) -> str:
    """Says that the dimension does not hold a value, and what it does hold."""
    if isinstance(dimension, Listed):
        hint = did_you_mean(text, dimension.values) if not dimension.ordered else ""
        takes = hint or f"; it takes {', '.join(dimension.values[:20])}"
    else:
        low, high = (dimension.text(dimension.from_unit(end)) for end in (0, 1))
        second = f", {dimension.text(1)} and so on up" if (dimension.size or 0) > 2 else ""
        takes = f"; it takes {low}{second} to {high}"
    return f"{dimension.name} cannot be {text[:60]!r}{takes}"


def _depth(axis: int, activations: dict[int, Activation]) -> int:
    depth = 0
    while axis in activations and depth <= _DEEPEST:
        axis, depth = activations[axis].parent, depth + 1
    return depth


def _activation(space: Space, condition: ConditionDefinition, path: str) -> Activation:
    child = axis_of(space, condition.parameter, f"{path}.parameter")
    parent = axis_of(space, condition.when, f"{path}.when")
    if bool(condition.values) == bool(condition.min or condition.max):
        raise _refusal(path, f"say when {condition.parameter} is active with either `in`, or min and max")
    read = _listed_spans if condition.values else _bounded_spans
    return Activation(child, parent, read(space.dimensions[parent], condition, path))


def _listed_spans(parent: Dimension, condition: ConditionDefinition, path: str) -> Spans:
    if parent.size is None:
        raise _refusal(f"{path}.in", f"{parent.name} is continuous and never hits a value; use min and max")
    spans = []
    for position, text in enumerate(condition.values):
        if (coordinate := parent.parse(text)) is None:
            raise _refusal(f"{path}.in[{position}]", not_a_value(parent, text))
        spans.append((coordinate, coordinate))
    return tuple(spans)


def _bounded_spans(parent: Dimension, condition: ConditionDefinition, path: str) -> Spans:
    low, high = finite_number(condition.min or "-1e300"), finite_number(condition.max or "1e300")
    if low is None or high is None:
        raise _refusal(
            path, f"min and max need numbers, got {condition.min[:60]!r} and {condition.max[:60]!r}"
        )
    spans: Spans = ()
    if isinstance(parent, Range):
        first, last = parent.nearest(low), parent.nearest(high)
        if parent.size is not None:
            first, last = first + (parent.number(first) < low), last - (parent.number(last) > high)
        if first <= last and parent.number(first) <= high and parent.number(last) >= low:
            spans = ((first, last),)
    elif isinstance(parent, Listed):
        numbers = [number for text in parent.values if (number := listed_number(text)) is not None]
        if len(numbers) < parent.size:
            raise _refusal(path, f"the values of {parent.name} are not all numbers; list them under `in`")
        spans = tuple((at, at) for at, number in enumerate(numbers) if low <= number <= high)
    if not spans:
        message = (
            f"no value of {parent.name} lies within these bounds, so {condition.parameter} is never active"
        )
        raise _refusal(path, message)
    return spans


def _refusal(path: str, message: str) -> InvalidSearch:
    return InvalidSearch([Fault(path, message)])
