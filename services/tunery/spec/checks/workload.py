"""Whether a template's workload has what is needed to run it. The API server checks the rest."""

import re
from collections.abc import Iterator, Mapping
from itertools import islice
from typing import Any

from tunery.spec.model import workload_kinds
from tunery.spec.model.experiment import TrialTemplate
from tunery.spec.model.limits import MAX_PROBLEMS
from tunery.spec.model.scalars import shown
from tunery.spec.template.containers import SHORT_FORM_CONTAINER, short_form_fields
from tunery.spec.template.gpu_requests import WHOLE, gpu_requests, thousandths
from tunery.spec.template.placeholders import PLACEHOLDER
from tunery_algorithms.faults import Fault
from tunery_algorithms.text import did_you_mean

PATH = "spec.trialTemplate"
_WORKLOAD = f"{PATH}.trialSpec"
_LABEL_VALUE = re.compile(r"([A-Za-z0-9]([-\w.]{0,61}[A-Za-z0-9])?)?", re.ASCII)
_LABEL_PREFIX = re.compile(r"[a-z0-9]([-a-z0-9.]{0,251}[a-z0-9])?")
_CONTAINER_FIELDS = [
    "name",
    "image",
    "command",
    "args",
    "workingDir",
    "ports",
    "envFrom",
    "env",
    "resources",
    "resizePolicy",
    "restartPolicy",
    "restartPolicyRules",
    "volumeMounts",
    "volumeDevices",
    "livenessProbe",
    "readinessProbe",
    "startupProbe",
    "lifecycle",
    "terminationMessagePath",
    "terminationMessagePolicy",
    "imagePullPolicy",
    "securityContext",
    "stdin",
    "stdinOnce",
    "tty",
]


def workload_faults(template: TrialTemplate) -> Iterator[Fault]:
    yield from label_faults(template.primary_pod_labels or {}, f"{PATH}.primaryPodLabels")
    if template.command:
        yield from _process_faults(short_form_fields(template), PATH)
        if template.primary_container_name not in (None, SHORT_FORM_CONTAINER):
            yield Fault(f"{PATH}.primaryContainerName", "command makes only one container: remove this field")
    elif (workload := template.trial_spec) is not None:
        faults = list(_type_faults(workload)) or list(islice(_pod_faults(workload), MAX_PROBLEMS + 1))
        yield from faults
        if not faults:
            yield from _primary_faults(workload, template)


def image_faults(template: TrialTemplate) -> Iterator[Fault]:
    message = "is missing: a cluster needs the image to run in"
    if template.command and not template.image:
        yield Fault(f"{PATH}.image", message)
    for pod in workload_kinds.pod_templates(template.trial_spec or {}):
        for index, container in enumerate(pod.containers):
            if not container.get("image"):
                yield Fault(f"{_WORKLOAD}.{pod.path}.spec.containers[{index}].image", message)


def gpu_fraction_faults(template: TrialTemplate) -> Iterator[Fault]:
    found = {PATH: short_form_fields(template)}
    for pod in workload_kinds.pod_templates(template.trial_spec or {}):
        for index, container in enumerate(pod.containers):
            found[f"{_WORKLOAD}.{pod.path}.spec.containers[{index}]"] = container
    for path, container in found.items():
        for resource, amount in gpu_requests(container).items():
            if (thousandths(amount) or 0) % WHOLE:
                yield Fault(
                    f"{path}.resources",
                    f"Kubernetes gives only whole GPUs, and {resource} is {amount}: ask for a whole number, "
                    "or for a MIG slice such as nvidia.com/mig-1g.5gb. A fraction works only on one machine",
                )


def label_faults(labels: Mapping[str, str], path: str) -> Iterator[Fault]:
    rule = "at most 63 letters, digits, `-`, `_` and `.`, with a letter or digit at each end"
    for key, value in labels.items():
        prefix, slash, name = key.rpartition("/")
        if not (name and _LABEL_VALUE.fullmatch(name)) or (slash and not _LABEL_PREFIX.fullmatch(prefix)):
            yield Fault(f"{path}.{key[:255]}", f"a label's key is {rule}, after an optional `domain/`")
        elif not _LABEL_VALUE.fullmatch(value):
            yield Fault(f"{path}.{key}", f"{shown(value)} cannot be a label's value, which is {rule}")


def _type_faults(workload: Mapping[str, Any]) -> Iterator[Fault]:
    for field, example in (("apiVersion", "batch/v1"), ("kind", "Job")):
        value = workload.get(field)
        if not isinstance(value, str) or not value or PLACEHOLDER.search(value):
            yield Fault(f"{_WORKLOAD}.{field}", f"expected a name such as {example}, got {shown(value)}")
            return
    kind, version = workload["kind"], workload["apiVersion"]
    if kind.lower() == "job" and "." not in version and not workload_kinds.is_job(workload):
        yield Fault(_WORKLOAD, f"a Job has apiVersion batch/v1 and kind Job, got {version} and {kind}")
    if not isinstance(metadata := workload.get("metadata") or {}, dict):
        yield Fault(f"{_WORKLOAD}.metadata", f"expected a mapping, got {shown(metadata)}")


