"""Epochs saved and final loss with early stopping, against the same searches without it.

Runs examples/early-stopping through `tunery run`. With one seed, random search tries the same points under
every rule, so the runs are paired. The epochs are those that the trials reported, so they include what a
trial trains before its SIGTERM arrives.

With --equal-epochs, `bayesianoptimization` runs without early stopping and with `auto`. The second counts
only its first trials, as many as fit into the epochs of the first.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from itertools import accumulate
from pathlib import Path
from statistics import mean

import yaml

EXAMPLE = Path(__file__).resolve().parents[1] / "examples" / "early-stopping"
RULES = (None, "medianstop", "asha", "auto")
FULL_TRAININGS = 12


def manifest(rule, seed, **fields):
    document = yaml.safe_load((EXAMPLE / "experiment.yaml").read_text())
    spec = document["spec"]
    spec |= fields
    spec["algorithm"]["algorithmSettings"] = [{"name": "random_state", "value": seed}]
    spec["trialTemplate"]["command"][:2] = [sys.executable, str(EXAMPLE / "train.py")]
    del spec["earlyStopping"]
    if rule:
        spec["earlyStopping"] = {"algorithmName": rule}
    return document


def trials_of(document):
    """Each trial's epochs and best loss, in the order of their starts."""
    with tempfile.TemporaryDirectory() as folder:
        environment = {name: value for name, value in os.environ.items() if not name.startswith("TUNERY_")}

        def tunery(*arguments):
            command = [sys.executable, "-m", "tunery", *arguments, "--json"]
            done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
            if done.returncode:
                sys.exit(done.stderr)
            return json.loads(done.stdout)

        Path(folder, "experiment.yaml").write_text(json.dumps(document))
        experiment = tunery("run", "experiment.yaml")
        trials = tunery("trials", experiment["metadata"]["name"])
    statuses = [trial["status"] for trial in trials]
    return [
        (int(observed(each, "epoch")["latest"]), float(observed(each, "loss")["min"])) for each in statuses
    ]


def search(rule, seed):
    """The epochs that were trained in all, and the best loss."""
    epochs, losses = zip(*trials_of(manifest(rule, seed)), strict=True)
    return sum(epochs), min(losses)


def at_equal_epochs(seeds):
    print("| Seed | Best loss without stopping | With auto | Its trials | Its share of the epochs |")
    print("|---|---|---|---|---|")
    for seed in seeds:
        whole, stopped = (
            trials_of(
                manifest(rule, seed, algorithm={"algorithmName": "bayesianoptimization"}, maxTrialCount=count)
            )
            for rule, count in ((None, FULL_TRAININGS), ("auto", 3 * FULL_TRAININGS))
        )
        budget = sum(epochs for epochs, _ in whole)
        spent = [total for total in accumulate(epochs for epochs, _ in stopped) if total <= budget]
        without, with_auto = (min(loss for _, loss in each) for each in (whole, stopped[: len(spent)]))
        print(
            f"| {seed} | {without:.4f} | {with_auto:.4f} | {len(spent)} | {spent[-1] / budget:.0%} |",
            flush=True,
        )


def observed(status, metric):
    return next(each for each in status["observation"]["metrics"] if each["name"] == metric)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=8)
    parser.add_argument("--equal-epochs", action="store_true")
    options = parser.parse_args()
    seeds = range(options.seeds)
    if options.equal_epochs:
        at_equal_epochs(seeds)
        return

    results = {rule: [] for rule in RULES}
    for seed in seeds:
        for rule in RULES:
            results[rule].append(search(rule, seed))
            print(f"seed {seed}, {rule or 'none'}: epochs and loss {results[rule][-1]}", file=sys.stderr)

    print("| Rule | Epochs | Saved | Best loss | Same best loss | Largest rise in loss |")
    print("|---|---|---|---|---|---|")
    for rule, runs in results.items():
        epochs, losses = zip(*runs, strict=True)
        all_epochs, best_losses = zip(*results[None], strict=True)
        rises = [loss / best - 1 for loss, best in zip(losses, best_losses, strict=True)]
        print(
            f"| {rule or 'none'} | {mean(epochs):.0f} | {1 - sum(epochs) / sum(all_epochs):.0%} "
            f"| {mean(losses):.4f} | {rises.count(0)} of {len(rises)} | {max(rises):.1%} |"
        )


if __name__ == "__main__":
    main()
