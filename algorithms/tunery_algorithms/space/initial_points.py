"""The points that the user wants tried first. Each may leave parameters open."""

from collections.abc import Sequence
from dataclasses import dataclass
from random import Random

from tunery_algorithms.definition import Pairs, ParameterDefinition
from tunery_algorithms.faults import Fault, InvalidSearch
from tunery_algorithms.space import Point, Space
from tunery_algorithms.space.activation import Spans, overlap, within
from tunery_algorithms.space.conditions import axis_of, not_a_value


@dataclass(frozen=True)
class InitialPoint:
    bounds: dict[int, Spans]
    """By dimension: the value that is stated, or the values that make a stated parameter active."""

    def completed(self, space: Space, rng: Random, base: Point | None = None) -> Point:
        """Wherever there is a choice, with the value that is active in `base`, or else a random one."""
        point = [each.from_unit(rng.random()) for each in space.dimensions]
        if base is not None:
            closed = space.inactive(base)
            point = [each if axis in closed else base[axis] for axis, each in enumerate(point)]
        for axis, spans in self.bounds.items():
            if not within(point[axis], spans):
                (low, high), dimension = rng.choice(spans), space.dimensions[axis]
                drawn = dimension.from_unit(rng.uniform(dimension.cell(low)[0], dimension.cell(high)[1]))
                point[axis] = min(max(drawn, low), high)
        return space.canonical(tuple(point))


def with_defaults_first(
    space: Space, parameters: Sequence[ParameterDefinition], points: Sequence[InitialPoint]
) -> Sequence[InitialPoint]:
    """Raises InvalidSearch for each default that is no value of its parameter.

    Unlike a value of an initial point, a default does not make its parameter active.
    """
    axes = {dimension.name: axis for axis, dimension in enumerate(space.dimensions)}
    bounds: dict[int, Spans] = {}
    faults = []
    for position, parameter in enumerate(parameters):
        if parameter.default is None or (axis := axes.get(parameter.name)) is None:
            continue
        if (coordinate := space.dimensions[axis].parse(parameter.default)) is None:
            message = not_a_value(space.dimensions[axis], parameter.default)
            faults.append(Fault(f"spec.parameters[{position}].default", message))
        else:
            bounds[axis] = ((coordinate, coordinate),)
    if faults:
        raise InvalidSearch(faults)
    return [InitialPoint(bounds), *(each for each in points if each.bounds != bounds)] if bounds else points


def parse_initial_points(space: Space, points: Sequence[Pairs], *, distinct: bool) -> list[InitialPoint]:
    """Raises InvalidSearch with the first fault of each point."""
    faults: list[Fault] = []
    parsed = []
    seen: dict[Point, int] = {}
    for position, pairs in enumerate(points):
        path = f"spec.initialPoints[{position}]"
        try:
            parsed.append(_parse(space, pairs, path))
        except InvalidSearch as invalid:
            faults += invalid.faults
            continue
        whole = space.parse(dict(pairs))
        if distinct and whole is not None and seen.setdefault(whole, position) != position:
            message = f"is the same as point {seen[whole]}; remove one, or set allow_duplicates"
            faults.append(Fault(path, message))
    if faults:
        raise InvalidSearch(faults)
    return parsed


def _parse(space: Space, pairs: Pairs, path: str) -> InitialPoint:
    bounds: dict[int, Spans] = {}
    for name, text in pairs:
        axis = axis_of(space, name, f"{path}.{name}")
        if (coordinate := space.dimensions[axis].parse(text)) is None:
            raise InvalidSearch([Fault(f"{path}.{name}", not_a_value(space.dimensions[axis], text))])
        bounds[axis] = ((coordinate, coordinate),)
    for activation in reversed(space.activations):
        if activation.child in bounds:
            bounds[activation.parent] = overlap(
                bounds.get(activation.parent, activation.spans), activation.spans
            )
            if not bounds[activation.parent]:
                child, parent = (
                    space.dimensions[axis].name for axis in (activation.child, activation.parent)
                )
                message = f"{child} is not active with the {parent} that this point needs; leave one out"
                raise InvalidSearch([Fault(path, message)])
    return InitialPoint(bounds)
