"""Early stopping that learns from the experiment's own curves when a trial can be judged, and how harshly."""

import math
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from tunery_algorithms.history import State
from tunery_algorithms.history.curves import MARKS, Progress, curve_of, projected
from tunery_algorithms.settings import Settings
from tunery_algorithms.stopping.rules import Rule
from tunery_algorithms.stopping.stopper import Digest, Evidence, Stopper

_FIRST_MARK = 1
_FEWEST_TRIALS = 3
_LEADERS = 3
_SLACK = 1.3
_LOOK_AHEAD = 3


class _Cut(NamedTuple):
    mark: int
    """Its position in MARKS."""
    loss: float
    share: float
    """Of the trials that reached it, those that are worse."""


class Auto(Stopper[Settings]):
    """Learns from the curves how early they tell the end, and spares trials that start as winners did."""

    @property
    def first_judged(self) -> int:
        return MARKS[_FIRST_MARK]

    @property
    def points_needed(self) -> int:
        return MARKS[-1]

    def learns_from(self, state: State) -> bool:
        return True

    def digest(self, curve: Sequence[float]) -> Digest:
        """The best loss by each mark, and then the best of all. A curve that has diverged is the worst."""
        if not curve:
            return ()
        losses = [self.as_loss(value) if math.isfinite(value) else math.inf for value in curve]
        if math.isinf(losses[-1]):
            losses = [math.inf] * len(losses)
        marked = curve_of(losses, maximize=False)
        return (*(math.inf if math.isnan(loss) else loss for loss in marked), min(losses))

    def rules(self, evidence: Sequence[Evidence], *, accepts_sufficient: bool) -> list[Rule]:
        trials = sorted(
            Progress(digest[:-1], digest[-1], state is State.SUCCEEDED) for state, digest in evidence
        )
        cuts = list(_cuts(trials))
        if cuts and not accepts_sufficient:
            # If all had to match, nothing would be stopped before the last mark.
            length = MARKS[cuts[-1].mark + 1]
            cuts = [max(cuts, key=lambda cut: cut.share * (length - MARKS[cut.mark]))]
        return [
            self.bar(self.as_loss(cut.loss), MARKS[cut.mark], sufficient=accepts_sufficient) for cut in cuts
        ]


def _cuts(trials: Sequence[Progress]) -> Iterator[_Cut]:
    length = max((len(each.losses) for each in trials), default=0)
    ranked = [each.losses for _, each in sorted(zip(projected(trials), trials, strict=True))]
    for mark in range(_FIRST_MARK, length - 1):
        losses = sorted(each[mark] for each in ranked if len(each) > mark)
        if len(losses) < _FEWEST_TRIALS:
            return
        tested = [each[mark] for each in ranked if len(each) >= min(mark + _LOOK_AHEAD, length)]
        slowest = max(tested[: min(_LEADERS, math.ceil(len(losses) / 3))])
        kept = math.ceil(bisect_right(losses, slowest) * _SLACK)
        if kept < len(losses) and math.isfinite(losses[kept - 1]):
            yield _Cut(mark, losses[kept - 1], 1 - kept / len(losses))
