"""What happens when a run is killed, interrupted, detached or repeated."""

import os
import signal
import sqlite3
from contextlib import closing

import pytest

from tests.support.projects import children, is_alive, state, until_exists, waiting
from tests.support.waiting import wait_until

NOTE_START = 'echo "$KATIB_TRIAL_NAME" >> starts'


def services_of(process):
    return {pid: command for pid, command in children(process.pid).items() if " serve " in command}


def test_after_kill_9_the_same_command_adopts_the_trials(project):
    script = (
        f"echo loss=3; {NOTE_START}; "
        f"if mkdir a; then {until_exists('while-away')}; echo loss=2; echo >> ends; "
        f"elif mkdir b; then {until_exists('while-away')}; echo loss=2; echo >> ends; exit 7; "
        f"else {until_exists('when-back')}; echo loss=2; fi"
    )
    project.write(script, maxTrialCount=5)
    with project.running() as first:
        name = project.wait_for_lines("starts", 3)[0]
        wait_until(lambda: project.json("metrics", name), "a point to be stored")
        services = services_of(first)
        first.kill()
    assert len(services) == 2
    wait_until(lambda: not any(map(is_alive, services)), "the services to exit by themselves")
    assert "no controller is running" in waiting(project.json("show", "demo"))
    project.touch("while-away")
    project.wait_for_lines("ends", 2)

    with project.running() as second:
        project.wait_for_lines("starts", 5)
        project.touch("when-back")
        assert second.wait() == 0

    trials = project.trials()
    assert sorted(project.lines("starts")) == sorted(trial["metadata"]["name"] for trial in trials)
    assert sorted(trial["status"]["exitCode"] for trial in trials) == [0, 0, 0, 0, 7]
    assert [project.values(trial) for trial in trials] == [["3", "2"]] * 5


def test_a_controller_killed_again_and_again_loses_and_doubles_nothing(project):
    project.write(f"{NOTE_START}; echo loss=2; echo loss=$1", maxTrialCount=60, parallelTrialCount=4)
    for _ in range(5):
        with project.running() as run:
            target = min(len(project.lines("starts")) + 3, 60)
            wait_until(lambda: len(project.lines("starts")) >= target, "more trials")  # noqa: B023
            run.kill()
    project.run()

    trials = project.trials()
    assert sorted(project.lines("starts")) == sorted(trial["metadata"]["name"] for trial in trials)
    assert [state(trial) for trial in trials] == ["Succeeded"] * 60
    with closing(sqlite3.connect(project.home / "metrics.db")) as db:
        counts = db.execute("SELECT COUNT(*) FROM observation_logs GROUP BY trial_name").fetchall()
    assert counts == [(2,)] * 60


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupt_stops_whole_groups_and_the_trials_run_again_for_free(project, number):
    script = "if [ -e resumed ]; then echo loss=5; else echo loss=0; sleep 600 & echo $! >> pids; wait; fi"
    project.write(script, maxTrialCount=2, maxFailedTrialCount=1)
    with project.running() as run:
        pids = project.wait_for_lines("pids", 2)
        run.send_signal(number)
        assert run.wait() == 130
    assert not any(map(is_alive, pids))
    before = [trial["spec"] for trial in project.trials()]
    assert "Interrupted" in project.tunery("list").stdout

    project.touch("resumed")
    experiment = project.run()

    trials = project.trials()
    assert [trial["spec"] for trial in trials] == before
    assert [project.values(trial) for trial in trials] == [["5"], ["5"]]
    assert experiment["status"]["currentOptimalTrial"]["observation"]["metrics"][0]["min"] == "5"
    assert project.tunery("logs", trials[0]["metadata"]["name"]).stdout == "loss=5\n"


def test_a_second_interrupt_kills_a_trial_that_ignores_sigterm(project):
    project.write("trap '' TERM; echo $$$$ >> pids; while :; do sleep 0.1; done", maxTrialCount=1)
    with project.running() as run:
        [pid] = project.wait_for_lines("pids", 1)
        run.send_signal(signal.SIGINT)
        wait_until(lambda: "Ctrl-C again" in "".join(project.lines("progress")), "the notice")
        run.send_signal(signal.SIGINT)
        assert run.wait() == 130
    wait_until(lambda: not is_alive(pid), "the trial to die")


def test_a_trial_that_exits_with_0_at_a_batch_systems_sigterm_has_not_finished(project):
    script = f"trap 'exit 0' TERM; echo loss=1; echo $PPID >> supervisors; {until_exists('never')}"
    with project.write(script, maxTrialCount=1).running() as run:
        os.kill(int(project.wait_for_lines("supervisors", 1)[0]), signal.SIGTERM)
        run.wait()

    assert [(state(trial), trial["status"]["exitCode"]) for trial in project.trials()] == [("Failed", 143)]


def test_trials_lost_with_the_machine_run_again(project):
    project.write(f"{NOTE_START}; {until_exists('rebooted')}; echo loss=1", maxTrialCount=1)
    with project.running():
        project.wait_for_lines("starts", 1)
    project.kill_trials()
    wait_until(lambda: not project.live_attempts(), "the trial to die")
    project.touch("rebooted")

    assert project.run()["status"]["trialsSucceeded"] == 1
    assert len(project.lines("starts")) == 2


def test_services_that_die_are_started_again(project):
    script = f"echo loss=2; {NOTE_START}; {until_exists('go')}; echo loss=1"
    project.write(script, maxTrialCount=4, parallelTrialCount=2)
    with project.running() as run:
        project.wait_for_lines("starts", 2)
        for pid in services_of(run):
            os.kill(pid, signal.SIGKILL)
        project.touch("go")
        assert run.wait() == 0

    assert [project.values(trial) for trial in project.trials()] == [["2", "1"]] * 4


def test_a_detached_run_goes_on_alone_and_a_second_run_is_refused(project):
    project.write(f"{NOTE_START}; {until_exists('go')}; echo loss=1", maxTrialCount=4)
    try:
        project.tunery("run", project.file, "--detach")
        project.wait_for_lines("starts", 3)
        refusal = project.tunery("run", project.file, status=2).stderr
        shown = project.tunery("show", "demo").stdout
    finally:
        project.touch("go")

    assert "demo is already running, in process" in refusal
    assert shown.count("unix:///") == 2
    wait_until(lambda: state(project.json("show", "demo")) == "Succeeded", "the experiment to end")
    assert len(project.lines("starts")) == 4


@pytest.mark.parametrize("controller_lives", [True, False])
def test_deleting_stops_the_trials_and_removes_points_and_files(project, controller_lives):
    project.write(name="kept", maxTrialCount=1).run()
    project.write("echo loss=1; if ! mkdir first; then echo $$$$ >> pids; exec sleep 600; fi")
    with project.running() as run:
        pids = project.wait_for_lines("pids", 2)
        wait_until(lambda: project.json("show", "demo")["status"]["trialsSucceeded"], "a trial to succeed")
        if not controller_lives:
            run.kill()
        project.tunery("delete", "demo")
        assert run.wait() == (1 if controller_lives else -signal.SIGKILL)

    assert not any(map(is_alive, pids))
    assert [path.name for path in (project.home / "experiments").iterdir()] == ["kept"]
    with closing(sqlite3.connect(project.home / "metrics.db")) as db:
        [(name,)] = db.execute("SELECT trial_name FROM observation_logs").fetchall()
    assert name.startswith("kept-")
