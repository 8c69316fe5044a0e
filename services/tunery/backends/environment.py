"""The environment variables that every trial gets, wherever it runs."""

from tunery.spec.model.experiment import Experiment
from tunery.spec.model.trial import Trial
from tunery.spec.search.values import parameters_json


def trial_environment(experiment: Experiment, trial: Trial, db_manager_address: str) -> dict[str, str]:
    collector = trial.spec.metrics_collector
    path = collector.source.file_system_path if collector.source else None
    optional = {
        "TUNERY_METRICS_PATH": path and path.path,
        "TUNERY_CHECKPOINT_DIR": experiment.checkpoint_dir,
        "TUNERY_STEP_METRIC": trial.spec.objective.step_metric_name,
    }
    return {name: value for name, value in optional.items() if value} | {
        "TUNERY_COLLECTOR": "Push"
        if collector.kind == "File" and collector.trial_may_push
        else collector.kind,
        "KATIB_TRIAL_NAME": trial.name,
        "TUNERY_SEED": str(trial.seed),
        "TUNERY_DB_MANAGER": db_manager_address,
        "TUNERY_PARAMS": parameters_json(experiment, trial.parameters),
    }
