"""The Suggestion service."""

import asyncio
import dataclasses
import os
import threading
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from tunery.errors import InvalidInput, TemporaryError
from tunery.rpc.server import Service
from tunery.suggestion import wire
from tunery.suggestion.history_cache import CachedTrials, HistoryCache
from tunery.suggestion.katib_settings import without_katibs_leftovers
from tunery.suggestion.katib_volume import KatibVolume
from tunery_algorithms.algorithm import Batch, Proposal, Reply, Search
from tunery_algorithms.faults import InvalidSearch
from tunery_algorithms.history import History, Trial
from tunery_algorithms.registry import load_algorithm
from tunery_algorithms.search import parse_search, suggest
from tunery_algorithms.stated import StatedPoint
from tunery_proto import api_pb2 as api
from tunery_proto import api_pb2_grpc, incremental_pb2_grpc
from tunery_proto import incremental_pb2 as own

MOST_SUGGESTIONS = 10_000
"""In one reply."""

# Threads share one core between them; several only keep a quick call from queueing behind a long fit.
_WORKERS = 4


class SuggestionServicer:
    """Serves one algorithm, or with no name given, whichever a request asks for."""

    def __init__(self, algorithm_name: str | None = None) -> None:
        if algorithm_name is not None:
            try:
                load_algorithm(algorithm_name)
            except InvalidSearch as invalid:
                raise InvalidInput(f"--algorithm: {invalid.faults[0].message}") from None
        self._algorithm_name = algorithm_name
        self._workers = ThreadPoolExecutor(_WORKERS, thread_name_prefix="suggestion")

    async def GetSuggestions(self, request: api.GetSuggestionsRequest, _: object) -> api.GetSuggestionsReply:
        return await self.reply_to(request, None)

    async def reply_to(
        self, request: api.GetSuggestionsRequest, held: CachedTrials | None
    ) -> api.GetSuggestionsReply:
        """`held` replaces the request's trials."""
        abandoned = threading.Event()
        try:
            work = self._workers.submit(self._suggest, request, held, abandoned.is_set)
            return await asyncio.wrap_future(work)
        finally:
            abandoned.set()

    async def ValidateAlgorithmSettings(
        self, request: api.ValidateAlgorithmSettingsRequest, _: object
    ) -> api.ValidateAlgorithmSettingsReply:
        await asyncio.to_thread(self._parse, request.experiment)
        return api.ValidateAlgorithmSettingsReply()

    def _parse(self, experiment: api.Experiment, *, runs_under_katib: bool = False) -> Search[Any]:
        definition = wire.read_experiment(experiment)
        served, asked = self._algorithm_name, definition.algorithm.name
        if served and asked and asked != served:
            raise InvalidInput(
                f"spec.algorithm.algorithmName: this service runs only {served}, got {asked[:60]!r}; "
                "start it without --algorithm to serve any"
            )
        if served:
            algorithm = dataclasses.replace(definition.algorithm, name=served)
            definition = dataclasses.replace(definition, algorithm=algorithm)
        if runs_under_katib:
            definition = dataclasses.replace(
                definition, algorithm=without_katibs_leftovers(definition.algorithm)
            )
        with wire.refusing_faults():
            return parse_search(definition)

    def _suggest(
        self, request: api.GetSuggestionsRequest, held: CachedTrials | None, abandoned: Callable[[], bool]
    ) -> api.GetSuggestionsReply:
        search = self._parse(request.experiment, runs_under_katib=not request.accepts_fewer)
        trials = held.read_against(search) if held else wire.read_trials(request.trials)
        indices = _indices(request, len(trials))
        if request.stated:
            return _completion(search, trials, request, indices.start)
        volume = None
        if search.algorithm.uses_checkpoints and not request.accepts_fewer:
            # Katib leaves the copying to the service. Our own backends do it themselves.
            volume = KatibVolume(search.definition.name, is_new=indices.start == 0)
        batch = Batch(indices, request.accepts_fewer, abandoned, volume.scope() if volume else "")
        with wire.refusing_faults():
            reply = suggest(search, trials, batch)
        if reply.shortfall and not request.accepts_fewer and len(reply.proposals) < len(indices):
            # Katib's controller takes no partial reply, but it repeats a call that failed.
            raise TemporaryError(f"{reply.shortfall.message}; ask again later")
        if volume and not abandoned():
            volume.prepare_checkpoints(reply.proposals)
        message = wire.write_reply(search.definition.algorithm.name, reply)
        message.honoured.extend(each.value for each in search.definition.extensions)
        return message


class IncrementalSuggestionServicer:
    def __init__(self, whole: SuggestionServicer) -> None:
        self._whole = whole
        self._held = HistoryCache()

    async def GetSuggestions(
        self, envelope: own.IncrementalSuggestionsRequest, _: object
    ) -> own.IncrementalSuggestionsReply:
        request = envelope.request if envelope.HasField("request") else None
        digest, reply = await self._held.answer(envelope.change, request, self._whole.reply_to)
        return own.IncrementalSuggestionsReply(digest=digest, reply=reply)


def _completion(
    search: Search[Any], trials: Iterable[Trial] | History, request: api.GetSuggestionsRequest, index: int
) -> api.GetSuggestionsReply:
    history = trials if isinstance(trials, History) else History(search.definition, search.space, trials)
    with wire.refusing_faults():
        point = StatedPoint(search, {each.name: each.value for each in request.stated})
    reply = Reply([Proposal(point.completed(history, index))])
    message = wire.write_reply(search.definition.algorithm.name, reply)
    message.honoured.append(wire.STATED)
    return message


def _indices(request: api.GetSuggestionsRequest, trial_count: int) -> range:
    count, total = request.current_request_number, request.total_request_number
    if not 0 <= count <= MOST_SUGGESTIONS:
        raise InvalidInput(f"current_request_number: needs a value from 0 to {MOST_SUGGESTIONS}, got {count}")
    if total == 0:
        total = trial_count + count
    if total < count:
        raise InvalidInput(
            f"total_request_number: includes current_request_number, so it needs at least {count}, "
            f"got {total}"
        )
    return range(total - count, total)


def suggestion_services(algorithm_name: str | None = None) -> list[Service]:
    servicer = SuggestionServicer(algorithm_name)
    return [
        Service(
            api.DESCRIPTOR.services_by_name["Suggestion"],
            api_pb2_grpc.add_SuggestionServicer_to_server,
            servicer,
        ),
        Service(
            own.DESCRIPTOR.services_by_name["IncrementalSuggestion"],
            incremental_pb2_grpc.add_IncrementalSuggestionServicer_to_server,
            IncrementalSuggestionServicer(servicer),
        ),
    ]


def use_one_math_thread() -> None:
    """Call before numpy is imported.

    The matrices are small, so more threads only burn a pod's CPU limit, and their number would change the
    last digits of a reply from one machine to the next.
    """
    for name in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"):
        os.environ[name] = "1"
