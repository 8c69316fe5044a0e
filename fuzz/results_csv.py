"""Fuzzes the reading of a warm start's file: python fuzz/results_csv.py -max_total_time=300 CORPUS_FOLDER

Seed the folder with tables of lr, units, kind and loss, also in the forms of Optuna, Ray Tune and Weights &
Biases. Any bytes must give results that can be stored and learnt from, or a refusal.
"""

import json
import sys
import tempfile
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["tunery", "tunery_algorithms"]):
    from tunery.spec.files.results_csv import with_csv_results
    from tunery.spec.model.parse import parse_experiment
    from tunery.spec.model.problems import InvalidDocument
    from tunery.spec.search.definition import search_definition, search_space
    from tunery_algorithms.history import History

EXPERIMENT = parse_experiment(
    {
        "metadata": {"name": "fuzz"},
        "spec": {
            "objective": {"type": "minimize", "objectiveMetricName": "loss"},
            "parameters": [
                {"name": "lr", "parameterType": "double", "feasibleSpace": {"min": 0, "max": 1}},
                {"name": "units", "parameterType": "int", "feasibleSpace": {"min": 1, "max": 9999}},
                {"name": "kind", "parameterType": "categorical", "feasibleSpace": {"list": ["sgd", "0.10"]}},
            ],
            "parameterConditions": [{"parameter": "lr", "when": "kind", "in": ["sgd"]}],
            "warmStart": {"csv": "fuzz.csv"},
            "trialTemplate": {"command": ["true"]},
        },
    }
)
SCRATCH = tempfile.TemporaryDirectory()
FOLDER = Path(SCRATCH.name)


def check(content):
    (FOLDER / "fuzz.csv").write_bytes(content)
    try:
        experiment, _ = with_csv_results(EXPERIMENT, FOLDER)
    except InvalidDocument:
        return
    stored = parse_experiment(json.loads(json.dumps(experiment.to_dict(), allow_nan=False)))
    history = History(search_definition(stored), search_space(stored), ())
    assert len(history.results) == len(experiment.spec.warm_start.results) > 0


if __name__ == "__main__":
    atheris.Setup(sys.argv, check)
    atheris.Fuzz()
