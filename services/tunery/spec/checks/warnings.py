"""Warnings: what is valid, but may not do what its author expects."""

import re
from collections.abc import Iterator
from contextlib import suppress

from tunery.spec.checks.collector import PATH as COLLECTOR_PATH
from tunery.spec.checks.template import template_texts
from tunery.spec.checks.workload import PATH
from tunery.spec.model.experiment import Experiment, ExperimentSpec
from tunery.spec.model.problems import InvalidDocument
from tunery.spec.model.scalars import shown
from tunery.spec.model.workload_kinds import mapping_at
from tunery.spec.search.warm_start import stated_selection
from tunery.spec.template.command import arrange, is_operator
from tunery.spec.template.containers import Container, containers, short_form_fields
from tunery.spec.template.placeholders import PLACEHOLDER
from tunery_algorithms.faults import Fault

_A_SHELL_WOULD = (
    (re.compile(r"\$[A-Za-z_{]"), "expanded the variable: write $(NAME) for one from env, or use `sh -c`"),
    (re.compile(r"`|\$\(\w+\s"), "run the command in it: use `sh -c` for that"),
    (re.compile(r"\S\s+\S"), "split it at the spaces: make each word an item, if that is meant"),
    (re.compile(r"""["']"""), "removed the quotes: remove them, if that is meant"),
    (re.compile(r"\*|^~"), "expanded it to paths: use `sh -c` for that"),
    (re.compile(r";$|&&"), "ended the command there: make the operator an item of its own"),
)


def experiment_warnings(experiment: Experiment) -> list[Fault]:
    spec = experiment.spec
    return [
        *_about_commands(spec),
        *_about_parameters(spec),
        *_about_the_start(experiment),
        *_about_the_rest(experiment),
    ]


def _about_commands(spec: ExperimentSpec) -> Iterator[Fault]:
    template = spec.trial_template
    found = containers(template.trial_spec or {}, template.primary_container_name, f"{PATH}.trialSpec")
    if template.command:
        found = [Container(PATH, short_form_fields(template), trains=True)]
    references = {each.reference: each.name for each in template.trial_parameters or ()}
    with_spaces = {
        references.get(parameter.name, parameter.name)
        for parameter in spec.parameters
        if any(re.match(r"-\S*\s", value) for value in parameter.feasible_space.values or ())
    }
    for container in found:
        if container.trains:
            yield from _about_one_command(container, with_spaces)


def _about_one_command(container: Container, several_words: set[str]) -> Iterator[Fault]:
    arranged = arrange(container.words("command"), container.words("args"), trains=True)
    if arranged.script_was_extended:
        yield Fault(
            f"{container.path}.command",
            "the words after the shell's script are joined to it, as in Katib: write them into the script, "
            "or put `sh` before them to make them its $1, $2 and so on",
        )
    before = ""
    for field, words in (("command", arranged.command), ("args", arranged.args)):
        for index, word in enumerate(words):
            path = f"{container.path}.{field}[{index}]"
            bare = PLACEHOLDER.sub("x", word)
            for name in sorted(several_words.intersection(PLACEHOLDER.findall(word))):
                yield Fault(
                    path, f"each value of {name} stays one argument, where Katib's shell would split it"
                )
            # What follows -c or -e is a program, which is meant to stay whole.
            if arranged.script is None and before not in ("-c", "-e"):
                would = next((would for pattern, would in _A_SHELL_WOULD if pattern.search(bare)), None)
                if is_operator(word):
                    would = "acted on it: give the container a command, so that a shell can be put before it"
                if would:
                    yield Fault(
                        path, f"{shown(word)} is passed on as it is. Katib's shell would have {would}"
                    )
            before = word


def _about_parameters(spec: ExperimentSpec) -> Iterator[Fault]:
    template = spec.trial_template
    references = {each.name: each.reference for each in template.trial_parameters or ()}
    used = {
        references.get(name, name)
        for _, text in template_texts(template)
        for name in PLACEHOLDER.findall(text)
    }
    # A template with no placeholder at all reads its parameters from the environment.
    for index, parameter in enumerate(spec.parameters if used else ()):
        if parameter.name not in used:
            message = f"no placeholder uses {parameter.name}, so trials get it only in TUNERY_PARAMS"
            yield Fault(f"spec.parameters[{index}].name", message)


def _about_the_start(experiment: Experiment) -> Iterator[Fault]:
    points, budget = len(experiment.spec.initial_points or ()), experiment.spec.max_trial_count
    if budget is not None and points > budget:
        yield Fault("spec.initialPoints", f"only the first {budget} of {points} fit into maxTrialCount")
    with suppress(InvalidDocument):
        if note := stated_selection(experiment).note:
            yield Fault("spec.warmStart.results", note)


def _about_the_rest(experiment: Experiment) -> Iterator[Fault]:
    spec = experiment.spec
    objective, template = spec.objective, spec.trial_template
    limits = (spec.max_trial_count, spec.max_failed_trial_count, spec.max_duration)
    if all(limit is None for limit in (*limits, spec.max_trials_without_improvement)):
        yield Fault(
            "spec.maxTrialCount", "is not set, nor any other limit: failing trials would go on for ever"
        )
    names = set(objective.metric_names)
    for index, strategy in enumerate(objective.metric_strategies):
        if strategy.name not in names:
            message = f"{strategy.name} is not collected: add it to additionalMetricNames"
            yield Fault(f"spec.objective.metricStrategies[{index}].name", message)
    metadata = mapping_at(template.trial_spec, "metadata")
    if metadata.get("name"):
        yield Fault(f"{PATH}.trialSpec.metadata.name", "is replaced by the trial's name")
    if metadata.get("namespace") not in (None, experiment.metadata.namespace):
        yield Fault(f"{PATH}.trialSpec.metadata.namespace", "is replaced by the experiment's namespace")
    for name, condition in (("success", template.success_condition), ("failure", template.failure_condition)):
        if condition and not re.search(r"#[(\[]|[\[{]", condition):
            message = "matches only if it names an object or a list that is not empty, never a number or text"
            yield Fault(f"{PATH}.{name}Condition", message)
    collection = spec.metrics_collector_spec
    kind, source = collection.kind, collection.source
    if source and source.file_system_path and not collection.reads_path:
        message = f"is not read by the collector {kind}: set collector.kind to File or TensorFlowEvent"
        yield Fault(f"{COLLECTOR_PATH}.source.fileSystemPath", message)
    if source and source.http_get and not collection.reads_endpoint:
        message = f"is not read by the collector {kind}: set collector.kind to PrometheusMetric"
        yield Fault(f"{COLLECTOR_PATH}.source.httpGet", message)
