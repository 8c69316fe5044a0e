"""Faults with their place in a file, and the errors that carry them."""

from collections.abc import Iterable
from dataclasses import dataclass

from tunery.errors import InvalidInput
from tunery.spec.model.limits import MAX_PROBLEMS
from tunery_algorithms.faults import Fault


@dataclass(frozen=True, slots=True)
class Problem:
    message: str
    path: str = ""
    line: int = 0
    """From 1; 0 for the file as a whole."""

    def describe(self, file: str) -> str:
        place = f"{file}:{self.line}" if self.line else file
        return _printable(": ".join(part for part in (place, self.path, self.message) if part))


class Unreadable(Exception):
    """Reading cannot go on past these problems."""

    def __init__(self, *problems: Problem) -> None:
        super().__init__(*problems)
        self.problems = problems


class InvalidManifest(InvalidInput):
    """Every problem of one file, a line for each, in the file's order."""

    reason = "InvalidManifest"

    def __init__(self, file: str, problems: Iterable[Problem]) -> None:
        self.problems = sorted(dict.fromkeys(problems), key=lambda problem: problem.line)
        self.lines = _capped([problem.describe(file) for problem in self.problems])
        heading = [f"{file} has several problems:"] if self.problems[1:] else []
        super().__init__("\n  ".join(heading + self.lines))


class InvalidDocument(InvalidInput):
    """Every fault of an object that came from no file."""

    reason = "InvalidSpec"

    def __init__(self, faults: Iterable[Fault]) -> None:
        self.faults = list(faults)
        lines = _capped([_printable(str(fault)) for fault in self.faults])
        super().__init__("; ".join(lines))


class InvalidField(InvalidInput):
    """One value of an operation is wrong. A form shows the message beside that field."""

    reason = "InvalidInput"

    def __init__(self, message: str, field: str = "") -> None:
        super().__init__(message)
        self.field = field


def _capped(lines: list[str]) -> list[str]:
    return [*lines[:MAX_PROBLEMS], "and more: fix these first"] if lines[MAX_PROBLEMS:] else lines


def _printable(text: str) -> str:
    """Keys and values come from the file, and must not steer the terminal."""
    text = text if len(text) <= 1000 else f"{text[:500]} ... {text[-495:]}"
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)
