"""Asynchronous successive halving, in the form that stops trials and never restarts one."""

import math
from collections.abc import Sequence
from functools import cached_property

from pydantic import Field

from tunery_algorithms.history import State
from tunery_algorithms.history.curves import best_so_far
from tunery_algorithms.settings import Settings
from tunery_algorithms.stopping.rules import Rule
from tunery_algorithms.stopping.stopper import MOST_POINTS, Digest, Evidence, Stopper


class AshaSettings(Settings):
    min_trials_required: int = Field(
        3, ge=1, description="Trials that must have reached a rung before any is stopped there."
    )
    start_step: int = Field(
        2, ge=1, le=MOST_POINTS, description="The evaluation at which the first rung lies."
    )
    eta: float = Field(
        3, gt=1, le=100, description="One trial in eta passes a rung, and the next lies eta times as far."
    )
    rungs: int = Field(5, ge=1, le=32, description="How many times a trial is judged at most.")


class Asha(Stopper[AshaSettings]):
    """Stops all but the best trials at each of several rungs along the learning curve."""

    settings_model = AshaSettings

    @cached_property
    def _steps(self) -> list[int]:
        steps = [self.settings.start_step]
        while len(steps) < self.settings.rungs:
            steps.append(max(steps[-1] + 1, round(steps[-1] * self.settings.eta)))
        return [step for step in steps if step <= MOST_POINTS]

    @property
    def first_judged(self) -> int:
        return self.settings.start_step

    @property
    def points_needed(self) -> int:
        return self._steps[-1]

    def learns_from(self, state: State) -> bool:
        return True

    def digest(self, curve: Sequence[float]) -> Digest:
        """The best value, as a loss, at each rung that was reached. With no finite value it is infinite.

        So it is for a curve that has diverged, whose good start must not set the bar for the others.
        """
        if curve and not math.isfinite(curve[-1]):
            curve = [math.nan] * len(curve)
        best = list(best_so_far(curve, maximize=self.maximize))
        reached = (best[step - 1] for step in self._steps if step <= len(best))
        return tuple(math.inf if math.isnan(value) else self.as_loss(value) for value in reached)

    def rules(self, evidence: Sequence[Evidence], *, accepts_sufficient: bool) -> list[Rule]:
        running = [each.digest for each in evidence if each.state is State.PENDING]
        bars: dict[int, float] = {}
        for rung in reversed(range(len(self._steps))):
            losses = sorted(each.digest[rung] for each in evidence if len(each.digest) > rung)
            if len(losses) < self.settings.min_trials_required:
                continue
            passing = losses[: math.ceil(len(losses) / self.settings.eta)]
            # New rules also meet trials that are long past this rung. One that holds its own at a later
            # rung must not be stopped for its slow start.
            passing += [digest[rung] for digest in running if _passes_its_last(digest, bars)]
            if finite := [loss for loss in passing if loss < math.inf]:
                bars[rung] = max(finite)
        rules = [
            self.bar(self.as_loss(bars[rung]), self._steps[rung], sufficient=accepts_sufficient)
            for rung in sorted(bars)
        ]
        # If all had to match, nothing would be stopped before the last rung. The first saves most.
        return rules if accepts_sufficient else rules[:1]


def _passes_its_last(digest: Digest, bars: dict[int, float]) -> bool:
    judged = [rung for rung in bars if rung < len(digest)]
    return bool(judged) and digest[max(judged)] <= bars[max(judged)]
