"""The best trial, and its parameters as a configuration."""

import json
from typing import Any

from tunery.errors import NotFound
from tunery.hints import command
from tunery.spec.model.experiment import Experiment
from tunery.spec.model.status import OptimalTrial
from tunery.spec.search.values import python_values, stored_choices


def best_of(experiment: Experiment) -> OptimalTrial:
    """Raises NotFound while there is none."""
    name, status = experiment.metadata.name, experiment.status
    if (best := status.current_optimal_trial) and best.best_trial_name:
        return best
    if not status.trials_finished:
        raise NotFound(f"{name} has no best trial: none has ended yet")
    raise NotFound(f"no trial of {name} has a result that can win; {command('trials', name)} says why")


def configuration(experiment: Experiment) -> dict[str, Any]:
    """The best trial's parameters, typed. A choice of `tune` that JSON cannot hold stays text."""
    texts = {each.name: each.value for each in best_of(experiment).parameter_assignments}
    values = python_values(experiment, texts, stored_choices(experiment))
    return {name: value if _fits_json(value) else texts[name] for name, value in values.items()}


def _fits_json(value: object) -> bool:
    try:
        json.dumps(value, allow_nan=False)
    except (TypeError, ValueError):
        return False
    return True
