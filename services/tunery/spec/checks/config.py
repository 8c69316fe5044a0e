"""Whether the parameters reach the program through `trialTemplate.config`."""

from collections.abc import Iterator
from contextlib import suppress

from tunery.errors import InvalidInput
from tunery.spec.checks.template import template_texts
from tunery.spec.checks.workload import PATH
from tunery.spec.model.experiment import Experiment, ExperimentSpec
from tunery.spec.model.scalars import shown
from tunery.spec.model.workload_kinds import pod_templates
from tunery.spec.template.config import CONFIG, config_name, config_paths, places, read_config
from tunery.spec.template.render import named_workload
from tunery_algorithms.faults import Fault
from tunery_algorithms.text import did_you_mean

CONFIG_PATH = f"{PATH}.config"
_MAX_CLUSTER_BYTES = 192 * 1024
"""The copy is an annotation of its pod, and Kubernetes allows 256 KiB of those."""


def config_faults(spec: ExperimentSpec) -> Iterator[Fault]:
    template = spec.trial_template
    is_passed = any(each in text for _, text in template_texts(template) for each in config_paths(template))
    if template.config is None:
        if is_passed or template.config_text is not None:
            yield Fault(CONFIG_PATH, "is missing: name the YAML or JSON file to copy for each trial")
        return
    if not config_name(template).lower().endswith((".yaml", ".yml", ".json")):
        yield Fault(CONFIG_PATH, f"{shown(template.config)} must end in .yaml, .yml or .json")
        return
    if not is_passed and not template.config_map:
        yield Fault(
            CONFIG_PATH, f"the program is not told of its copy: pass {CONFIG} in place of the file's name"
        )
    if template.config_text is None:
        return
    try:
        found = places(spec, read_config(template))
    except InvalidInput as error:
        yield Fault(CONFIG_PATH, f"{template.config}: {error}")
        return
    for route, name in found.items():
        for outer in filter(None, (found.get(route[:depth]) for depth in range(1, len(route)))):
            yield Fault(CONFIG_PATH, f"{name} is inside {outer}, which replaces it: rename one of the two")


def missing_setting(spec: ExperimentSpec, name: str) -> str:
    """What to say of a parameter that is neither in the file nor in a placeholder."""
    template = spec.trial_template
    known = [".".join(route) for route in read_config(template).values]
    deeper = next((each for each in known if each.endswith(f".{name}")), None)
    hint = f" (did you mean {deeper}?)" if deeper else did_you_mean(name, known[:1000])
    return (
        f"{template.config} has no setting {name}{hint}, so its value would change nothing: name the "
        f"parameter after its place in the file, add it to the file, or pass ${{trialParameters.{name}}}"
    )


def cluster_config_faults(experiment: Experiment) -> Iterator[Fault]:
    template = experiment.spec.trial_template
    if not (template.config and (template.command or template.trial_spec)):
        return
    if not pod_templates(workload := named_workload(experiment, experiment.metadata.name)):
        yield Fault(
            CONFIG_PATH,
            f"a {workload.get('kind')} has no pod template to mount the copy in: use a Job or a kind with "
            "replica specs, or pass the parameters as arguments",
        )
    with suppress(InvalidInput):
        if len(read_config(template).text().encode()) > _MAX_CLUSTER_BYTES:
            limit = f"{_MAX_CLUSTER_BYTES >> 10} KiB"
            yield Fault(CONFIG_PATH, f"a cluster takes a copy of at most {limit}: move its data to the image")
