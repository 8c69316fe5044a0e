"""Edits that let a stuck search go on, and edits that must not slip through."""

from pathlib import Path

import pytest
import yaml

from tests.support.cluster import BUSYBOX_IMAGE, condition
from tests.support.cluster_manifests import experiment
from tests.support.cluster_trials import container, ended_trial, gate, job, one_trial, running_pod, waiting
from tests.support.outside import ROOT

SCRIPT = "echo loss=${trialParameters.x}"
REAL_CRDS = Path(ROOT.parent, "shared", "crds")


def test_waiting_trials_take_a_corrected_image_and_placement_and_a_hopeless_one_fails(release, namespace):
    absent = container(SCRIPT, image=f"{BUSYBOX_IMAGE}-absent")
    namespace.apply(
        one_trial("image", job(absent)),
        one_trial("hopeless", job(absent), maxTrialDuration="3s"),
        one_trial("placement", job(container(SCRIPT), pod={"nodeSelector": {"pool": "none"}})),
    )
    waiting(namespace, "image", "ImagePullFailed")
    waiting(namespace, "placement", "Unschedulable")
    namespace.apply(*(one_trial(name, job(container(SCRIPT))) for name in ("image", "placement")))

    for name in ("image", "placement"):
        status = namespace.finished(name)["status"]
        assert (status["trials"], status["trialsSucceeded"]) == (1, 1)
    failed = condition(ended_trial(namespace, "hopeless"), "Failed")
    assert failed["reason"] == "TrialNeverStarted"
    assert "cannot pull the image" in failed["message"]


def test_replace_is_refused_as_apply_is(release, namespace):
    first = experiment(script=f"{gate()}; {SCRIPT}", parallelTrialCount=1)
    namespace.apply(first)
    running_pod(namespace, "search")
    second = experiment(parallelTrialCount=1)
    second["spec"]["parameters"][0]["feasibleSpace"]["max"] = "900"
    namespace.kubectl("replace", "--filename=-", documents=[second])

    assert "max: was 1, now 900" in waiting(namespace, "search", "SpecEdited")
    assert namespace.get("experiment", "search")["metadata"]["finalizers"]


def test_a_misspelt_field_of_a_workload_fails_the_experiment_before_any_trial(release, namespace):
    namespace.apply(one_trial("search", job(container(SCRIPT), pod={"toleration": []})))
    found = namespace.finished("search", "Failed")
    assert "spec.template.spec.toleration" in condition(found, "Failed")["message"]
    assert not namespace.trials("search")


@pytest.mark.skipif(not REAL_CRDS.is_dir(), reason="Kubeflow's CRDs are not ours to ship")
def test_kubeflows_own_schemas_take_what_the_operator_creates(cluster, last_release, namespace):
    crds = [yaml.safe_load((REAL_CRDS / f"{name}.yaml").read_text()) for name in ("pytorchjobs", "trainjobs")]
    cluster.delete("crds", *(crd["metadata"]["name"] for crd in crds))
    cluster.own(*crds)
    last_release.install({"global": {"tolerations": [{"key": "reserved", "operator": "Exists"}]}})
    master = {"Master": {"template": {"spec": {"containers": [container(SCRIPT)]}}}}
    pytorch = {"pytorchReplicaSpecs": master, "runPolicy": {"backofLimit": 1}}
    train = {"runtimeRef": {"name": "torch"}, "trainer": {"command": ["sh", "-c", SCRIPT]}}
    namespace.apply(
        one_trial("typo", {"apiVersion": "kubeflow.org/v1", "kind": "PyTorchJob", "spec": pytorch}),
        one_trial(
            "train",
            {"apiVersion": "trainer.kubeflow.org/v1alpha1", "kind": "TrainJob", "spec": train},
            {"primaryContainerName": "node"},
        ),
    )

    assert "runPolicy.backofLimit" in condition(namespace.finished("typo", "Failed"), "Failed")["message"]
    [created] = namespace.wait(lambda: namespace.items("trainjobs"), "the TrainJob")
    assert "reserved" in str(created["spec"]["runtimePatches"])
