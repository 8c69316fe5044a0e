"""The local backend. The same suite runs on Kubernetes in tests/cluster/test_conformance.py."""

from contextlib import asynccontextmanager, closing

import pytest

from tests.backends.conformance.client_contract import ClientContract
from tests.backends.conformance.controller_contract import ControllerContract
from tests.support.projects import Project
from tunery.backends.client import Observer
from tunery.backends.local.client.submission import admit, store
from tunery.backends.local.services.processes import LocalServices
from tunery.backends.local.store.documents import LocalDocuments
from tunery.backends.local.store.home import Home
from tunery.backends.local.store.state import StateFile
from tunery.backends.local.trials.workloads import LocalWorkloads
from tunery.controller.backend import Backend
from tunery.timestamps import now_text


class LocalHost:
    def __init__(self, project):
        self._project = project
        self._home = Home.at(project.home)
        self._folder = self._home.folder("demo")
        self._services = LocalServices(self._folder, f"sqlite://{project.home}/metrics.db", lambda: None)

    async def submit(self, submission):
        with closing(store(admit(submission, self._home, None), Observer())) as state:
            return state.experiment()

    @asynccontextmanager
    async def backend(self):
        """The services run on through a restart, since each takes a second to start."""
        with closing(StateFile(self._folder.state)) as state:
            documents = LocalDocuments(self._folder, state, Observer(), lambda: None)
            workloads = LocalWorkloads(
                self._folder, state, self._services, lambda key: None, print, lambda: documents.current
            )
            with closing(workloads):
                yield Backend(documents, workloads, self._services)

    async def edit(self, key, max_trial_count):
        self._change("spec", max_trial_count=max_trial_count)

    async def delete(self, key):
        self._change("metadata", deletion_timestamp=now_text())

    def _change(self, part, **change):
        with closing(StateFile(self._folder.state)) as state:
            state.edit_experiment(
                lambda stored: stored.model_copy(
                    update={part: getattr(stored, part).model_copy(update=change)}
                )
            )

    async def has_workload(self, trial):
        return self._folder.trial(trial.name).exists() or bool(self._project.live_attempts())

    async def close(self):
        self._project.kill_trials()
        await self._services.close()


class TestForTheController(ControllerContract):
    @pytest.fixture
    async def host(self, tmp_path):
        host = LocalHost(Project(tmp_path))
        yield host
        await host.close()


class TestForTheUser(ClientContract):
    @pytest.fixture(scope="class")
    @classmethod
    def place(cls, tmp_path_factory):
        return {"home": tmp_path_factory.mktemp("home")}
