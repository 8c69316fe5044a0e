"""What an experiment's trials add up to, kept current at a cost that does not grow with their number."""

import bisect
import math
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import islice

from tunery.controller.backend import WaitReason
from tunery.controller.rules.conditions import WAITING
from tunery.controller.rules.front import Front, Member
from tunery.spec.model.objective import Objective
from tunery.spec.model.status import OUTCOMES, UNAVAILABLE
from tunery.spec.model.trial import Trial

ACTIVE_STATES = ("Created", "Running")

Rank = tuple[float, int, str]
"""Lower is better: the loss, then the trial's index and name, so that the earlier of two equals wins."""


def loss_from(text: str, objective: Objective) -> float | None:
    """A value of the objective, turned so that lower is better; None if it cannot be the best.

    A result in text, such as a DARTS genotype, ranks behind every number. `nan` and `inf` do not rank.
    """
    try:
        value = float(text)
    except ValueError:
        return None if text in ("", UNAVAILABLE) else math.inf
    if not math.isfinite(value):
        return None
    return value if objective.type == "minimize" else -value


def loss_of(trial: Trial) -> float | None:
    """Of its first objective; None if it cannot be the best."""
    objective, observation = trial.spec.objective, trial.status.observation
    if observation is None or not trial.has_result or trial.broken_constraints:
        return None
    if objective.additional_objectives and trial.losses is None:
        return None
    return loss_from(observation.value(objective.objective_metric_name, objective), objective)


@dataclass(frozen=True, slots=True)
class _Entry:
    index: int
    state: str
    rank: Rank | None
    infeasible: bool
    member: Member | None


class Ledger:
    def __init__(self, trials: Iterable[Trial] = ()) -> None:
        self._entries: dict[str, _Entry] = {}
        self._by_state: dict[str, list[tuple[int, str]]] = defaultdict(list)
        self._ranks: list[Rank] = []
        self._wait_reasons: dict[str, WaitReason] = {}
        self.infeasible = 0
        self.front = Front()
        """Empty unless there are several objectives."""
        self.next_index = 0
        for trial in trials:
            self.record(trial)

    def __len__(self) -> int:
        return len(self._entries)

    def __contains__(self, name: str) -> bool:
        return name in self._entries

    def record(self, trial: Trial) -> bool:
        """Take note of a new or changed trial. Returns whether that changes anything here."""
        name, loss = trial.name, loss_of(trial)
        losses = trial.losses if trial.spec.objective.additional_objectives else None
        entry = _Entry(
            trial.index,
            trial.status.state,
            rank=None if loss is None else (loss, trial.index, name),
            infeasible=bool(trial.broken_constraints),
            member=Member(losses, trial.index, name) if losses else None,
        )
        waiting = trial.status.true_condition(WAITING)
        wait_reason = waiting and WaitReason(waiting.reason, waiting.message)
        if self._entries.get(name) == entry and self._wait_reasons.get(name) == wait_reason:
            return False
        self.remove(name)
        self._entries[name] = entry
        bisect.insort(self._by_state[entry.state], (entry.index, name))
        if entry.rank:
            bisect.insort(self._ranks, entry.rank)
        self.infeasible += entry.infeasible
        if entry.member:
            self.front.add(entry.member)
        if wait_reason:
            self._wait_reasons[name] = wait_reason
        self.next_index = max(self.next_index, entry.index + 1)
        return True

    def remove(self, name: str) -> None:
        if entry := self._entries.pop(name, None):
            same_state = self._by_state[entry.state]
            del same_state[bisect.bisect_left(same_state, (entry.index, name))]
            if entry.rank:
                del self._ranks[bisect.bisect_left(self._ranks, entry.rank)]
            self.infeasible -= entry.infeasible
            self.front.remove(name)
            self._wait_reasons.pop(name, None)

    def count(self, *states: str) -> int:
        return sum(len(self._by_state[state]) for state in states)

    @property
    def active(self) -> int:
        return self.count(*ACTIVE_STATES)

    @property
    def finished(self) -> int:
        return len(self) - self.active

    def finished_since_best(self) -> int:
        """How many trials newer than the best one, or than all of the front, ran to an end of their own."""
        after = (-1, "")
        if self.best:
            after = (max((each.number for each in self.front.members), default=self.best[1]) + 1, "")
        lists = (self._by_state[state] for state in OUTCOMES if state != "Killed")
        return sum(len(trials) - bisect.bisect_left(trials, after) for trials in lists)

    def active_names(self) -> list[str]:
        return [name for state in ACTIVE_STATES for _, name in self._by_state[state]]

    def newest(self, state: str, limit: int) -> list[str]:
        return [name for _, name in self._by_state[state][-limit:]]

    def oldest(self, limit: int) -> list[str]:
        return list(islice(self._entries, limit))

    @property
    def best(self) -> Rank | None:
        if members := self.front.members:
            # Of trials that tie in the first objective, only this one is not beaten.
            return self._entries[members[0].name].rank
        return self._ranks[0] if self._ranks else None

    def wait_reason(self) -> WaitReason | None:
        """What the oldest waiting trial waits for, said for the experiment."""
        if not self._wait_reasons:
            return None
        name = min(self._wait_reasons, key=lambda name: (self._entries[name].index, name))
        reason, message = self._wait_reasons[name]
        others = f" (and {len(self._wait_reasons) - 1} more)" if len(self._wait_reasons) > 1 else ""
        return WaitReason(reason, f"trial {name}{others}: {message}")
