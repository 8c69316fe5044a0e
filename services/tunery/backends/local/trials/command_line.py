"""A trial of either backend as a line that its user can run again in a POSIX shell on this machine."""

import json
import os
import shlex
from pathlib import Path
from typing import Any

from tunery.backends.local.trials.container import stated_metrics_path
from tunery.backends.local.trials.relocation import file_moves, masked, relocate, unmasked
from tunery.errors import Refused
from tunery.hints import command
from tunery.spec.model.experiment import Experiment
from tunery.spec.model.trial import Trial, TrialSpec
from tunery.spec.search.values import parameters_json
from tunery.spec.template.config import CONFIG_FOLDER, config_name, configured_parameters, trial_config
from tunery.spec.template.containers import containers
from tunery.spec.template.placeholders import PLACEHOLDER
from tunery.spec.template.render import render_trial_spec
from tunery.spec.template.workload import expand_references, pod_templates, primary_container
from tunery.trial import function_file


def command_line(experiment: Experiment, trial: Trial) -> str:
    """For the manifest's folder. Its files go to a new folder, so that the trial's own stay as they are."""
    template, folder = experiment.spec.trial_template, Path(f"{trial.name}-rerun")
    # On a cluster, a template may be left in its ConfigMap.
    is_at_hand = template.command or template.trial_spec
    if trial.revision < experiment.revision:
        # The present template has no place for a parameter that was dropped.
        is_at_hand = (
            is_at_hand
            if trial.parameters.keys() <= {each.name for each in experiment.spec.parameters}
            else None
        )
    spec = render_trial_spec(experiment, trial.name, trial.parameters, masked) if is_at_hand else trial.spec
    container = _training_container(spec)
    entries = (each for each in container.get("env") or () if "valueFrom" not in each)
    stated = {each["name"]: str(each.get("value", "")) for each in entries}
    words = [str(word) for word in (*(container.get("command") or ()), *(container.get("args") or ()))]
    instead = f"{command('best', experiment.metadata.name)} gives its parameters"
    if words[:1] == [function_file.COMMAND] or function_file.VARIABLE in stated:
        raise Refused(f"{trial.name} called a Python function, so it has no command line; {instead}")
    if not container.get("command"):
        raise Refused(f"{trial.name} ran its image's entry point, which is not known here; {instead}")

    texts = [*words, *stated.values()]
    moves, places = _moves(experiment, spec, texts, folder)
    writes_config = ""
    if template.config:
        moves[CONFIG_FOLDER] = folder
        text, copy = trial_config(experiment.spec, trial.parameters), folder / config_name(template)
        writes_config = f"printf %s {shlex.quote(text)} > {shlex.quote(str(copy))}"
    variables = places | _variables_in_use(experiment, trial, " ".join(texts), folder)
    needs_folder = bool(places or writes_config) or "TUNERY_TRIAL_DIR" in variables
    variables = {name: masked(value) for name, value in variables.items()}
    for name, value in stated.items():
        variables[name] = expand_references(value, variables)
    settings = [f"{name}={relocate([value], moves)[0]}" for name, value in variables.items()]
    words = relocate([expand_references(word, variables) for word in words], moves)

    workdir = unmasked(str(container.get("workingDir") or ""))
    steps = [
        # A folder that only the image has is stood for by the manifest's, as in a local run.
        ["cd", "--", workdir] if workdir and (not os.path.isabs(workdir) or os.path.isdir(workdir)) else [],
        ["mkdir", "-p", places.get("TUNERY_CHECKPOINT_DIR", str(folder))] if needs_folder else [],
        ["env", *settings, *words] if settings else words,
    ]
    *before, program = (shlex.join(map(unmasked, step)) for step in steps)
    return " && ".join(filter(None, [*before, writes_config, program]))


def _training_container(spec: TrialSpec) -> dict[str, Any]:
    if pod_templates(spec.run_spec):
        return primary_container(spec)
    found = (each.fields for each in containers(spec.run_spec, None) if each.trains)
    return next((each for each in found if each.get("command")), {})


def _moves(
    experiment: Experiment, spec: TrialSpec, texts: list[str], folder: Path
) -> tuple[dict[str, Path], dict[str, str]]:
    """The paths to replace, and the variables that name the new ones."""
    moves: dict[str, Path] = {}
    places = {}
    collector = spec.metrics_collector
    if stated := stated_metrics_path(collector):
        moves = file_moves(stated, folder, texts) if collector.path_kind == "File" else {stated: folder}
        places["TUNERY_METRICS_PATH"] = str(moves[stated])
    if stated := experiment.checkpoint_dir:
        moves[stated] = folder
        places["TUNERY_CHECKPOINT_DIR"] = str(folder)
    elif experiment.spec.trial_template.resumable:
        places["TUNERY_CHECKPOINT_DIR"] = str(folder / "checkpoint")
    return moves, places


def _variables_in_use(experiment: Experiment, trial: Trial, text: str, folder: Path) -> dict[str, str]:
    """Those of Tunery's variables that the template mentions, or without which a parameter would be lost."""
    ours = {
        "KATIB_TRIAL_NAME": folder.name,
        "TUNERY_PARAMS": parameters_json(experiment, trial.parameters),
        "TUNERY_SEED": str(trial.seed),
        "TUNERY_TRIAL_DIR": str(folder),
    }
    template = experiment.spec.trial_template
    references = {each.name: each.reference for each in template.trial_parameters or ()}
    placed = (found[1] for found in PLACEHOLDER.finditer(json.dumps(template.to_dict(), ensure_ascii=False)))
    unplaced = set(trial.parameters) - {references.get(each, each) for each in placed}
    unplaced -= configured_parameters(experiment.spec)
    return {
        name: value for name, value in ours.items() if name in text or (unplaced and name == "TUNERY_PARAMS")
    }
