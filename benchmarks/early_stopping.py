"""Epochs saved and final loss with early stopping, against the same searches without it.

Runs examples/early-stopping through `tunery run`. With one seed, random search tries the same points under
every rule, so the runs are paired. The epochs are those that the trials reported, so they include what a
trial trains before its SIGTERM arrives.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import mean

import yaml

EXAMPLE = Path(__file__).resolve().parents[1] / "examples" / "early-stopping"
RULES = (None, "medianstop", "asha")


def manifest(rule, seed):
    document = yaml.safe_load((EXAMPLE / "experiment.yaml").read_text())
    spec = document["spec"]
    spec["algorithm"]["algorithmSettings"] = [{"name": "random_state", "value": seed}]
    spec["trialTemplate"]["command"][:2] = [sys.executable, str(EXAMPLE / "train.py")]
    del spec["earlyStopping"]
    if rule:
        spec["earlyStopping"] = {"algorithmName": rule}
    return document


def search(rule, seed):
    """The epochs that were trained in all, and the best loss."""
    with tempfile.TemporaryDirectory() as folder:
        environment = {name: value for name, value in os.environ.items() if not name.startswith("TUNERY_")}

        def tunery(*arguments):
            command = [sys.executable, "-m", "tunery", *arguments, "--json"]
            done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
            if done.returncode:
                sys.exit(done.stderr)
            return json.loads(done.stdout)

        Path(folder, "experiment.yaml").write_text(json.dumps(manifest(rule, seed)))
        experiment = tunery("run", "experiment.yaml")
        trials = tunery("trials", experiment["metadata"]["name"])
    epochs = sum(int(observed(trial["status"], "epoch")["latest"]) for trial in trials)
    return epochs, float(observed(experiment["status"]["currentOptimalTrial"], "loss")["min"])


def observed(status, metric):
    return next(each for each in status["observation"]["metrics"] if each["name"] == metric)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=8)
    seeds = range(parser.parse_args().seeds)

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
