"""The objects that the operator creates."""

import json

import pytest

from tests.support.cluster_manifests import experiment
from tests.support.cluster_trials import FROM_FILE, container, job, one_trial
from tests.support.kubernetes_objects import config, experiment_and_trial, stored
from tests.support.stand_in_operator import replicas, workload
from tunery.backends.kubernetes.api.overlay import overlay
from tunery.backends.kubernetes.operator.suggestion.pod import SuggestionPod
from tunery.backends.kubernetes.operator.workloads.manifest import clean_up_patch, workload_manifest
from tunery.errors import InvalidInput
from tunery.spec.model.parse import parse_experiment
from tunery.spec.template.workload import expand_references

GPU, POOL = {"key": "gpu"}, {"key": "pool"}


def created(manifest, settings=None, **options):
    return workload_manifest(config(**settings or {}), *experiment_and_trial(manifest, **options))


def suggestion_spec(settings=None, **spec):
    parsed = parse_experiment(stored(experiment(**spec)))
    return SuggestionPod(config(suggestion=settings or {}), parsed).deployment()["spec"]["template"]["spec"]


@pytest.mark.parametrize(
    ("under", "over", "merged"),
    [
        ({"a": {"b": 1, "c": 2}}, {"a": {"b": None, "d": 3}}, {"a": {"c": 2, "d": 3}}),
        ({"tolerations": [GPU]}, {"tolerations": [POOL, GPU]}, {"tolerations": [GPU, POOL]}),
        ({"tolerations": [GPU]}, {"tolerations": []}, {"tolerations": []}),
        ({"args": ["a"]}, {"args": ["b"]}, {"args": ["b"]}),
        (
            {"c": [{"name": "a", "x": 1}]},
            {"c": [{"name": "a", "y": 2}]},
            {"c": [{"name": "a", "x": 1, "y": 2}]},
        ),
        ({"env": [{"name": "A", "value": "1"}]}, {"env": [{"name": "A", "valueFrom": {}}]}, None),
        ({"livenessProbe": {"grpc": {}}}, {"livenessProbe": {"exec": {}}}, None),
    ],
)
def test_a_later_layer_wins(under, over, merged):
    assert overlay(under, over) == (merged or over)


def test_a_template_cannot_choose_its_namespace_owner_or_trial():
    metadata = {
        "namespace": "other",
        "ownerReferences": [{}],
        "labels": {"katib.kubeflow.org/trial": "other"},
    }
    found = created(one_trial("search", job(container("true")) | {"metadata": metadata}))["metadata"]
    assert (found["namespace"], found["labels"]["katib.kubeflow.org/trial"]) == ("ns", "trial")
    assert [each["uid"] for each in found["ownerReferences"]] == ["t-1"]


def test_an_experiments_labels_reach_its_pods_but_cannot_pass_them_off_as_katib():
    labels = {"team": "vision", "katib.kubeflow.org/component": "controller"}
    found = created(experiment(), labels=labels)["spec"]["template"]["metadata"]["labels"]
    assert found == {
        "team": "vision",
        "katib.kubeflow.org/experiment": "search",
        "katib.kubeflow.org/trial": "trial",
    }


def test_a_trial_with_a_checkpoint_is_told_where_it_is():
    settings = [{"name": "suggestion_trial_dir", "value": "/checkpoints"}]
    manifest = experiment(algorithm={"algorithmName": "pbt", "algorithmSettings": settings})
    (main,) = created(manifest)["spec"]["template"]["spec"]["containers"]
    assert {"name": "TUNERY_CHECKPOINT_DIR", "value": "/checkpoints"} in main["env"]
    assert [each["mountPath"] for each in main["volumeMounts"]] == ["/checkpoints"]


def test_a_part_of_a_suggestion_pod_with_no_value_counts_as_left_out():
    assert suggestion_spec(suggestion={"podTemplate": {"spec": None}}) == suggestion_spec()


def test_a_value_with_dollars_survives_kubernetes_expansion():
    (main,) = created(experiment(), value="$(HOME)$$")["spec"]["template"]["spec"]["containers"]
    text = next(each["value"] for each in main["env"] if each["name"] == "TUNERY_PARAMS")
    assert json.loads(expand_references(text, {"HOME": "/root"})) == {"x": "$(HOME)$$"}


