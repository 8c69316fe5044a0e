"""Workloads other than Jobs, run by a stand-in for their operators."""

import pytest

from tests.support.cluster import BUSYBOX_IMAGE, OURS
from tests.support.cluster_trials import (
    FROM_FILE,
    METRICS_FILE,
    container,
    ended_trial,
    observed,
    one_trial,
    outcome,
    stored_values,
    waiting,
)
from tests.support.stand_in_operator import KINDS, crd, operating, replicas, workload

COUNTS, DECOY = "echo loss=0.5", "echo loss=0.1"
BY_RANK = "case $(hostname) in *-worker-0) echo loss=0.5;; *) echo loss=0.1;; esac"


def step(name, script, **fields):
    return {"name": name, "container": container(script), **fields}


EXPERIMENTS = [
    one_trial(
        "pytorchjob",
        workload("PyTorchJob", pytorchReplicaSpecs={"Worker": replicas(f"({BY_RANK}) >{METRICS_FILE}", 2)}),
        metricsCollectorSpec=FROM_FILE,
    ),
    one_trial(
        "tfjob", workload("TFJob", tfReplicaSpecs={"Worker": replicas(DECOY), "Chief": replicas(COUNTS)})
    ),
    one_trial(
        "xgboostjob",
        workload("XGBoostJob", xgbReplicaSpecs={"Master": replicas("echo broken; exit 3")}),
    ),
    one_trial(
        "mpijob",
        workload("MPIJob", mpiReplicaSpecs={"Launcher": replicas(COUNTS), "Worker": replicas(DECOY)}),
    ),
    one_trial(
        "trainjob",
        workload(
            "TrainJob",
            runtimeRef={"name": "any"},
            trainer={
                "numNodes": 2,
                "image": BUSYBOX_IMAGE,
                "command": [
                    "sh",
                    "-c",
                    'test -n "$KATIB_TRIAL_NAME" && echo loss=0.$((5 - JOB_COMPLETION_INDEX))',
                ],
            },
        ),
        {"primaryContainerName": "node"},
    ),
    one_trial(
        "workflow",
        workload(
            "Workflow",
            templates=[step("prepare", DECOY), step("train", COUNTS, metadata={"labels": {"trains": "yes"}})],
        ),
        {
            "primaryPodLabels": {"trains": "yes"},
            "successCondition": 'status.[@this].#(phase=="Succeeded")#',
            "failureCondition": 'status.[@this].#(phase=="Failed")#',
        },
    ),
    one_trial(
        "pipelinerun",
        workload(
            "PipelineRun",
            pipelineSpec={"tasks": [{"name": "train", "taskSpec": {"steps": [container(COUNTS, "fit")]}}]},
        ),
        {
            "primaryPodLabels": {"tekton.dev/pipelineTask": "train"},
            "primaryContainerName": "step-fit",
            "successCondition": 'status.conditions.#(type=="Succeeded")#|#(status=="True")#',
            "failureCondition": 'status.conditions.#(type=="Succeeded")#|#(status=="False")#',
        },
    ),
]


@pytest.fixture(scope="module")
def started(cluster, release):
    """The experiments are applied before their kinds exist."""
    cluster.delete("crds", f"--selector={OURS}", "--field-selector=metadata.name=mpijobs.kubeflow.org")
    with cluster.namespace() as namespace:
        namespace.apply(*EXPERIMENTS)
        namespace.complaint = waiting(namespace, "mpijob", "KindMissing")
        cluster.own(*map(crd, KINDS))
        with operating(namespace):
            yield namespace


def test_a_missing_kind_is_reported_and_used_once_installed(started):
    assert "no kind MPIJob in kubeflow.org/v1: install its CRD" in started.complaint
    started.finished("mpijob")


@pytest.mark.parametrize("kind", ["pytorchjob", "tfjob", "mpijob", "trainjob", "workflow", "pipelinerun"])
def test_only_the_primary_pod_counts_and_the_workload_is_cleaned_up(started, release, kind):
    """The PyTorchJob has only workers."""
    trial = ended_trial(started, kind)
    name = trial["metadata"]["name"]
    assert observed(trial)["min"] == "0.5"
    assert stored_values(release, name) == ["0.5"]
    started.wait(lambda: not started.get(kind, name), "the workload to be deleted")
    assert not started.items("pods", f"katib.kubeflow.org/trial={name}")


def test_a_failure_is_told_with_the_pods_last_output(started):
    state, message = outcome(ended_trial(started, "xgboostjob"))
    assert state == "Failed"
    assert "-master-0 failed: its container main ended with exit status 3" in message
    assert message.endswith("broken")
