"""Pausing, stopping, limits and retries."""

import json
import sqlite3
from contextlib import closing

from tests.support.projects import is_alive, last_condition, state, until_exists
from tests.support.waiting import wait_until

FIRST_ENDS = "if mkdir first; then echo loss=1; else echo $$$$ >> pids; exec sleep 600; fi"


def test_stop_kills_the_trials_of_a_dead_controller_and_resume_goes_on(project):
    project.write(f"if [ -e resumed ]; then echo loss=2; exit; fi; {FIRST_ENDS}", parallelTrialCount=1)
    with project.running() as run:
        [pid] = project.wait_for_lines("pids", 1)
        run.kill()
        assert "it was stopped" in project.tunery("stop", "demo").stdout
        assert not is_alive(pid)
        run.wait()
    assert [state(trial) for trial in project.trials()] == ["Succeeded", "Killed"]

    project.touch("resumed")
    project.tunery("resume", "demo")
    wait_until(lambda: "budget" in last_condition(project.json("show", "demo"))["message"], "the end")
    assert [state(trial) for trial in project.trials()] == ["Succeeded"] * 3


def test_a_stop_before_any_result_is_told_as_such(project):
    project.write("echo >> starts; sleep 600", maxTrialCount=1)
    with project.running() as run:
        project.wait_for_lines("starts", 1)
        assert "demo is paused" in project.tunery("pause", "demo").stdout
        wait_until(lambda: "Paused" in project.tunery("list").stdout, "the pause")
        project.tunery("stop", "demo")
        assert run.wait() == 1

    assert "was stopped before it had a result" in project.lines("progress")[-1]


def test_a_running_experiment_takes_new_budgets_from_a_detached_run(project):
    script = f"echo >> starts; {until_exists('go')}; echo loss=1"
    project.write(script, maxTrialCount=1)
    with project.running() as run:
        project.wait_for_lines("starts", 1)
        assert "already running" in project.tunery("run", project.file, "--detach", status=2).stderr
        project.write(f": ; {script}", maxTrialCount=2)
        assert "differs in more" in project.tunery("run", project.file, "--detach", status=2).stderr
        project.write(script, maxTrialCount=2).tunery("run", project.file, "--detach")
        project.wait_for_lines("starts", 2)
        project.touch("go")
        assert run.wait() == 0


def test_a_trial_past_its_time_limit_fails_and_is_not_retried(project):
    project.write("echo loss=1; sleep 600", maxTrialCount=1, maxTrialDuration=1, maxTrialRetries=3).run(
        status=1
    )

    [trial] = project.trials()
    assert (last_condition(trial)["reason"], trial["status"]["attempt"]) == ("TrialTimedOut", 0)


def test_an_experiment_past_its_time_limit_ends_although_nothing_else_happens(project):
    experiment = project.write("sleep 600", maxDuration="3s").run(status=1)

    assert "its time limit of 3s is spent" in last_condition(experiment)["message"]
    assert not project.live_attempts()


def test_a_failed_trial_is_retried_and_only_its_last_attempt_is_scored(project):
    script = "echo >> runs; n=$(wc -l < runs); echo loss=$n; [ $n -eq 3 ]"
    project.write(script, maxTrialCount=2, parallelTrialCount=1, maxTrialRetries=2).run()

    fixed, hopeless = project.trials()
    assert (state(fixed), fixed["status"]["retries"], project.values(fixed)) == ("Succeeded", 2, ["3"])
    assert (state(hopeless), len(project.lines("runs"))) == ("Failed", 6)


def test_a_check_that_came_later_does_not_fail_a_stored_experiment(project):
    project.write("echo loss=1", maxTrialCount=1).run()
    with closing(sqlite3.connect(project.home / "experiments/demo/state.db")) as db, db:
        # Two strategies for one metric are refused at submission.
        strategies = json.dumps([{"name": "loss", "value": each} for each in ("min", "latest")])
        db.execute(
            "UPDATE experiment SET document = json_set(document, '$.spec.maxTrialCount', 2, "
            "'$.spec.objective.metricStrategies', json(?))",
            (strategies,),
        )
    project.tunery("resume", "demo")
    wait_until(lambda: project.json("show", "demo")["status"]["trialsSucceeded"] == 2, "the second trial")


def test_a_search_stopped_in_its_first_trial_goes_on_and_keeps_that_trials_files(project):
    script = f"if mkdir first; then echo saved; echo >> starts; {until_exists('never')}; fi; echo loss=1"
    project.write(script, maxTrialCount=2, parallelTrialCount=1).run("--detach")
    project.wait_for_lines("starts", 1)
    project.tunery("stop", "demo")
    project.run()

    stopped, later = project.trials()
    assert (state(stopped), stopped["status"]["attempt"], state(later)) == ("Succeeded", 1, "Succeeded")
    files = project.home / "experiments/demo/trials" / stopped["metadata"]["name"]
    assert "saved" in (files / "attempt-0/output.log").read_text()


def test_kill_and_exclude_do_not_set_an_interrupted_experiment_going(project):
    project.write(FIRST_ENDS, parallelTrialCount=1)
    with project.running() as run:
        [pid] = project.wait_for_lines("pids", 1)
        run.kill()
        ended, orphan = (trial["metadata"]["name"] for trial in project.trials())
        assert f"{orphan} has ended" in project.tunery("kill", orphan).stdout
        assert not is_alive(pid)
        run.wait()

    assert "no trial can be the best now" in project.tunery("exclude", ended).stdout
    shown = project.tunery("show", "demo").stdout
    assert "Interrupted" in shown
    assert "2/3 done: 1 succeeded, 1 killed; 1 excluded" in shown
    assert f"exclude {ended}" in shown
