"""From an experiment's template and one suggestion to the workload of a trial."""

from collections.abc import Callable, Mapping
from typing import Any

from tunery.errors import InvalidInput
from tunery.spec.model import workload_kinds
from tunery.spec.model.embedded import for_field
from tunery.spec.model.experiment import Experiment, ExperimentSpec, TrialTemplate
from tunery.spec.model.status import NamedValue
from tunery.spec.model.trial import TrialSpec
from tunery.spec.template.arguments import Arguments
from tunery.spec.template.command import Command, Joining, arrange, as_typed, fill_command, fill_expanded
from tunery.spec.template.config import config_paths
from tunery.spec.template.containers import SHORT_FORM_CONTAINER, Container, containers, short_form_fields
from tunery.spec.template.placeholders import PLACEHOLDER, is_about_the_trial, trial_detail
from tunery_algorithms.text import finite_number, number_text

_JOINED_BY_KATIB = ("StdOut", "File", "TensorFlowEvent")


def render_trial_spec(
    experiment: Experiment,
    trial_name: str,
    assignments: Mapping[str, str],
    finish: Callable[[str], str] = str,
) -> TrialSpec:
    """Values are put into the parsed tree, so none can change the workload's structure.

    `finish` has the last word on each value in a container's command, variables and working directory.
    """
    template = experiment.spec.trial_template
    workload = named_workload(experiment, trial_name)
    primary = SHORT_FORM_CONTAINER if template.command else template.primary_container_name
    values = _values(experiment.spec, assignments)
    arguments = Arguments(experiment.spec, assignments, values)
    value_of = _lookup(template, workload, values | arguments.parts)
    filled: dict[int, dict[str, Any]] = {
        id(container.fields): _filled_process(
            container, _arranged(experiment, container, arguments), value_of, finish
        )
        for container in containers(workload, primary)
    }
    run_spec = _filled(workload, "", value_of, filled)
    if workload_kinds.is_job(run_spec):
        workload_kinds.mapping_at(run_spec, "spec", "template", "spec").setdefault("restartPolicy", "Never")
    success, failure = workload_kinds.default_conditions(run_spec)
    return TrialSpec(
        objective=experiment.spec.objective,
        parameter_assignments=[NamedValue(name=name, value=value) for name, value in assignments.items()],
        revision=experiment.spec.revision,
        run_spec=run_spec,
        retain_run=template.retain,
        metrics_collector=experiment.spec.metrics_collector_spec,
        primary_container_name=primary,
        primary_pod_labels=template.primary_pod_labels,
        success_condition=template.success_condition or success,
        failure_condition=template.failure_condition or failure,
    )


def named_workload(experiment: Experiment, trial_name: str) -> dict[str, Any]:
    """The workload with its placeholders still in it. It shares its parts with the experiment."""
    template = experiment.spec.trial_template
    workload = template.trial_spec
    if template.command:
        pod = {"containers": [{"name": SHORT_FORM_CONTAINER, **short_form_fields(template)}]}
        workload = {
            "apiVersion": "batch/v1",
            "kind": "Job",
            "spec": {"backoffLimit": 0, "template": {"spec": pod}},
        }
    if workload is None:
        raise InvalidInput("spec.trialTemplate: there is neither a command nor a trialSpec to run")
    if template.config:
        workload = _with_texts(workload, config_paths(template))
    identity = {"name": trial_name, "namespace": experiment.metadata.namespace or "default"}
    return workload | {"metadata": workload_kinds.mapping_at(workload, "metadata") | identity}


def _with_texts(value: Any, replacements: Mapping[str, str]) -> Any:
    if isinstance(value, list):
        return [_with_texts(item, replacements) for item in value]
    if isinstance(value, dict):
        return {key: _with_texts(item, replacements) for key, item in value.items()}
    for written, meant in replacements.items() if isinstance(value, str) else ():
        value = value.replace(written, meant)
    return value


def joining(experiment: Experiment, container: Container) -> Joining:
    """Katib gives a shell the command of the training container, under the collectors that read files."""
    template = experiment.spec.trial_template
    if not container.trains or template.verbatim:
        return Joining.NEVER
    as_in_katib = (
        template.trial_spec is not None
        and container.fields.get("name") in (template.primary_container_name, None)
        and experiment.spec.metrics_collector_spec.kind in _JOINED_BY_KATIB
        and not experiment.status.has_first_template_version
    )
    return Joining.IF_CHANGED if as_in_katib else Joining.IF_NEEDED


