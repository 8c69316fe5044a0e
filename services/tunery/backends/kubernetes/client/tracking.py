"""Follows an experiment's trials: one list, and then a short watch each time that the caller asks."""

from collections.abc import AsyncIterator

from tunery.backends.kubernetes.api.http import Api, Expired
from tunery.backends.kubernetes.api.resources import TRIALS
from tunery.backends.kubernetes.objects.parsing import read_trial
from tunery.errors import Forbidden
from tunery.spec.model.trial import EXPERIMENT_LABEL, Trial

_Changes = AsyncIterator[tuple[str, Trial | None]]


class WatchTracker:
    def __init__(self, api: Api, namespace: str, name: str) -> None:
        self._api = api
        self._namespace = namespace
        self._labels = f"{EXPERIMENT_LABEL}={name}"
        self._position = ""
        self._told: dict[str, str] = {}

    async def changes(self) -> _Changes:
        if self._position:
            try:
                async for change in self._watched():
                    yield change
                return
            except (Expired, Forbidden):  # A role may grant `list` without `watch`.
                self._position = ""
        async for change in self._listed():
            yield change

    async def _watched(self) -> _Changes:
        events = self._api.watch(TRIALS, self._namespace, self._position, labels=self._labels, seconds=1)
        async for event, found in events:
            name, version = found["metadata"].get("name"), found["metadata"]["resourceVersion"]
            if event == "DELETED":
                yield name, None
                self._told.pop(name, None)
            elif event != "BOOKMARK":
                yield name, read_trial(found)
                self._told[name] = version
            self._position = version

    async def _listed(self) -> _Changes:
        gone, position = set(self._told), ""
        async for page in self._api.pages(TRIALS, self._namespace, labels=self._labels):
            position = page["metadata"]["resourceVersion"]
            for found in page["items"]:
                name, version = found["metadata"]["name"], found["metadata"]["resourceVersion"]
                gone.discard(name)
                if self._told.get(name) != version:
                    yield name, read_trial(found)
                    self._told[name] = version
        for name in gone:
            yield name, None
            del self._told[name]
        self._position = position
