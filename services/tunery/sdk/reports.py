"""What the trials of an Optimizer have reported, and which of them early stopping has stopped."""

import math
from array import array
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from tunery.spec.model.experiment import Experiment
from tunery.spec.search.definition import algorithm_definition, wants_curves
from tunery_algorithms.history import Trial
from tunery_algorithms.history.curves import MARKS, curve_of
from tunery_algorithms.stopping.in_process import InProcessStopping
from tunery_algorithms.stopping.registry import parse_stopping
from tunery_algorithms.text import number_or_nan


class Reports:
    def __init__(self, experiment: Experiment) -> None:
        spec = experiment.spec
        self._metric = spec.objective.objective_metric_name
        self._maximize = spec.objective.type == "maximize"
        self._wants_curves = wants_curves(spec)
        self._stopping = None
        if spec.early_stopping:
            definition = algorithm_definition(spec.early_stopping)
            stopper = parse_stopping(definition, metric=self._metric, maximize=self._maximize)
            self._stopping = InProcessStopping(stopper, spec.objective.constraint_definitions)
        self._values: dict[str, array[float]] = {}
        self._steps: dict[str, array[float]] = {}
        self._causes: dict[str, str] = {}

    def add(self, trial: Trial, value: float, step: float | None) -> Trial:
        """Returns the trial as the algorithm is to see it. Without a step, evaluations are counted."""
        values = self._values.setdefault(trial.name, array("d"))
        values.append(value)
        self._steps.setdefault(trial.name, array("d")).append(len(values) if step is None else step)
        if self._stopping:
            self._stopping.record(trial, values)
            if trial.name not in self._causes and (cause := self._stopping.cause_to_stop(values)):
                self._causes[trial.name] = cause
        if self._wants_curves and len(values) in MARKS:
            return replace(trial, curve=curve_of(values, maximize=self._maximize))
        return trial

    def end(self, trial: Trial) -> None:
        if self._stopping and trial.name in self._values:
            self._stopping.record(trial, self._values[trial.name])

    def cause_to_stop(self, trial_name: str) -> str:
        """Empty for a trial that was never told to stop."""
        return self._causes.get(trial_name, "")

    def best_step(self, trial: Trial) -> int | float | None:
        """That of the last evaluation that gave the trial's result."""
        result = number_or_nan(trial.metrics.get(self._metric, ""))
        reported = zip(self._steps.get(trial.name, ()), self._values.get(trial.name, ()), strict=True)
        # One of the two may have been rounded to 32 bits.
        steps = [step for step, value in reported if math.isclose(value, result, rel_tol=2**-23)]
        return None if not steps else int(steps[-1]) if steps[-1].is_integer() else steps[-1]

    def kept(self) -> dict[str, Any]:
        return {
            name: {"values": values[:], "steps": self._steps[name][:], "cause": self.cause_to_stop(name)}
            for name, values in self._values.items()
        }

    def restore(self, kept: Mapping[str, Any], trials: Mapping[str, Trial]) -> None:
        for name, each in kept.items():
            self._values[name], self._steps[name] = each["values"], each["steps"]
            if each["cause"]:
                self._causes[name] = each["cause"]
            self.end(trials[name])
