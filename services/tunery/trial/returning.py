"""Reports what a tuned function has returned. This file's text is sent to clusters with that of `worker`."""

from __future__ import annotations

import json
import sys
from collections.abc import Iterator, Mapping
from typing import Any

from .context import trial_dir
from .reporting import MAX_METRICS, RETURNED, plain_value, report, reported

ROOM_FOR_LISTS = 4096
"""The characters that a trial's lists and dicts may take in its status, as JSON."""
_MOST_ITEMS = 1_000_000


def report_returned(result: object, objective: str) -> None:
    if isinstance(result, Mapping) or result is None:
        returned = result or {}
    elif not is_several(result):
        returned = {objective: result}
    elif reported:
        returned = {"returned": result}
    else:
        # It could hold a score for each fold, or several metrics.
        sys.exit(
            f"the function returned a {type(result).__name__}: return a number, or a dict of metrics such as "
            f'{{"{objective}": mean, "folds": scores}}'
        )
    record: dict[str, object] = {}
    for name, value in _values(returned, objective):
        if len(record) > MAX_METRICS - 2:
            report(record)
            record = {}
        # A value that repeats the last report is no new evaluation.
        if reported.get(name) != value:
            record[name] = value
        if name in reported:
            record[RETURNED + name] = value
    report(record)


def json_text(value: object) -> str:
    """For a list, an array or a dict, with numbers and text in it. Raises TypeError for anything else."""

    def plain(each: Any) -> object:
        if hasattr(each, "tolist") and len(getattr(each, "flat", ())) <= _MOST_ITEMS:
            return each.tolist()
        raise TypeError

    try:
        return json.dumps(value, default=plain, separators=(",", ":"))
    except (ValueError, RecursionError):
        raise TypeError from None


def is_several(value: Any) -> bool:
    return isinstance(value, (tuple, list, dict)) or any(size != 1 for size in getattr(value, "shape", ()))


def _values(returned: Mapping[Any, object], objective: str) -> Iterator[tuple[str, object]]:
    room, too_long = ROOM_FOR_LISTS, {}
    for key, given in returned.items():
        name = str(key)
        if name == objective and is_several(given) and name not in reported:
            sys.exit(
                f"the function returned a {type(given).__name__} for {name}: return one, such as the mean"
            )
        # A function may also return its model, and that must not cost it the metrics that it reported.
        try:
            if not is_several(given):
                yield name, plain_value(name, given)
            elif len(text := json_text(given)) > room or name == objective:
                too_long[name] = json.loads(text)
            else:
                room -= len(text)
                yield name, text
        except TypeError:
            print(f"a returned {type(given).__name__} is not a metric, and is left out", file=sys.stderr)
    if too_long:
        (file := trial_dir() / "returned.json").write_text(json.dumps(too_long))
        print(f"the returned {', '.join(too_long)} is kept in {file}", file=sys.stderr)
