"""Whether each trial can be given the files that the template asks for."""

from collections.abc import Iterator
from pathlib import PurePosixPath
from typing import Any

from tunery.spec.checks.collector import PATH as COLLECTOR_PATH
from tunery.spec.checks.workload import PATH
from tunery.spec.model import workload_kinds
from tunery.spec.model.experiment import Experiment, ExperimentSpec
from tunery.spec.model.scalars import shown
from tunery.spec.model.workload_kinds import mapping_at
from tunery.spec.template.outputs import collected_path, needs_trial_folder, outputs
from tunery.spec.template.render import named_workload
from tunery_algorithms.faults import Fault

_COLLECTED = f"{COLLECTOR_PATH}.source.fileSystemPath.path"
_PASS_ITS_FOLDER = "have the program write into $(TUNERY_TRIAL_DIR)"


def output_faults(spec: ExperimentSpec) -> Iterator[Fault]:
    for index, text in enumerate(spec.trial_template.outputs or ()):
        if problem := _output_problem(text):
            yield Fault(f"{PATH}.outputs[{index}]", f"{shown(text)} {problem}")


def _output_problem(text: str) -> str:
    path = PurePosixPath(text)
    if text.startswith(("/", "~")) or ".." in path.parts:
        return f"is outside the trial's working folder: name a path in it, or {_PASS_ITS_FOLDER}"
    if not path.parts:
        return "is the whole working folder: name what the program writes there, as in lightning_logs"
    if "*" in text or "?" in text or "$" in text:
        return "must be a plain path, without a pattern or a placeholder: name the folder above that"
    if "\\" in text:
        return "holds a backslash: separate folders with /"
    if "," in text or text != text.strip():
        return "holds a comma, or a space at one end: write a list, as in [runs, checkpoints]"
    if not text.isprintable() or any(len(part.encode()) > 255 for part in path.parts):
        return "cannot be a file's name: type it again"
    return ""


def cluster_file_faults(experiment: Experiment) -> Iterator[Fault]:
    """On a cluster, a trial's folder is on the experiment's volume, and each output is a mount."""
    spec, template = experiment.spec, experiment.spec.trial_template
    if not needs_trial_folder(spec) or not (template.command or template.trial_spec):
        return
    workload = named_workload(experiment, experiment.metadata.name)
    field = (
        f"{PATH}.outputs" if template.outputs else f"{PATH}.resumable" if template.resumable else _COLLECTED
    )
    pods = workload_kinds.primary_pod_templates(workload, template.primary_pod_labels)
    if not pods:
        yield Fault(
            field,
            f"a {workload.get('kind')} has no pod template to mount the trial's folder in: use a Job or a "
            "kind with replica specs, or mount a volume yourself and pass the program a path in it",
        )
    yield from _restart_faults(workload)
    yield from _file_output_faults(spec)
    for pod in pods:
        for index, container in enumerate(pod.containers):
            trains = template.primary_container_name in (None, container.get("name"))
            if trains and outputs(spec) and not str(container.get("workingDir")).startswith("/"):
                place = PATH if template.command else f"{PATH}.trialSpec.{pod.path}.spec.containers[{index}]"
                yield Fault(
                    f"{place}.workingDir",
                    f"a cluster must know where {outputs(spec)[0].path} is, and cannot see the image's "
                    "working folder: state it here, as an absolute path such as /app",
                )


def _file_output_faults(spec: ExperimentSpec) -> Iterator[Fault]:
    collected = collected_path(spec.metrics_collector_spec)
    for path, is_folder in outputs(spec):
        if not is_folder and path == collected:
            message = f"on a cluster, the file must be in a folder: have the program write logs/{path}"
            yield Fault(_COLLECTED, message)
        elif not is_folder and path.suffix:
            yield Fault(
                f"{PATH}.outputs",
                f"on a cluster each output is a folder, and {path} looks like a file: have the program "
                f"write it into a folder and name that, or write {path}/ if it is one",
            )


def _restart_faults(workload: dict[str, Any]) -> Iterator[Fault]:
    """A retry that Kubernetes makes by itself would find the files of the run that failed."""
    path, spec = f"{PATH}.trialSpec.spec", mapping_at(workload, "spec")
    way_out = "would retry a failed trial with the files that it left: {}, and use spec.maxTrialRetries"
    for name in ("backoffLimit", "backoffLimitPerIndex", "podFailurePolicy"):
        if spec.get(name):
            yield Fault(f"{path}.{name}", way_out.format("remove it"))
    holders = {f"{path}.template.spec": mapping_at(spec, "template", "spec")}
    if field := workload_kinds.replica_field(workload):
        holders = {
            f"{path}.{field}.{role}": mapping_at(spec, field, role) for role in mapping_at(spec, field)
        }
    for where, holder in holders.items():
        if holder.get("restartPolicy") not in (None, "Never"):
            yield Fault(f"{where}.restartPolicy", way_out.format("set it to Never"))
