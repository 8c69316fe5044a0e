"""The result that a trial would get for output that was saved earlier."""

import sys
from collections.abc import AsyncIterator, Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import NamedTuple

from tunery.controller.rules.conclusion import Measured, lacks_an_objective, reasons_for_no_result
from tunery.errors import InvalidInput
from tunery.metrics.formats.lines import LineParser
from tunery.metrics.source import CollectionIssues, counting
from tunery.metrics.sources.factory import format_hint
from tunery.metrics.sources.saved_log import Finding, SavedLog
from tunery.metrics.sources.tfevent import EventSource
from tunery.results import curves
from tunery.results.trial_result import score_trial
from tunery.spec.model.experiment import Experiment, ExperimentSpec
from tunery.spec.model.status import Result
from tunery.timestamps import parse_time


class SavedOutput(NamedTuple):
    findings: list[Finding]
    result: Result
    refusal: str | None
    """Why the trial would have no result."""


async def read_saved_output(experiment: Experiment, path: Path) -> SavedOutput:
    spec = experiment.spec
    objective, collector = spec.objective, spec.metrics_collector_spec
    if collector.kind == "TensorFlowEvent":
        findings, issues, names = await _read_events(spec, path)
    elif collector.kind in ("StdOut", "File"):
        findings, issues, names = _read_lines(spec, path)
    else:
        raise InvalidInput(
            f"spec.metricsCollectorSpec.collector.kind: {collector.kind} reads no file; "
            "give a manifest whose collector is StdOut, File or TensorFlowEvent"
        )
    points = counting([point for each in findings for point in each.points])
    points.sort(key=lambda point: parse_time(point.time))

    async def pages() -> AsyncIterator[Sequence[curves.Point]]:
        yield [(point.time, point.name, point.value, point.step) for point in points]

    scored = await score_trial(objective, pages)
    names = [*scored.summary.totals(), *names] if lacks_an_objective(objective, scored.result) else []
    measured = Measured(scored, issues, {point.name for point in points if point.reported}, names)
    refusal = next(reasons_for_no_result(experiment, objective, measured, was_stopped=False), None)
    return SavedOutput(findings, scored.result, refusal.message if refusal else None)


def _read_lines(spec: ExperimentSpec, path: Path) -> tuple[list[Finding], CollectionIssues, list[str]]:
    collector, names = spec.metrics_collector_spec, spec.objective.metric_names
    parser = LineParser(collector, names, spec.objective.step_metric_name)
    log = SavedLog(parser)
    try:
        with nullcontext(sys.stdin.buffer) if str(path) == "-" else path.open("rb") as file:
            findings = list(log.findings(file))
    except OSError as error:
        why = (error.strerror or str(error)).lower()
        raise InvalidInput(
            f"cannot read {path}: {why}; give a file of saved output, or - for a pipe"
        ) from None
    hint = CollectionIssues(note=format_hint(collector, names[0]))
    return findings, CollectionIssues.together([LineParser.issues(parser.state()), hint]), log.names_seen()


async def _read_events(spec: ExperimentSpec, path: Path) -> tuple[list[Finding], CollectionIssues, list[str]]:
    if not path.is_dir():
        raise InvalidInput(f"{path} is no folder: for TensorFlowEvent, give the folder of the event files")
    declared = spec.metrics_collector_spec.path
    source = EventSource(path, spec.objective.metric_names, known_as=declared.path if declared else "")
    findings, cursor, caught_up = [], "", False
    while not caught_up:
        batch = await source.read(cursor, final=True, succeeded=True)
        findings.append(Finding(0, batch.points, ""))
        cursor, caught_up = batch.cursor, batch.caught_up
    return findings, source.issues(cursor), await source.names_seen()
