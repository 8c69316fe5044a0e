"""A cache of one kind of object, kept current by listing and then watching.

The official client's watch does not recover: it raises when its connection breaks or its version has expired.
"""

import asyncio
import json
import logging
from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from tunery.backends.kubernetes.api.http import Api, Expired
from tunery.backends.kubernetes.api.resources import Object, Resource
from tunery.errors import Overloaded, TuneryError

log = logging.getLogger(__name__)

_FIRST_PAUSE = 0.25
_LONGEST_PAUSE = 10.0

Key = tuple[str, str]
"""A namespace, and a name or an index value."""
Changed = Callable[[Object | None, Object | None], None]
"""Called with the object before and after, None standing for absence."""


class _Entry(NamedTuple):
    version: int
    group: str
    # A fifth of the size of the parsed object, and no reader can change it.
    text: bytes


def _version(found: Object) -> int:
    return int(found["metadata"]["resourceVersion"])


def _key(found: Object) -> Key:
    return found["metadata"].get("namespace", ""), found["metadata"]["name"]


class Informer:
    """Never older than the writes that are passed to `wrote`.

    `trim` cuts an object down to what is worth keeping, or to None. `group_by` gives the value that `group`
    finds it by.
    """

    def __init__(
        self,
        api: Api,
        resource: Resource,
        namespaces: Sequence[str],
        changed: Changed = lambda _before, _after: None,
        *,
        trim: Callable[[Object], Object | None] = lambda found: found,
        group_by: Callable[[Object], str] = lambda _: "",
        **selection: Any,
    ) -> None:
        self.resource = resource
        self._api = api
        self._changed = changed
        self._trim = trim
        self._group_by = group_by
        self._selection = selection
        self._entries: dict[Key, _Entry] = {}
        self._groups: dict[Key, set[str]] = {}
        self._namespaces: Counter[str] = Counter()
        # How far each watch has come. The scope "" is all namespaces.
        self._positions = dict.fromkeys(namespaces or [""], 0)
        self._first_list_done = asyncio.Event()
        self._error: TuneryError | None = None

    async def run(self) -> None:
        """Until cancelled."""
        async with asyncio.TaskGroup() as tasks:
            for scope in self._positions:
                tasks.create_task(self._follow(scope))

    @property
    def is_filled(self) -> bool:
        return all(self._positions.values())

    async def filled(self) -> None:
        """Wait for the first list. Raises what keeps it from arriving; the informer goes on trying."""
        await self._first_list_done.wait()
        if not self.is_filled and self._error:
            raise self._error.with_traceback(None)

    def get(self, namespace: str, name: str) -> Object | None:
        entry = self._entries.get((namespace, name))
        return json.loads(entry.text) if entry else None

    def namesakes(self, name: str) -> list[Object]:
        """The objects of this name, in every namespace."""
        return [found for namespace in self._namespaces if (found := self.get(namespace, name))]

    def names(self, namespace: str, group: str) -> list[str]:
        return sorted(self._groups.get((namespace, group), ()))

    def group(self, namespace: str, group: str) -> list[Object]:
        return [json.loads(self._entries[namespace, name].text) for name in self.names(namespace, group)]

    def groups(self) -> list[Key]:
        return list(self._groups)

    def wrote(self, found: Object) -> None:
        """Take in what a call returned, unless the watch has reported something later."""
        key = _key(found)
        if entry := self._entries.get(key):
            # The write that lets an object go returns it under its old version.
            is_newer = _version(found) >= entry.version
        else:
            is_newer = _version(found) > self._positions.get(key[0], self._positions.get("", 0))
        if is_newer:
            self._set(key, found)

    async def _follow(self, scope: str) -> None:
        pause = _FIRST_PAUSE
        must_list = True
        while True:
            try:
                if must_list:
                    await self._list(scope)
                    must_list = False
                await self._watch(scope)
                pause = _FIRST_PAUSE
            except Expired:
                must_list = True
            except TuneryError as error:
                if pause in (_FIRST_PAUSE, _LONGEST_PAUSE):
                    log.warning("cannot watch", extra={"kind": self.resource.kind, "cause": str(error)})
                self._error = error
                self._first_list_done.set()
                # A CRD that was deleted and installed again has objects that no watch reports.
                is_interruption = isinstance(error, Overloaded) or error.reason == "KubernetesUnavailable"
                must_list = must_list or not is_interruption
                pause = min(pause * 2, _LONGEST_PAUSE)
            except Exception:
                # A cache that stopped here would go on giving old answers.
                log.exception("a watch failed", extra={"kind": self.resource.kind})
                must_list, pause = True, _LONGEST_PAUSE
            await asyncio.sleep(pause)

    async def _list(self, scope: str) -> None:
        listed = set()
        version = 0
        async for page in self._api.pages(self.resource, scope, **self._selection):
            version = _version(page)
            for found in page["items"]:
                listed.add(_key(found))
                self._observe(found)
        for key, entry in list(self._entries.items()):
            if scope in ("", key[0]) and key not in listed and entry.version <= version:
                self._set(key, None)
        self._positions[scope] = version
        if self.is_filled:
            self._first_list_done.set()

    async def _watch(self, scope: str) -> None:
        start = str(self._positions[scope])
        async for event, found in self._api.watch(self.resource, scope, start, **self._selection):
            self._positions[scope] = _version(found)
            if event != "BOOKMARK":
                self._observe(found, deleted=event == "DELETED")

    def _observe(self, found: Object, *, deleted: bool = False) -> None:
        entry = self._entries.get(_key(found))
        if entry is None or _version(found) > entry.version or (deleted and _version(found) == entry.version):
            self._set(_key(found), None if deleted else found)

    def _set(self, key: Key, found: Object | None) -> None:
        namespace, name = key
        old = self._entries.pop(key, None)
        if old and old.group:
            members = self._groups[namespace, old.group]
            members.remove(name)
            if not members:
                del self._groups[namespace, old.group]
        kept, group = None, ""
        if found:
            found["metadata"].pop("managedFields", None)
            try:
                if kept := self._trim(found):
                    group = self._group_by(kept)
            except Exception:
                # The list would fail at this object each time, and the cache would never fill.
                log.exception("cannot read an object", extra={"kind": self.resource.kind, "object": key})
                kept = None
        self._namespaces[namespace] += bool(kept) - bool(old)
        if not self._namespaces[namespace]:
            del self._namespaces[namespace]
        if found and kept:
            text = json.dumps(kept, separators=(",", ":")).encode()
            self._entries[key] = _Entry(_version(found), group, text)
            if group:
                self._groups.setdefault((namespace, group), set()).add(name)
        if old or kept:
            try:
                self._changed(json.loads(old.text) if old else None, kept)
            except Exception:
                # One strange object must not end the watch for all the others.
                log.exception("cannot handle a change", extra={"kind": self.resource.kind, "object": key})
