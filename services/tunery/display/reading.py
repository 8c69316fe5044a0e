"""What `tunery read-metrics` prints."""

from collections.abc import Iterator, Sequence
from typing import Any

from tunery.display.text import printable, table
from tunery.metrics.source import Point, counting
from tunery.metrics.sources.saved_log import Finding
from tunery.spec.model.status import Result


def findings_text(findings: Sequence[Finding]) -> str:
    rows = [
        (
            str(entry["line"] or ""),
            "" if entry.get("step") is None else f"{entry['step']:.15g}",
            f"skipped: {entry['skipped']}" if "skipped" in entry else _as_read(entry),
        )
        for entry in _entries(findings)
    ]
    return table([("LINE", "STEP", "READ"), *rows]) if rows else "No line gives a value."


def result_text(result: Result, refusal: str | None) -> str:
    if refusal:
        return printable(f"No result: {refusal}")
    values = " ".join(f"{each.name}={each.value}" for each in result.metrics)
    step = "" if result.step is None else f" at step {result.step}"
    count = f"{result.evaluations} evaluation{'s' * (result.evaluations != 1)}"
    return printable(f"Result: {values}{step}, of {count}")


def reading_document(findings: Sequence[Finding], result: Result, refusal: str | None) -> dict[str, Any]:
    values = {each.name: each.value for each in result.metrics}
    return {
        "lines": list(_entries(findings)),
        "result": None
        if refusal
        else {"metrics": values, "step": result.step, "evaluations": result.evaluations},
        "message": refusal or "",
    }


def _entries(findings: Sequence[Finding]) -> Iterator[dict[str, Any]]:
    points: list[Point] = [point for each in findings for point in each.points]
    counted = set(map(id, counting(points)))
    for line, points, skipped in findings:
        for point in points:
            read = {"name": point.name, "value": point.value, "step": point.step}
            yield {"line": line or None, **read, "replaced": id(point) not in counted}
        if skipped:
            yield {"line": line or None, "skipped": skipped}


def _as_read(entry: dict[str, Any]) -> str:
    note = " (replaced by later lines)" if entry["replaced"] else ""
    return f"{entry['name']}={entry['value']}{note}"
