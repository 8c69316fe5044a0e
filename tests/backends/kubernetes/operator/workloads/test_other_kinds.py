"""What other operators' kinds are given, as their sources and schemas need it."""

import json

import pytest

from tests.support.cluster_trials import FROM_FILE, container, job, one_trial
from tests.support.kubernetes_objects import config, experiment_and_trial
from tests.support.stand_in_operator import TRAINING, replicas, workload
from tunery.backends.kubernetes.objects.primary_pod import primary_labels
from tunery.backends.kubernetes.operator.workloads import admission, train_jobs
from tunery.backends.kubernetes.operator.workloads.manifest import workload_manifest
from tunery.controller.rules.experiment_rules import trial_name
from tunery.errors import InvalidInput

CONDITIONS = {"successCondition": "status.done", "failureCondition": "status.failed"}
TYPE, INDEX = f"{TRAINING}/replica-type", f"{TRAINING}/replica-index"
TRAIN_JOB = workload("TrainJob", runtimeRef={"name": "mpi"}, trainer={"command": ["train"]})


def created(written, template=None, **spec):
    return workload_manifest(
        config(), *experiment_and_trial(one_trial("s", written, CONDITIONS | (template or {}), **spec))
    )


def names(env):
    return {each["name"] for each in env}


@pytest.mark.parametrize(
    ("stated", "expected"),
    [
        ({TYPE: "worker"}, {TYPE: "worker", INDEX: "0"}),
        ({TYPE: "worker", INDEX: "1"}, {TYPE: "worker", INDEX: "1"}),
        ({"app": "mnist"}, {"app": "mnist", TYPE: "worker", INDEX: "0"}),
        ({"mpi-job-role": "launcher"}, {TYPE: "worker", INDEX: "0"}),
    ],
)
def test_of_several_matching_pods_only_the_first_collects(stated, expected):
    written = workload("TFJob", tfReplicaSpecs={"PS": replicas("true"), "Worker": replicas("true", 2)})
    manifest = one_trial("s", written, {"primaryPodLabels": stated}, metricsCollectorSpec=FROM_FILE)
    experiment, trial = experiment_and_trial(manifest)
    worker = workload_manifest(config(), experiment, trial)["spec"]["tfReplicaSpecs"]["Worker"]
    command = worker["template"]["spec"]["initContainers"][0]["command"]

    assert primary_labels(trial) == expected
    assert sorted(word.rpartition("=")[2] for word in command if "--only-if" in word) == sorted(
        expected.values()
    )


def test_parallel_pods_that_nothing_tells_apart_cannot_have_sidecars():
    written = job(container("echo ${trialParameters.x}"), parallelism=2)
    with pytest.raises(InvalidInput, match="set completionMode: Indexed"):
        admission.submission(experiment_and_trial(one_trial("s", written, metricsCollectorSpec=FROM_FILE))[0])


def test_variables_reach_steps_and_templates_that_are_not_written_as_containers():
    pipeline = created(workload("PipelineRun", pipelineRef={"name": "train"}))["spec"]
    assert "KATIB_TRIAL_NAME" in names(pipeline["taskRunTemplate"]["podTemplate"]["env"])

    own_patch = "containers: [{name: main, env: [{name: OWN, value: kept}]}]"
    argo = created(workload("Workflow", workflowTemplateRef={"name": "train"}, podSpecPatch=own_patch))[
        "spec"
    ]
    assert {"KATIB_TRIAL_NAME", "OWN"} <= names(json.loads(argo["podSpecPatch"])["containers"][0]["env"])

    head = {"template": {"spec": {"containers": [{"name": "head", "image": "ray"}]}}}
    ray = {"shutdownAfterJobFinishes": True, "rayClusterSpec": {"headGroupSpec": head}}
    spec = created({"apiVersion": "ray.io/v1", "kind": "RayJob", "spec": ray})["spec"]
    [head] = spec["rayClusterSpec"]["headGroupSpec"]["template"]["spec"]["containers"]
    assert "KATIB_TRIAL_NAME" in names(head["env"])
    assert spec["ttlSecondsAfterFinished"] == 600


def test_no_policy_deletes_a_finished_pod_before_its_log_is_read():
    written = workload(
        "TFJob", tfReplicaSpecs={"Worker": replicas("true")}, runPolicy={"cleanPodPolicy": "All"}
    )
    assert created(written)["spec"]["runPolicy"] == {"cleanPodPolicy": "Running"}
    assert "podGC" not in created(workload("Workflow", podGC={"strategy": "OnPodCompletion"}))["spec"]


def test_the_longest_pod_of_a_train_job_has_a_name_that_jobset_takes():
    name = trial_name(experiment_and_trial(one_trial("n" * 54, TRAIN_JOB))[0], 0)
    assert len(f"{name}-dataset-initializer-0-0-abcde") == 63


class Trainer:
    """A cluster with an MPI runtime, whose TrainJob has one of the fields for changing pods."""

    def __init__(self, field="runtimePatches"):
        self._field = field

    async def find(self, *_):
        pod = {"template": {"spec": {"template": {"spec": {"tolerations": [{"key": "own"}]}}}}}
        return {
            "spec": {"template": {"spec": {"replicatedJobs": [{"name": "launcher"}, {"name": "node"} | pod]}}}
        }

    async def request(self, *_):
        schema = {"properties": {"spec": {"properties": {self._field: {}}}}}
        return {"components": {"schemas": {"org.kubeflow.trainer.v1alpha1.TrainJob": schema}}}


async def test_under_an_mpi_runtime_the_launcher_is_the_primary_pod():
    experiment = await train_jobs.with_launcher_as_primary(
        Trainer(), experiment_and_trial(one_trial("s", TRAIN_JOB))[0]
    )
    assert experiment.spec.trial_template.primary_pod_labels == {
        "jobset.sigs.k8s.io/replicatedjob-name": "launcher"
    }


@pytest.mark.parametrize("field", ["runtimePatches", "podTemplateOverrides", "podSpecOverrides"])
async def test_global_tolerations_reach_every_pod_of_a_train_job_beside_the_runtimes_own(field):
    manifest = created(TRAIN_JOB)
    await train_jobs.add_pod_defaults(Trainer(field), manifest, {"tolerations": [{"key": "all"}]})
    text = json.dumps(manifest["spec"][field])
    assert '"tolerations": [{"key": "all"}]' in text
    assert '"tolerations": [{"key": "all"}, {"key": "own"}]' in text
