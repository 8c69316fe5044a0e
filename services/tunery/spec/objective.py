"""What is optimised: `spec.objective`."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from tunery.spec.document import Section
from tunery.spec.limits import MAX_METRICS
from tunery.spec.scalars import Name, Real, any_spelling

Strategy = Literal["min", "max", "latest"]
Direction = Literal["minimize", "maximize"]


class MetricStrategy(Section):
    name: Name = Field(description="The objective's metric, or an additional one.")
    value: Annotated[Strategy, any_spelling(Strategy)] = Field(
        description="Which of the metric's points stands for the trial."
    )


class Objective(Section):
    type: Annotated[Direction, any_spelling(Direction, minimise="minimize", maximise="maximize")] = Field(
        description="Whether lower or higher values are better."
    )
    objective_metric_name: Name = Field(description="The metric to optimise, as the trial reports it.")
    goal: Real | None = Field(default=None, description="The experiment ends once a trial reaches this.")
    additional_metric_names: list[Name] = Field(
        default_factory=list, max_length=MAX_METRICS, description="Other metrics to record."
    )
    metric_strategies: list[MetricStrategy] = Field(
        default_factory=list,
        max_length=MAX_METRICS + 1,
        description="How each metric's points become one value. A metric that is not listed takes `min` "
        "when minimizing and `max` when maximizing.",
    )

    @model_validator(mode="after")
    def _with_every_strategy(self) -> Self:
        stated = {each.name for each in self.metric_strategies}
        if missing := [name for name in self.metric_names if name not in stated]:
            defaults = [MetricStrategy(name=name, value=self._default_strategy) for name in missing]
            self._settle(metric_strategies=[*self.metric_strategies, *defaults])
        return self

    @property
    def _default_strategy(self) -> Strategy:
        return "min" if self.type == "minimize" else "max"

    @property
    def metric_names(self) -> list[str]:
        """The objective's metric first, then the additional ones."""
        return list(dict.fromkeys([self.objective_metric_name, *self.additional_metric_names]))

    def strategy(self, metric_name: str) -> Strategy:
        """Which of a metric's points stands for the trial."""
        for stated in self.metric_strategies:
            if stated.name == metric_name:
                return stated.value
        return self._default_strategy
