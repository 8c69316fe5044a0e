"""What `Client.confirm` found."""

from dataclasses import dataclass

from tunery.results.confirmation import interval, within_noise
from tunery.spec.model import status


@dataclass(frozen=True)
class Finalist:
    name: str
    repeats: int
    """How many gave a usable result. With fewer than two it is 0, and there is no mean."""
    mean: float | None
    interval: tuple[float, float] | None
    """Of the mean, at 95%."""


@dataclass(frozen=True)
class Confirmation:
    finalists: list[Finalist]
    """The leader first."""
    winner: str | None
    within_noise: bool
    """The leader is not shown to beat every other finalist."""


def confirmation_of(recorded: status.Confirmation | None) -> Confirmation:
    if recorded is None:
        return Confirmation([], None, within_noise=True)
    finalists = [
        Finalist(each.name, value.count, value.mean, interval(value))
        if (value := each.value)
        else Finalist(each.name, 0, None, None)
        for each in recorded.finalists
    ]
    return Confirmation(finalists, recorded.winner, bool(within_noise(recorded)))
