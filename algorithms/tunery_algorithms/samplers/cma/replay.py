"""Rebuilds CMA-ES from the history: the trials form generations in the order in which they ended."""

import copy
import threading
from collections.abc import Sequence
from datetime import datetime
from random import Random
from typing import NamedTuple

from tunery_algorithms.algorithm import Search
from tunery_algorithms.history import History, Record, State
from tunery_algorithms.samplers.cma import CmaSettings
from tunery_algorithms.samplers.cma.population import Population, usual_size
from tunery_algorithms.space import Point, Space

# Near the deviation of a uniform draw, which is what the first generation is by default.
_DEFAULT_SIGMA = 0.25
_SIGMA_RANGE = (1e-12, 1.0)
# Only ranks count, but the library subtracts losses from each other.
_WORST_LOSS = 1e300
# A result may arrive after others that ended later, and so change the last few generations.
_KEPT_GENERATIONS = 8
_KEPT_SEARCHES = 8


class _Runs:
    """Says what population each run has. Without restarts there is one run."""

    def __init__(self, search: Search[CmaSettings]) -> None:
        self._space = search.space
        self._alternates = search.settings.restart_strategy == "bipop"
        self._sigma = min(max(search.settings.sigma or _DEFAULT_SIGMA, _SIGMA_RANGE[0]), _SIGMA_RANGE[1])
        self._usual = self._largest = usual_size(search.space)
        self._is_small = True
        self._lead_of_large = 0

    def first(self) -> Population:
        return Population(self._space, [0.5] * len(self._space.free), self._sigma, self._usual)

    def after(self, trials: int, rng: Random) -> Population:
        """The run that follows one of this many trials."""
        self._lead_of_large += -trials if self._is_small else trials
        self._is_small = self._alternates and self._lead_of_large > 0
        centre = [rng.random() for _ in self._space.free]
        if self._is_small:
            share = rng.random()
            size = int(self._usual * (self._largest / self._usual / 2) ** (share**2))
            return Population(self._space, centre, self._sigma / 100**share, size)
        self._largest *= 2
        return Population(self._space, centre, self._sigma, self._largest)


class _Progress:
    """What has been learnt from the first `read` records of a history."""

    def __init__(self, search: Search[CmaSettings]) -> None:
        self._runs = _Runs(search)
        self.population = self._runs.first()
        self.read = self.generations = self._trials = 0
        self._restarted: datetime | None = None

    def copy(self) -> "_Progress":
        twin = copy.copy(self)
        twin._runs, twin.population = copy.copy(self._runs), copy.deepcopy(self.population)
        return twin

    def advance(self, search: Search[CmaSettings], records: Sequence[Record]) -> bool:
        """Learn the next generation, if it is whole."""
        generation: list[tuple[Point, float]] = []
        for position in range(self.read, len(records)):
            record = records[position]
            trial = record.trial
            if record.point is None or trial.state in (State.PENDING, State.KILLED):
                continue
            if self._restarted and trial.started and trial.started < self._restarted:
                # It belongs to the run before, and would pull this one back to where that ended.
                continue
            loss = _WORST_LOSS if record.loss is None else min(max(record.loss, -_WORST_LOSS), _WORST_LOSS)
            generation.append((record.point, loss))
            if len(generation) == self.population.size:
                self.read = position + 1
                if any(loss < _WORST_LOSS for _, loss in generation):
                    self._learn(search, generation, trial.finished)
                return True
        return False

    def _learn(
        self, search: Search[CmaSettings], generation: list[tuple[Point, float]], ended: datetime | None
    ) -> None:
        rng = search.stream("generation", self.generations)
        self.population.learn(generation, rng)
        self.generations += 1
        self._trials += len(generation)
        if search.settings.restart_strategy != "none" and self.population.converged:
            self.population, self._trials, self._restarted = self._runs.after(self._trials, rng), 0, ended


class _Replayed(NamedTuple):
    records: tuple[Record, ...]
    latest: list[_Progress]
    """After each of the last generations. These are only ever copied."""


_replayed: dict[tuple[Space, CmaSettings, int], _Replayed] = {}
_lock = threading.Lock()


def replay(search: Search[CmaSettings], history: History) -> Population | None:
    """The population after the last whole generation; None while the first is to be drawn at random."""
    key, records = (search.space, search.settings, search.seed), tuple(history.records)
    with _lock:
        earlier, latest = _replayed.pop(key, None) or ((), [])
    # A trial that has not changed has the same record, so this only compares addresses.
    while latest and records[: latest[-1].read] != earlier[: latest[-1].read]:
        latest.pop()
    progress = latest[-1].copy() if latest else _Progress(search)
    ended = len(records) - len(history.pending)
    while progress.advance(search, records):
        if ended - progress.read < _KEPT_GENERATIONS * progress.population.size:
            latest.append(progress.copy())
    with _lock:
        _replayed[key] = _Replayed(records, latest[-_KEPT_GENERATIONS:])
        if len(_replayed) > _KEPT_SEARCHES:
            del _replayed[next(iter(_replayed))]
    return progress.population if progress.generations or search.settings.sigma else None
