"""`Loss: 1.9 (1.2)` on a line that counts batches: the batch's value, and then the mean so far."""

import re
from typing import NamedTuple

from tunery.metrics.formats.series import Series
from tunery.metrics.formats.values import read_value

_IN_BRACKETS = re.compile(r"(?P<percent>%)?[ \t]*+\( *+(-?\d++\.\d++(?:[eE][-+]?\d++)?|nan|-?inf)(?(1)%)\)")
_BATCHES = re.compile(
    r"""(?:epoch|fold|trial|run)\W{0,4}\d+(?:\ ?/\ ?\d+)?
      | (?<![\d/-])(?P<done>\d{1,12})\ ?/\ *(?P<total>\d{1,12})(?![\d/])(?P<full>\ ?\(100%\))?
      | (?P<uncounted>\b(?:step|iter|iteration|batch))\W{1,3}(?=\d)""",
    re.IGNORECASE | re.VERBOSE,
)
_REACH = 300


class RunningMean(NamedTuple):
    series: Series
    written: str
    mean: str
    is_proof: bool
    """The two numbers are equal, as after a first batch. A deviation in brackets would not be."""
    is_last: bool | None
    """None if the line does not say how many batches there are."""


def running_mean(series: Series, line: str, start: int, value: str, end: int) -> RunningMean | None:
    """For the value between `start` and `end`."""
    if not (second := _IN_BRACKETS.match(line, end)):
        return None
    counts = [each for each in _BATCHES.finditer(line, 0, min(start, _REACH)) if each.lastgroup]
    if not counts:
        return None
    count = next((each for each in counts if each["total"]), None)
    is_last = count and (bool(count["full"]) or int(count["done"]) == int(count["total"]))
    mean = read_value(second[2])
    return RunningMean(series, line[start : second.end()], mean, mean == value, is_last)
