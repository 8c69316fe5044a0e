"""Words for a trial whose objective never came."""

import re
from collections.abc import Sequence
from difflib import SequenceMatcher

from tunery.metrics.formats.line_format import quote
from tunery.trial.stop_request import STOPS_ITSELF
from tunery_algorithms.text import finite_number

_NAMES_SHOWN = 8
_NEAR = 0.6
_WORDS = re.compile(r"[^\W_]+")


def missing_objective(objective_name: str, names_seen: Sequence[str], note: str = "") -> str:
    """The trial's message. `note` is that of the source's issues, which knows better what to suggest."""
    objective = f"the objective is `{objective_name}`"
    example = f"print a line such as `{objective_name}=0.93`"
    others = closest_first(
        objective_name, [name for name in names_seen if name not in (objective_name, STOPS_ITSELF)]
    )
    if objective_name in names_seen:
        message = f"{objective}, which appeared, but with no value that could be used"
        note = note or example
    elif others:
        more = f" and {len(others) - _NAMES_SHOWN} more" if len(others) > _NAMES_SHOWN else ""
        message = f"found {', '.join(map(quote, others[:_NAMES_SHOWN]))}{more}; {objective}"
        if _likeness(objective_name, others[0]) >= _NEAR:
            message += f", and the nearest is {quote(others[0])}"
        if all(finite_number(name) is not None for name in others):
            note = note or "the first group of a metricsFormat is the name, and the second the value"
    else:
        message = f"found no metrics; {objective}"
        note = note or example
    return f"{message}: {note}" if note else message


def closest_first(objective_name: str, names: Sequence[str]) -> list[str]:
    return sorted(dict.fromkeys(names), key=lambda name: -_likeness(objective_name, name))


def _likeness(wanted: str, name: str) -> float:
    """A name that only adds words, as `metrics/mAP50(B)` does to `mAP50`, is near however long they are."""
    wanted, name = wanted.casefold(), name.casefold()
    ratio = SequenceMatcher(None, wanted, name).ratio()
    adds_words = set(_WORDS.findall(wanted)) <= set(_WORDS.findall(name))
    return _NEAR + (1 - _NEAR) * ratio if adds_words else ratio
