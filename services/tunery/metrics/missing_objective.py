"""Words for a trial whose objective never came."""

from collections.abc import Sequence
from difflib import SequenceMatcher

from tunery.metrics.formats.line_format import quote
from tunery_algorithms.text import finite_number

_NAMES_SHOWN = 8


def missing_objective(objective_name: str, names_seen: Sequence[str], note: str = "") -> str:
    """The trial's message. `note` is that of the source's issues, which knows better what to suggest."""
    objective = f"the objective is `{objective_name}`"
    others = closest_first(objective_name, [name for name in names_seen if name != objective_name])
    if objective_name in names_seen:
        message = f"{objective}, which appeared, but with no value that could be used"
    elif others:
        more = f" and {len(others) - _NAMES_SHOWN} more" if len(others) > _NAMES_SHOWN else ""
        message = f"found {', '.join(map(quote, others[:_NAMES_SHOWN]))}{more}; {objective}"
        if all(finite_number(name) is not None for name in others):
            note = note or "the first group of a metricsFormat is the name, and the second the value"
    else:
        message = f"found no metrics; {objective}"
        note = note or f"print a line such as `{objective_name}=0.93`"
    return f"{message}: {note}" if note else message


def closest_first(objective_name: str, names: Sequence[str]) -> list[str]:
    def distance(name: str) -> float:
        return -SequenceMatcher(None, objective_name.casefold(), name.casefold()).ratio()

    return sorted(dict.fromkeys(names), key=distance)
