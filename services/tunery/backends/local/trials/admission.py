"""Whether an experiment can run on this machine, found out before anything is stored."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from tunery.backends.local.store.home import ExperimentFolder
from tunery.backends.local.trials import container
from tunery.backends.local.trials.attempt import Command, Record
from tunery.backends.local.trials.gpus import Demand, gpus_wanted, usable_gpus
from tunery.backends.local.trials.job_limits import attempt_limits
from tunery.backends.local.trials.relocation import mentions, port_pattern, unmasked
from tunery.errors import InvalidInput
from tunery.hints import option
from tunery.spec.files.config_map import CONFIG_MAP_PATH
from tunery.spec.model.collector import split_file_path
from tunery.spec.model.document import Metadata
from tunery.spec.model.experiment import Experiment
from tunery.spec.model.trial import Trial, TrialSpec
from tunery.spec.search.definition import assigned_names
from tunery.spec.template.render import render_trial_spec
from tunery.spec.template.workload import primary_container

SKIP_ANNOTATION = "tunery/skip-locally"
"""The parts of a Job, separated by commas, that its author allows a local run to leave out."""


def admit(experiment: Experiment, folder: ExperimentFolder, workdir: Path) -> tuple[Experiment, list[str]]:
    """The experiment as it will run here, and notices of what differs from a cluster; or InvalidInput."""
    if source := experiment.spec.trial_template.config_map:
        raise InvalidInput(
            f"{CONFIG_MAP_PATH}: the ConfigMap {source.config_map_name} is not in this file. Add it as "
            "another document, after a line of ---, or write the workload under trialSpec"
        )
    name = f"{experiment.metadata.name}-trial"
    spec = render_trial_spec(experiment, name, _sample_assignments(experiment))
    kind = spec.run_spec.get("kind")
    if (spec.run_spec.get("apiVersion"), kind) != ("batch/v1", "Job"):
        raise InvalidInput(
            f"spec.trialTemplate.trialSpec.kind: only a batch/v1 Job runs on this machine, got {kind}; "
            f"run it on a cluster with {option('kube', True)}"
        )
    if spec.metrics_collector.needs_custom_container:
        raise InvalidInput(
            "spec.metricsCollectorSpec.collector.kind: a Custom collector needs a cluster; "
            f"use {option('kube', True)}, or another kind"
        )
    trial = Trial(metadata=Metadata(name=name, namespace=experiment.metadata.namespace), spec=spec)
    env = container.inherited_environment()
    spec = container.masked_spec(experiment, trial)
    command = container.local_command(experiment, trial, spec, folder, workdir, env=env)
    if not experiment.status.has_first_template_version:
        _check_job(experiment, spec, command, folder)
    container.check_runnable(command)
    experiment = _fitted_to_gpus(experiment, gpus_wanted(spec))
    _check_port(experiment, spec)
    return experiment, [*_ignored(spec, workdir, command), *_unmoved_paths(experiment, spec)]


def _check_job(experiment: Experiment, spec: TrialSpec, command: Command, folder: ExperimentFolder) -> None:
    allowed = experiment.metadata.annotations.get(SKIP_ANNOTATION, "").replace(",", " ").split()
    if needed := {field: way_out for field, way_out in _inputs(spec) if field not in allowed}:
        raise InvalidInput(
            f"spec.trialTemplate.trialSpec: without its {' and '.join(needed)}, which this machine cannot "
            f"provide, the program may run on other data or settings. Run it on a cluster with "
            f"{option('kube', True)}; or {' and '.join(needed.values())}, and add the annotation "
            f'`{SKIP_ANNOTATION}: "{", ".join([*allowed, *needed])}"` to the experiment'
        )
    attempt_limits(spec, Record())
    if not command.workdir.is_dir() and not command.workdir.is_relative_to(folder.path):
        written = unmasked(container.stated_folder(experiment, spec))
        raise InvalidInput(
            f"spec.trialTemplate.trialSpec: the workingDir {written} was not found: there is no folder "
            f"{command.workdir}; create it, or remove workingDir"
        )


def _inputs(spec: TrialSpec) -> Iterator[tuple[str, str]]:
    """The fields through which a cluster prepares a trial, each with what replaces it here."""
    if container.pod_spec(spec).get("initContainers"):
        yield "initContainers", "do the init containers' work yourself"
    if primary_container(spec).get("envFrom"):
        yield "envFrom", "set the variables in your own environment"


def _fitted_to_gpus(experiment: Experiment, wanted: Demand | None) -> Experiment:
    if not wanted or not (present := len(usable_gpus(wanted))):
        return experiment
    if wanted.devices > present:
        raise InvalidInput(
            f"spec.trialTemplate: a trial asks for {wanted.devices} GPUs, and this machine shows {present}; "
            f"ask for fewer, or widen {wanted.vendor.variable}"
        )
    if "parallel_trial_count" in experiment.spec.model_fields_set:
        return experiment
    spec = experiment.spec.model_copy(update={"parallel_trial_count": wanted.trials_that_fit(present)})
    return experiment.model_copy(update={"spec": spec})


def _sample_assignments(experiment: Experiment) -> dict[str, str]:
    samples: dict[str, str] = defaultdict(str)
    for each in experiment.spec.trial_template.trial_parameters or []:
        samples[each.reference] = "0"
    samples |= dict.fromkeys(assigned_names(experiment.spec) or (), "0")
    for parameter in experiment.spec.parameters:
        space = parameter.feasible_space
        samples[parameter.name] = space.values[0] if space.values else space.min or "0"
    return samples


def _check_port(experiment: Experiment, spec: TrialSpec) -> None:
    port = container.scraped_port(spec.metrics_collector)
    if port is not None and experiment.spec.parallel_trial_count > 1 and not names_port(spec, port):
        raise InvalidInput(
            f"spec.metricsCollectorSpec.source.httpGet.port: parallel trials would share port {port} on this "
            f"machine; pass {port} in the command or env, so that each gets a free port in its place, "
            "or set parallelTrialCount to 1"
        )


def names_port(spec: TrialSpec, port: int) -> bool:
    return any(port_pattern(port).search(text) for text in container.container_texts(spec))


def _ignored(spec: TrialSpec, workdir: Path, command: Command) -> list[str]:
    pod, primary = container.pod_spec(spec), primary_container(spec)
    others = [each for each in (*pod.get("initContainers", []), *pod["containers"]) if each != primary]
    parts = [f"the image {primary['image']}"] if primary.get("image") else []
    parts += [f"the container {each.get('name')}" for each in others]
    parts += [field for field in ("volumeMounts", "envFrom") if primary.get(field)]
    parts += ["podFailurePolicy"] if spec.run_spec["spec"].get("podFailurePolicy") else []
    if (written := primary.get("workingDir")) and command.workdir == workdir != workdir / written:
        parts.append(f"the workingDir {unmasked(written)}")
    parts += (
        ["a GPU, since none was found"] if (wanted := gpus_wanted(spec)) and not usable_gpus(wanted) else []
    )
    return [f"trials run as processes in {command.workdir}, without {', '.join(parts)}"] if parts else []


def _unmoved_paths(experiment: Experiment, spec: TrialSpec) -> list[str]:
    texts = container.container_texts(spec)
    paths = {
        "TUNERY_METRICS_PATH": container.stated_metrics_path(spec.metrics_collector),
        "TUNERY_CHECKPOINT_DIR": experiment.checkpoint_dir,
    }
    return [
        f"on this machine each trial has its own {path}, but the command does not name it: "
        f"the program must use the path in ${variable}"
        for variable, path in paths.items()
        if path and not mentions(texts, path) and not mentions(texts, split_file_path(path)[0])
    ]
