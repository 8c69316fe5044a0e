"""The early-stopping algorithms by name, and whether one can be served with the settings given."""

from collections.abc import Mapping
from typing import Any

from tunery_algorithms.definition import AlgorithmDefinition
from tunery_algorithms.faults import Fault, InvalidSearch
from tunery_algorithms.stopping.asha import Asha
from tunery_algorithms.stopping.medianstop import MedianStop
from tunery_algorithms.stopping.stopper import Stopper
from tunery_algorithms.text import did_you_mean

STOPPERS: Mapping[str, type[Stopper[Any]]] = {"medianstop": MedianStop, "asha": Asha}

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
        return int(parse_stopping(definition, metric="", maximize=False).settings.start_step)
    except InvalidSearch:
        return None


def parse_stopping(definition: AlgorithmDefinition, *, metric: str, maximize: bool) -> Stopper[Any]:
    """Raises InvalidSearch with every fault."""
    name = definition.name
    if name not in STOPPERS:
        found = f"got {name[:60]!r}{did_you_mean(name, STOPPERS)}" if name else "got nothing"
        raise InvalidSearch([Fault(f"{_PATH}.algorithmName", f"needs {' or '.join(STOPPERS)}, {found}")])
    settings = STOPPERS[name].settings_model.parse(definition, path=_PATH)
    return STOPPERS[name](settings, metric=metric, maximize=maximize)
