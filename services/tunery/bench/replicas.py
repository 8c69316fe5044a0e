"""Several addresses that are one service."""

import random
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import grpc

from tunery.bench.scratch import Scratch, scratch_trials
from tunery.errors import InvalidInput


class Replicas:
    """Stands for a channel, and sends each unary call to any of the replicas."""

    def __init__(self, channels: Sequence[grpc.aio.Channel]) -> None:
        self._channels = channels
        self._draws = random.Random(1)

    def unary_unary(self, *method: Any, **codecs: Any) -> Callable[..., Any]:
        methods: list[Any] = [channel.unary_unary(*method, **codecs) for channel in self._channels]
        return lambda request, timeout: self._draws.choice(methods)(request, timeout=timeout)


async def require_one_database(channels: Mapping[str, grpc.aio.Channel]) -> None:
    """Otherwise reads would be wrong through no fault of the service, and the clean-up would miss rows."""
    (first, channel), *others = channels.items()
    async with scratch_trials(channel, f"the service at {first}") as scratch:
        name = await scratch.new_trial(1)
        for address, other in others:
            if not await Scratch(other, f"the service at {address}").count(name):
                raise InvalidInput(
                    f"--replicas: {address} does not have a point that {first} stored; give both the same "
                    "database, or leave out --replicas to compare them"
                )
