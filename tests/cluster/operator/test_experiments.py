"""An experiment's life on a cluster. The experiments run side by side."""

import json
import re
import subprocess
import urllib.request

import pytest

from tests.support.cluster import condition
from tests.support.cluster_manifests import experiment
from tests.support.cluster_release import RESTRICTED
from tests.support.cluster_trials import (
    FOREVER,
    assigned,
    container,
    ended_trial,
    job,
    observed,
    one_trial,
    outcome,
    running_pod,
    stored_values,
    trial_of,
    waiting,
)
from tests.support.outside import program

REPORT = "echo loss=${trialParameters.x}"
PARENT = "pbt.suggestion.katib.kubeflow.org/parent"


def settings(name, **values):
    listed = [{"name": key, "value": str(value)} for key, value in values.items()]
    return {"algorithmName": name, "algorithmSettings": listed}


def config_map(name, workload, labels=None):
    metadata = {"name": name, "labels": labels or {}}
    return {
        "apiVersion": "v1",
        "kind": "ConfigMap",
        "metadata": metadata,
        "data": {"job": json.dumps(workload)},
    }


def from_config_map(name, **source):
    return experiment(name, maxTrialCount=1, trialTemplate={"configMap": {"templatePath": "job", **source}})


def stopped_early(name, *, retain):
    """The grid's first trial is good and the second is not. That one never ends by itself."""
    script = f"{REPORT}; {REPORT}; [ ${{trialParameters.x}} = 1 ] && exit; {FOREVER}"
    return one_trial(
        name,
        job(container(script), backoffLimit=6),
        {"retain": retain},
        parameters=[{"name": "x", "parameterType": "int", "feasibleSpace": {"min": "1", "max": "2"}}],
        algorithm={"algorithmName": "grid"},
        earlyStopping=settings("medianstop", min_trials_required=1, start_step=2),
        maxTrialCount=2,
        parallelTrialCount=2,
    )


@pytest.fixture(scope="module")
def started(cluster, release):
    shared = {"katib.kubeflow.org/component": "trial-templates"}
    release.namespace.apply(config_map("shared", job(container("echo loss=0.25")), shared))
    queued = job(container(REPORT), suspend=True) | {
        "metadata": {"labels": {"kueue.x-k8s.io/queue-name": "gpus"}}
    }
    with cluster.namespace() as namespace:
        namespace.apply(
            experiment("lasting", resumePolicy="LongRunning", maxTrialCount=1),
            one_trial("queued", queued),
            one_trial("endless", job(container(f"echo loss=1; {FOREVER}"))),
            stopped_early("stopped", retain=False),
            stopped_early("stopped-kept", retain=True),
            from_config_map("shared", configMapName="shared", configMapNamespace=release.namespace.name),
            from_config_map("own", configMapName="own"),
        )
        yield namespace


def test_a_live_suggestion_pod_answers_grpcurl_through_a_port_forward(started):
    started.finished("lasting")
    space = {"name": "x", "parameterType": "INT", "feasibleSpace": {"min": "1", "max": "9"}}
    spec = {
        "algorithm": {"algorithmName": "random"},
        "objective": {"type": "MINIMIZE", "objectiveMetricName": "loss"},
        "parameterSpecs": {"parameters": [space]},
    }
    request = {"experiment": {"name": "e", "spec": spec}, "currentRequestNumber": 2, "totalRequestNumber": 2}
    with started.port_forward("service/lasting-random", 6789) as address:
        call = ["-plaintext", "-d", json.dumps(request), address, "api.v1.beta1.Suggestion/GetSuggestions"]
        reply = subprocess.run([program("grpcurl"), *call], capture_output=True, check=True).stdout
    assert [value in "123456789" for value in re.findall(r'"value": "(.+)"', reply.decode())] == [True, True]


def test_a_finished_experiment_is_left_alone_until_its_budget_is_raised(started):
    started.finished("lasting")
    started.wait(lambda: started.get("suggestion", "lasting")["status"]["suggestionCount"] == 1, "the count")
    (trial,) = started.trials("lasting")
    assert "kind" not in trial["spec"]["metricsCollector"]["collector"]
    before = started.get("experiment", "lasting")
    assert before["metadata"]["generation"] == 1
    started.patch("experiment", "lasting", {"spec": {"maxTrialCount": 2}})
    started.wait(
        lambda: started.get("experiment", "lasting")["status"]["trialsSucceeded"] == 2, "a new trial"
    )
    started.finished("lasting")
    version = started.get("trial", trial["metadata"]["name"])["metadata"]["resourceVersion"]
    assert version == trial["metadata"]["resourceVersion"]


def test_a_queued_workload_counts_as_pending(started):
    assert "its Job waits in the queue gpus" in waiting(started, "queued", "WorkloadSuspended")
    status = started.get("experiment", "queued")["status"]
    assert (status["trialsPending"], status["trialsRunning"]) == (1, 0)
    started.patch("job", status["pendingTrialList"][0], {"spec": {"suspend": False}})
    started.finished("queued")
    started.wait_for("suggestion", "queued", "Succeeded")
    assert not started.items("deployments,services", "katib.kubeflow.org/suggestion=queued")


