"""Runs whose points go elsewhere, or cannot be stored for a while."""

import os
import signal

import pytest

from tests.support.databases import shared_server
from tests.support.projects import children, is_alive, state, until_exists, waiting
from tests.support.waiting import PATIENCE, wait_until

PASSWORD = "open-sesame"


@pytest.fixture
def mysql():
    server = shared_server("mysql")
    yield server
    if server.process.poll() is not None:
        server.start()


def test_with_the_database_down_a_trial_waits_with_the_reason_and_loses_nothing(project, mysql):
    database = mysql.new_database()
    database.sql(
        f"CREATE USER runner IDENTIFIED BY '{PASSWORD}'", f"GRANT ALL ON {database.name}.* TO runner"
    )
    url = database.url_as("runner", PASSWORD)
    script = f"echo loss=2; {until_exists('go')}; echo loss=1; echo >> ends"
    project.env["TUNERY_DB"] = url
    with project.write(script, maxTrialCount=1).running() as run:
        wait_until(lambda: database.sql("SHOW TABLES LIKE 'observation_logs'"), "the table")
        wait_until(lambda: database.sql("SELECT value FROM observation_logs"), "the first point")
        mysql.kill()
        project.touch("go")
        project.wait_for_lines("ends", 1)
        wait_until(lambda: "the DB manager" in waiting(project.json("show", "demo")), "the reason")
        assert state(project.trials()[0]) == "Running"
        mysql.start()
        assert run.wait() == 0

    [trial] = project.trials()
    assert project.values(trial) == ["2", "1"]
    del project.env["TUNERY_DB"]
    assert "waiting: trial demo-" in "".join(project.lines("progress"))
    assert "password is not stored" in project.tunery("metrics", trial["metadata"]["name"], status=2).stderr
    files = [path for path in project.folder.rglob("*") if path.is_file()]
    assert not [path for path in files if PASSWORD.encode() in path.read_bytes()]


@pytest.mark.parametrize("kind", ["Push", "TensorFlowEvent"])
def test_a_trial_that_pushes_keeps_its_db_manager_when_the_controller_is_killed(project, kind):
    push = "python -c 'import tunery; tunery.report(loss=0.5)'"
    script = f"echo >> starts; {until_exists('go')}; {push}; echo >> ends"
    project.write(script, maxTrialCount=1, metricsCollectorSpec={"collector": {"kind": kind}})
    with project.running() as run:
        project.wait_for_lines("starts", 1)
        services = {pid: line for pid, line in children(run.pid).items() if " serve " in line}
    [suggestion] = [pid for pid, line in services.items() if "serve suggestion" in line]
    wait_until(lambda: not is_alive(suggestion), "the suggestion service to exit")
    project.touch("go")
    project.wait_for_lines("ends", 1)
    wait_until(lambda: not any(map(is_alive, services)), "the DB manager to exit after the trial")

    assert project.run()["status"]["trialsSucceeded"] == 1
    assert project.values(project.trials()[0]) == ["0.5"]


def test_a_trial_that_pushes_reaches_the_next_db_manager_and_an_outage_is_reported(project, mysql):
    push = "python -c 'import tunery; tunery.report(loss=0.5)'"
    script = f"echo >> starts; {until_exists('go')}; {push}"
    project.write(script, maxTrialCount=1, metricsCollectorSpec={"collector": {"kind": "Push"}})
    url = mysql.new_database().url
    with project.running("--db", url) as run:
        project.wait_for_lines("starts", 1)
        [manager] = [pid for pid, line in children(run.pid).items() if "serve db-manager" in line]
    os.kill(manager, signal.SIGKILL)
    mysql.kill()
    project.touch("go")

    with project.running("--db", url) as run:
        wait_until(lambda: "connection to the database" in "".join(project.lines("progress")), "the reason")
        mysql.start()
        assert run.wait(PATIENCE) == 0
    assert project.values(project.trials()[0]) == ["0.5"]
