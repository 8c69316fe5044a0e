"""A trial's life, through `tunery run` and the real services."""

import json

from tests.support.projects import X, is_alive, last_condition, state, until_exists
from tests.support.waiting import wait_until


def observed(trial, name="loss"):
    return next(each for each in trial["status"]["observation"]["metrics"] if each["name"] == name)


def test_trials_that_exit_at_once_keep_their_metrics_and_the_best_is_found(project):
    experiment = project.write(maxTrialCount=40, parallelTrialCount=8).run()

    trials = project.trials()
    values = [trial["spec"]["parameterAssignments"][0]["value"] for trial in trials]
    assert [state(trial) for trial in trials] == ["Succeeded"] * 40
    assert [observed(trial)["min"] for trial in trials] == values
    assert len(set(values)) == 40
    best = experiment["status"]["currentOptimalTrial"]
    assert best["parameterAssignments"] == [{"name": "x", "value": min(values, key=float)}]
    assert last_condition(experiment)["reason"] == "ExperimentMaxTrialsReached"


def test_the_strategy_picks_the_point_that_stands_for_a_trial(project):
    objective = {
        "type": "minimize",
        "objectiveMetricName": "loss",
        "additionalMetricNames": ["acc"],
        "metricStrategies": [{"name": "loss", "value": "latest"}],
        "goal": 0.15,
    }
    script = "echo loss=0.5; echo loss=0.1 acc=7 >&2; printf loss=0.3"
    experiment = project.write(script, objective=objective, maxTrialCount=1).run()

    [trial] = project.trials()
    assert observed(trial) == {"name": "loss", "min": "0.1", "max": "0.5", "latest": "0.3"}
    assert observed(trial, "acc")["latest"] == "7"
    assert last_condition(experiment)["reason"] == "ExperimentMaxTrialsReached"


def test_reaching_the_goal_stops_the_trials_that_still_run(project):
    script = (
        f"if mkdir first; then {until_exists('pid')}; echo loss=0; "
        "else sleep 600 & echo $! > pid.new; mv pid.new pid; wait; fi"
    )
    objective = {"type": "minimize", "objectiveMetricName": "loss", "goal": 0}
    experiment = project.write(script, objective=objective, parallelTrialCount=2, maxTrialCount=50).run()

    assert last_condition(experiment)["reason"] == "ExperimentGoalReached"
    assert sorted(state(trial) for trial in project.trials()) == ["Killed", "Succeeded"]
    assert not is_alive(project.lines("pid")[0])


def test_a_failed_trial_tells_its_exit_status_and_last_lines(project):
    script = "echo loss=1; seq 100; echo 'out of cheese' >&2; exit 3"
    project.write(script, maxTrialCount=50, maxFailedTrialCount=2, parallelTrialCount=1)
    done = project.tunery("run", project.file, status=1)

    trials = project.trials()
    output = trials[0]["status"]["lastOutput"]
    assert [state(trial) for trial in trials] == ["Failed", "Failed"]
    assert last_condition(trials[0])["message"] == "exit status 3"
    assert output.endswith("\n99\n100\nout of cheese")
    assert "\n50\n" not in output
    assert "out of cheese" in done.stderr
    assert "maxFailedTrialCount is 2" in done.stdout
    assert project.values(trials[0]) == ["1"]


def test_an_experiment_without_a_usable_result_fails(project):
    script = "if mkdir first; then echo loss=nan; else echo val_loss=1; fi"
    experiment = project.write(script, maxTrialCount=2, parallelTrialCount=1).run(status=1)

    diverged, misnamed = project.trials()
    assert (state(diverged), state(misnamed)) == ("Succeeded", "MetricsUnavailable")
    assert "val_loss" in last_condition(misnamed)["message"]
    assert "no trial gave a usable value of loss" in last_condition(experiment)["message"]
    assert "currentOptimalTrial" not in experiment["status"]


def test_a_used_up_space_ends_the_experiment(project):
    x = {"name": "x", "parameterType": "int", "feasibleSpace": {"min": 1, "max": 10, "step": 3}}
    experiment = project.write(parameters=[x], maxTrialCount=None).run()

    assert last_condition(experiment)["reason"] == "ExperimentSuggestionEndReached"
    assert sorted(int(observed(trial)["min"]) for trial in project.trials()) == [1, 4, 7, 10]


def test_a_trial_gets_its_name_folder_parameters_and_literal_arguments(project):
    awkward = "a b 'c' \"d\" $(touch pwned) $$ $HOME"
    parameters = [
        X,
        {"name": "n", "parameterType": "int", "feasibleSpace": {"min": 2, "max": 2}},
        {"name": "text", "parameterType": "categorical", "feasibleSpace": {"list": [awkward]}},
    ]
    (project.folder / "train.py").write_text(
        "import json, os, sys\n"
        "json.dump([sys.argv[1:], dict(os.environ)], open('seen.json', 'w'))\n"
        "print('loss=1')\n"
    )
    template = {
        "command": ["python", "train.py", "${trialParameters.text}", "$(GREETING)"],
        "readsParams": True,
        "env": [
            {"name": "GREETING", "value": "n is ${trialParameters.n}"},
            {"name": "odd.name", "value": "y"},
        ],
    }
    project.write(parameters=parameters, template=template, maxTrialCount=1).run()

    name = project.trials()[0]["metadata"]["name"]
    arguments, env = json.loads((project.folder / "seen.json").read_text())
    assert arguments == [awkward, "n is 2"]
    assert (env["KATIB_TRIAL_NAME"], env["odd.name"]) == (name, "y")
    assert env["TUNERY_DB_MANAGER"].startswith("unix:///")
    assert env["TUNERY_TRIAL_DIR"] == str(project.home / "experiments" / "demo" / "trials" / name)
    values = json.loads(env["TUNERY_PARAMS"])
    assert (type(values["x"]), values["n"], values["text"]) == (float, 2, awkward)


def test_what_a_trial_leaves_running_is_killed(project):
    project.write("sleep 600 & echo $! > pid; echo loss=1", maxTrialCount=1).run()

    wait_until(lambda: not is_alive(project.lines("pid")[0]), "the stray process to end")


def test_a_trial_that_kills_its_own_group_fails_and_is_not_run_again(project):
    project.write("echo started >> starts; kill -9 0", maxTrialCount=1).run(status=1)

    assert state(project.trials()[0]) == "Failed"
    assert project.lines("starts") == ["started"]


def test_the_recorded_seed_repeats_the_search(project):
    seed = project.write(parallelTrialCount=1).run()["status"]["seed"]
    algorithm = {"algorithmName": "random", "algorithmSettings": [{"name": "random_state", "value": seed}]}
    project.write(name="again", algorithm=algorithm, parallelTrialCount=1).run()
    project.write(name="afresh", parallelTrialCount=1).run()

    first, again, afresh = (
        [trial["spec"]["parameterAssignments"] for trial in project.trials(name)]
        for name in ("demo", "again", "afresh")
    )
    assert first == again != afresh
