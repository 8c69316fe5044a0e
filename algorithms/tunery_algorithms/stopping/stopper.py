"""What an early-stopping algorithm is given, and what it returns."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import ClassVar, Generic, NamedTuple, TypeVar

from tunery_algorithms.definition import ConstraintDefinition
from tunery_algorithms.history import State, Trial
from tunery_algorithms.scoring.score import is_feasible
from tunery_algorithms.settings import Settings
from tunery_algorithms.stopping.rules import Rule, worse_than

S = TypeVar("S", bound=Settings)

MOST_POINTS = 100_000
"""No rule looks further into a curve, which bounds what is read for one trial."""

Digest = tuple[float, ...]
"""The few numbers that an algorithm needs of one trial's curve."""


class Evidence(NamedTuple):
    state: State
    digest: Digest


class Stopper(ABC, Generic[S]):
    """Derives rules from the objective's curves. `tunery algorithms` shows its docstring's first line."""

    settings_model: ClassVar[type[Settings]] = Settings

    def __init__(self, settings: S, *, metric: str, maximize: bool) -> None:
        self.settings = settings
        self.metric = metric
        self.maximize = maximize

    @property
    def first_judged(self) -> int:
        """The earliest evaluation that it may stop a trial for. Shorter trials are out of its reach."""
        return 1

    @property
    @abstractmethod
    def points_needed(self) -> int:
        """How many of a curve's first points it reads."""

    @abstractmethod
    def learns_from(self, state: State) -> bool: ...

    @abstractmethod
    def digest(self, curve: Sequence[float]) -> Digest:
        """Of a curve's first points. Empty if they tell nothing."""

    @abstractmethod
    def rules(self, evidence: Sequence[Evidence], *, accepts_sufficient: bool) -> list[Rule]:
        """The rules for all running trials, whatever the order of the evidence. No digest is empty."""

    def is_evidence(self, trial: Trial, constraints: Sequence[ConstraintDefinition]) -> bool:
        """A trial that did well by breaking a constraint must not set the bar for those that keep it."""
        if constraints and trial.state is State.SUCCEEDED and not is_feasible(trial.metrics, constraints):
            return False
        return self.learns_from(trial.state)

    def as_loss(self, value: float) -> float:
        """Turning a loss gives the value back."""
        return -value if self.maximize else value

    def bar(self, value: float, step: int, *, sufficient: bool = False) -> Rule:
        """The rule that stops a trial whose best by this step is worse than the value."""
        return Rule(self.metric, value, worse_than(maximize=self.maximize), step, sufficient)
