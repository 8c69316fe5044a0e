"""What would make a search give a wrong answer, though its trials can run.

Release 0.1.0 let these pass. So they refuse a new experiment, and not a manifest that resumes a stored one.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, islice

from tunery.spec.checks.collector import PATH as COLLECTOR_PATH
from tunery.spec.checks.commands import command_faults
from tunery.spec.checks.config import missing_setting
from tunery.spec.checks.template import unused_parameters
from tunery.spec.checks.workload import PATH
from tunery.spec.model.experiment import Experiment, ExperimentSpec
from tunery.spec.model.limits import MAX_PROBLEMS
from tunery.spec.model.problems import InvalidDocument
from tunery.spec.search.warm_start import stated_selection
from tunery.spec.template import gjson
from tunery_algorithms.faults import Fault

_HOLDS_NO_OBJECT = re.compile(
    r"#|phase|status|type|reason|message|active|ready|succeeded|failed|progress|exitCode"
    r"|(complete|finishe|starte)d(At)?|done|\w+(Time|Timestamp|Count|Indexes|Phase)"
)
"""The keys under which workloads keep a number, a flag or text."""


def new_search_faults(experiment: Experiment) -> list[Fault]:
    spec = experiment.spec
    faults = chain(
        _parameter_faults(spec), _source_faults(spec), _condition_faults(spec), command_faults(experiment)
    )
    found = list(islice(faults, MAX_PROBLEMS + 1))
    with suppress(InvalidDocument):
        found += stated_selection(experiment).faults
    return found


def _parameter_faults(spec: ExperimentSpec) -> Iterator[Fault]:
    for unused in unused_parameters(spec):
        if spec.trial_template.config and not unused.may_be_meant:
            yield Fault(unused.path, missing_setting(spec, unused.name))
        elif not unused.may_be_meant:
            yield Fault(
                unused.path,
                f"no placeholder uses {unused.name}, so its value would change nothing: pass "
                f"${{trialParameters.{unused.name}}} to the program, or remove the parameter. If the program "
                f"reads it from TUNERY_PARAMS, set {PATH}.readsParams to true",
            )


def _source_faults(spec: ExperimentSpec) -> Iterator[Fault]:
    collection = spec.metrics_collector_spec
    if not (collection.reads_output and collection.source):
        return
    for field, stated, kinds in (
        ("fileSystemPath", collection.source.file_system_path, "File or TensorFlowEvent"),
        ("httpGet", collection.source.http_get, "PrometheusMetric"),
    ):
        if stated:
            yield Fault(
                f"{COLLECTOR_PATH}.source.{field}",
                f"is not read by the collector StdOut, which would score the trial's output instead: set "
                f"collector.kind to {kinds}, or remove {field}",
            )


def _condition_faults(spec: ExperimentSpec) -> Iterator[Fault]:
    template = spec.trial_template
    for name, condition in (("success", template.success_condition), ("failure", template.failure_condition)):
        with suppress(gjson.InvalidPath):
            # The workload's own `status` is an object, unlike that of one of its conditions.
            if (
                condition
                and condition != "status"
                and _HOLDS_NO_OBJECT.fullmatch(gjson.last_field(condition) or "")
            ):
                yield Fault(
                    f"{PATH}.{name}Condition",
                    "ends in a number or text, and only an object or a list can match: compare it in a "
                    'query, as in status.[@this].#(phase=="Failed")#, or test that it is present, as in '
                    "status.[failed]",
                )
