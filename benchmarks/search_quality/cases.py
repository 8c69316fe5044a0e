"""The two halves of the suite `mix`. They share no function and no task."""

from dataclasses import dataclass

from benchmarks.search_quality import real, synthetic

HALVES = ("tuning", "held-out")
TRIALS = 60
TRAITS = ("plain", "mixed", "noisy", "failing", "irrelevant")
IN_FLIGHT = (1, 3, 16)
_DIMENSIONS = (2, 6, 3, 12, 4, 20, 8)


@dataclass(frozen=True)
class Case:
    """Every optimizer meets the same problem, noise and trial durations in a case, and has its seed."""

    source: str | int
    """The name of a real task, or the number of a BBOB function."""
    trait: str
    dimensions: int
    seed: int
    in_flight: int
    trials: int

    @property
    def real(self):
        return self.trait == "real"

    @property
    def groups(self):
        return ("all", *(["real"] if self.real else ["BBOB", self.trait]), f"{self.in_flight} in flight")

    def problem(self):
        if self.real:
            return real.fitted(self.source, self.seed)
        return synthetic.bbob(self.source, self.dimensions, self.trait, self.seed)

    def __str__(self):
        name = self.source if self.real else f"f{self.source}-{self.trait}-{self.dimensions}d"
        return f"{name}-seed{self.seed}-by{self.in_flight}-of{self.trials}"


def cases(half, count, trials=TRIALS):
    """Functions and real tasks in turn. Every factor cycles, so any first part is a balanced sample."""
    held_out = HALVES.index(half)
    tasks = list((real.TUNING_TASKS, real.HELD_OUT_TASKS)[held_out].items())
    for number in range(count):
        seed, is_real = divmod(number, 2)
        if is_real:
            name, task = tasks[seed % len(tasks)]
            in_flight = IN_FLIGHT[(seed + seed // len(tasks)) % 3]
            yield Case(name, "real", len(task.parameters), seed, in_flight, trials)
        else:
            # Odd functions are for tuning and even ones are held out. A stride of 5 mixes BBOB's groups.
            function = 1 + held_out + 2 * (5 * seed % 12)
            in_flight = IN_FLIGHT[(1 + seed + seed // 12) % 3]
            yield Case(function, TRAITS[seed % 5], _DIMENSIONS[seed % 7], seed, in_flight, trials)
