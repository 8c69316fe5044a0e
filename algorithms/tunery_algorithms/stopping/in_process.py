"""A stopper and its rules in one process, for trials that report to it directly."""

from collections.abc import Sequence
from typing import Any

from tunery_algorithms.definition import ConstraintDefinition
from tunery_algorithms.history import Trial
from tunery_algorithms.stopping.rules import Rule, why_stop
from tunery_algorithms.stopping.stopper import Evidence, Stopper


class InProcessStopping:
    def __init__(self, stopper: Stopper[Any], constraints: Sequence[ConstraintDefinition]) -> None:
        self._stopper = stopper
        self._constraints = constraints
        self._evidence: dict[str, Evidence] = {}
        self._rules: list[Rule] | None = None

    def record(self, trial: Trial, values: Sequence[float]) -> None:
        """Take note of a trial's new state, or of its objective's values so far."""
        stopper, before = self._stopper, self._evidence.pop(trial.name, None)
        if stopper.is_evidence(trial, self._constraints) and (
            digest := stopper.digest(values[: stopper.points_needed])
        ):
            self._evidence[trial.name] = Evidence(trial.state, digest)
        if self._evidence.get(trial.name) != before:
            self._rules = None

    def cause_to_stop(self, values: Sequence[float]) -> str | None:
        stopper = self._stopper
        if self._rules is None:
            self._rules = stopper.rules(list(self._evidence.values()), accepts_sufficient=True)
        curves = {stopper.metric: values}
        return why_stop(self._rules, curves, objective_metric=stopper.metric, maximize=stopper.maximize)
