"""A Job's primary container, as a command for this machine."""

import glob
import os
import shutil
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from tunery.backends.local.store.home import ExperimentFolder
from tunery.backends.local.trials import function
from tunery.backends.local.trials.attempt import Command
from tunery.backends.local.trials.ranks import without_rank
from tunery.backends.local.trials.relocation import file_moves, masked, port_pattern, relocate, unmasked
from tunery.backends.local.trials.secrets import without_secrets
from tunery.errors import InvalidInput
from tunery.hints import option
from tunery.rpc import without_grpc_defaults
from tunery.spec.model.collector import MetricsCollectorSpec, split_file_path
from tunery.spec.model.experiment import Experiment
from tunery.spec.model.trial import Trial, TrialSpec
from tunery.spec.template.config import CONFIG_FOLDER
from tunery.spec.template.outputs import collected_path, kept_at
from tunery.spec.template.render import render_trial_spec
from tunery.spec.template.workload import expand_references, primary_container

_DEFAULT_GRACE_SECONDS = 30.0


def inherited_environment(db_url: str | None = None) -> dict[str, str]:
    """This process's environment, less what belongs to Tunery's own connections and to its own rank."""
    env = without_rank(without_grpc_defaults(without_secrets(os.environ, db_url)))
    # A file is no terminal, and Python would hold its output back until the trial ends.
    env.setdefault("PYTHONUNBUFFERED", "1")
    folders = env.get("PATH", os.defpath).split(os.pathsep)
    own = os.path.dirname(sys.executable)
    if own not in folders:
        # Who types `.venv/bin/tunery` means that environment's `python`. Who installed Tunery apart, as
        # with pipx, means the one on PATH.
        launcher = os.path.dirname(os.path.abspath(sys.argv[0]))
        apart = os.path.basename(sys.argv[0]) == "tunery" and launcher != own
        env["PATH"] = os.pathsep.join([*folders, own] if apart else [own, *folders])
    return env


def grace_seconds(spec: TrialSpec) -> float:
    stated = pod_spec(spec).get("terminationGracePeriodSeconds")
    return float(stated) if isinstance(stated, int | float) else _DEFAULT_GRACE_SECONDS


def pod_spec(spec: TrialSpec) -> dict[str, Any]:
    pod: dict[str, Any] = spec.run_spec["spec"]["template"]["spec"]
    return pod


def masked_spec(experiment: Experiment, trial: Trial) -> TrialSpec:
    """The trial's spec, in which its values can be told from the template's own text where that matters."""
    collector, template = trial.spec.metrics_collector, experiment.spec.trial_template
    moves = collector.path or collector.endpoint or experiment.checkpoint_dir or template.config
    if not (moves or primary_container(trial.spec).get("workingDir")):
        return trial.spec
    return render_trial_spec(experiment, trial.name, trial.parameters, masked)


def container_texts(spec: TrialSpec) -> list[str]:
    """Everything in the container through which it can learn of a path or a port."""
    container = primary_container(spec)
    values = (str(entry.get("value", "")) for entry in container.get("env") or [])
    return [*_argv(container), *values]


def variable_names(spec: TrialSpec) -> list[str]:
    return [entry["name"] for entry in primary_container(spec).get("env") or []]


def scraped_port(collector: MetricsCollectorSpec) -> int | None:
    return collector.endpoint.port if collector.endpoint else None


def stated_metrics_path(collector: MetricsCollectorSpec) -> str | None:
    """The path that is moved. A relative one is among the trial's outputs."""
    return collector.path.path if collector.path and not collected_path(collector) else None


def metrics_path(folder: ExperimentFolder, trial: Trial) -> Path | None:
    """The file or folder that the trial's points are read from."""
    collector = trial.spec.metrics_collector
    if collector.reads_output:
        return folder.output(trial.name)
    if relative := collected_path(collector):
        return folder.trial(trial.name) / kept_at(relative)
    if stated := stated_metrics_path(collector):
        own = folder.metrics(trial.name)
        return own / split_file_path(stated)[1] if collector.path_kind == "File" else own
    return None


def metric_files(folder: ExperimentFolder, trial: Trial) -> str:
    """A pattern for the files in which the trial itself writes its points; empty if there are none."""
    collector = trial.spec.metrics_collector
    if not collector.path:
        return ""
    path = glob.escape(str(metrics_path(folder, trial))).replace("[*]", "*")
    return path if collector.path_kind == "File" else f"{path}/**/*tfevents*"


