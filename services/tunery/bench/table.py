"""Results as a table, with what they mean below it."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from tunery.bench.load import WRONG_REPLY
from tunery.bench.result import Result
from tunery.display.text import table

_WHOLE_CORE = 0.9


def as_table(results: Sequence[Result]) -> str:
    compares = any(len({each.address for each in sides}) > 1 for sides in _by_workload(results))
    rows = [["WORKLOAD", "ADDRESS", "CALLS", "CALLS/S", "POINTS/S", "P50 MS", "P99 MS", "ERRORS"]]
    notes = []
    for result in results:
        cells = _cells(result.calls_per_second, result.points_per_second, result.p50_ms, result.p99_ms)
        errors = f"{sum(result.errors.values()):,}"
        rows.append([result.workload, result.address, f"{result.calls:,}", *cells, errors])
        for name, kind in result.kinds.items():
            cells = _cells(
                kind.calls / result.seconds, kind.points / result.seconds, kind.p50_ms, kind.p99_ms
            )
            rows.append([f"{result.workload}: {name}s", result.address, f"{kind.calls:,}", *cells, ""])
        subject = f"{result.workload} at {result.address}" if compares else result.workload
        notes += [f"{subject}: {note}" for note in _notes(result)]
    for first, *others in _by_workload(results):
        notes += [note for other in others if compares and (note := _comparison(first, other))]
    return "\n".join([table(rows if compares else [[row[0], *row[2:]] for row in rows]), *notes])


def _by_workload(results: Sequence[Result]) -> list[list[Result]]:
    return [list(sides) for _, sides in groupby(results, lambda each: each.workload)]


def _cells(*figures: float | None) -> list[str]:
    return [f"{figure:,.1f}" if figure else "-" for figure in figures]


def _notes(result: Result) -> Iterator[str]:
    for code, count in result.errors.items():
        yield f"{count:,} {code}: {result.error_examples[code]}"
    trials = (
        f"{result.running_trials:,} running trials that each report once a second"
        if result.running_trials
        else ""
    )
    generator_cpu = result.generator_cpu
    if search := result.search:
        generator_cpu = max(each.generator_cpu for each in search.tried)
        if search.highest_rate:
            rate = f"{search.highest_rate:,g} calls a second{trials and f', or {trials}'}"
            yield f"the highest rate that held a p99 of {search.p99_ms:g} ms is {rate}"
        elif WRONG_REPLY not in result.errors:
            yield f"no rate held a p99 of {search.p99_ms:g} ms, down to {result.rate:,g} calls a second"
    elif trials:
        yield f"this is the load of {trials}"
    if generator_cpu >= _WHOLE_CORE:
        yield "the load generator used a whole core; the service may be faster"


def _comparison(first: Result, other: Result) -> str:
    pairs: dict[str, tuple[float | None, float | None]]
    if first.search and other.search:
        pairs = {"highest rate": (other.search.highest_rate, first.search.highest_rate)}
    else:
        pairs = {
            "calls a second": (other.calls_per_second, first.calls_per_second),
            "p50": (other.p50_ms, first.p50_ms),
            "p99": (other.p99_ms, first.p99_ms),
        }
    ratios = ", ".join(f"{a / b:.2f} times the {name}" for name, (a, b) in pairs.items() if a and b)
    return ratios and f"{first.workload}: against {first.address}, {other.address} has {ratios}"
