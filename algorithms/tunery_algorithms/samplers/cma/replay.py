"""Rebuilds CMA-ES from the history: the trials form generations in the order in which they ended."""

from random import Random

from tunery_algorithms.algorithm import Search
from tunery_algorithms.history import History, State
from tunery_algorithms.samplers.cma import CmaSettings
from tunery_algorithms.samplers.cma.population import Population, usual_size
from tunery_algorithms.space import Point

# Near the deviation of a uniform draw, which is what the first generation is by default.
_DEFAULT_SIGMA = 0.25
_SIGMA_RANGE = (1e-12, 1.0)
# Only ranks count, but the library subtracts losses from each other.
_WORST_LOSS = 1e300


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


def replay(search: Search[CmaSettings], history: History) -> Population | None:
    """The population after the last whole generation; None while the first is to be drawn at random."""
    runs = _Runs(search)
    population = runs.first()
    generation: list[tuple[Point, float]] = []
    generations = trials = 0
    restarted = None
    for record in history:
        trial = record.trial
        if record.point is None or trial.state in (State.PENDING, State.KILLED):
            continue
        if restarted and trial.started and trial.started < restarted:
            # It belongs to the run before, and would pull this one back to where that ended.
            continue
        loss = _WORST_LOSS if record.loss is None else min(max(record.loss, -_WORST_LOSS), _WORST_LOSS)
        generation.append((record.point, loss))
        if len(generation) < population.size:
            continue
        if any(loss < _WORST_LOSS for _, loss in generation):
            rng = search.stream("generation", generations)
            population.learn(generation, rng)
            generations += 1
            trials += len(generation)
            if search.settings.restart_strategy != "none" and population.converged:
                population, trials, restarted = runs.after(trials, rng), 0, trial.finished
        generation = []
    return population if generations or search.settings.sigma else None
