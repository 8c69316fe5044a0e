"""Experiments and trials as the cluster holds them, for showing."""

import asyncio
from collections.abc import Sequence

from tunery.backends.kubernetes.api.http import Api
from tunery.backends.kubernetes.api.resources import EXPERIMENTS, TRIALS, Object
from tunery.backends.kubernetes.objects.parsing import read_experiment, read_spec, read_trial
from tunery.errors import NotFound
from tunery.hints import command
from tunery.spec.model.experiment import Experiment
from tunery.spec.model.status import Condition
from tunery.spec.model.trial import EXPERIMENT_LABEL, Trial
from tunery_algorithms.text import did_you_mean


def not_installed(api: Api) -> NotFound:
    return NotFound(f"the cluster at {api.credentials.host} knows no experiments: install Tunery's chart")


def as_experiment(stored: Object) -> Experiment:
    """As the operator sees it: a faulty spec has a placeholder, and the status explains the fault."""
    spec, objection, _ = read_spec(stored)
    experiment = read_experiment(stored, spec)
    if objection and objection.reason == "RevisionRefused" and (status := experiment.status).outcome:
        waiting = Condition(type="Waiting", reason=objection.reason, message=str(objection))
        conditions = [*status.conditions[:-1], waiting, status.conditions[-1]]
        return experiment.with_status(status.model_copy(update={"conditions": conditions}))
    return experiment


async def stored_experiments(api: Api, namespace: str, **selection: bool) -> list[Object]:
    try:
        return await api.items(EXPERIMENTS, namespace, **selection)
    except NotFound:
        raise not_installed(api) from None


async def stored_experiment(api: Api, namespace: str, name: str) -> Object:
    if name and (stored := await api.find(EXPERIMENTS, namespace, name)):
        return stored
    names = [
        each["metadata"]["name"] for each in await stored_experiments(api, namespace, metadata_only=True)
    ]
    raise NotFound(f"there is no experiment {name}{did_you_mean(name, names)} in the namespace {namespace}")


async def trials_of(api: Api, namespace: str, name: str) -> list[Trial]:
    """Oldest first. Katib's trials have no index, and are older than any of ours."""
    trials = map(read_trial, await api.items(TRIALS, namespace, labels=f"{EXPERIMENT_LABEL}={name}"))
    return sorted(trials, key=lambda trial: (trial.index, trial.metadata.creation_timestamp, trial.name))


async def trials_named(api: Api, namespace: str, names: Sequence[str]) -> list[Trial]:
    """Those of them that exist."""
    found = await asyncio.gather(*(api.find(TRIALS, namespace, name) for name in names if name))
    return [read_trial(each) for each in found if each]


async def named_trial(api: Api, namespace: str, name: str) -> Trial:
    if name and (stored := await api.find(TRIALS, namespace, name)):
        return read_trial(stored)
    names = [
        each["metadata"]["name"] for each in await stored_experiments(api, namespace, metadata_only=True)
    ]
    listing = f"{command('trials', name if name in names else 'EXPERIMENT', kube=True)} lists them"
    raise NotFound(f"there is no trial {name} in the namespace {namespace}; {listing}")
