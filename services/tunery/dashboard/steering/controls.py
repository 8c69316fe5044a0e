"""One viewer's controls. They act through that viewer's client, so the backend decides what is allowed."""

import time
from dataclasses import asdict

from pydantic import BaseModel, ValidationError

from tunery.backends.client import ExperimentClient, Rights
from tunery.backends.steering import failures_to_rerun
from tunery.dashboard.steering.offers import experiment_offers, trial_offers
from tunery.dashboard.steering.operations import carry_out
from tunery.dashboard.views import View
from tunery.errors import InvalidInput
from tunery.spec.model.experiment import Experiment

_RIGHTS_SECONDS = 30
_OF_THE_STATE = ("pause", "resume", "stop")


class _Request(BaseModel):
    operation: str
    values: list[tuple[str, str | None]] = []


class Controls:
    def __init__(self, client: ExperimentClient) -> None:
        self._client = client
        self._rights: dict[tuple[str, str], Rights] = {}
        self._rights_expire = 0.0
        self._failures: dict[tuple[str, str], tuple[object, bool]] = {}

    async def offers(self, namespace: str, name: str, trial_name: str) -> View:
        """For the trial, if one is named."""
        client = await self._within(namespace)
        if time.monotonic() >= self._rights_expire:
            self._rights, self._rights_expire = {}, time.monotonic() + _RIGHTS_SECONDS
        experiment = await client.experiment(name)
        rights = self._rights.get((namespace, name)) or await client.rights(name)
        self._rights[namespace, name] = rights
        if experiment.metadata.deletion_timestamp:
            return {"offers": []}
        trial = await client.trial(trial_name) if trial_name else None
        if trial:
            offers = trial_offers(experiment, trial)
        else:
            has_failures = await self._has_failures(client, namespace, experiment)
            offers = experiment_offers(experiment, has_failures=has_failures)
        allowed = (
            each for each in offers if (rights.set_state if each.operation in _OF_THE_STATE else rights.edit)
        )
        return {"offers": list(map(asdict, allowed))}

    async def act(self, namespace: str, name: str, trial_name: str, body: bytes) -> View:
        try:
            request = _Request.model_validate_json(body)
        except ValidationError:
            raise InvalidInput("expected JSON with an operation, and its values as pairs of text") from None
        client = await self._within(namespace)
        return {"answer": await carry_out(client, request.operation, name, trial_name, dict(request.values))}

    async def _has_failures(self, client: ExperimentClient, namespace: str, experiment: Experiment) -> bool:
        """Of those that a rerun would take. Trials are read only if the counts do not tell, and are new."""
        status, key = experiment.status, (namespace, experiment.metadata.name)
        failures = status.failures
        discarded = [status.trials_replaced or 0, status.trials_excluded or 0, status.trials_superseded or 0]
        if not failures or failures > sum(discarded):
            return bool(failures)
        basis = experiment.metadata.uid, failures, discarded, status.wishes
        if key not in self._failures or self._failures[key][0] != basis:
            self._failures[key] = basis, bool(await failures_to_rerun(client, experiment.metadata.name))
        return self._failures[key][1]

    async def _within(self, namespace: str) -> ExperimentClient:
        return await self._client.within(namespace) if namespace else self._client
