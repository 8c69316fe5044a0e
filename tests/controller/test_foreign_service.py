"""A suggestion service that knows only Katib's fields skips ours without a word."""

from types import SimpleNamespace

import pytest

from tests.support import manifests
from tests.support.manifests import with_template
from tunery.controller.backend import ExperimentKey
from tunery.controller.cache import ExperimentCaches
from tunery.controller.clock import Clock
from tunery.controller.reconcilers.suggester import Suggester
from tunery.rpc.channel import open_channel
from tunery.rpc.server import Server, ServerOptions, Service
from tunery.spec.model.status import ServiceAddresses
from tunery_proto import api_pb2 as api
from tunery_proto.api_pb2_grpc import add_SuggestionServicer_to_server

LOSS = {"type": "minimize", "objectiveMetricName": "loss"}
EXTENSIONS = {
    "": {},
    "spec.objective.constraints": {"objective": LOSS | {"constraints": [{"metricName": "ms", "max": 1}]}},
    "spec.initialPoints": {"initialPoints": [{"x": "b"}]},
    "spec.warmStart": {"warmStart": {"results": [{"parameters": {"x": "a"}, "metrics": {"loss": 1}}]}},
}


class KatibsService:
    async def GetSuggestions(self, request, _):
        return api.GetSuggestionsReply(parameter_assignments=[{"assignments": [{"name": "x", "value": "a"}]}])

    async def ValidateAlgorithmSettings(self, request, _):
        return api.ValidateAlgorithmSettingsReply()


class OneExperiment:
    def __init__(self, stored):
        self.stored, self.created = stored, []

    async def experiment(self, key):
        return self.stored

    async def trials(self, experiment):
        for trial in self.created:
            yield trial

    async def create_trial(self, experiment, trial):
        self.created.append(trial)
        return trial


@pytest.mark.parametrize("field", EXTENSIONS)
async def test_no_trial_is_made_of_a_reply_that_ignored_an_extension(field):
    experiment = manifests.experiment(with_template({"command": ["true"]}, **EXTENSIONS[field]))
    backend = SimpleNamespace(documents=OneExperiment(experiment), open_channel=open_channel, clock=Clock())
    caches = ExperimentCaches(backend)
    cache = await caches.of(experiment)
    descriptor = api.DESCRIPTOR.services_by_name["Suggestion"]
    service = Service(descriptor, add_SuggestionServicer_to_server, KatibsService())
    async with Server([service], ServerOptions()) as server:
        cache.template = experiment.spec.trial_template
        cache.addresses = ServiceAddresses(suggestion=str(server.address))
        await Suggester(backend, caches, lambda key: None).reconcile(ExperimentKey.of(experiment))
        await caches.close()

    assert len(backend.documents.created) == (not field)
    if field:
        assert cache.service_state.failure.message.startswith(f"{field}: the service of ")