def test_the_charts_tolerations_reach_every_pod_and_the_sidecar_only_the_primary_one():
    roles = {"Master": replicas("true"), "Worker": replicas("true")}
    manifest = one_trial(
        "search", workload("PyTorchJob", pytorchReplicaSpecs=roles), metricsCollectorSpec=FROM_FILE
    )
    found = created(manifest, {"trial": {"podTemplate": {"spec": {"tolerations": [POOL]}}}})
    master, worker = (each["template"]["spec"] for each in found["spec"]["pytorchReplicaSpecs"].values())
    assert master["tolerations"] == worker["tolerations"] == [POOL]
    assert ("initContainers" in master, "initContainers" in worker) == (True, False)


@pytest.mark.parametrize(("user", "sidecars"), [(1000, 1000), (0, 65532)])
def test_the_sidecar_runs_as_the_trials_user_unless_that_is_root(user, sidecars):
    as_user = job(container("true"), pod={"securityContext": {"runAsUser": user}})
    found = created(one_trial("search", as_user, metricsCollectorSpec=FROM_FILE))
    assert found["spec"]["template"]["spec"]["initContainers"][0]["securityContext"]["runAsUser"] == sidecars


def test_a_job_with_a_sidecar_starts_no_pod_while_the_last_one_may_still_claim_an_attempt():
    assert created(experiment(metricsCollectorSpec=FROM_FILE))["spec"]["podReplacementPolicy"] == "Failed"


def test_a_time_to_live_is_held_back_until_the_trial_has_ended():
    manifest = one_trial("search", job(container("true"), ttlSecondsAfterFinished=0))
    assert "ttlSecondsAfterFinished" not in created(manifest)["spec"]
    assert clean_up_patch(experiment_and_trial(manifest)[1]) == {"spec": {"ttlSecondsAfterFinished": 0}}


def test_an_algorithms_own_image_keeps_its_command():
    settings = {"algorithms": {"random": {"image": "theirs:1"}}}
    theirs, ours = suggestion_spec(settings, earlyStopping={"algorithmName": "medianstop"})["containers"]
    assert (theirs["image"], "command" in theirs) == ("theirs:1", False)
    assert theirs["readinessProbe"]["grpc"] == {"port": 6789, "service": "manager.v1beta1.Suggestion"}
    assert ours["command"][:3] == ["tunery", "serve", "early-stopping"]
    assert "--insecure" in ours["command"]


def test_an_experiments_pod_template_goes_over_the_algorithms_and_that_over_the_charts():
    def limits(**values):
        return {"name": "suggestion", "resources": {"limits": values}}

    settings = {
        "podTemplate": {"spec": {"containers": [limits(a="1", b="1", c="1"), {"name": "early-stopping"}]}},
        "algorithms": {"random": limits(b="2", c="2")},
    }
    own = {"podTemplate": {"spec": {"containers": [limits(c="3", memory=None)]}}}
    (found,) = suggestion_spec(settings, suggestion=own)["containers"]
    assert found["resources"]["limits"] == {"a": "1", "b": "2", "c": "3"}


@pytest.mark.parametrize(
    ("template", "path"),
    [
        ({"tolerations": []}, "podTemplate.tolerations"),
        ({"spec": "text"}, "podTemplate.spec"),
        ({"spec": {"containers": []}}, "podTemplate.spec.containers"),
        (
            {"spec": {"containers": [{"name": "main", "resources": {}}]}},
            "podTemplate.spec.containers[0].name",
        ),
    ],
)
def test_a_malformed_pod_template_is_refused_with_its_path(template, path):
    with pytest.raises(InvalidInput) as refusal:
        suggestion_spec(suggestion={"podTemplate": template})
    assert path in str(refusal.value)


def test_every_rank_gets_the_checkpoint_and_the_config_and_none_restarts_by_itself():
    roles = {"Master": replicas("cat ${trialSpec.Config}"), "Worker": replicas("true")}
    roles["Master"]["template"]["spec"]["containers"][0]["workingDir"] = "/app"
    files = {"resumable": True, "outputs": ["out"], "config": "c.json", "configText": '{"a": 1e-5}'}
    found = created(one_trial("search", workload("PyTorchJob", pytorchReplicaSpecs=roles), files))

    for role, replica in found["spec"]["pytorchReplicaSpecs"].items():
        pod = replica["template"]["spec"]
        mounts = {each["mountPath"]: each.get("subPath") for each in pod["containers"][0]["volumeMounts"]}
        outputs = {"/app/out": "search/trial/out"} if role == "Master" else {}
        assert mounts == {"/etc/tunery/config": None, "/var/lib/tunery/trial": "search/trial", **outputs}
        assert pod["initContainers"][0]["command"][-2:] == ["checkpoint", "out"]
        assert "0.00001" in replica["template"]["metadata"]["annotations"]["tunery/config"]
        assert replica["restartPolicy"] == "Never"
