"""Which trials may start now: first the interrupted ones, then the wished ones, then new suggestions."""

import sys
from typing import NamedTuple

from tunery.controller.rules import experiment_rules, wishes
from tunery.controller.rules.ledger import Ledger
from tunery.spec.model.experiment import Experiment


class Room(NamedTuple):
    resumed: tuple[str, ...] = ()
    wished: wishes.WishedTrial | None = None
    suggested: int = 0


def room(experiment: Experiment, ledger: Ledger, now: str) -> Room:
    spec = experiment.spec
    free = spec.parallel_trial_count - ledger.active
    if free <= 0 or spec.desired_state in ("Paused", "Stopped") or experiment.status.outcome:
        return Room()
    budget = (spec.max_trial_count or sys.maxsize) - ledger.budget_used
    if experiment_rules.search_verdict(experiment, ledger, now):
        budget = 0
    resumed: list[str] = []
    for name, is_wished in ledger.interrupted():
        if len(resumed) < free and (is_wished or budget > 0):
            resumed.append(name)
            budget -= not is_wished
    free -= len(resumed)
    wished = wishes.next_trial(experiment, ledger) if free else None
    # Until a replaced trial is marked, the algorithm would still learn from its result.
    suggested = 0 if wished or ledger.unmarked() else max(min(free, budget), 0)
    return Room(tuple(resumed), wished, suggested)
