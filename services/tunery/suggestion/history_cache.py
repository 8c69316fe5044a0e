"""The histories that a service caches, so that a caller may send only what has changed."""

import asyncio
import hashlib
from collections.abc import Awaitable, Callable, Collection
from typing import Any, TypeVar

from tunery.errors import InvalidInput, Overloaded
from tunery.suggestion import wire
from tunery_algorithms.algorithm import Search
from tunery_algorithms.history import History, Trial
from tunery_algorithms.history.incremental import IncrementalHistory
from tunery_proto import api_pb2 as api
from tunery_proto.incremental_pb2 import HistoryChange

MOST_BYTES = 512 * 1024 * 1024
"""Of one history, as it was sent."""
MOST_HISTORIES = 256
SPARE_BYTES = 16 * 1024 * 1024
"""Of all histories but the latest. They may be other experiments', or those of callers that are gone."""

# Reading more trials than this would hold up the event loop for a noticeable time.
_TRIALS_ON_THE_LOOP = 100

Request = TypeVar("Request", api.GetSuggestionsRequest, api.GetEarlyStoppingRulesRequest)
Reply = TypeVar("Reply")


class CachedTrials:
    def __init__(self) -> None:
        self._trials: dict[str, Trial] = {}
        self._sizes: dict[str, int] = {}
        self.size = 0
        self._read: tuple[Search[Any], IncrementalHistory] | None = None

    @property
    def trials(self) -> Collection[Trial]:
        return self._trials.values()

    def read_against(self, search: Search[Any]) -> History:
        definition, space = search.definition, search.space
        if self._read and self._read[0].space is space and self._read[0].definition == definition:
            return self._read[1]
        if definition.has_tradeoffs:
            return History(definition, space, self.trials)
        self._read = search, IncrementalHistory(definition, space, self.trials)
        return self._read[1]

    def apply(self, change: HistoryChange) -> str:
        """Returns the new digest. It covers the base's, and so all that was ever put in or taken out."""
        for name in change.removed:
            self._remove(name)
        for position, message in enumerate(change.trials):
            if not message.name:
                raise InvalidInput(f"change.trials[{position}].name: is empty; give each trial its own name")
            self._remove(message.name)
            self._add(wire.read_trial(message), message.ByteSize())
        if self.size > MOST_BYTES:
            raise Overloaded(f"the trials take more than the {MOST_BYTES >> 20} MiB that one history may")
        return hashlib.sha256(change.SerializeToString(deterministic=True)).hexdigest()

    def _add(self, trial: Trial, size: int) -> None:
        self._trials[trial.name], self._sizes[trial.name] = trial, size
        self.size += size
        if self._read:
            self._read[1].add(trial)

    def _remove(self, name: str) -> None:
        if trial := self._trials.pop(name, None):
            self.size -= self._sizes.pop(name)
            if self._read:
                self._read[1].remove(trial)


class HistoryCache:
    def __init__(self) -> None:
        self._by_digest: dict[str, CachedTrials] = {}

    async def answer(
        self,
        change: HistoryChange,
        request: Request | None,
        reply_to: Callable[[Request, CachedTrials], Awaitable[Reply]],
    ) -> tuple[str, Reply | None]:
        """The digest after the change, empty if its base is not cached; and the reply to the request.

        A history belongs to one call at a time. It is kept only if the call succeeds, since otherwise the
        caller never learns its digest.
        """
        if request and request.trials:
            raise InvalidInput("request.trials: must be empty; put the trials in change.trials")
        held = self._by_digest.pop(change.base, None) if change.base else CachedTrials()
        if held is None:
            return "", None
        if len(change.trials) + len(change.removed) > _TRIALS_ON_THE_LOOP:
            digest = await asyncio.to_thread(held.apply, change)
        else:
            digest = held.apply(change)
        reply = await reply_to(request, held) if request else None
        self._keep(digest, held)
        return digest, reply

    def _keep(self, digest: str, latest: CachedTrials) -> None:
        others = self._by_digest
        others.pop(digest, None)
        size = sum(each.size for each in others.values())
        while size > SPARE_BYTES or len(others) >= MOST_HISTORIES:
            size -= others.pop(next(iter(others))).size
        others[digest] = latest
