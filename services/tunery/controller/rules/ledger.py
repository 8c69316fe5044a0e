"""What an experiment's trials add up to, kept current at a cost that does not grow with their number."""

import bisect
import heapq
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import islice, takewhile

from tunery.controller.backend import WaitReason
from tunery.controller.rules.conclusion import AMBIGUOUS
from tunery.controller.rules.conditions import WAITING
from tunery.errors import CheckpointMissing
from tunery.results.confirmation import Repeat, as_repeat, judged
from tunery.results.scoring import broken_constraints, trial_rank
from tunery.spec.model.status import OUTCOMES, Confirmation
from tunery.spec.model.trial import Trial
from tunery_algorithms.scoring.front import Front
from tunery_algorithms.scoring.score import Rank

ACTIVE_STATES = ("Created", "Running")
FAILED_STATES = ("Failed", "MetricsUnavailable")


@dataclass(slots=True)
class _Entry:
    index: int
    state: str
    rank: Rank | None
    infeasible: bool
    diverged: bool
    reported: bool | None
    """Its objective was reported or returned, and not read from output. None if that is not recorded."""
    why_not_stoppable: str | None
    ambiguity: str | None
    missing_checkpoint: str | None
    wished: bool
    interrupted: bool
    excluded: bool
    replaced: bool
    discarded: bool
    """Or a repeat."""
    repeat: Repeat | None
    superseded: bool
    ran_with: Mapping[str, str] | None
    is_earlier: bool
    """It is from before the present revision."""


