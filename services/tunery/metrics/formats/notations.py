"""The ways in which text gives a value. A metric is read in one of them: the most certain that it has.

So a program that prints `loss=0.3` is scored by that, whatever tables its framework draws around it.
"""

from dataclasses import dataclass, field
from typing import Final

WHOLE_NUMBER: Final = -1
"""`error 404` and nothing else. It counts only for a metric that is already read as `SPACED`."""
ROW: Final = 0
"""In a row that is one of several parts, such as a class."""
RUNNING_MEAN: Final = 1
SPACED: Final = 2
TABLE: Final = 3
ASSIGNED: Final = 4
"""`name=value` and `name: value`, and all that a pattern, JSON or CSV gives."""

ROWS_OF_A_CURVE = 2


@dataclass(slots=True)
class Notations:
    """All of it is by a metric's number."""

    best: dict[str, int] = field(default_factory=dict)
    superseding: set[str] = field(default_factory=set)
    """Their next point replaces those before it."""
    running: set[str] = field(default_factory=set)
    """What follows their value in brackets is known to be its running mean."""
    rows_after_setting: dict[str, int] = field(default_factory=dict)
    """For one whose only value is assigned and at no step, as a setting's is: the rows left out since."""

    def pass_over_row(self, metric: str) -> bool:
        """Whether it is now in doubt that the assigned value was a measurement."""
        if metric not in self.rows_after_setting:
            return False
        self.rows_after_setting[metric] = min(self.rows_after_setting[metric] + 1, ROWS_OF_A_CURVE)
        return self.rows_after_setting[metric] == ROWS_OF_A_CURVE

    @property
    def in_doubt(self) -> list[str]:
        return sorted(metric for metric, rows in self.rows_after_setting.items() if rows == ROWS_OF_A_CURVE)
