"""What a load test measured."""

import statistics
from collections.abc import Sequence
from dataclasses import dataclass, field

from tunery.bench.load import LoadStats


@dataclass(frozen=True)
class Kind:
    """The reports or the reads of a workload that has both."""

    calls: int
    points: int
    p50_ms: float | None
    p99_ms: float | None


@dataclass(frozen=True)
class TriedRate:
    rate: float
    held: bool
    p99_ms: float | None
    errors: dict[str, int]
    generator_cpu: float


@dataclass(frozen=True)
class RateSearch:
    p99_ms: float
    highest_rate: float | None
    tried: list[TriedRate]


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
    kinds: dict[str, Kind] = field(default_factory=dict)
    address: str = ""
    rate: float | None = None
    running_trials: int | None = None
    search: RateSearch | None = None

    @property
    def failed(self) -> bool:
        return bool(self.errors or (self.search and not self.search.highest_rate))

    @classmethod
    def of(cls, workload: str, points: int, stats: LoadStats) -> "Result":
        latencies = stats.latencies
        p50_ms, p99_ms = _percentiles_ms(latencies)
        rate = len(latencies) / stats.seconds
        points_in_all = stats.kind_points.total() if stats.kind_points else points * len(latencies)
        return cls(
            workload=workload,
            seconds=round(stats.seconds, 3),
            calls=len(latencies),
            calls_per_second=round(rate, 3),
            points_per_second=round(points_in_all / stats.seconds, 3),
            p50_ms=p50_ms,
            p99_ms=p99_ms,
            errors=dict(stats.errors),
            error_examples=stats.first_details,
            generator_cpu=round(stats.cpu_seconds / stats.seconds, 2),
            kinds={
                kind: Kind(len(each), stats.kind_points[kind], *_percentiles_ms(each))
                for kind, each in sorted(stats.kind_latencies.items())
            },
        )


def _percentiles_ms(latencies: Sequence[float]) -> tuple[float | None, float | None]:
    """The 50th and the 99th."""
    if not latencies:
        return None, None
    # Before Python 3.13, `quantiles` refuses a single value.
    cuts = statistics.quantiles(latencies if latencies[1:] else [*latencies] * 2, n=100, method="inclusive")
    return round(1000 * cuts[49], 3), round(1000 * cuts[98], 3)
