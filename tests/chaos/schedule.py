"""Which faults come, and when. A seed repeats the schedule, but not what the programs are doing by then."""

import random
from typing import NamedTuple


class Fault(NamedTuple):
    kind: str
    after_lines: int
    """It waits for this many more lines in the diary, so that the experiment gets on between faults."""
    after_seconds: float
    seconds: float
    """How long it lasts, if it is of a kind that does."""
    lasting: bool
    """It lasts until the experiment says why it waits, or ends."""
    pick: float
    """From 0 to 1: chooses among several victims."""


def schedule(seed, kinds, count, lasting_share=0.0):
    """Dealt from a shuffled deck, so that every kind comes once before any comes twice."""
    chance, deck = random.Random(seed), []
    for _ in range(count):
        deck = deck or chance.sample(kinds, len(kinds))
        yield Fault(
            deck.pop(),
            after_lines=chance.choice((0, 0, 1, 4, 12)),
            after_seconds=chance.choice((0.05, 1.0)) * chance.random(),
            seconds=chance.uniform(0.1, 3.0),
            lasting=chance.random() < lasting_share,
            pick=chance.random(),
        )
