"""The backend that the controller's own tests run on keeps the same contract as the real ones."""

from contextlib import asynccontextmanager

import pytest

from tests.backends.conformance.controller_contract import ControllerContract
from tests.backends.conformance.program import LOSSES
from tests.support.memory.clock import ManualClock
from tests.support.memory.documents import MemoryDocuments
from tests.support.memory.services import memory_services
from tests.support.memory.workloads import MemoryWorkloads
from tunery.controller.backend import Backend, Phase
from tunery.metrics.source import Point


class ScriptedWorkloads(MemoryWorkloads):
    """Each look takes a workload one phase further through the program."""

    async def inspect(self, trial):
        workload, run, act = await super().inspect(trial), self.run_of(trial), trial.parameters["x"]
        if workload.phase is Phase.PENDING:
            run.phase = Phase.RUNNING
            run.points += [Point(self._clock.now(), "loss", loss) for loss in LOSSES[act]]
        elif workload.phase is Phase.RUNNING and (act == "fail" or run.signalled):
            run.phase, run.exit_code, run.last_output = Phase.FAILED, 3, "it broke"
        elif workload.phase is Phase.RUNNING and act != "wait":
            run.phase, run.exit_code = Phase.SUCCEEDED, 0
        return workload


class MemoryHost:
    def __init__(self, services, like_a_cluster):
        clock = ManualClock()
        self._documents = MemoryDocuments(clock, lambda key: None, like_a_cluster=like_a_cluster)
        self._workloads = ScriptedWorkloads(clock, queued=True)
        self._services = services

    async def submit(self, submission):
        return self._documents.submit(submission.experiment)

    @asynccontextmanager
    async def backend(self):
        yield Backend(self._documents, self._workloads, self._services)

    async def edit(self, key, max_trial_count):
        self._documents.edit(key, max_trial_count=max_trial_count)

    async def delete(self, key):
        self._documents.delete(key)

    async def has_workload(self, trial):
        return self._workloads.run_of(trial).present


class TestForTheController(ControllerContract):
    @pytest.fixture(params=[True, False], ids=["like a cluster", "like a file"])
    async def host(self, request, tmp_path):
        async with memory_services(tmp_path) as services:
            yield MemoryHost(services, like_a_cluster=request.param)
