"""A Suggestion service in use: experiments whose histories grow by the trials that it suggests."""

import asyncio
import itertools
import uuid
from collections import deque
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar

import grpc

from tunery.bench import requests
from tunery.bench.load import Load, LoadStats, WrongReply
from tunery.bench.traffic import Traffic, check_range
from tunery.errors import PermanentError
from tunery.rpc.channel import CALL_TIMEOUT
from tunery.rpc.status import calling
from tunery_proto import api_pb2 as api

_PARALLEL_TRIALS = 3
_FILL_BATCH = 100
_MAX_TRIALS_IN_ALL = 1_000_000


@dataclass(frozen=True)
class Searches:
    """An experiment ends at `trials` and a new one begins, so the load is the same however long it lasts."""

    name: ClassVar[str] = "searches"
    points = 0
    trials: int = 100
    algorithm: str = "random"
    experiments: int = 20

    def __post_init__(self) -> None:
        check_range("--experiments", self.experiments, 1, 10_000)
        check_range("--trials", self.trials, 1, min(10_000, _MAX_TRIALS_IN_ALL // self.experiments))

    @asynccontextmanager
    async def prepared(self, channel: grpc.aio.Channel, peer: str) -> AsyncIterator[Traffic]:
        experiments = _Experiments(self, channel)
        try:
            with calling(peer):
                await experiments.warm_up()
                await experiments.stagger()
        except WrongReply as error:
            raise PermanentError(f"{peer} cannot be measured: {error}") from None
        yield experiments


@dataclass
class _Experiment:
    message: api.Experiment
    ended: bytearray = field(default_factory=bytearray)
    """A serialized request that holds only these trials. Protobuf merges messages that are joined."""
    running: deque[api.Trial] = field(default_factory=deque)
    count: int = 0


class _Experiments(Traffic):
    def __init__(self, workload: Searches, channel: grpc.aio.Channel) -> None:
        super().__init__(self._next_call)
        self._workload = workload
        self._send: Any = channel.unary_unary("/api.v1.beta1.Suggestion/GetSuggestions")
        self._experiments = [self._new_experiment() for _ in range(workload.experiments)]
        self._places = itertools.cycle([(place, asyncio.Lock()) for place in range(workload.experiments)])

    async def stagger(self) -> None:
        """Experiments are of all ages from the start, as they would be after a long run."""
        for place, experiment in enumerate(self._experiments):
            await self._grow(experiment, max(1, self._workload.trials * place // len(self._experiments)))

    async def warm_up(self) -> None:
        """A service may load its model's libraries only when a history is long enough to need them."""
        experiment = self._new_experiment()
        await self._grow(experiment, min(_FILL_BATCH, self._workload.trials - 1))
        await self._ask(experiment, 1, CALL_TIMEOUT)

    async def _grow(self, experiment: _Experiment, trials: int) -> None:
        while experiment.count < trials:
            await self._ask(experiment, min(_FILL_BATCH, trials - experiment.count), CALL_TIMEOUT)

    async def apply(self, load: Load) -> LoadStats:
        return await super().apply(replace(load, at_random=True))

    def _new_experiment(self) -> _Experiment:
        message = requests.experiment(self._workload.algorithm, self._workload.trials, _PARALLEL_TRIALS)
        message.name += f"-{uuid.uuid4().hex[:12]}"
        return _Experiment(message)

    async def _next_call(self, _: int, timeout: float) -> None:
        place, asking = next(self._places)
        # A controller waits for an experiment's last answer, and that wait is part of this one's latency.
        async with asking:
            if self._experiments[place].count >= self._workload.trials:
                self._experiments[place] = self._new_experiment()
            await self._ask(self._experiments[place], 1, timeout)

    async def _ask(self, experiment: _Experiment, count: int, timeout: float) -> None:
        running, spec = experiment.running, experiment.message.spec
        while len(running) >= _PARALLEL_TRIALS:
            trial = requests.succeeded(running.popleft(), experiment.count - len(running))
            experiment.ended += api.GetSuggestionsRequest(trials=[trial]).SerializeToString()
        request = api.GetSuggestionsRequest(
            experiment=experiment.message,
            trials=running,
            current_request_number=count,
            total_request_number=experiment.count + count,
        )
        data = await self._send(b"".join([experiment.ended, request.SerializeToString()]), timeout=timeout)
        suggested = api.GetSuggestionsReply.FromString(data).parameter_assignments
        if len(suggested) != count:
            raise WrongReply(f"it was asked for {count} suggestions, and gave {len(suggested)}")
        for each in suggested:
            if problem := requests.outside_the_space(each.assignments):
                raise WrongReply(f"it suggested {problem}")
            trial = api.Trial(name=each.trial_name or f"{experiment.message.name}-{experiment.count}")
            trial.spec.objective.CopyFrom(spec.objective)
            trial.spec.parameter_assignments.assignments.extend(each.assignments)
            trial.spec.labels.update(each.labels)
            trial.status.condition = api.TrialStatus.RUNNING
            running.append(trial)
            experiment.count += 1