def local_command(
    experiment: Experiment,
    trial: Trial,
    spec: TrialSpec,
    folder: ExperimentFolder,
    workdir: Path,
    *,
    env: Mapping[str, str],
    port: int | None = None,
) -> Command:
    """`spec` is the trial's `masked_spec`. Its variables are laid over `env`. Raises InvalidInput."""
    container = primary_container(spec)
    moves, own = _moves(experiment, trial, spec, folder)
    stated_port = scraped_port(trial.spec.metrics_collector)
    if port is not None:
        own["TUNERY_METRICS_PORT"] = str(port)

    def localised(words: list[str]) -> list[str]:
        if port is not None and stated_port is not None:
            words = [port_pattern(stated_port).sub(str(port), word) for word in words]
        return list(map(unmasked, relocate(words, moves)))

    # As in a cluster, $(NAME) sees the container's variables and ours, and not the user's shell's.
    ours = {name: value for name, value in env.items() if name.startswith(("KATIB_", "TUNERY_"))} | own
    visible = {name: masked(value) for name, value in ours.items()}
    stated: dict[str, str] = {}
    taken: dict[str, str] = {}
    for entry in container.get("env") or []:
        if "valueFrom" in entry:
            taken[entry["name"]] = _value_from(entry, trial, env)
            visible[entry["name"]] = masked(taken[entry["name"]])
        else:
            stated[entry["name"]] = expand_references(str(entry.get("value", "")), visible | stated)
    argv = localised([expand_references(word, visible | stated) for word in _argv(container)])
    moved = {name: localised([value])[0] for name, value in stated.items()}
    if written := stated_folder(experiment, spec):
        there = workdir / unmasked(relocate([written], moves)[0])
        workdir = workdir if _is_only_in_image(written, moves) else there
    command = Command(function.resolved(argv, folder), {**env, **own, **taken, **moved}, workdir)
    if "\0" in "".join((*command.argv, *command.env, *command.env.values())):
        raise InvalidInput("spec.trialTemplate: a command or variable cannot hold a NUL character")
    return command


def stated_folder(experiment: Experiment, spec: TrialSpec) -> str:
    """The container's `workingDir`, if it has one that counts."""
    if experiment.status.has_first_template_version:
        return ""
    return str(primary_container(spec).get("workingDir") or "")


def _is_only_in_image(written: str, moves: Mapping[str, Path]) -> bool:
    """The manifest's folder stands for such a one, unless a parameter is to choose it."""
    is_fixed = [written] == relocate([unmasked(written)], moves)
    return is_fixed and os.path.isabs(written) and not os.path.isdir(written)


def _argv(container: Mapping[str, Any]) -> list[str]:
    if not container.get("command"):
        raise InvalidInput(
            f"spec.trialTemplate: the container {container.get('name')} has no command, and an image's entry "
            "point cannot be run on this machine; give it a command, or run it on a cluster with "
            + option("kube", True)
        )
    return [str(word) for word in (*container["command"], *(container.get("args") or []))]


def _moves(
    experiment: Experiment, trial: Trial, spec: TrialSpec, folder: ExperimentFolder
) -> tuple[dict[str, Path], dict[str, str]]:
    """The paths to replace, and the variables that name the new ones."""
    moves: dict[str, Path] = {}
    variables = {"TUNERY_TRIAL_DIR": str(folder.trial(trial.name))}
    if trial.spec.metrics_collector.path:
        variables["TUNERY_METRICS_PATH"] = str(metrics_path(folder, trial))
    if stated := stated_metrics_path(trial.spec.metrics_collector):
        if trial.spec.metrics_collector.path_kind == "File":
            moves |= file_moves(stated, folder.metrics(trial.name), container_texts(spec))
        else:
            moves[stated] = folder.metrics(trial.name)
    if stated := experiment.checkpoint_dir:
        moves[stated] = folder.checkpoint(trial.name)
    if experiment.checkpoint_dir or experiment.spec.trial_template.resumable:
        variables["TUNERY_CHECKPOINT_DIR"] = str(folder.checkpoint(trial.name))
    if experiment.spec.trial_template.config:
        moves[CONFIG_FOLDER] = folder.config(trial.name)
    return moves, variables


def _value_from(entry: Mapping[str, Any], trial: Trial, env: Mapping[str, str]) -> str:
    name, source = entry["name"], entry["valueFrom"] or {}
    field = (source.get("fieldRef") or {}).get("fieldPath", "")
    known = {
        "metadata.name": trial.name,
        "metadata.namespace": trial.metadata.namespace or "default",
        "metadata.labels['katib.kubeflow.org/trial']": trial.name,
        "status.podIP": "127.0.0.1",
    }
    if field in known:
        return known[field]
    optional = any(isinstance(each, dict) and each.get("optional") for each in source.values())
    if name not in env and not optional:
        raise InvalidInput(
            f"spec.trialTemplate: the variable {name} takes its value from the cluster; "
            f"to run on this machine, set {name} in your own environment"
        )
    return env.get(name, "")


def check_runnable(command: Command) -> None:
    """For admission. If the program is missing later, a trial fails with the status 127."""
    program = command.argv[0]
    if "/" not in program:
        folders = (str(command.workdir / each) for each in command.env.get("PATH", "").split(os.pathsep))
        if not shutil.which(program, path=os.pathsep.join(folders)):
            hint = (
                f"; write ./{program} for the file beside the manifest"
                * (command.workdir / program).is_file()
            )
            raise InvalidInput(f"spec.trialTemplate: the command {program!r} was not found on PATH{hint}")
    elif not (path := command.workdir / program).is_file():
        raise InvalidInput(f"spec.trialTemplate: the command {program!r} was not found: there is no {path}")
    elif not os.access(path, os.X_OK):
        raise InvalidInput(
            f"spec.trialTemplate: the command {program!r} is not executable: run chmod +x {path}, "
            "or put its interpreter before it"
        )
