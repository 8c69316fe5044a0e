"""What is optimized, in terms that every optimizer can be given."""

from collections.abc import Callable
from dataclasses import dataclass


@dataclass(frozen=True)
class Number:
    name: str
    low: float
    high: float
    log: bool = False
    whole: bool = False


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
