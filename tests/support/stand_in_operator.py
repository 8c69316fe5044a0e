"""A small stand-in for the operators of other workload kinds.

It has their CRDs' shape, makes pods with the owners and labels that they give, and ends as they do.
"""

import asyncio
import threading
from contextlib import contextmanager, suppress

from tests.support.cluster_trials import container
from tunery.backends.kubernetes.api.http import AlreadyExists, connect
from tunery.backends.kubernetes.api.resources import JOBS, PODS, Resource
from tunery.errors import NotFound

KINDS = {
    kind: Resource(api_version, kind, f"{kind.lower()}s")
    for kind, api_version in {
        "PyTorchJob": "kubeflow.org/v1",
        "TFJob": "kubeflow.org/v1",
        "XGBoostJob": "kubeflow.org/v1",
        "MPIJob": "kubeflow.org/v1",
        "TrainJob": "trainer.kubeflow.org/v1alpha1",
        "JobSet": "jobset.x-k8s.io/v1alpha2",
        "Workflow": "argoproj.io/v1alpha1",
        "PipelineRun": "tekton.dev/v1",
        "TaskRun": "tekton.dev/v1",
    }.items()
}
TRAINING = "training.kubeflow.org"


def crd(kind):
    group, version = KINDS[kind].api_version.split("/")
    schema = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
    served = {
        "name": version,
        "served": True,
        "storage": True,
        "subresources": {"status": {}},
        "schema": schema,
    }
    names = {"kind": kind, "plural": KINDS[kind].plural}
    return {
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": f"{names['plural']}.{group}"},
        "spec": {"group": group, "scope": "Namespaced", "names": names, "versions": [served]},
    }


def workload(kind, **spec):
    return {"apiVersion": KINDS[kind].api_version, "kind": kind, "spec": spec}


def replicas(script, count=1):
    return {"replicas": count, "template": {"spec": {"containers": [container(script)]}}}


@contextmanager
def operating(namespace):
    stop = threading.Event()
    thread = threading.Thread(target=lambda: asyncio.run(_operate(namespace.name, stop)))
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join()


async def _operate(namespace, stop):
    async with connect() as api:
        while not stop.is_set():
            for kind, resource in KINDS.items():
                with suppress(NotFound, AlreadyExists):
                    for found in await api.items(resource, namespace):
                        # Trainer alone does not look at whether its object is being deleted.
                        is_deleted = "deletionTimestamp" in found["metadata"] and kind != "TrainJob"
                        is_over = "status" in found or is_deleted
                        if kind in _RUNNERS and not is_over and (status := await _RUNNERS[kind](api, found)):
                            name = found["metadata"]["name"]
                            await api.patch(
                                resource, namespace, name, {"status": status}, subresource="status"
                            )
            await asyncio.sleep(1)


async def _child(api, resource, owner, suffix, spec, labels=None):
    about = owner["metadata"]
    name = f"{about['name']}-{suffix}"
    reference = {key: owner[key] for key in ("apiVersion", "kind")} | {
        "name": about["name"],
        "uid": about["uid"],
    }
    metadata = {
        "name": name,
        "namespace": about["namespace"],
        "labels": labels or {},
        "ownerReferences": [reference | {"controller": True, "blockOwnerDeletion": True}],
    }
    body = {"apiVersion": resource.api_version, "kind": resource.kind, "metadata": metadata, "spec": spec}
    return await api.find(resource, about["namespace"], name) or await api.create(resource, body)


async def _pod_phase(api, owner, suffix, spec, labels):
    """None until the pod has ended."""
    pod = await _child(api, PODS, owner, suffix, spec | {"restartPolicy": "Never"}, labels)
    return pod["status"]["phase"] if pod["status"]["phase"] in ("Succeeded", "Failed") else None


def _condition(condition_type, status=True):
    return {"conditions": [{"type": condition_type, "status": str(status)}]}


async def _run_replicas(api, found):
    (roles,) = (value for field, value in found["spec"].items() if field.endswith("ReplicaSpecs"))
    phases = []
    for role, replica in roles.items():
        for index in range(replica["replicas"]):
            labels = replica["template"].get("metadata", {}).get("labels", {}) | {
                f"{TRAINING}/replica-type": role.lower(),
                f"{TRAINING}/replica-index": str(index),
            }
            if role in ("Master", "Chief", "Launcher"):
                labels[f"{TRAINING}/job-role"] = "master"
            suffix = f"{role.lower()}-{index}"
            phases.append(await _pod_phase(api, found, suffix, replica["template"]["spec"], labels))
    return _condition("Failed") if "Failed" in phases else all(phases) and _condition("Succeeded")


async def _run_train_job(api, found):
    trainer = found["spec"]["trainer"]
    job_set = await _child(api, KINDS["JobSet"], found, "set", {})
    if found["spec"].get("suspend"):
        return None
    node = {"name": "node"} | {field: trainer[field] for field in ("image", "command", "env")}
    template = {
        "metadata": {"labels": {"jobset.sigs.k8s.io/replicatedjob-name": "node"}},
        "spec": {"restartPolicy": "Never", "containers": [node]},
    }
    count = trainer["numNodes"]
    spec = {"completionMode": "Indexed", "completions": count, "parallelism": count, "template": template}
    job = await _child(api, JOBS, job_set, "node-0", spec)
    return job["status"].get("succeeded") == count and _condition("Complete")


async def _run_workflow(api, found):
    for step in found["spec"]["templates"]:
        spec = {"containers": [step["container"] | {"name": "main"}]}
        phase = await _pod_phase(api, found, step["name"], spec, step.get("metadata", {}).get("labels"))
        if phase != "Succeeded":
            break
    return phase and {"phase": phase}


async def _run_pipeline(api, found):
    (task,) = found["spec"]["pipelineSpec"]["tasks"]
    task_run = await _child(api, KINDS["TaskRun"], found, task["name"], {})
    steps = [step | {"name": f"step-{step['name']}"} for step in task["taskSpec"]["steps"]]
    phase = await _pod_phase(
        api, task_run, "pod", {"containers": steps}, {"tekton.dev/pipelineTask": task["name"]}
    )
    return phase and _condition("Succeeded", phase == "Succeeded")


_RUNNERS = dict.fromkeys(("PyTorchJob", "TFJob", "XGBoostJob", "MPIJob"), _run_replicas) | {
    "TrainJob": _run_train_job,
    "Workflow": _run_workflow,
    "PipelineRun": _run_pipeline,
}
