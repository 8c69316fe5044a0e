"""The EarlyStopping service."""

import asyncio
from collections import OrderedDict
from collections.abc import Hashable, Sequence
from typing import Any

from tunery.errors import InvalidInput
from tunery.rpc.address import Address, SocketPath
from tunery.rpc.channel import open_channel
from tunery.rpc.credentials import Credentials
from tunery.rpc.server import Service
from tunery.suggestion import wire
from tunery.suggestion.curves import CurveReader
from tunery.suggestion.history_cache import CachedTrials, HistoryCache
from tunery.suggestion.katib_trials import KatibTrials
from tunery_algorithms.faults import InvalidSearch
from tunery_algorithms.history import CACHED_TRIALS, State, Trial
from tunery_algorithms.stopping.registry import check_stopping, parse_stopping
from tunery_algorithms.stopping.stopper import Digest, Evidence, Stopper
from tunery_proto import api_pb2 as api
from tunery_proto import api_pb2_grpc, incremental_pb2_grpc
from tunery_proto import incremental_pb2 as own

_COMPARISONS = {"equal": api.EQUAL, "less": api.LESS, "greater": api.GREATER}
_CONCURRENT_READS = 8
_CACHED_DIGESTS = 4 * CACHED_TRIALS


class EarlyStoppingServicer:
    def __init__(self, katib_trials: KatibTrials, *, reads_sockets: bool = False) -> None:
        self._reads_sockets = reads_sockets
        self._katib_trials = katib_trials
        self._digests: OrderedDict[Hashable, Digest] = OrderedDict()

    async def GetEarlyStoppingRules(
        self, request: api.GetEarlyStoppingRulesRequest, _: object
    ) -> api.GetEarlyStoppingRulesReply:
        return await self.reply_to(request, None)

    async def reply_to(
        self, request: api.GetEarlyStoppingRulesRequest, held: CachedTrials | None
    ) -> api.GetEarlyStoppingRulesReply:
        """`held` replaces the request's trials."""
        stopper = _read_stopper(request.experiment.spec)
        trials = held.trials if held else await asyncio.to_thread(wire.read_trials, request.trials)
        constraints = wire.read_constraints(request.experiment.spec.objective)
        wanted = [trial for trial in trials if trial.name and stopper.is_evidence(trial, constraints)]
        evidence = await self._evidence(stopper, wanted, request.db_manager_address)
        reply = api.GetEarlyStoppingRulesReply()
        for rule in stopper.rules(evidence, accepts_sufficient=request.accepts_sufficient_rules):
            reply.early_stopping_rules.add(
                name=rule.name,
                value=repr(rule.value),
                comparison=_COMPARISONS[rule.comparison],
                start_step=rule.start_step,
                sufficient=rule.sufficient,
            )
        return reply

    async def ValidateEarlyStoppingSettings(
        self, request: api.ValidateEarlyStoppingSettingsRequest, _: object
    ) -> api.ValidateEarlyStoppingSettingsReply:
        if faults := check_stopping(wire.read_algorithm(request.early_stopping)):
            raise InvalidInput(str(InvalidSearch(faults)))
        return api.ValidateEarlyStoppingSettingsReply()

    async def SetTrialStatus(self, request: api.SetTrialStatusRequest, _: object) -> api.SetTrialStatusReply:
        await asyncio.to_thread(self._katib_trials.mark_stopped_early, request.trial_name)
        return api.SetTrialStatusReply()

    async def _evidence(self, stopper: Stopper[Any], trials: Sequence[Trial], address: str) -> list[Evidence]:
        """Only running trials, and those that have ended since the last call, are read again."""
        settings = type(stopper), stopper.settings.model_dump_json()
        question = (address, settings, stopper.metric, stopper.maximize)
        evidence = []
        unread = []
        for trial in trials:
            key = (question, trial.name, trial.started, trial.finished, trial.metrics.get(stopper.metric))
            if trial.state is not State.PENDING and key in self._digests:
                self._digests.move_to_end(key)
                evidence.append(Evidence(trial.state, self._digests[key]))
            else:
                unread.append((trial, key))

        async def read_some(reader: CurveReader) -> None:
            while unread:
                trial, key = unread.pop()
                curve = await reader.first_points(trial.name, stopper.metric, stopper.points_needed)
                evidence.append(Evidence(trial.state, digest := stopper.digest(curve)))
                if _is_final(trial, curve):
                    self._remember(key, digest)

        if unread:
            target = address if self._reads_sockets and SocketPath.of(address) else _checked(address)
            async with open_channel(target, Credentials.for_given_address(target)) as channel:
                reader = CurveReader(channel, address)
                readers = (read_some(reader) for _ in range(_CONCURRENT_READS))
                outcomes = await asyncio.gather(*readers, return_exceptions=True)
            for failure in filter(None, outcomes):
                raise failure
        return [each for each in evidence if each.digest]

    def _remember(self, key: Hashable, digest: Digest) -> None:
        self._digests[key] = digest
        if len(self._digests) > _CACHED_DIGESTS:
            self._digests.popitem(last=False)


class IncrementalEarlyStoppingServicer:
    def __init__(self, whole: EarlyStoppingServicer) -> None:
        self._whole = whole
        self._held = HistoryCache()

    async def GetEarlyStoppingRules(
        self, envelope: own.IncrementalRulesRequest, _: object
    ) -> own.IncrementalRulesReply:
        request = envelope.request if envelope.HasField("request") else None
        digest, reply = await self._held.answer(envelope.change, request, self._whole.reply_to)
        return own.IncrementalRulesReply(digest=digest, reply=reply)


def _is_final(trial: Trial, curve: Sequence[float]) -> bool:
    # Without its time, a trial cannot be told from a later one of the same name. And Katib may call a trial
    # stopped before its collector has sent the points, which it does all at once.
    if trial.finished is None or trial.state is State.PENDING:
        return False
    return bool(curve) or trial.state in (State.FAILED, State.KILLED)


def _read_stopper(spec: api.ExperimentSpec) -> Stopper[Any]:
    objective = spec.objective
    if objective.type not in (api.MINIMIZE, api.MAXIMIZE):
        raise InvalidInput("spec.objective.type: needs minimize or maximize, got nothing")
    if not objective.objective_metric_name:
        raise InvalidInput("spec.objective.objectiveMetricName: is empty; name the metric to optimize")
    with wire.refusing_faults():
        return parse_stopping(
            wire.read_algorithm(spec.early_stopping),
            metric=objective.objective_metric_name,
            maximize=objective.type == api.MAXIMIZE,
        )


def _checked(address: str) -> str:
    try:
        return str(Address.parse(address))
    except InvalidInput as error:
        raise InvalidInput(f"db_manager_address: {error}") from None


def early_stopping_services(
    katib_trials: KatibTrials | None = None, *, reads_sockets: bool = False
) -> list[Service]:
    """`reads_sockets` lets a request name a Unix socket, which no caller from a network may."""
    servicer = EarlyStoppingServicer(
        katib_trials or KatibTrials.from_environment(), reads_sockets=reads_sockets
    )
    return [
        Service(
            api.DESCRIPTOR.services_by_name["EarlyStopping"],
            api_pb2_grpc.add_EarlyStoppingServicer_to_server,
            servicer,
        ),
        Service(
            own.DESCRIPTOR.services_by_name["IncrementalEarlyStopping"],
            incremental_pb2_grpc.add_IncrementalEarlyStoppingServicer_to_server,
            IncrementalEarlyStoppingServicer(servicer),
        ),
    ]
