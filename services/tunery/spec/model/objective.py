"""What is optimised: `spec.objective`."""

from functools import lru_cache
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from tunery.spec.model.document import Section
from tunery.spec.model.limits import MAX_CONSTRAINTS, MAX_METRICS, MAX_OBJECTIVES
from tunery.spec.model.scalars import Name, Real, any_spelling
from tunery_algorithms.definition import ConstraintDefinition, ObjectiveTermDefinition
from tunery_algorithms.text import finite_number

Strategy = Literal["min", "max", "latest"]
Direction = Literal["minimize", "maximize"]
_SpeltDirection = Annotated[Direction, any_spelling(Direction, minimise="minimize", maximise="maximize")]


class MetricStrategy(Section):
    name: Name = Field(description="The objective's metric, or an additional one.")
    value: Annotated[Strategy, any_spelling(Strategy)] = Field(
        description="Which of the metric's points stands for the trial."
    )


class ObjectiveTerm(Section):
    """One of the metrics that are optimised."""

    type: _SpeltDirection = Field(description="Whether lower or higher values are better.")
    metric_name: Name = Field(description="The metric, as the trial reports it.")
    goal: Real | None = Field(
        default=None, description="The experiment ends once one trial reaches every goal that is stated."
    )


class Constraint(Section):
    metric_name: Name = Field(description="The metric, as the trial reports it.")
    min: Real | None = Field(default=None, description="Its lowest feasible value.")
    max: Real | None = Field(default=None, description="Its highest feasible value.")

    def __str__(self) -> str:
        low = "" if self.min is None else f"{self.min:.12g} <= "
        if self.max is None and self.min is not None:
            return f"{self.metric_name} >= {self.min:.12g}"
        return f"{low}{self.metric_name}" + ("" if self.max is None else f" <= {self.max:.12g}")


class Objective(Section):
    type: _SpeltDirection = Field(description="Whether lower or higher values are better.")
    objective_metric_name: Name = Field(description="The metric to optimise, as the trial reports it.")
    goal: Real | None = Field(default=None, description="The experiment ends once a trial reaches this.")
    additional_objectives: list[ObjectiveTerm] | None = Field(
        default=None,
        max_length=MAX_OBJECTIVES - 1,
        description="More metrics to optimise. The status then holds the Pareto front.",
    )
    constraints: list[Constraint] | None = Field(
        default=None,
        max_length=MAX_CONSTRAINTS,
        description="Limits on reported metrics. Only a trial that keeps them all can be the best.",
    )
    additional_metric_names: list[Name] = Field(
        default_factory=list, max_length=MAX_METRICS, description="Other metrics to record."
    )
    metric_strategies: list[MetricStrategy] = Field(
        default_factory=list,
        max_length=MAX_METRICS + MAX_OBJECTIVES + MAX_CONSTRAINTS,
        description="Makes a metric's lowest, highest or latest value stand for the trial. Without one, a "
        "metric has its value at the trial's best evaluation; with several objectives, at the last.",
    )
    step_metric_name: Name | None = Field(
        default=None,
        description="The name of the number that counts a trial's steps, on the lines of its metrics. "
        "By default `epoch`, else `step`.",
    )

    @model_validator(mode="after")
    def _without_empty_lists(self) -> Self:
        self._set_derived(
            additional_objectives=self.additional_objectives or None, constraints=self.constraints or None
        )
        return self

    def default_strategy(self, metric_name: str) -> Strategy:
        """What Katib, and release 0.1.0, write for a metric whose strategy is not stated."""
        direction = next((term.type for term in self.terms if term.metric_name == metric_name), None)
        if direction is None and metric_name in self.judged_metric_names:
            return "latest"
        return "min" if (direction or self.type) == "minimize" else "max"

    @property
    def terms(self) -> tuple[ObjectiveTerm, ...]:
        """Every objective, the first one first."""
        first = _term(self.type, self.objective_metric_name, self.goal)
        return (first, *(self.additional_objectives or ()))

    @property
    def term_definitions(self) -> tuple[ObjectiveTermDefinition, ...]:
        """The objectives as the plain values that scoring and the algorithms take."""
        return tuple(ObjectiveTermDefinition(each.type, each.metric_name) for each in self.terms)

    @property
    def constraint_definitions(self) -> tuple[ConstraintDefinition, ...]:
        return tuple(
            ConstraintDefinition(each.metric_name, each.min, each.max) for each in self.constraints or ()
        )

    @property
    def judged_metric_names(self) -> list[str]:
        """The metrics of the objectives, then of the constraints."""
        others = (*(self.additional_objectives or ()), *(self.constraints or ()))
        return list(dict.fromkeys([self.objective_metric_name, *(each.metric_name for each in others)]))

    @property
    def metric_names(self) -> list[str]:
        """The objective's metric first, then the additional ones."""
        return list(dict.fromkeys([*self.judged_metric_names, *self.additional_metric_names]))

    @property
    def step_metric_names(self) -> tuple[str, ...]:
        """The first of them that a line or record has gives its step."""
        return step_names(self.step_metric_name)

    @property
    def step_counters(self) -> list[str]:
        """The names that only say how far a trial had come, and measure nothing."""
        return [name for name in self.step_metric_names if name not in self.judged_metric_names]

    def repeats_step(self, name: str, value: str, step: float | None) -> bool:
        """Whether this value of a result says no more than the result's step does."""
        return step is not None and name in self.step_counters and finite_number(value) == step

    def stated_strategy(self, metric_name: str) -> Strategy | None:
        return next((each.value for each in self.metric_strategies if each.name == metric_name), None)

    def strategy(self, metric_name: str) -> Strategy:
        """For the objective, which evaluation is the result. It also reads an observation without one."""
        return self.stated_strategy(metric_name) or self.default_strategy(metric_name)


def step_names(step_metric_name: str | None) -> tuple[str, ...]:
    return (step_metric_name,) if step_metric_name else ("epoch", "step")


@lru_cache(maxsize=256)
def _term(direction: Direction, metric_name: str, goal: float | None) -> ObjectiveTerm:
    """Every trial is judged by it, and making one takes longer than that."""
    return ObjectiveTerm(type=direction, metric_name=metric_name, goal=goal)
