"""Takes an experiment's trials to one of its services: only those that changed, if the service allows it."""

import copy
from collections.abc import Callable, Iterable, Iterator, Mapping, Set
from typing import Any, NamedTuple

import grpc

from tunery.errors import TemporaryError
from tunery_proto import api_pb2 as api
from tunery_proto import incremental_pb2 as own
from tunery_proto.api_pb2_grpc import EarlyStoppingStub, SuggestionStub
from tunery_proto.incremental_pb2_grpc import IncrementalEarlyStoppingStub, IncrementalSuggestionStub

PIECE_BYTES = 2 * 1024 * 1024
"""Far below the limit of a message, so that reading one takes neither much memory nor long."""
NOT_ANSWERS = (grpc.StatusCode.UNAVAILABLE, grpc.StatusCode.DEADLINE_EXCEEDED, grpc.StatusCode.CANCELLED)


Encoded = bytes | Callable[[], bytes]


def bytes_of(encoded: Encoded) -> bytes:
    return encoded if isinstance(encoded, bytes) else encoded()


class _Method(NamedTuple):
    whole: Callable[[grpc.aio.Channel], Any]
    incremental: Callable[[grpc.aio.Channel], Any]
    envelope: Callable[..., object]


_SUGGESTIONS = _Method(
    lambda channel: SuggestionStub(channel).GetSuggestions,
    lambda channel: IncrementalSuggestionStub(channel).GetSuggestions,
    own.IncrementalSuggestionsRequest,
)
_RULES = _Method(
    lambda channel: EarlyStoppingStub(channel).GetEarlyStoppingRules,
    lambda channel: IncrementalEarlyStoppingStub(channel).GetEarlyStoppingRules,
    own.IncrementalRulesRequest,
)


class HistoryTransport:
    """For one service, and one call at a time. Requests come without their trials."""

    def __init__(self, encoded: Mapping[str, Encoded], not_suggested: Set[str] = frozenset()) -> None:
        """`encoded` holds each trial as field 2, which is `trials` in every message that has them."""
        self._encoded = encoded
        self._not_suggested = not_suggested
        self._knows_only_its_own = False
        self._takes_changes = True
        self._digest = ""
        self._changed: dict[str, None] = {}
        self._noting = False

    def note(self, trial_name: str) -> None:
        """The trial is new, changed or gone."""
        if self._noting:
            self._changed[trial_name] = None

    async def suggestions(
        self, channel: grpc.aio.Channel, request: api.GetSuggestionsRequest, seconds: float
    ) -> api.GetSuggestionsReply:
        reply: api.GetSuggestionsReply = await self._ask(_SUGGESTIONS, channel, request, seconds)
        return reply

    async def completion(
        self, channel: grpc.aio.Channel, request: api.GetSuggestionsRequest, seconds: float
    ) -> api.GetSuggestionsReply:
        """Empty from another's service. That one is not asked: it may keep a sequence, and move it on."""
        reply = await self._ask_if_incremental(_SUGGESTIONS, channel, request, seconds)
        return api.GetSuggestionsReply() if reply is None else reply

    async def rules(
        self, channel: grpc.aio.Channel, request: api.GetEarlyStoppingRulesRequest, seconds: float
    ) -> api.GetEarlyStoppingRulesReply:
        reply: api.GetEarlyStoppingRulesReply = await self._ask(_RULES, channel, request, seconds)
        return reply

    async def _ask(self, method: _Method, channel: grpc.aio.Channel, request: Any, seconds: float) -> Any:
        if (reply := await self._ask_if_incremental(method, channel, request, seconds)) is not None:
            return reply

        async def send(left_out: Set[str]) -> Any:
            whole = copy.deepcopy(request)
            whole.MergeFromString(
                b"".join(bytes_of(each) for name, each in self._encoded.items() if name not in left_out)
            )
            return await method.whole(channel)(whole, timeout=seconds)

        if not self._knows_only_its_own:
            try:
                return await send(frozenset())
            except grpc.RpcError as error:
                if not self._not_suggested or error.code() in NOT_ANSWERS:
                    raise
        # Some of Katib's services fail on a trial that they did not suggest.
        reply = await send(self._not_suggested)
        self._knows_only_its_own = True
        return reply

    async def _ask_if_incremental(
        self, method: _Method, channel: grpc.aio.Channel, request: Any, seconds: float
    ) -> Any:
        if self._takes_changes:
            try:
                return await self._ask_incrementally(method, channel, request, seconds)
            except grpc.RpcError as error:
                if error.code() is not grpc.StatusCode.UNIMPLEMENTED:
                    raise
                self._takes_changes = self._noting = False
        return None

    async def _ask_incrementally(
        self, method: _Method, channel: grpc.aio.Channel, request: Any, seconds: float
    ) -> Any:
        call = method.incremental(channel)

        async def send(base: str, names: Iterable[str]) -> Any:
            # Taken at one instant: what changes while the pieces are sent goes with the next call.
            trials = [(name, self._encoded.get(name)) for name in names]
            self._changed, self._noting = {}, True
            for change, last in _pieces(trials):
                change.base = base
                envelope = method.envelope(change=change, request=request if last else None)
                answer = await call(envelope, timeout=seconds)
                if not (base := answer.digest):
                    return None
            self._digest = base
            return answer.reply

        # After a call that fails, nobody knows what the service holds.
        held, self._digest = self._digest, ""
        reply = await send(held, self._changed) if held else None
        if reply is None:
            reply = await send("", self._encoded)
        if reply is None:
            raise TemporaryError("the service lost the trials while they were being sent to it")
        return reply


def _pieces(trials: Iterable[tuple[str, Encoded | None]]) -> Iterator[tuple[own.HistoryChange, bool]]:
    """At least one change, each with whether it is the last. A trial without bytes is gone."""
    change, size = own.HistoryChange(), 0
    for name, encoded in trials:
        if size >= PIECE_BYTES:
            yield change, False
            change, size = own.HistoryChange(), 0
        if encoded is None:
            change.removed.append(name)
        else:
            size += change.MergeFromString(bytes_of(encoded))
        size += len(name)
    yield change, True
