"""The environment variables that every trial gets, wherever it runs."""

import json
import math

from tunery.spec.model.experiment import Experiment
from tunery.spec.model.trial import Trial


def trial_environment(experiment: Experiment, trial: Trial, db_manager_address: str) -> dict[str, str]:
    collector = trial.spec.metrics_collector
    path = collector.source.file_system_path if collector.source else None
    places = {"TUNERY_METRICS_PATH": path and path.path, "TUNERY_CHECKPOINT_DIR": experiment.checkpoint_dir}
    return {name: place for name, place in places.items() if place} | {
        "TUNERY_COLLECTOR": collector.kind,
        "KATIB_TRIAL_NAME": trial.name,
        "TUNERY_DB_MANAGER": db_manager_address,
        "TUNERY_PARAMS": json.dumps(typed_parameters(experiment, trial.parameters)),
    }


def typed_parameters(experiment: Experiment, assignments: dict[str, str]) -> dict[str, int | float | str]:
    """Numbers for the int, double and discrete parameters; text for the rest."""
    types = {each.name: each.parameter_type for each in experiment.spec.parameters}
    return {name: _typed(text, types.get(name, "categorical")) for name, text in assignments.items()}


def _typed(text: str, parameter_type: str) -> int | float | str:
    if parameter_type == "categorical":
        return text
    for number in (float,) if parameter_type == "double" else (int, float):
        try:
            value: int | float = number(text)
        except ValueError:
            continue
        if isinstance(value, int) or math.isfinite(value):
            return value
    return text
