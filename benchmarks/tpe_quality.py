"""What TPE loses by modelling only a part of a long history, and whether it is as good as Optuna's.

    python -m benchmarks.tpe_quality {long,optuna} [--cases N] [--algorithm NAME] [--surrogates FOLDER]

`long` compares models of so many results with the model of all, after 1,000 and 3,000 trials. `optuna`
compares ours with Optuna's after 100. The cases are BBOB functions; with --surrogates, every third is a
recorded task. It needs benchmarks/search_quality/requirements.txt.
"""

import argparse
import math
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import numpy as np
import optuna
from scipy import stats

from benchmarks.search_quality.cases import TRAITS
from benchmarks.search_quality.ours import parameter_spec, typed
from benchmarks.search_quality.problem import Choice
from benchmarks.search_quality.surrogates import surrogate_families
from benchmarks.search_quality.synthetic import bbob
from tests.support.suggestions import METRIC, experiment
from tunery.suggestion.wire import read_experiment
from tunery_algorithms.algorithm import Batch
from tunery_algorithms.history import State, Trial
from tunery_algorithms.history.incremental import IncrementalHistory
from tunery_algorithms.search import parse_search, suggest

BUDGETS = (1000, 3000)
SHORT_BUDGET = 100


def problem_of(case, surrogates, dimensions):
    if surrogates and case % 3 == 2:
        family = surrogate_families(surrogates)[("lcbench", "xgboost")[case % 2]]
        return family.final(family.tasks[case % len(family.tasks)], case)
    return bbob(1 + 7 * case % 24, dimensions[case % len(dimensions)], TRAITS[case % 5], case)


def ours(algorithm, problem, seed, budget, modelled=None, earlier=()):
    """Each trial with its true loss. It goes on from the `earlier` ones."""
    wanted = experiment(algorithm, map(parameter_spec, problem.parameters), {"random_state": seed})
    search = parse_search(read_experiment(wanted))
    if modelled:
        search = replace(search, algorithm=type("Sized", (search.algorithm,), {"most_modelled": modelled}))
    run = list(earlier)
    history = IncrementalHistory(search.definition, search.space, (trial for trial, _ in run))
    for index in range(len(run), budget):
        (proposal,) = suggest(search, history, Batch(range(index, index + 1))).proposals
        outcome = problem.evaluate(typed(problem.parameters, proposal.assignments))
        state, metrics = (State.SUCCEEDED, {METRIC: str(outcome.observed)}) if outcome else (State.FAILED, {})
        trial = Trial(f"trial-{index}", state, proposal.assignments, metrics)
        history.add(trial)
        run.append((trial, outcome.true if outcome else math.inf))
    return run


def best(run):
    return min(loss for _, loss in run)


def optunas_best(algorithm, problem, seed):
    sampler = optuna.samplers.TPESampler(seed=seed, multivariate=algorithm != "tpe")
    study, losses = optuna.create_study(sampler=sampler), []
    for _ in range(SHORT_BUDGET):
        trial = study.ask()
        outcome = problem.evaluate({each.name: _asked(trial, each) for each in problem.parameters})
        # As we do, and Optuna does not, it is told that a failure is a bad point.
        study.tell(trial, outcome.observed if outcome else math.inf)
        losses.append(outcome.true if outcome else math.inf)
    return min(losses)


def _asked(trial, parameter):
    if isinstance(parameter, Choice):
        return trial.suggest_categorical(parameter.name, parameter.values)
    ask = trial.suggest_int if parameter.whole else trial.suggest_float
    return ask(parameter.name, parameter.low, parameter.high, log=parameter.log)


def pairs_of(options, problem, seed):
    """By comparison, the best loss of its two sides."""
    algorithm = options.algorithm
    if options.comparison == "optuna":
        own = best(ours(algorithm, problem, seed, SHORT_BUDGET))
        yield "ours against Optuna's", own, optunas_best(algorithm, problem, seed)
        return
    full = ours(algorithm, problem, seed, BUDGETS[-1], math.inf)
    for modelled in options.modelled:
        part = ours(algorithm, problem, seed, BUDGETS[-1], modelled, full[:modelled])
        for budget in (each for each in BUDGETS if each > modelled):
            yield f"{modelled} against all, after {budget}", best(part[:budget]), best(full[:budget])


def summary(pairs):
    one, other = np.maximum(pairs, 1e-8).T
    ratios = np.log(one / other)
    margin = stats.t.ppf(0.975, len(ratios) - 1) * stats.sem(ratios)
    middle, low, high = np.exp(ratios.mean() + np.array([0, -margin, margin]))
    counts = f"{sum(one < other)} better, {sum(one == other)} equal, {sum(one > other)} worse"
    return f"{counts}; {middle:.2f} times the loss ({low:.2f} to {high:.2f})"


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("comparison", choices=("long", "optuna"))
    parser.add_argument("--algorithm", choices=("tpe", "multivariate-tpe"), default="tpe")
    parser.add_argument("--cases", type=int, default=24)
    parser.add_argument("--dimensions", type=int, nargs="+", default=[4, 10, 6, 8])
    parser.add_argument("--modelled", type=int, nargs="+", default=[250, 1000])
    parser.add_argument("--surrogates", type=Path, help="a checkout of slds-lmu/yahpo_data")
    options = parser.parse_args()
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    pairs = defaultdict(list)
    for case in range(options.cases):
        for name, one, other in pairs_of(
            options, problem_of(case, options.surrogates, options.dimensions), case
        ):
            print(f"case {case}, {name}: {one:.5g} and {other:.5g}", flush=True)
            pairs[name].append((one, other))
    for name, each in pairs.items():
        print(f"{name}: {summary(each)}")


if __name__ == "__main__":
    main()