def test_templates_come_from_the_own_namespace_or_the_operators_labelled_config_maps(started):
    assert f"there is no ConfigMap {started.name}/own" in waiting(started, "own", "TemplateMissing")
    started.apply(config_map("own", job(container("echo loss=0.5"))))
    assert observed(ended_trial(started, "shared"))["latest"] == "0.25"
    assert observed(ended_trial(started, "own"))["latest"] == "0.5"


@pytest.mark.parametrize(("name", "pods_left"), [("stopped", 0), ("stopped-kept", 2)])
def test_a_poor_trial_is_stopped_early_and_keeps_its_result(started, name, pods_left):
    started.finished(name)
    results = {assigned(trial): (outcome(trial)[0], observed(trial)["min"]) for trial in started.trials(name)}
    assert results == {"1": ("Succeeded", "1"), "2": ("EarlyStopped", "2")}

    def none_running():
        pods = started.items("pods", f"katib.kubeflow.org/experiment={name}")
        return len(pods) == pods_left and all(
            pod["status"]["phase"] in ("Succeeded", "Failed") for pod in pods
        )

    started.wait(none_running, "no pod to be left running")


def test_an_edit_of_a_frozen_field_holds_the_experiment_until_it_is_undone(started):
    running_pod(started, "endless")

    def set_maximum(value):
        path = "/spec/parameters/0/feasibleSpace/max"
        started.patch("experiment", "endless", [{"op": "replace", "path": path, "value": value}])

    set_maximum("5")
    assert "spec.parameters[0].feasibleSpace.max: was 1, now 5" in waiting(started, "endless", "SpecEdited")
    set_maximum(1.0)
    started.wait(lambda: not condition(started.get("experiment", "endless"), "Waiting"), "it to go on")


def test_deleting_an_experiment_deletes_its_own_points_and_not_a_namesakes(started, release, namespace):
    namespace.apply(one_trial("endless", job(container("echo loss=2"))))
    doomed, other = trial_of(running_pod(started, "endless")), ended_trial(namespace, "endless")
    started.wait(lambda: stored_values(release, doomed) == ["1"], "a point")
    started.delete("experiment", "endless")
    assert stored_values(release, doomed) == []
    assert stored_values(release, other["metadata"]["name"]) == ["2"]
    kinds, selector = (
        "trials,suggestions,jobs,pods,deployments,services",
        "katib.kubeflow.org/experiment=endless",
    )
    started.wait(lambda: not started.items(kinds, selector), "all that it had to be gone")


def test_katibs_metrics_count_what_happened(started, release):
    started.finished("shared")
    with release.namespace.port_forward("deployment/tunery-controller", 8080) as address:
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        text = direct.open(f"http://{address}/metrics").read().decode()
    values = dict(re.findall(rf'^katib_(\w+){{namespace="{started.name}"}} (\S+)', text, re.MULTILINE))
    assert float(values["experiment_created_total"]) == 7
    assert float(values["trial_succeeded_total"]) >= 1
    assert float(values["trial_metrics_unavailable_total"]) == 0
    assert f'katib_experiments_current{{namespace="{started.name}",status="Succeeded"}}' in text


def test_a_pbt_trial_starts_from_its_parents_checkpoint(cluster, release):
    script = f"echo $KATIB_TRIAL_NAME >>/checkpoint/line; echo ancestors=$(wc -l </checkpoint/line); {REPORT}"
    manifest = experiment(
        script=script,
        algorithm=settings(
            "pbt", suggestion_trial_dir="/checkpoint", n_population=5, truncation_threshold=0.2
        ),
        maxTrialCount=7,
        parallelTrialCount=5,
    )
    manifest["spec"]["objective"]["additionalMetricNames"] = ["ancestors"]
    with cluster.namespace(labels=RESTRICTED) as namespace:
        cluster.provide_volume(namespace, "search-pbt")
        namespace.apply(manifest)
        namespace.finished("search")
        trials = namespace.trials("search")
    found = sorted(
        (PARENT in trial["metadata"]["labels"], observed(trial, "ancestors")["latest"]) for trial in trials
    )
    assert found == [(False, "1")] * 5 + [(True, "2")] * 2


def test_a_pbt_child_whose_parent_saved_nothing_does_not_start(cluster, release):
    algorithm = settings("pbt", suggestion_trial_dir="/checkpoint", n_population=5, truncation_threshold=0.2)
    with cluster.namespace() as namespace:
        cluster.provide_volume(namespace, "search-pbt")
        namespace.apply(experiment(algorithm=algorithm, maxTrialCount=6, parallelTrialCount=5))

        def failures():
            return [failed for trial in namespace.trials("search") if (failed := condition(trial, "Failed"))]

        assert namespace.wait(failures, "a child to fail")[0]["reason"] == "CheckpointMissing"


def test_another_suggestion_image_runs_its_own_command_with_its_volume(cluster, release, namespace):
    # To the operator, the same image under another name is a stranger.
    image_id = release.pods("controller")[0]["status"]["containerStatuses"][0]["imageID"]
    stranger = {"name": "suggestion", "image": image_id}
    cluster.provide_volume(namespace, "search-random")
    template = {"podTemplate": {"spec": {"containers": [stranger]}}}
    namespace.apply(experiment(suggestion=template, resumePolicy="FromVolume", maxTrialCount=1))
    namespace.finished("search")
    namespace.wait(lambda: not namespace.items("deployments"), "the Deployment to be removed")
    assert namespace.get("pvc", "search-random")["status"]["phase"] == "Bound"
