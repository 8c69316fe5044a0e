"""Neither a kill nor a full disk can be recorded, so they are added to a status on reading."""

from tunery.backends.local.store.activity import last_active
from tunery.backends.local.store.home import ExperimentFolder
from tunery.backends.local.store.locks import is_locked
from tunery.backends.local.store.state import StateFile
from tunery.controller.rules.timing import after_outage
from tunery.hints import command
from tunery.spec.model.experiment import Experiment
from tunery.spec.model.status import Condition, ExperimentStatus
from tunery.spec.model.trial import Trial
from tunery.timestamps import now_text


def live_experiment(folder: ExperimentFolder, state: StateFile, experiment: Experiment) -> Experiment:
    status, spec, name = experiment.status, experiment.spec, folder.name
    if is_locked(folder.lock):
        if not folder.home.is_full():
            return experiment
        message = f"the disk that holds {folder.home.path} is full; it goes on once there is room"
        return experiment.model_copy(update={"status": _waiting(status, "DiskFull", message)})
    if experiment.metadata.deletion_timestamp:
        message = f"no controller is running for it; {command('delete', name)} continues it"
    elif status.outcome:
        message = ""
    elif folder.halt.exists():
        spec = spec.model_copy(update={"desired_state": "Stopped"})
        message = (
            "it was stopped while the disk was full, so its end is not recorded. Once there is room, "
            f"{command('stop', name)} records it, and {command('resume', name)} continues it"
        )
    elif (held := status.true_condition("Waiting")) and held.reason == "InputsChanged":
        message = held.message
    else:
        message = f"no controller is running for it; {command('resume', name)} continues it"
    if status.start_time and not status.clock_stopped_at:
        status = after_outage(
            status, last_active(folder, status, list(state.unfinished_trials())), now_text()
        )
    status = _waiting(status, "Interrupted", message).model_copy(update={"services": None})
    if status.trials_running:
        ended = [each.name for each in state.unfinished_trials() if live_trial(folder, each) is not each]
        ended = ended[: status.trials_running]
        counts = {
            "trials_running": status.trials_running - len(ended),
            "trials_pending": status.trials_pending + len(ended),
            "running_trial_list": [each for each in status.running_trial_list if each not in ended],
            "pending_trial_list": list(dict.fromkeys([*status.pending_trial_list, *ended])),
        }
        status = status.model_copy(update=counts)
    return experiment.model_copy(update={"spec": spec, "status": status})


def _waiting(status: ExperimentStatus, reason: str, message: str) -> ExperimentStatus:
    conditions = [each for each in status.conditions if each.type != "Waiting"]
    if message:
        conditions.insert(-1, Condition(type="Waiting", reason=reason, message=message))
    return status.model_copy(update={"conditions": conditions})


def live_trial(folder: ExperimentFolder, trial: Trial) -> Trial:
    """The same object, unless it is recorded as running and has neither a process nor a controller."""
    status = trial.status
    if status.state != "Running" or is_locked(folder.lock):
        return trial
    if is_locked(folder.attempt_record(trial.name, status.attempt)):
        return trial
    message = f"it no longer runs; {command('resume', folder.name)} records its result or runs it again"
    conditions = [
        *(each for each in status.conditions if each.type not in ("Created", "Running", "Waiting")),
        Condition(type="Waiting", reason="Interrupted", message=message),
        Condition(type="Created", reason="TrialInterrupted", message=message),
    ]
    status = status.model_copy(update={"conditions": conditions, "start_time": None})
    return trial.model_copy(update={"status": status})
