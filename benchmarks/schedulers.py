"""Hyperband and PBT against random search, for the same number of epochs, on models that really train.

    python -m benchmarks.schedulers {hyperband,pbt} [--pairs N] [--trainings N]

Both sides of a pair have the same data and seed, and four trials in flight. Hyperband pays for a promotion
from its first epoch, and is judged by its highest rung. PBT has a member for each of random search's
trainings, and about ten rounds. It needs benchmarks/search_quality/requirements.txt.
"""

import argparse
import heapq
import math
from collections import defaultdict
from dataclasses import replace
from itertools import islice

from benchmarks.search_quality.ours import parameter_spec, typed
from benchmarks.search_quality.trained import Trained
from benchmarks.tpe_quality import summary
from tests.support.suggestions import METRIC, experiment, integer
from tunery.suggestion.wire import read_experiment
from tunery_algorithms.algorithm import Batch
from tunery_algorithms.history import State, Trial
from tunery_algorithms.search import parse_search, suggest

IN_FLIGHT = 4
ROUNDS = 10


def searched(wanted, budget, cost, train):
    """Each proposal with its loss, until the next would overspend. A trial takes as long as it costs."""
    search = parse_search(read_experiment(wanted))
    trials, running, results, now, is_spent = [], [], [], 0, False
    while running or not is_spent:
        index, proposals = len(trials), ()
        if len(running) < IN_FLIGHT and not is_spent:
            proposals = suggest(search, trials, Batch(range(index, index + 1), accepts_fewer=True)).proposals
        for proposal in proposals:
            budget -= cost(proposal)
            if not (is_spent := budget < 0):
                trials.append(
                    Trial(f"trial-{index}", State.PENDING, proposal.assignments, {}, proposal.labels)
                )
                heapq.heappush(running, (now + cost(proposal), index, proposal))
        if not proposals:
            now, index, proposal = heapq.heappop(running)
            loss = train(trials[index].name, proposal)
            trials[index] = replace(trials[index], state=State.SUCCEEDED, metrics={METRIC: str(loss)})
            results.append((proposal, loss))
    return results


def best_of(training, point, epochs):
    losses = list(islice(training.train(typed(training.parameters, point)), epochs))
    return min(losses) if len(losses) == epochs else math.inf


def random_search(training, seed, trainings):
    wanted = experiment("random", map(parameter_spec, training.parameters), {"random_state": seed})
    results = searched(
        wanted, trainings, lambda _: 1, lambda _, each: best_of(training, each.assignments, training.epochs)
    )
    return min(loss for _, loss in results)


def hyperband(training, seed, trainings):
    def epochs(proposal):
        return int(proposal.assignments["epochs"])

    parameters = [*map(parameter_spec, training.parameters), integer("epochs", 1, training.epochs)]
    settings = {"resource_name": "epochs", "r_l": training.epochs, "random_state": seed}
    results = searched(
        experiment("hyperband", parameters, settings),
        trainings * training.epochs,
        epochs,
        lambda _, each: best_of(training, each.assignments, epochs(each)),
    )
    return min((-epochs(each), loss) for each, loss in results if loss < math.inf)[1]


def pbt(training, seed, trainings):
    epochs = round(training.epochs / ROUNDS)
    schedules, models = {"": []}, {}

    def train(name, proposal):
        # A generator cannot be copied, so a parent's second child gets its weights by training again.
        schedules[name] = schedule = [
            *schedules[proposal.parent],
            typed(training.parameters, proposal.assignments),
        ]
        if proposal.parent in models:
            (point, model), schedule = models.pop(proposal.parent), schedule[-1:]
        else:
            model = training.train(point := {})
        for values in schedule:
            point.update(values)
            losses = list(islice(model, epochs))
        models[name] = point, model
        return min(losses) if len(losses) == epochs else math.inf

    settings = {
        "suggestion_trial_dir": "/checkpoint",
        "n_population": trainings,
        "truncation_threshold": 0.25,
        "inherited_parameters": "width, layers",
        "random_state": seed,
    }
    wanted = experiment("pbt", map(parameter_spec, training.parameters), settings)
    return min(loss for _, loss in searched(wanted, trainings * training.epochs, lambda _: epochs, train))


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("scheduler", choices=("hyperband", "pbt"))
    parser.add_argument("--pairs", type=int, default=32)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--trainings", type=int, default=10, help="the budget, in full trainings")
    options = parser.parse_args()
    scheduler = {"hyperband": hyperband, "pbt": pbt}[options.scheduler]
    tasks = [each for each in Trained.tasks if scheduler is hyperband or not each.startswith("trees")]
    pairs = defaultdict(list)
    for seed in range(options.first_seed, options.first_seed + options.pairs):
        task = tasks[seed % len(tasks)]
        training = Trained().curves(task, seed)
        pair = [side(training, seed, options.trainings) for side in (scheduler, random_search)]
        print("{} {}: {:.4g}, and at random {:.4g}".format(task, seed, *pair), flush=True)
        for group in ("all", task.partition("-")[0]):
            pairs[group].append(pair)
    for group, each in pairs.items():
        print(f"{group}: {summary(each)}")


if __name__ == "__main__":
    main()
