"""Runs the function that `tune` was given, inside a trial.

This file's text is sent to clusters with that of `reporting`.
"""

from __future__ import annotations

import json
import os
import sys
import traceback
from collections.abc import Callable, Mapping

from .reporting import MAX_METRICS, RETURNED, plain_value, report, reported


def call(
    function: Callable[..., object], choices: Mapping[str, Mapping[str, object]], objective: str
) -> None:
    """`choices` gives the Python object for each value that JSON cannot hold as it is."""
    values = json.loads(os.environ["TUNERY_PARAMS"])
    arguments = {name: choices.get(name, {}).get(str(value), value) for name, value in values.items()}
    try:
        result = function(**arguments)
    except Exception as error:
        sys.stdout.flush()
        frames = error.__traceback__ and error.__traceback__.tb_next
        traceback.print_exception(type(error), error, frames or error.__traceback__)
        sys.exit(1)
    if isinstance(result, (tuple, list)) and not reported:
        sys.exit(f"the function returned a {type(result).__name__}: return a number, or a dict of metrics")
    returned = result if isinstance(result, Mapping) else {} if result is None else {objective: result}
    record: dict[str, object] = {}
    for key, given in returned.items():
        name = str(key)
        # A function may also return its model, and that must not cost it the metrics that it reported.
        try:
            value = plain_value(name, given)
        except TypeError:
            print(f"a returned {type(given).__name__} is not a metric, and is left out", file=sys.stderr)
            continue
        if len(record) > MAX_METRICS - 2:
            report(record)
            record = {}
        # A value that repeats the last report is no new evaluation.
        if reported.get(name) != value:
            record[name] = value
        if name in reported:
            record[RETURNED + name] = value
    report(record)
