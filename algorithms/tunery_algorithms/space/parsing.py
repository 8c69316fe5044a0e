"""From parameters as written to dimensions, with a fault for everything that is wrong."""

import re
from collections.abc import Collection, Iterator, Sequence
from decimal import Decimal

from tunery_algorithms.definition import ParameterDefinition
from tunery_algorithms.faults import Fault, InvalidSearch
from tunery_algorithms.space import Space
from tunery_algorithms.space.dimensions import Continuous, Dimension, Listed, Stepped
from tunery_algorithms.text import did_you_mean

_TYPES = ("double", "int", "discrete", "categorical")
_DISTRIBUTIONS = ("uniform", "logUniform", "normal", "logNormal")
# It takes every number that a manifest's bound is stored as. Katib's controller sends bounds unread.
_NUMBER = re.compile(r"[+-]?(\d{1,400}(\.\d{0,810})?|\.\d{1,400})([eE][+-]?\d{1,5})?", re.ASCII)
# Within these, no ratio of two bounds overflows a float.
_SMALLEST, _LARGEST = Decimal("1e-100"), Decimal("1e100")


def parse_space(
    parameters: Sequence[ParameterDefinition], path: str = "spec.parameters", ignored: Collection[str] = ()
) -> Space:
    """The space of the parameters, less the `ignored` ones. Raises InvalidSearch with every fault."""
    faults: list[Fault] = []
    names: set[str] = set()
    for position, parameter in enumerate(parameters):
        found = [] if parameter.name in ignored else list(_faults(parameter))
        if not parameter.name:
            found.append(Fault("name", "is empty; give the parameter a name"))
        elif parameter.name in names:
            found.append(Fault("name", f"{parameter.name!r} is used twice; rename or remove one"))
        names.add(parameter.name)
        faults += (Fault(f"{path}[{position}].{fault.path}", fault.message) for fault in found)
    if faults:
        raise InvalidSearch(faults)
    return Space([_dimension(each) for each in parameters if each.name not in ignored])


def _dimension(parameter: ParameterDefinition) -> Dimension:
    name = parameter.name
    if parameter.values:
        return Listed(name, parameter.values, ordered=parameter.type == "discrete")
    low, high = Decimal(parameter.min), Decimal(parameter.max)
    whole = parameter.type == "int"
    logarithmic = parameter.distribution in ("logUniform", "logNormal")
    normal = parameter.distribution in ("normal", "logNormal")
    if not (whole or parameter.step or float(low) == float(high)):
        return Continuous(name, float(low), float(high), logarithmic=logarithmic, normal=normal)
    if not (whole or parameter.step):
        high = low
    step = Decimal(parameter.step or 1)
    return Stepped(name, low, high, step, whole=whole, logarithmic=logarithmic, normal=normal)


def _faults(parameter: ParameterDefinition) -> Iterator[Fault]:
    if parameter.distribution not in ("", *_DISTRIBUTIONS):
        yield _not_among("feasibleSpace.distribution", parameter.distribution, _DISTRIBUTIONS)
    if parameter.type not in _TYPES:
        yield _not_among("parameterType", parameter.type, _TYPES)
    elif parameter.type in ("double", "int"):
        yield from _range_faults(parameter)
    else:
        yield from _list_faults(parameter)


def _not_among(path: str, value: str, known: Sequence[str]) -> Fault:
    found = f"got {value!r}{did_you_mean(value, known)}" if value else "got nothing"
    return Fault(path, f"needs one of {', '.join(known)}, {found}")


def _list_faults(parameter: ParameterDefinition) -> Iterator[Fault]:
    if not parameter.values:
        yield Fault("feasibleSpace.list", f"a {parameter.type} parameter needs at least one value")
    for field in ("min", "max", "step"):
        if getattr(parameter, field):
            yield Fault(
                f"feasibleSpace.{field}",
                f"a {parameter.type} parameter takes only a list; remove {field}, or use int or double",
            )


def _range_faults(parameter: ParameterDefinition) -> Iterator[Fault]:
    if parameter.values:
        yield Fault(
            "feasibleSpace.list",
            f"parameterType {parameter.type} takes min and max; for a list, use discrete or categorical",
        )
        if not (parameter.min or parameter.max):
            return
    numbers: dict[str, Decimal] = {}
    for field in ("min", "max", "step") if parameter.step else ("min", "max"):
        text = getattr(parameter, field).strip()
        if problem := _number_problem(text, whole=parameter.type == "int"):
            yield Fault(f"feasibleSpace.{field}", problem)
        else:
            numbers[field] = Decimal(text)
    if numbers.get("step", 1) <= 0:
        yield Fault("feasibleSpace.step", f"needs a value above 0, got {parameter.step}")
    if parameter.distribution in ("logUniform", "logNormal") and numbers.get("min", 1) <= 0:
        yield Fault(
            "feasibleSpace.min", f"{parameter.distribution} needs a value above 0, got {parameter.min}"
        )
    if "min" in numbers and "max" in numbers and numbers["min"] > numbers["max"]:
        yield Fault("feasibleSpace.min", f"{parameter.min} is above max, {parameter.max}; swap them")


def _number_problem(text: str, *, whole: bool) -> str:
    if not text:
        return "is missing; a range needs both min and max"
    if not _NUMBER.fullmatch(text):
        return f"needs a number, got {text[:60]!r}"
    value = Decimal(text)
    if value and not _SMALLEST <= abs(value) <= _LARGEST:
        return f"needs 0 or a magnitude from 1e-100 to 1e100, got {text}"
    if whole and value != value.to_integral_value():
        return f"an int parameter needs a whole number, got {text}; for fractions, use parameterType double"
    return ""
