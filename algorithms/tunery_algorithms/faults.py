"""What is wrong with a search, said so that the user can fix it."""

from collections.abc import Iterable
from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Fault:
    path: str
    """The field as a manifest spells it, such as `spec.parameters[0].feasibleSpace.min`."""
    message: str
    """The value that was found, and the way out."""

    def __str__(self) -> str:
        return f"{self.path}: {self.message}" if self.path else self.message


class InvalidSearch(ValueError):
    """Carries every fault found, not only the first."""

    def __init__(self, faults: Iterable[Fault]) -> None:
        self.faults = tuple(faults)
        super().__init__("; ".join(map(str, self.faults)))
