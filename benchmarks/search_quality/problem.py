"""What is optimized, in terms that every optimizer can be given."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass


@dataclass(frozen=True)
class Number:
    name: str
    low: float
    high: float
    log: bool = False
    whole: bool = False
    when: tuple[str, tuple[str, ...]] | None = None
    """A choice, and its values under which this one matters."""


@dataclass(frozen=True)
class Choice:
    name: str
    values: tuple[str, ...]


@dataclass(frozen=True)
class Outcome:
    observed: float
    """The loss that the optimizer is told."""
    true: float
    """The loss without noise, which it is judged by."""


@dataclass(frozen=True)
class Problem:
    parameters: list[Number | Choice]
    evaluate: Callable[[dict], Outcome | None]
    """None is a failed trial."""


@dataclass(frozen=True)
class Training:
    """A problem with learning curves."""

    parameters: list[Number | Choice]
    epochs: int
    train: Callable[[dict], Iterator[float]]
    """The loss after each epoch. A training that diverges ends early."""

    def to_the_end(self):
        """The problem in which every training runs in full, and is worth its best epoch."""

        def evaluate(point):
            losses = list(self.train(point))
            return Outcome(min(losses), min(losses)) if len(losses) == self.epochs else None

        return Problem(self.parameters, evaluate)


def log(name, low, high):
    return Number(name, low, high, log=True)


def whole(name, low, high, log=False):
    return Number(name, low, high, log=log, whole=True)


def choice(name, *values):
    return Choice(name, values)
