"""Services that do not start. A shell stands in for Python, since it can hang at a known moment."""

import pytest

from tests.controller.documents import experiment
from tests.support.projects import until_exists
from tunery.backends.local.services import processes
from tunery.backends.local.store.home import Home
from tunery.errors import TemporaryError
from tunery.rpc import process


@pytest.fixture
async def services_running(tmp_path, monkeypatch):
    """Makes services, of which the suggestion service runs this script first."""
    folder = Home(tmp_path).folder("demo")
    folder.path.mkdir(parents=True)
    folder.service_log("suggestion").write_text("the words of an earlier process\n")
    made = processes.LocalServices(folder, "", lambda: None)

    def prepare(script):
        serve = f"cd {tmp_path}; if [ $4 = suggestion ]; then {script}; fi; echo 127.0.0.1:1; read end"
        monkeypatch.setattr(process, "PYTHON", ("sh", "-c", serve, "sh"))
        return made

    yield prepare
    await made.close()


async def test_a_slow_start_is_reported_and_goes_on(services_running, monkeypatch, tmp_path):
    made = services_running(f"echo >> starts; {until_exists('go')}")
    await made.db_manager()
    with monkeypatch.context() as impatient:
        impatient.setattr(processes, "_USUAL_START_SECONDS", 0.01)
        for _ in range(2):
            with pytest.raises(TemporaryError, match="the suggestion service is still starting"):
                await made.ensure(experiment())
    (tmp_path / "go").touch()

    assert (await made.ensure(experiment())).suggestion == "127.0.0.1:1"
    assert (tmp_path / "starts").read_text() == "\n"


@pytest.mark.parametrize(
    ("script", "cause"),
    [("kill -9 $$", "exit status 137"), ("echo no such module >&2; exit 1", "no such module")],
)
async def test_a_failed_start_gives_its_own_cause(services_running, script, cause):
    with pytest.raises(TemporaryError, match=f"the suggestion service does not start: {cause}"):
        await services_running(script).ensure(experiment())
