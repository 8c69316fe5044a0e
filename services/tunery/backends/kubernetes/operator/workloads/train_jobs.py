"""What a TrainJob needs. Its pods are described in a runtime, which is an object of its own."""

from contextlib import suppress

from tunery.backends.kubernetes.api.http import Api
from tunery.backends.kubernetes.api.overlay import overlay
from tunery.backends.kubernetes.api.resources import Object, Resource, group_path
from tunery.errors import Forbidden
from tunery.spec.model.experiment import Experiment
from tunery.spec.model.workload_kinds import FIRST_NODE, REPLICATED_JOB, mapping_at


def is_train_job(workload: Object | None) -> bool:
    return bool(workload and workload.get("kind") == "TrainJob")


async def with_launcher_as_primary(api: Api, experiment: Experiment) -> Experiment:
    """Under an MPI runtime the nodes run sshd, and the launcher runs the command."""
    template = experiment.spec.trial_template
    if not (
        template.trial_spec
        and is_train_job(template.trial_spec)
        and template.primary_pod_labels == FIRST_NODE
    ):
        return experiment
    if "launcher" not in await _pod_specs(api, experiment.metadata.namespace, template.trial_spec):
        return experiment
    template = template.model_copy(update={"primary_pod_labels": {REPLICATED_JOB: "launcher"}})
    return experiment.model_copy(
        update={"spec": experiment.spec.model_copy(update={"trial_template": template})}
    )


async def add_pod_defaults(api: Api, workload: Object, defaults: Object) -> None:
    """Give every pod these fields of a pod's spec. Each release of Trainer has another field for that."""
    pods = await _pod_specs(api, workload["metadata"]["namespace"], workload) or {"node": {}}
    specs = {
        name: overlay(defaults, {field: own[field] for field in defaults if own.get(field)})
        for name, own in pods.items()
    }
    schemas = mapping_at(
        await api.request("GET", f"/openapi/v3{group_path(workload['apiVersion'])}"), "components", "schemas"
    )
    schema: Object = next((each for name, each in schemas.items() if name.endswith(".TrainJob")), {})
    jobs = [
        {"name": name, "template": {"spec": {"template": {"spec": spec}}}} for name, spec in specs.items()
    ]
    forms: dict[str, list[Object]] = {
        "runtimePatches": [
            {
                "manager": "tunery/defaults",
                "trainingRuntimeSpec": {"template": {"spec": {"replicatedJobs": jobs}}},
            }
        ],
        "podTemplateOverrides": [
            {"targetJobs": [{"name": name}], "spec": spec} for name, spec in specs.items()
        ],
        "podSpecOverrides": [{"targetJobs": [{"name": name}], **spec} for name, spec in specs.items()],
    }
    field = next(
        (each for each in forms if each in mapping_at(schema, "properties", "spec", "properties")),
        "runtimePatches",
    )
    workload["spec"][field] = [*forms[field], *(workload["spec"].get(field) or ())]


async def _pod_specs(api: Api, namespace: str | None, workload: Object) -> dict[str, Object]:
    """By the name of their replicated job. Empty if the runtime cannot be read."""
    reference, runtime = mapping_at(workload, "spec", "runtimeRef"), None
    is_namespaced = reference.get("kind") == "TrainingRuntime"
    kind = "TrainingRuntime" if is_namespaced else "ClusterTrainingRuntime"
    with suppress(Forbidden):
        if name := reference.get("name"):
            resource = Resource(workload["apiVersion"], kind, f"{kind.lower()}s")
            runtime = await api.find(resource, namespace if is_namespaced else None, str(name))
    jobs = mapping_at(runtime, "spec", "template", "spec").get("replicatedJobs") or ()
    return {job["name"]: mapping_at(job, "template", "spec", "template", "spec") for job in jobs}
