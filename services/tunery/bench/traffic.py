"""What a workload offers to a load test."""

from contextlib import AbstractAsyncContextManager
from typing import ClassVar, Protocol

import grpc

from tunery.bench.load import Call, Load, LoadStats, apply
from tunery.errors import InvalidInput


class Traffic:
    """A workload that is prepared on one service. It may be applied in several turns."""

    running_trials: int | None = None
    """How many trials its last turn stood for, if it plays trials."""

    def __init__(self, call: Call) -> None:
        self._call = call

    async def apply(self, load: Load) -> LoadStats:
        return await apply(self._call, load)

    async def audit(self) -> LoadStats:
        """What is wrong with that which the service holds after the last turn, as errors."""
        return LoadStats()


class Workload(Protocol):
    name: ClassVar[str]

    @property
    def points(self) -> int:
        """Metric points that one call writes or reads, unless the call says otherwise."""

    def prepared(self, channel: grpc.aio.Channel, peer: str) -> AbstractAsyncContextManager[Traffic]:
        """Set up, fail early if the call cannot work, and afterwards remove whatever was stored."""


def check_range(option: str, value: float, least: float, most: float) -> None:
    if not least <= value <= most:
        raise InvalidInput(f"{option}: needs {least} to {most}, got {value}")
