"""Early stopping that learns from the experiment's own curves when a trial can be judged, and how harshly."""

import math
from bisect import bisect_right
from collections.abc import Sequence

from tunery_algorithms.history import State
from tunery_algorithms.history.curves import MARKS, Progress, curve_of, projected
from tunery_algorithms.settings import Settings
from tunery_algorithms.stopping.rules import Rule
from tunery_algorithms.stopping.stopper import Digest, Evidence, Stopper

_FIRST_MARK = 1
# From this many evaluations on, one more before the first judgement costs little, and tells much.
_LONG_TRAINING = 12
_FEWEST_TRIALS = 3
_LEADERS = 3
# Only a trial that passes can become a leader, so without some room the bars could only tighten.
_SLACK = 1.3
_RANK_SLACK = 1.3
_LEAST_SHARE = 0.15
_LEAST_SHARE_BY_RANK = 0.3
# In marks. A trial that has gone less far has shown little of what it can gain.
_LOOK_AHEAD = 3


class Auto(Stopper[Settings]):
    """Stops a trial that is further behind than the leading trials were, or than their gains can make up."""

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
        trials = [Progress(digest[:-1], digest[-1], state is State.SUCCEEDED) for state, digest in evidence]
        if not any(each.is_whole for each in trials):
            return []
        bars = _bars(trials)
        # New rules also meet trials that are long past a mark. One that holds its own at a later mark must
        # not be stopped for its slow start.
        running = [each.digest[:-1] for each in evidence if each.state is State.PENDING]
        for losses in sorted(running, key=len, reverse=True):
            reached = [mark for mark in bars if mark < len(losses)]
            if reached and losses[reached[-1]] <= bars[reached[-1]]:
                bars |= {mark: max(bars[mark], losses[mark]) for mark in reached}
        marks = [mark for mark, bar in bars.items() if math.isfinite(bar)]
        if marks and not accepts_sufficient:
            # If all had to match, nothing would be stopped before the last mark.
            marks = [max(marks, key=lambda mark: _saving(trials, mark, bars[mark]))]
        return [
            self.bar(self.as_loss(bars[mark]), MARKS[mark], sufficient=accepts_sufficient) for mark in marks
        ]


def _bars(trials: Sequence[Progress]) -> dict[int, float]:
    """By a mark's position: the loss from which a trial could still end best, as the leaders show it."""
    length = max(len(each.losses) for each in trials)
    ranked = sorted((end, each.losses) for end, each in zip(projected(trials), trials, strict=True))
    bars = {}
    for mark in range(_FIRST_MARK + (MARKS[length - 1] >= _LONG_TRAINING), length - 1):
        ranked = [(end, losses) for end, losses in ranked if len(losses) > mark]
        if len(ranked) < _FEWEST_TRIALS:
            break
        tested = [each for each in ranked if len(each[1]) >= min(mark + _LOOK_AHEAD, length)]
        leaders = tested[: min(_LEADERS, math.ceil(len(ranked) / 3))]
        if finite := [(end, losses[mark]) for end, losses in leaders if math.isfinite(end)]:
            bars[mark] = _bar(finite, sorted(losses[mark] for _, losses in ranked))
    return bars


def _bar(leaders: Sequence[tuple[float, float]], losses: Sequence[float]) -> float:
    """Each leader is its end and its loss at the mark. `losses` are all at that mark, best first."""

    def at_place(place: float) -> float:
        return losses[math.ceil(place) - 1] if place <= len(losses) else math.inf

    by_gain = leaders[0][0] + _SLACK * max(loss - end for end, loss in leaders)
    last_place = bisect_right(losses, max(loss for _, loss in leaders))
    by_rank = at_place(max(_RANK_SLACK * last_place, _LEAST_SHARE_BY_RANK * len(losses)))
    return max(min(by_gain, by_rank), at_place(_LEAST_SHARE * len(losses)))


def _saving(trials: Sequence[Progress], mark: int, bar: float) -> float:
    """The evaluations that one rule saves for each trial."""
    losses = [each.losses[mark] for each in trials if len(each.losses) > mark]
    length = MARKS[max(len(each.losses) for each in trials) - 1]
    return sum(loss > bar for loss in losses) / len(losses) * (length - MARKS[mark])