def _arranged(experiment: Experiment, container: Container, arguments: Arguments) -> Command:
    command, args, joins = container.words("command"), container.words("args"), joining(experiment, container)
    if joins is Joining.NEVER or experiment.status.has_first_template_version:
        return arrange(command, args, joins)
    return as_typed(command, args, joins, arguments)


def _values(spec: ExperimentSpec, assignments: Mapping[str, str]) -> dict[str, str]:
    """A range's `min`, and the value that another's suggestion service gives, may have an exponent."""
    values = {**_inactive_defaults(spec), **assignments}
    for parameter in spec.parameters:
        text = values.get(parameter.name, "")
        if parameter.parameter_type == "double" and "e" in text.lower() and (number := finite_number(text)):
            values[parameter.name] = number_text(number)
    return values


def _inactive_defaults(spec: ExperimentSpec) -> dict[str, str]:
    """What each conditional parameter's placeholder becomes when a suggestion leaves it out.

    By default it is a value of the parameter, so that whatever parses the command line accepts it.
    """
    spaces = {each.name: each.feasible_space for each in spec.parameters}
    defaults = {}
    for condition in spec.parameter_conditions or ():
        if space := spaces.get(condition.parameter):
            first = space.values[0] if space.values else space.min or ""
            defaults[condition.parameter] = first if condition.otherwise is None else condition.otherwise
    return defaults


def _lookup(
    template: TrialTemplate, workload: Mapping[str, Any], assignments: Mapping[str, str]
) -> Callable[[str], str]:
    references = {each.name: each.reference for each in template.trial_parameters or ()}

    def assigned(name: str) -> str:
        reference = references.get(name, name)
        if reference not in assignments:
            raise InvalidInput(
                f"spec.trialTemplate: ${{trialParameters.{name}}} needs a value for {reference}, "
                f"but the suggestion gives only: {', '.join(assignments) or 'nothing'}"
            )
        return assignments[reference]

    def value_of(name: str) -> str:
        reference = references.get(name, "")
        detail = trial_detail(reference, workload) if is_about_the_trial(reference) else None
        # A label that is referred to may itself hold a parameter.
        return assigned(name) if detail is None else PLACEHOLDER.sub(lambda found: assigned(found[1]), detail)

    return value_of


def _filled_process(
    container: Container, arranged: Command, value_of: Callable[[str], str], finish: Callable[[str], str]
) -> dict[str, Any]:
    """The container's command, arguments and variables, which Kubernetes expands, and its folder."""
    command, args = fill_command(arranged, value_of, finish)
    fields: dict[str, Any] = {
        name: words
        for name, words in (("command", command), ("args", args))
        if words or container.words(name)
    }
    if isinstance(env := container.fields.get("env"), list):
        fields["env"] = [_filled(variable, "env", value_of, {}) for variable in env]
        for written, variable in zip(env, fields["env"], strict=True):
            if isinstance(written, dict) and isinstance(written.get("value"), str):
                variable["value"] = fill_expanded(written["value"], value_of, finish)
    if isinstance(folder := container.fields.get("workingDir"), str):
        fields["workingDir"] = PLACEHOLDER.sub(lambda found: finish(value_of(found[1])), folder)
    return fields


def _filled(value: Any, key: str, value_of: Callable[[str], str], ready: Mapping[int, dict[str, Any]]) -> Any:
    """A copy without placeholders. `ready` holds fields that are filled already, by their mapping's id."""
    if isinstance(value, str):
        if "${" not in value:
            return value
        return for_field(key, PLACEHOLDER.sub(lambda found: value_of(found[1]), value))
    if isinstance(value, list):
        return [_filled(item, key, value_of, ready) for item in value]
    if isinstance(value, dict):
        done = ready.get(id(value), {})
        return {
            _filled(name, "", value_of, ready): None if name in done else _filled(item, name, value_of, ready)
            for name, item in value.items()
            if item is not None or name not in ("value", "restartPolicy")
        } | done
    return value
