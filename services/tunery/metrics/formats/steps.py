"""The step on a line of text, or in a record."""

import math
import re
from collections.abc import Mapping, Sequence

# After the name: `=3`, `: 3`, ` 3/10`, `[3]`, ` [3/10]`, `': 1.5`. Not `: 30%|` or `: 12s`.
_THEN_A_COUNT = r"""["']?[ \t]*+[=:#]?[ \t]*+["'\[(]?[ \t]*+
    (\d{1,3}(?:,\d{3})++(?!\d) | \d{1,18}+(?:\.\d++)?+(?:e\+?\d\d?)?+) (?![\w%])"""


class StepFinder:
    def __init__(self, step_names: Sequence[str]) -> None:
        self._patterns = [(name.lower(), _pattern(name.lower())) for name in step_names]

    def find(self, lower_case_line: str) -> float | None:
        span = self.span(lower_case_line)
        return span and float(lower_case_line[span[0] : span[1]].replace(",", ""))

    def span(self, lower_case_line: str) -> tuple[int, int] | None:
        for name, pattern in self._patterns:
            if name in lower_case_line and (found := pattern.search(lower_case_line)):
                return found.span(1)
        return None


def step_of_record(record: Mapping[str, object], step_names: Sequence[str]) -> float | None:
    """The record's values are text, numbers included."""
    for name in step_names:
        value = record.get(name, record.get(name.capitalize()))
        try:
            if isinstance(value, str) and math.isfinite(step := float(value.partition("/")[0])):
                return step
        except ValueError:
            continue
    return None


def _pattern(name: str) -> re.Pattern[str]:
    """The name comes first, since `re` is fast only with a literal start."""
    size = len(name)
    whole_name = rf"(?<![\w/.].{{{size}}})(?<![\w-]-.{{{size}}})(?<!per\ .{{{size}}})(?<!best\ .{{{size}}})"
    return re.compile(re.escape(name) + whole_name + _THEN_A_COUNT, re.VERBOSE | re.ASCII)
