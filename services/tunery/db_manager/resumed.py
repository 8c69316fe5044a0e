"""An attempt that goes on from a checkpoint continues the curve of the one before it.

Its first step of a metric removes the earlier points from that step on. They came after the checkpoint, so
they belong to a model that is lost. Every read then finds one curve, and needs no rule of its own.
"""

import json
from collections.abc import Iterable
from hashlib import blake2b
from typing import NamedTuple

from tunery.db_manager.databases.interface import Session
from tunery.db_manager.points import Point

CURVE = "curve:"
"""The source under which an attempt's `Curve` is kept, as a cursor."""
JOINED = "joined:"
"""Begins the source of a cursor that is set once a series has had its first step in the attempt."""

Series = tuple[str, int | None]
"""A metric and an origin. What a trial prints and what it reports may count steps differently."""


class Curve(NamedTuple):
    first_attempt: int
    kept_source: str = ""
    """A source whose files outlive an attempt, so that its cursor does too."""
    last_earlier_id: int = 0
    """Of the points that it has from earlier attempts."""

    @classmethod
    def decode(cls, cursor: str | None) -> "Curve | None":
        return cls(*json.loads(cursor)) if cursor else None

    def encode(self) -> str:
        return json.dumps(self)


def first_steps(points: Iterable[Point]) -> dict[Series, float]:
    steps: dict[Series, float] = {}
    for _, name, _, step, origin in points:
        if step is not None:
            steps.setdefault((name, origin), step)
    return steps


def joined_source(series: Series) -> str:
    return JOINED + blake2b(repr(series).encode(), digest_size=16).hexdigest()


async def remove_repeated(session: Session, trial: str, ids: range, series: Series, step: float) -> None:
    """Among the points with these ids, and only at their end: steps may also repeat over folds."""
    (of_trial, trial_values), (of_metric, metric_values) = (
        session.named("trial_name", [trial]),
        session.named("metric_name", [series[0]]),
    )
    # The sums keep planners from choosing the primary key over the trial's index.
    where = f"{of_trial} AND {of_metric} AND COALESCE(origin, 0) = ? AND id + 0 < ? AND id + 0 >= ?"
    values = [*trial_values, *metric_values, series[1] or 0, ids.stop]
    before = f"SELECT MAX(id + 0) FROM observation_logs WHERE {where} AND step < ?"
    [(last_kept,)] = await session.fetch(before, *values, ids.start, step)
    repeated = f"DELETE FROM observation_logs WHERE {where} AND step >= ?"
    await session.execute(repeated, *values, last_kept or ids.start, step)
