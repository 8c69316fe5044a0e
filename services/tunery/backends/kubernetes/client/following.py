"""Watches an experiment to its end, and tells an observer how it goes."""

import asyncio

from tunery.backends.client import Observer
from tunery.backends.kubernetes.api.http import Api
from tunery.backends.kubernetes.api.informer import Informer
from tunery.backends.kubernetes.api.resources import EXPERIMENTS, TRIALS, Object, is_deleting
from tunery.backends.kubernetes.client.lookup import as_experiment, trials_of
from tunery.backends.kubernetes.objects.parsing import read_trial
from tunery.controller.rules.experiment_rules import is_finished
from tunery.errors import PermanentError
from tunery.spec.model.experiment import Experiment
from tunery.spec.model.status import ExperimentStatus
from tunery.spec.model.trial import EXPERIMENT_LABEL, Trial

_SILENCE_SECONDS = 20.0
_NO_OPERATOR = (
    "waiting: no operator has taken the experiment up. Is Tunery's controller running, and does it watch "
    "this namespace?"
)


async def follow(
    api: Api, before: Object | None, submitted: Object, trials: list[Trial], observer: Observer
) -> Experiment:
    """`before` and `trials` are what the cluster held before the experiment was submitted."""
    told = {trial.name: trial.status.attempt for trial in trials if trial.status.outcome}
    namespace, name, uid = (submitted["metadata"][field] for field in ("namespace", "name", "uid"))
    stale = _stale_status(before, submitted)
    changes: asyncio.Queue[Object | None] = asyncio.Queue()

    def trial_changed(_before: Object | None, after: Object | None) -> None:
        if after:
            changes.put_nowait(after | {"kind": TRIALS.kind})

    def has_ended(experiment: Experiment) -> bool:
        return is_finished(experiment) and experiment.status != stale

    def report_trial(trial: Trial) -> None:
        if trial.status.outcome and told.get(trial.name, -1) < trial.status.attempt:
            told[trial.name] = trial.status.attempt
            observer.trial_finished(trial)

    informers = (
        Informer(
            api,
            EXPERIMENTS,
            [namespace],
            lambda _, after: changes.put_nowait(after),
            fields=f"metadata.name={name}",
        ),
        Informer(
            api, TRIALS, [namespace], trial_changed, labels=f"{EXPERIMENT_LABEL}={name}", trim=_if_finished
        ),
    )
    watches = [asyncio.create_task(informer.run()) for informer in informers]
    silence = asyncio.get_running_loop().call_later(_SILENCE_SECONDS, observer.notice, _NO_OPERATOR)
    try:
        await informers[0].filled()
        if not informers[0].get(namespace, name):
            changes.put_nowait(None)
        while True:
            changed = await changes.get()
            if changed and changed["kind"] == TRIALS.kind:
                report_trial(read_trial(changed))
                continue
            if not changed or changed["metadata"]["uid"] != uid or is_deleting(changed):
                raise PermanentError(f"{name} was deleted before it ended")
            experiment = as_experiment(changed)
            if experiment.status.conditions and (not experiment.status.outcome or has_ended(experiment)):
                silence.cancel()
            if has_ended(experiment):
                break
            observer.experiment_changed(experiment)
    finally:
        silence.cancel()
        for watch in watches:
            watch.cancel()
        await asyncio.gather(*watches, return_exceptions=True)
    if len(told) < experiment.status.trials or any(trial.status.is_interrupted for trial in trials):
        # The watch of the trials can be behind that of their experiment.
        for trial in await trials_of(api, namespace, name):
            report_trial(trial)
    observer.experiment_changed(experiment)
    return experiment


def _stale_status(before: Object | None, submitted: Object) -> ExperimentStatus | None:
    """A status that records no budget looks final under any spec, until the operator has seen the edit."""
    if before is None or before["spec"] == submitted["spec"]:
        return None
    status = as_experiment(submitted).status
    return status if status.final_budget is None else None


def _if_finished(trial: Object) -> Object | None:
    return trial if read_trial(trial).status.outcome else None