def _pod_faults(workload: Mapping[str, Any]) -> Iterator[Fault]:
    if workload_kinds.is_job(workload):
        pod = workload_kinds.mapping_at(workload, "spec", "template", "spec")
        yield from _container_faults(pod, f"{_WORKLOAD}.spec.template.spec")
        if (policy := pod.get("restartPolicy")) not in (None, "Never", "OnFailure"):
            path = f"{_WORKLOAD}.spec.template.spec.restartPolicy"
            yield Fault(path, f"a Job takes Never or OnFailure, got {shown(policy)}")
    elif field := workload_kinds.replica_field(workload):
        replicas = workload_kinds.mapping_at(workload, "spec", field)
        if not replicas:
            yield Fault(f"{_WORKLOAD}.spec.{field}", "needs at least one replica, such as Worker")
        for role, replica in replicas.items():
            path = f"{_WORKLOAD}.spec.{field}.{role}"
            pod = workload_kinds.mapping_at(replica, "template", "spec")
            if pod.get("containers"):
                yield from _container_faults(pod, f"{path}.template.spec")
            else:
                yield Fault(path, f"has no containers: give it template.spec.containers, or remove {role}")


def _container_faults(pod: Mapping[str, Any], path: str) -> Iterator[Fault]:
    if not pod.get("containers"):
        yield Fault(f"{path}.containers", "is missing: a pod needs at least one container")
    names: set[str] = set()
    for field in ("initContainers", "containers"):
        if not isinstance(listed := pod.get(field) or [], list):
            yield Fault(f"{path}.{field}", f"expected a list, got {shown(listed)}: begin each entry with `-`")
            continue
        for index, container in enumerate(listed):
            place = f"{path}.{field}[{index}]"
            if not isinstance(container, dict):
                yield Fault(place, f"expected a container, got {shown(container)}")
                continue
            if not isinstance(name := container.get("name"), str) or not name:
                yield Fault(f"{place}.name", "is missing: name the container")
            elif name in names:
                yield Fault(f"{place}.name", f"{shown(name)} is used twice: rename one")
            names.add(str(name))
            # Kubernetes would drop a misspelt field in silence. One that is unlike any may be newer than us.
            for key in [key for key in container if key not in _CONTAINER_FIELDS][:5]:
                if hint := did_you_mean(key[:80], _CONTAINER_FIELDS):
                    yield Fault(f"{place}.{key}", f"is not a field of a container{hint}")
            yield from _process_faults(container, place)


def _process_faults(container: Mapping[str, Any], path: str) -> Iterator[Fault]:
    for field in ("command", "args"):
        if not isinstance(words := container.get(field) or [], list):
            yield Fault(f"{path}.{field}", f"expected a list, got {shown(words)}: write it as [a, b]")
            continue
        for index, word in enumerate(words):
            if not isinstance(word, str):
                yield Fault(f"{path}.{field}[{index}]", f"expected text, got {shown(word)}: quote it")
            elif "\0" in word:
                yield Fault(f"{path}.{field}[{index}]", "holds a zero byte, which no program can be given")
            elif (field, index) == ("command", 0) and not word.strip():
                yield Fault(f"{path}.command[0]", "is empty: name the program")
    if not isinstance(env := container.get("env") or [], list):
        yield Fault(f"{path}.env", f"expected a list of entries with name and value, got {shown(env)}")
    else:
        for index, variable in enumerate(env):
            if problem := _variable_problem(variable):
                yield Fault(f"{path}.env[{index}]", problem)
    resources = container.get("resources") or {}
    if not isinstance(resources, dict) or resources.keys() - {"requests", "limits", "claims"}:
        yield Fault(f"{path}.resources", "takes requests and limits, as in {limits: {cpu: 2, memory: 4Gi}}")


def _variable_problem(variable: object) -> str:
    if not isinstance(variable, dict) or not isinstance(variable.get("name"), str):
        return "needs a name and a value, as in {name: SEED, value: 1}"
    name, value = variable["name"], variable.get("value")
    if unknown := variable.keys() - {"name", "value", "valueFrom"}:
        return f"has the unknown field {shown(min(unknown))}; the fields are name, value and valueFrom"
    if not re.fullmatch(r"[ -<>-~]+", name):
        return f"{shown(name)} cannot name a variable: use ASCII without `=`"
    if value is not None and (not isinstance(value, str) or "\0" in value):
        return f"the value of {name} must be text, got {shown(value)}"
    return ""


def _primary_faults(workload: Mapping[str, Any], template: TrialTemplate) -> Iterator[Fault]:
    path, name = f"{PATH}.primaryContainerName", template.primary_container_name
    pods = workload_kinds.primary_pod_templates(workload, template.primary_pod_labels)
    names = list(dict.fromkeys(container["name"] for pod in pods for container in pod.containers))
    if names and name is None:
        yield Fault(path, f"is missing: say which of {', '.join(names)} trains")
    elif name and PLACEHOLDER.search(name):
        yield Fault(path, f"the container that trains needs a fixed name, got {shown(name)}")
    elif names and name not in names:
        yield Fault(path, f"the primary pod has no container {shown(name)}; it has: {', '.join(names)}")
