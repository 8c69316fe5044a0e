"""Whether Tunery can take Katib's place on a cluster, and what would change. It only reads."""

import re
from collections.abc import AsyncIterator, Iterator
from contextlib import suppress
from dataclasses import dataclass, field

from tunery.backends.kubernetes.api.http import Api
from tunery.backends.kubernetes.api.resources import EXPERIMENTS, TRIALS, Object, Resource
from tunery.backends.kubernetes.objects.katib_controller import find_katib_controllers
from tunery.backends.kubernetes.objects.parsing import admission
from tunery.backends.kubernetes.objects.pods import condition
from tunery.errors import NotFound
from tunery.spec.checks.new_search import new_search_faults
from tunery.spec.checks.validation import check_experiment
from tunery.spec.checks.warnings import experiment_warnings
from tunery.spec.model.parse import parse_experiment, parse_trial
from tunery.spec.model.problems import InvalidDocument

_OLDEST_KUBERNETES = (1, 30)
_WEBHOOKS = [
    Resource("admissionregistration.k8s.io/v1", kind, f"{kind.lower()}s")
    for kind in ("ValidatingWebhookConfiguration", "MutatingWebhookConfiguration")
]


@dataclass(frozen=True, slots=True)
class Finding:
    subject: str
    """As in "Experiment team/search"."""
    message: str


@dataclass
class Report:
    experiments: int = 0
    trials: int = 0
    blockers: list[Finding] = field(default_factory=list)
    """To be dealt with before the chart is installed."""
    warnings: list[Finding] = field(default_factory=list)


async def preflight(api: Api) -> Report:
    report = Report()
    report.blockers += [finding async for finding in _about_the_cluster(api)]
    async for experiment in _every(api, EXPERIMENTS):
        report.experiments += 1
        report.blockers += (
            Finding(_named(EXPERIMENTS, experiment), each) for each in _unfinished(experiment)
        )
        report.warnings += (
            Finding(_named(EXPERIMENTS, experiment), each) for each in _differences(experiment)
        )
    async for trial in _every(api, TRIALS):
        report.trials += 1
        try:
            parse_trial(trial)
        except InvalidDocument as invalid:
            report.warnings.append(Finding(_named(TRIALS, trial), f"only kubectl can read it: {invalid}"))
    return report


async def _about_the_cluster(api: Api) -> AsyncIterator[Finding]:
    version = (await api.request("GET", "/version"))["gitVersion"]
    if tuple(map(int, re.findall(r"\d+", version)[:2])) < _OLDEST_KUBERNETES:
        yield Finding(f"Kubernetes {version}", "Tunery needs {}.{} or later".format(*_OLDEST_KUBERNETES))
    for controller in await find_katib_controllers(api):
        yield Finding(
            controller, "runs Katib's controller, and Tunery's will not start beside it: scale it to 0"
        )
    for resource in _WEBHOOKS:
        for each in await api.items(resource, None):
            if any(hook["name"].endswith(".katib.kubeflow.org") for hook in each.get("webhooks", ())):
                message = (
                    "calls Katib's controller, and will refuse experiments or pods without it: delete it"
                )
                yield Finding(_named(resource, each), message)


async def _every(api: Api, resource: Resource) -> AsyncIterator[Object]:
    """None where the CRD is not installed."""
    with suppress(NotFound):
        async for page in api.pages(resource, None):
            for found in page["items"]:
                yield found


def _named(resource: Resource, found: Object) -> str:
    metadata = found["metadata"]
    return f"{resource.kind} {'/'.join(filter(None, (metadata.get('namespace'), metadata['name'])))}"


def _unfinished(stored: Object) -> Iterator[str]:
    status = stored.get("status") or {}
    if admission(stored):
        return  # Tunery runs it already.
    if not (condition(stored, "Succeeded") or condition(stored, "Failed")):
        yield "has not ended, and Tunery does not take over Katib's running trials: let it end, or delete it"
    elif active := (status.get("trialsRunning") or 0) + (status.get("trialsPending") or 0):
        yield f"has ended, but {active} of its trials have not: let them end, or delete them"


def _differences(stored: Object) -> Iterator[str]:
    try:
        experiment = parse_experiment(stored)
    except InvalidDocument as invalid:
        yield from (f"cannot be continued: {fault}" for fault in invalid.faults)
        return
    faults = check_experiment(experiment, check_algorithm=False)
    faults += [] if faults or admission(stored) else new_search_faults(experiment)
    yield from (f"cannot be continued: {fault}" for fault in faults)
    for fault in check_experiment(experiment):
        if fault not in faults:
            yield f"continues only on an image of its own, under the chart's suggestion.algorithms: {fault}"
    source = experiment.spec.trial_template.config_map
    if source and source.config_map_namespace not in (None, experiment.metadata.namespace):
        yield (
            f"can read the ConfigMap {source.config_map_namespace}/{source.config_map_name} only if that "
            "is in Tunery's namespace, with the label katib.kubeflow.org/component=trial-templates"
        )
    if not faults:
        yield from (f"if it is continued: {fault}" for fault in experiment_warnings(experiment))
