"""The early-stopping algorithms by name, and whether one can be served with the settings given."""

from collections.abc import Mapping
from typing import Any

from tunery_algorithms.definition import AlgorithmDefinition
from tunery_algorithms.faults import Fault, InvalidSearch
from tunery_algorithms.plugins import added, added_subclasses, load_class
from tunery_algorithms.stopping.asha import Asha
from tunery_algorithms.stopping.auto import Auto
from tunery_algorithms.stopping.medianstop import MedianStop
from tunery_algorithms.stopping.stopper import Stopper
from tunery_algorithms.text import did_you_mean

_BUILT_IN: Mapping[str, type[Stopper[Any]]] = {"auto": Auto, "medianstop": MedianStop, "asha": Asha}

_PATH = "spec.earlyStopping"


def check_stopping(definition: AlgorithmDefinition) -> list[Fault]:
    """Every fault in the algorithm's name and settings."""
    try:
        parse_stopping(definition, metric="", maximize=False)
    except InvalidSearch as invalid:
        return list(invalid.faults)
    return []


def first_evaluation_judged(definition: AlgorithmDefinition) -> int | None:
    """None for an algorithm or settings that only another image knows."""
    try:
        return parse_stopping(definition, metric="", maximize=False).first_judged
    except InvalidSearch:
        return None


def parse_stopping(definition: AlgorithmDefinition, *, metric: str, maximize: bool) -> Stopper[Any]:
    """Raises InvalidSearch with every fault."""
    stopper = load_stopper(definition.name)
    return stopper(stopper.settings_model.parse(definition, path=_PATH), metric=metric, maximize=maximize)


def stopper_names() -> list[str]:
    return [*_BUILT_IN, *(name for name in added_subclasses(Stopper) if name not in _BUILT_IN)]


def load_stopper(name: str) -> type[Stopper[Any]]:
    """Raises InvalidSearch if there is none of this name, or if it cannot be imported."""
    path = f"{_PATH}.algorithmName"
    if name not in _BUILT_IN and name not in added():
        *others, last = known = stopper_names()
        found = f"got {name[:60]!r}{did_you_mean(name, known)}" if name else "got nothing"
        raise InvalidSearch([Fault(path, f"needs {', '.join(others)} or {last}, {found}")])
    return _BUILT_IN.get(name) or load_class(name, added()[name], Stopper, path)
