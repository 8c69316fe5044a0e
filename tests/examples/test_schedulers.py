"""Hyperband, PBT and early stopping through `tunery run`, with trials that are shell scripts."""

import sys
from collections import defaultdict

import pytest

from tests.support.projects import X, last_condition, state, until_exists

PARENT = "pbt.suggestion.katib.kubeflow.org/parent"

PUSH = """
import os, sys
import grpc
from tunery_proto import api_pb2 as api, api_pb2_grpc

log = {"metric_logs": [{"metric": {"name": "loss", "value": value}} for value in sys.argv[1:]]}
request = api.ReportObservationLogRequest(trial_name=os.environ["KATIB_TRIAL_NAME"], observation_log=log)
with grpc.insecure_channel(os.environ["TUNERY_DB_MANAGER"], [("grpc.enable_http_proxy", 0)]) as channel:
    api_pb2_grpc.DBManagerStub(channel).ReportObservationLog(request)
"""


def algorithm(name, **settings):
    written = [{"name": setting, "value": str(value)} for setting, value in settings.items()]
    return {"algorithmName": name, "algorithmSettings": written}


def parameters(trial):
    return {each["name"]: each["value"] for each in trial["spec"]["parameterAssignments"]}


def test_a_pbt_child_starts_from_its_parents_checkpoint(project):
    script = 'echo $KATIB_TRIAL_NAME >> "$2/lineage"; cp "$2/lineage" $KATIB_TRIAL_NAME; echo loss=$1'
    project.write(
        template={"command": ["sh", "-c", script, "sh", "${trialParameters.x}", "/saved/model"]},
        algorithm=algorithm(
            "pbt", suggestion_trial_dir="/saved/model/", n_population=5, truncation_threshold=0.4
        ),
        maxTrialCount=20,
        parallelTrialCount=7,
    ).run()

    parents = {trial["metadata"]["name"]: trial["spec"]["labels"].get(PARENT) for trial in project.trials()}
    for name, parent in parents.items():
        assert project.lines(name) == [*(project.lines(parent) if parent else []), name]
    assert sorted(len(project.lines(name)) for name in parents) == sorted([1, 2, 3, 4] * 5)


def test_a_pbt_search_whose_trials_save_nothing_fails_and_says_so(project):
    experiment = project.write(
        template={"command": ["sh", "-c", "echo loss=$1", "sh", "${trialParameters.x}", "/saved"]},
        algorithm=algorithm("pbt", suggestion_trial_dir="/saved", n_population=5, truncation_threshold=0.4),
        maxTrialCount=50,
        parallelTrialCount=1,
    ).run(status=1)

    assert "is empty, so it would train from nothing" in last_condition(experiment)["message"]
    reasons = [last_condition(trial)["reason"] for trial in project.trials()]
    assert reasons == ["TrialSucceeded"] * 5 + ["CheckpointMissing"] * 5


def test_hyperband_finishes_at_an_odd_parallelism_though_trials_fail(project):
    script = "case $1 in 0.[2468]*) exit 1;; esac; echo loss=$1"
    epochs = {"name": "epochs", "parameterType": "int", "feasibleSpace": {"min": "1", "max": "1"}}
    experiment = project.write(
        template={"command": ["sh", "-c", script, "sh", "${trialParameters.x}", "${trialParameters.epochs}"]},
        algorithm=algorithm("hyperband", resource_name="epochs", r_l=4, eta=2, random_state=1),
        parameters=[X, epochs],
        maxTrialCount=40,
        maxFailedTrialCount=40,
        parallelTrialCount=5,
    ).run()

    assert last_condition(experiment)["reason"] == "ExperimentMaxTrialsReached"
    ladders = defaultdict(list)
    for trial in project.trials():
        ladders[parameters(trial)["x"]].append((parameters(trial)["epochs"], state(trial)))
    assert [("1", "Succeeded"), ("2", "Succeeded"), ("4", "Succeeded")] in ladders.values()
    assert {len(ladder) for ladder in ladders.values() if ladder[0][1] == "Failed"} == {1}


@pytest.mark.parametrize(
    ("collector", "stopping"),
    [
        ("StdOut", algorithm("medianstop", min_trials_required=1, start_step=2)),
        ("Push", algorithm("asha", min_trials_required=2)),
    ],
    ids=["printed-medianstop", "pushed-asha"],
)
def test_a_trial_older_than_any_rule_is_stopped_with_time_to_save_and_keeps_its_points(
    project, collector, stopping
):
    (project.folder / "push.py").write_text(PUSH)
    report = f"{sys.executable} push.py" if collector == "Push" else r"printf 'loss=%s\n'"
    script = f"""
        echo x is $1
        if mkdir slow; then
            trap "sleep 0.2; {report} 7; touch saved; exit 1" TERM
            {report} 9 8; touch reported; {until_exists("never")}
        else
            {until_exists("reported")}; {report} 2 1
        fi
    """
    experiment = project.write(
        script,
        earlyStopping=stopping,
        metricsCollectorSpec={"collector": {"kind": collector}},
        maxTrialCount=2,
    ).run()

    trials = {state(trial): trial for trial in project.trials()}
    assert trials.keys() == {"Succeeded", "EarlyStopped"}
    stopped = trials["EarlyStopped"]
    assert "the best loss by evaluation 2 was 8" in last_condition(stopped)["message"]
    assert (project.folder / "saved").exists()
    assert project.values(stopped) == ["9", "8", "7"]
    assert stopped["status"]["observation"]["metrics"] == [
        {"name": "loss", "min": "7", "max": "9", "latest": "7"}
    ]
    assert (state(experiment), experiment["status"]["trialsEarlyStopped"]) == ("Succeeded", 1)
