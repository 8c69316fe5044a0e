"""The samplers and engines that must pass this suite. A new one is one more line."""

from dataclasses import dataclass, field
from decimal import Decimal

from tests.support.suggestions import ask, experiment, trial
from tunery_proto import api_pb2 as api

WARM = 10
"""With this many results, every model-based sampler uses its model."""


@dataclass(frozen=True)
class Variant:
    algorithm: str
    settings: dict = field(default_factory=dict)
    wins_within: int | None = None
    """The trials after which it must be ahead of random search; None if it has no model."""
    needs_steps: bool = False

    def __str__(self):
        return "-".join([self.algorithm, *self.settings.values()])

    def experiment(self, parameters, settings=None, *, seed=1, **options):
        seeding = {} if seed is None else {"random_state": seed}
        message = experiment(
            self.algorithm, parameters, self.settings | seeding | (settings or {}), **options
        )
        for parameter in message.spec.parameter_specs.parameters:
            space = parameter.feasible_space
            if self.needs_steps and parameter.parameter_type == api.DOUBLE and not space.step:
                space.step = str((Decimal(space.max) - Decimal(space.min)) / 50 or 1)
        return message


VARIANTS = [
    Variant("random"),
    Variant("grid", needs_steps=True),
    Variant("sobol"),
    Variant("tpe", wins_within=40),
    Variant("tpe", {"engine": "optuna"}, wins_within=40),
    Variant("tpe", {"engine": "hyperopt"}, wins_within=60),
    Variant("tpe", {"engine": "rustuna"}, wins_within=40),
    Variant("multivariate-tpe", wins_within=40),
    Variant("bayesianoptimization", wins_within=20),
    Variant("bayesianoptimization", {"engine": "skopt"}, wins_within=20),
    Variant("cmaes", wins_within=100),
]


def random_history(stub, wanted, objective=None, count=WARM):
    """Finished trials at random points of the experiment's space, which it did not suggest itself."""
    other = experiment("random", wanted.spec.parameter_specs.parameters, {"random_state": 99})
    points = ask(stub, other, count=count)
    scores = map(objective, points) if objective else (number * 7 % 11 for number in range(count))
    return [trial(number, *pair) for number, pair in enumerate(zip(points, scores, strict=True))]


def key(point):
    return tuple(sorted(point.items()))


def point_of(message):
    return {each.name: each.value for each in message.spec.parameter_assignments.assignments}
