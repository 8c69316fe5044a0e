"""The Trials of the cluster, as far as the DB manager needs them."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from tunery.backends.kubernetes.api.http import Api
from tunery.backends.kubernetes.api.informer import Informer
from tunery.backends.kubernetes.api.resources import TRIALS, Object
from tunery.backends.kubernetes.objects.ownership import ORIGIN, owner_among
from tunery.backends.kubernetes.objects.pods import pick
from tunery.errors import TemporaryError, TuneryError

_NAME = re.compile(r"[a-z0-9][-a-z0-9.]{0,252}")


class Owner(NamedTuple):
    namespace: str
    uid: str


class TrialOwners:
    def __init__(self, api: Api, namespaces: Sequence[str]) -> None:
        self._api = api
        self._namespaces = namespaces
        self._owners: dict[str, Owner] = {}
        self.informer = Informer(api, TRIALS, namespaces, self._changed, trim=_trim, metadata_only=True)

    def _changed(self, before: Object | None, after: Object | None) -> None:
        if before != after:
            name = (after or before or {})["metadata"]["name"]
            if owner := owner_among(self.informer.namesakes(name)):
                self._owners[name] = Owner(owner["metadata"]["namespace"], owner["metadata"]["uid"])
            else:
                self._owners.pop(name, None)

    def has_namesake_in(self, namespace: str, trial_name: str) -> bool:
        return self.informer.get(namespace, trial_name) is not None

    async def in_namespace(self, namespace: str, trial_name: str) -> Owner | None:
        """The Trial that owns the points under this name, if it is in that namespace."""
        try:
            if not self.informer.is_filled:
                await self.informer.filled()
            is_watched = not self._namespaces or namespace in self._namespaces
            # A new trial can call before the watch has reported it.
            if (
                trial_name not in self._owners
                and is_watched
                and all(map(_NAME.fullmatch, (namespace, trial_name)))
                and (found := await self._api.find(TRIALS, namespace, trial_name))
            ):
                self.informer.wrote(found)
        except TuneryError as error:
            raise TemporaryError(f"the DB manager cannot tell whose trial this is: {error}") from None
        owner = self._owners.get(trial_name)
        return owner if owner and owner.namespace == namespace else None


def _trim(found: Object) -> Object:
    metadata = found["metadata"]
    notes = {"annotations": pick(metadata.get("annotations", {}), (ORIGIN,))}
    return {"metadata": pick(metadata, ("name", "namespace", "uid", "creationTimestamp")) | notes}
