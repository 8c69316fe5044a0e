"""What defaults and warm starts are worth: a search that has them, beside the same search without."""

import math
import sys
from dataclasses import replace
from functools import partial
from random import Random

from benchmarks.search_quality.comparison import Pair, Tally
from benchmarks.search_quality.problem import Choice
from benchmarks.search_quality.through_optimizer import ThroughOptimizer

_SOURCE_TRIALS = 60
_COLD = "gp"


def _drawn(parameter, rng):
    if isinstance(parameter, Choice):
        return rng.choice(parameter.values)
    return _at(parameter, rng.random())


def _at(number, share):
    scale, back = (math.log, math.exp) if number.log else (float, float)
    value = back(scale(number.low) + share * (scale(number.high) - scale(number.low)))
    return min(max(round(value) if number.whole else value, number.low), number.high)


def _mirrored(parameter, value):
    if isinstance(parameter, Choice):
        return parameter.values[parameter.values.index(value) - 1]
    scale = math.log if parameter.log else float
    low, high = scale(parameter.low), scale(parameter.high)
    return _at(parameter, (high - scale(value)) / (high - low))


def guess(pick, count, case):
    """The best or the worst of so many random points."""
    problem, rng = case.problem(), Random(case.seed)
    points = [{each.name: _drawn(each, rng) for each in problem.parameters} for _ in range(count)]
    return {"defaults": pick(points, key=lambda point: problem.evaluate(point).true)}


def _earlier_search(case, *, other_task, mirrors=False):
    """A search by TPE. With `mirrors`, about half of its parameters act the other way round."""
    rng, tasks = Random(case.seed), case.source.tasks
    half = tasks[tasks.index(case.task) % 2 :: 2]
    task = rng.choice([each for each in half if each != case.task]) if other_task else case.task
    problem = replace(case, task=task).problem()
    turned = [each for each in problem.parameters if mirrors and rng.random() < 0.5]
    search = ThroughOptimizer(problem.parameters, case.seed + 1, algorithm="tpe")
    for number in range(_SOURCE_TRIALS):
        (point,) = search.ask(1)
        point = {each.name: _drawn(each, rng) for each in problem.parameters} | point
        point |= {each.name: _mirrored(each, point[each.name]) for each in turned}
        search.tell(number, problem.evaluate(point).observed)
    return {"warm_start": search.optimizer.result}


# Each with its options, and its comparisons: after so many trials with it, and so many without.
VARIANTS = {
    "another-seed": (lambda case: {"seed": case.seed + 5000}, [(60, 60)]),
    "good-defaults": (partial(guess, min, 100), [(15, 15), (15, 30)]),
    "very-good-defaults": (partial(guess, min, 2000), [(15, 30)]),
    "bad-defaults": (partial(guess, max, 100), [(60, 60)]),
    "same-task": (partial(_earlier_search, other_task=False), [(15, 15), (15, 30)]),
    "related-task": (partial(_earlier_search, other_task=True), [(15, 15), (30, 30)]),
    "unrelated-task": (partial(_earlier_search, other_task=True, mirrors=True), [(15, 15), (60, 60)]),
}


def _informed(options, parameters, seed):
    return ThroughOptimizer(parameters, **{"seed": seed} | options)


def run(traces, cases, names):
    for case in cases:
        traces.ensure(_COLD, ThroughOptimizer, case)
        for name in names:
            if not traces.get(name, case):
                print(name, case, file=sys.stderr)
                options, comparisons = VARIANTS[name]
                trials = max(with_it for with_it, _ in comparisons)
                traces.ensure(name, partial(_informed, options(case)), replace(case, trials=trials))


def table(traces, cases, names):
    """Markdown. The brackets hold 95% intervals."""
    rows = [["With", "Trials", "Trials without", "Better in"], ["---"] * 4]
    for name in names:
        for with_it, without in VARIANTS[name][1]:
            pairs = [
                Pair(case, informed[:with_it], cold[:without])
                for case in cases
                if (informed := traces.get(name, case)) and (cold := traces.get(_COLD, case))
            ]
            rows.append([name.replace("-", " "), str(with_it), str(without), str(Tally.of(pairs))])
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)
