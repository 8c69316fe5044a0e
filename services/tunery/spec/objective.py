"""What is optimised: `spec.objective`."""

from typing import Literal

from pydantic import Field

from tunery.spec.document import Document

Strategy = Literal["min", "max", "latest"]


class MetricStrategy(Document):
    name: str
    value: Strategy


class Objective(Document):
    type: Literal["minimize", "maximize"]
    objective_metric_name: str
    goal: float | None = None
    additional_metric_names: list[str] = Field(default_factory=list)
    metric_strategies: list[MetricStrategy] = Field(default_factory=list)

    @property
    def metric_names(self) -> list[str]:
        """The objective's metric first, then the additional ones."""
        return list(dict.fromkeys([self.objective_metric_name, *self.additional_metric_names]))

    def strategy(self, metric_name: str) -> Strategy:
        """Which of a metric's points stands for the trial."""
        for stated in self.metric_strategies:
            if stated.name == metric_name:
                return stated.value
        return "min" if self.type == "minimize" else "max"
