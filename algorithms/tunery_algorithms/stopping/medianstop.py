"""The median stopping rule."""

import math
from collections.abc import Sequence

from pydantic import Field

from tunery_algorithms.history import State
from tunery_algorithms.settings import Settings
from tunery_algorithms.stopping.rules import Rule
from tunery_algorithms.stopping.stopper import MOST_POINTS, Digest, Evidence, Stopper


class MedianStopSettings(Settings):
    min_trials_required: int = Field(3, ge=1, description="Succeeded trials needed before any is stopped.")
    start_step: int = Field(4, ge=1, le=MOST_POINTS, description="The evaluation at which a trial is judged.")


class MedianStop(Stopper[MedianStopSettings]):
    """Stops a trial whose start is worse than that of the median succeeded trial."""

    settings_model = MedianStopSettings

    @property
    def first_judged(self) -> int:
        return self.settings.start_step

    @property
    def points_needed(self) -> int:
        return self.settings.start_step

    def learns_from(self, state: State) -> bool:
        return state is State.SUCCEEDED

    def digest(self, curve: Sequence[float]) -> Digest:
        """The median of its first values, and the better of two middle ones: a huge first loss is not it."""
        values = sorted((value for value in curve if math.isfinite(value)), reverse=self.maximize)
        return (values[(len(values) - 1) // 2],) if values else ()

    def rules(self, evidence: Sequence[Evidence], *, accepts_sufficient: bool) -> list[Rule]:
        medians = sorted(each.digest[0] for each in evidence)
        if len(medians) < self.settings.min_trials_required:
            return []
        median = _mean(medians[(len(medians) - 1) // 2 : len(medians) // 2 + 1])
        return [self.bar(median, self.settings.start_step)]


def _mean(values: Sequence[float]) -> float:
    """Exact, so that a flat curve is not worse than its own mean, and huge values do not overflow."""
    import statistics

    return statistics.mean(values)
