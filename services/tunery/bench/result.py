"""What a load test measured."""

import statistics
from collections.abc import Sequence
from dataclasses import dataclass

from tunery.bench.load import LoadStats
from tunery.display.text import table


@dataclass(frozen=True)
class Result:
    """Rates and latencies count the calls that succeeded; latencies are None if none did."""

    workload: str
    seconds: float
    calls: int
    calls_per_second: float
    points_per_second: float
    p50_ms: float | None
    p99_ms: float | None
    errors: dict[str, int]
    error_examples: dict[str, str]
    generator_cpu: float
    """The share of one core that making the calls took. Near 1, the generator was the limit."""

    @classmethod
    def of(cls, workload: str, points: int, stats: LoadStats) -> "Result":
        latencies = stats.latencies
        p50_ms, p99_ms = _percentiles_ms(latencies)
        rate = len(latencies) / stats.seconds
        return cls(
            workload=workload,
            seconds=round(stats.seconds, 3),
            calls=len(latencies),
            calls_per_second=round(rate, 3),
            points_per_second=round(rate * points, 3),
            p50_ms=p50_ms,
            p99_ms=p99_ms,
            errors=dict(stats.errors),
            error_examples=stats.first_details,
            generator_cpu=round(stats.cpu_seconds / stats.seconds, 2),
        )


def _percentiles_ms(latencies: Sequence[float]) -> tuple[float | None, float | None]:
    """The 50th and the 99th."""
    if not latencies:
        return None, None
    # Before Python 3.13, `quantiles` refuses a single value.
    cuts = statistics.quantiles(latencies if latencies[1:] else [*latencies] * 2, n=100, method="inclusive")
    return round(1000 * cuts[49], 3), round(1000 * cuts[98], 3)


def as_table(results: Sequence[Result]) -> str:
    rows = [["WORKLOAD", "CALLS", "CALLS/S", "POINTS/S", "P50 MS", "P99 MS", "ERRORS"]]
    notes = []
    for result in results:
        figures = (result.calls_per_second, result.points_per_second, result.p50_ms, result.p99_ms)
        cells = [f"{figure:,.1f}" if figure else "-" for figure in figures]
        rows.append([result.workload, f"{result.calls:,}", *cells, f"{sum(result.errors.values()):,}"])
        for code, count in result.errors.items():
            notes.append(f"{result.workload}: {count:,} {code}: {result.error_examples[code]}")
        if result.generator_cpu >= 0.9:
            notes.append(
                f"{result.workload}: the load generator used a whole core; the service may be faster"
            )
    return "\n".join([table(rows), *notes])
