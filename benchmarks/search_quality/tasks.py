"""The cases of the suites `final` and `curves`: tasks at even positions for tuning, and odd ones held out."""

from dataclasses import dataclass, field
from random import Random

from benchmarks.search_quality.cases import HALVES, TRIALS
from benchmarks.search_quality.surrogates import surrogate_families
from benchmarks.search_quality.trained import Trained

FAMILIES = ("lcbench", "xgboost", "trained")
_IN_FLIGHT = {"final": 3, "curves": 4}
_FULL_TRAININGS = {"final": TRIALS, "curves": 20}


@dataclass(frozen=True)
class TaskCase:
    suite: str
    family: str
    task: str
    seed: int
    source: object = field(compare=False)
    trials: int
    """The budget, in full trainings."""

    @property
    def in_flight(self):
        return _IN_FLIGHT[self.suite]

    @property
    def groups(self):
        return ("all", self.family)

    def problem(self):
        return getattr(self.source, self.suite)(self.task, self.seed)

    def __str__(self):
        return f"{self.suite}-{self.family}-{self.task}-seed{self.seed}"


def task_cases(suite, half, count, families, surrogates):
    """So many of each family, in turns. Any first part is a sample of all the tasks of the half."""
    sources = {"trained": Trained()} | (surrogate_families(surrogates) if surrogates else {})
    for seed in range(count):
        for family in families:
            tasks = list(sources[family].tasks[HALVES.index(half) :: 2])
            Random(0).shuffle(tasks)
            yield TaskCase(
                suite, family, tasks[seed % len(tasks)], seed, sources[family], _FULL_TRAININGS[suite]
            )