class Ledger:
    def __init__(
        self, trials: Iterable[Trial] = (), resource_name: str | None = None, revision: int = 1
    ) -> None:
        self._revision = revision
        self._resource_name = resource_name
        self.has_reported_result = False
        self._not_stoppable: Counter[str | None] = Counter()
        self._ambiguities: dict[str, str] = {}
        self.missing_checkpoints: dict[str, str] = {}
        """By trial, why it could not start from its parent's."""
        self._entries: dict[str, _Entry] = {}
        self._by_state: dict[str, list[tuple[int, str]]] = defaultdict(list)
        self._counting: dict[str, list[tuple[int, str]]] = defaultdict(list)
        """As `_by_state`, without the discarded trials."""
        self._present: dict[str, list[tuple[int, str]]] = defaultdict(list)
        """As `_counting`, without the trials of earlier revisions."""
        self._interrupted: list[tuple[int, str]] = []
        self._wait_reasons: dict[str, WaitReason] = {}
        self._made: Counter[int] = Counter()
        self._repeats: dict[str, dict[str, Repeat]] = defaultdict(dict)
        self._unmarked: dict[str, str] = {}
        self.infeasible = 0
        self.diverged = 0
        self.excluded = 0
        self.replaced = 0
        self.superseded = 0
        self.budget_refunded = 0
        self.unfinished_wished = 0
        self.budget_used = 0
        """By the suggested trials, except those that were interrupted."""
        self.budget_spent = 0
        """By those of them that have ended."""
        self.wished_count = 0
        self.front = Front()
        self.next_index = 0
        for trial in trials:
            self.record(trial)

    def __len__(self) -> int:
        return len(self._entries)

    def __contains__(self, name: str) -> bool:
        return name in self._entries

    def record(self, trial: Trial) -> bool:
        """Take note of a new or changed trial. Returns whether that changes anything here."""
        name = trial.name
        entry = self._entry(trial)
        waiting = trial.status.true_condition(WAITING)
        wait_reason = waiting and WaitReason(waiting.reason, waiting.message)
        if self._entries.get(name) == entry and self._wait_reasons.get(name) == wait_reason:
            return False
        self.remove(name)
        self._entries[name] = entry
        place = entry.index, name
        for places in self._lists_of(entry):
            bisect.insort(places, place)
        self._tally(entry, 1)
        if entry.repeat:
            self._repeats[entry.repeat.finalist][name] = entry.repeat
        if entry.replaced:
            self._unmarked.pop(name, None)
        if wish := trial.spec.wish:
            self._made[wish.number] = max(self._made[wish.number], (wish.position or 0) + 1)
            self.wished_count = max(self.wished_count, wish.ordinal + 1)
            if wish.replaces and not self.is_replaced(wish.replaces):
                self._unmarked[wish.replaces] = name
        if entry.ambiguity and not entry.discarded and not entry.is_earlier:
            self._ambiguities[name] = entry.ambiguity
        if entry.missing_checkpoint and not entry.discarded:
            self.missing_checkpoints[name] = entry.missing_checkpoint
        if entry.reported and not entry.superseded and not self.has_reported_result:
            self.has_reported_result = True
            for _, stopped in self._by_state["EarlyStopped"]:
                if self._entries[stopped].reported is False:
                    self.front.remove(stopped)
        # Where trials end by reporting the objective, one that was stopped first has only another series.
        is_other_series = (
            self.has_reported_result and entry.state == "EarlyStopped" and entry.reported is False
        )
        if entry.rank and not is_other_series:
            self.front.add(entry.rank)
        if wait_reason:
            self._wait_reasons[name] = wait_reason
        self.next_index = max(self.next_index, entry.index + 1)
        return True

    def _entry(self, trial: Trial) -> _Entry:
        status, result = trial.status, trial.status.result
        unavailable = status.true_condition("MetricsUnavailable")
        failed = status.true_condition("Failed")
        return _Entry(
            trial.index,
            status.state,
            trial_rank(trial, self._resource_name),
            bool(broken_constraints(trial)),
            diverged=trial.has_result and trial.diverged,
            reported=bool(result.reported) if result else None,
            why_not_stoppable=result.why_not_stoppable if result else None,
            ambiguity=unavailable.message if unavailable and unavailable.reason == AMBIGUOUS else None,
            missing_checkpoint=failed.message
            if failed and failed.reason == CheckpointMissing.reason
            else None,
            wished=trial.spec.wish is not None,
            interrupted=status.is_interrupted,
            excluded=bool(status.excluded),
            replaced=bool(status.replaced_by),
            discarded=not trial.counts,
            repeat=as_repeat(trial),
            superseded=bool(status.superseded),
            ran_with=status.ran_with,
            is_earlier=trial.revision < self._revision,
        )

    def _lists_of(self, entry: _Entry) -> Iterator[list[tuple[int, str]]]:
        yield self._by_state[entry.state]
        if not entry.discarded:
            yield self._counting[entry.state]
        if not entry.discarded and not entry.is_earlier:
            yield self._present[entry.state]
        if entry.interrupted:
            yield self._interrupted

    def _tally(self, entry: _Entry, sign: int) -> None:
        is_over = entry.state not in ACTIVE_STATES and not entry.interrupted
        self.infeasible += sign * entry.infeasible
        self.diverged += sign * entry.diverged
        self.excluded += sign * entry.excluded
        self.replaced += sign * entry.replaced
        self.superseded += sign * entry.superseded
        self._not_stoppable[entry.why_not_stoppable] += sign
        if entry.wished:
            self.unfinished_wished += sign * (not is_over)
        elif entry.superseded:
            self.budget_refunded += sign
        else:
            self.budget_used += sign * (not entry.interrupted)
            self.budget_spent += sign * is_over

    def remove(self, name: str) -> None:
        if entry := self._entries.pop(name, None):
            for places in self._lists_of(entry):
                del places[bisect.bisect_left(places, (entry.index, name))]
            self._tally(entry, -1)
            if entry.repeat:
                del self._repeats[entry.repeat.finalist][name]
            self._ambiguities.pop(name, None)
            self.missing_checkpoints.pop(name, None)
            self.front.remove(name)
            self._wait_reasons.pop(name, None)

    def count(self, *states: str) -> int:
        return sum(len(self._by_state[state]) for state in states)

    @property
    def active(self) -> int:
        return self.count(*ACTIVE_STATES)

    def count_not_discarded(self, *states: str) -> int:
        """Of the present revision, since a revision may have removed the cause of earlier failures."""
        return sum(len(self._present[state]) for state in states)

    def failures_before(self, index: int) -> Iterator[str]:
        """Of those that are not discarded, oldest first."""
        places = heapq.merge(*(self._counting[state] for state in FAILED_STATES))
        return (name for _, name in takewhile(lambda place: place[0] < index, places))

    def interrupted(self) -> list[tuple[str, bool]]:
        """Oldest first, each with whether it is a wished trial."""
        return [(name, self._entries[name].wished) for _, name in self._interrupted]

    def is_active(self, name: str) -> bool:
        return self._entries[name].state in ACTIVE_STATES

    def is_interrupted(self, name: str) -> bool:
        return self._entries[name].interrupted

    def is_excluded(self, name: str) -> bool:
        return self._entries[name].excluded

    def is_replaced(self, name: str) -> bool:
        return name in self._unmarked or (name in self._entries and self._entries[name].replaced)

    def unmarked(self) -> dict[str, str]:
        """The trials whose status does not yet name their rerun, each with that rerun."""
        return {old: new for old, new in self._unmarked.items() if old in self._entries}

    def made_for(self, wish_number: int) -> int:
        """How far an enqueued point or a confirmation has come, in trials."""
        return self._made[wish_number]

    def next_seed(self, finalist: str) -> int:
        return max((each.seed for each in self._repeats.get(finalist, {}).values()), default=0) + 1

    def confirmation(self, direction: str) -> Confirmation | None:
        """Of the finalists whose own result still counts."""
        repeats = {
            name: own.values()
            for name, own in self._repeats.items()
            if own and name in self._entries and self._entries[name].rank
        }
        return judged(repeats, self.best.name if repeats and self.best else None, direction)

    def finished_since_best(self) -> int:
        """How many trials newer than the best one, or than all of the front, ran to an end of their own."""
        after = (max((each.number + 1 for each in self.front.members), default=-1), "")
        lists = (self._present[state] for state in OUTCOMES if state != "Killed")
        return sum(len(trials) - bisect.bisect_left(trials, after) for trials in lists)

    def active_names(self) -> list[str]:
        return [name for state in ACTIVE_STATES for _, name in self._by_state[state]]

    def newest(self, state: str, limit: int) -> list[str]:
        return [name for _, name in self._by_state[state][-limit:]]

    def oldest(self, limit: int) -> list[str]:
        return list(islice(self._entries, limit))

    @property
    def best(self) -> Rank | None:
        return self.front.best

    def ambiguity(self) -> str | None:
        """What a trial said of a metric's name that matches several series."""
        return next(iter(self._ambiguities.values()), None)

    def why_not_stoppable(self) -> str | None:
        """The commonest cause, if early stopping could have acted on none of the trials with a result."""
        causes = {cause: count for cause, count in self._not_stoppable.items() if cause and count}
        if self.count("EarlyStopped") or sum(causes.values()) < max(self.count("Succeeded"), 2):
            return None
        return max(sorted(causes), key=causes.__getitem__)

    def wait_reason(self) -> WaitReason | None:
        """What the oldest waiting trial waits for, said for the experiment."""
        if not self._wait_reasons:
            return None
        name = min(self._wait_reasons, key=lambda name: (self._entries[name].index, name))
        reason, message = self._wait_reasons[name]
        others = f" (and {len(self._wait_reasons) - 1} more)" if len(self._wait_reasons) > 1 else ""
        return WaitReason(reason, f"trial {name}{others}: {message}")
