"""The BBOB functions, each shifted and rotated by its instance, with a trait of real tuning added."""

import ioh
import numpy as np

from benchmarks.search_quality.problem import Choice, Number, Outcome, Problem

_BOUND = 5.0
_LEVELS = 4
_FAILING_SHARE = 0.3


def bbob(function, dimensions, trait, seed):
    """The loss is the distance from the optimal value."""
    generator = np.random.default_rng([function, dimensions, seed])
    used = max(2, dimensions // 2) if trait == "irrelevant" else dimensions
    total = max(dimensions, used + 2) if trait == "irrelevant" else dimensions
    instance = ioh.get_problem(function, instance=seed + 1, dimension=used)
    parameters = [_parameter(axis, trait) for axis in range(total)]
    axes = generator.permutation(total)[:used]
    # Shuffled, so that a category's position says nothing about it.
    levels = [generator.permutation(np.linspace(-3, 3, _LEVELS)) for _ in range(total)]

    sample = generator.uniform(-_BOUND, _BOUND, (200, used))
    typical = np.median(instance(sample)) - instance.optimum.y
    # Trials fail beyond a plane, on the side away from the optimum.
    normal = generator.normal(size=used)
    normal *= -np.sign(normal @ instance.optimum.x)
    edge = np.quantile(sample @ normal, 1 - _FAILING_SHARE)

    def evaluate(point):
        values = [point[each.name] for each in parameters]
        x = np.array([levels[axis][int(v)] if isinstance(v, str) else v for axis, v in enumerate(values)])
        x = x[axes].astype(float)
        if trait == "failing" and x @ normal > edge:
            return None
        loss = instance(x) - instance.optimum.y
        if trait != "noisy":
            return Outcome(loss, loss)
        return Outcome(loss * generator.lognormal(0, 0.1) + generator.normal(0, 0.01 * typical), loss)

    return Problem(parameters, evaluate)


def _parameter(axis, trait):
    name = f"x{axis}"
    if trait == "mixed" and axis % 3 == 1:
        return Choice(name, tuple(map(str, range(_LEVELS))))
    if trait == "mixed" and axis % 3 == 2:
        return Number(name, -int(_BOUND), int(_BOUND), whole=True)
    return Number(name, -_BOUND, _BOUND)
