"""The kinds of workload that trials may use, each watched from the moment it is first needed."""

import asyncio
import re
import time

from tunery.backends.kubernetes.api.http import Api
from tunery.backends.kubernetes.api.informer import Changed, Informer
from tunery.backends.kubernetes.api.resources import TRIAL_LABEL, Object
from tunery.backends.kubernetes.api.tasks import Background
from tunery.backends.kubernetes.operator.config import OperatorConfig, WorkloadKind
from tunery.errors import InvalidInput, NotFound, TemporaryError

_VERSION = re.compile(r"v[0-9][a-z0-9]*")
_LOOK_AGAIN_SECONDS = 3.0


class KindMissing(TemporaryError):
    """The cluster does not serve this kind, until someone installs its CRD."""

    reason = "KindMissing"

    def __init__(self, api_version: str, kind: str) -> None:
        super().__init__(
            f"the cluster has no kind {kind} in {api_version}: install its CRD and its operator, and the "
            "experiment goes on by itself"
        )


class WorkloadKinds:
    def __init__(
        self,
        api: Api,
        config: OperatorConfig,
        background: Background,
        changed: Changed,
    ) -> None:
        self._api = api
        self._config = config
        self._background = background
        self._changed = changed
        self._informers: dict[tuple[str, str], Informer] = {}
        self._discovering = asyncio.Lock()
        self._missing_until: dict[tuple[str, str], float] = {}

    def check(self, workload: Object) -> tuple[str, str]:
        """Its apiVersion and kind. Raises InvalidInput unless the operator may create it."""
        api_version, kind = str(workload.get("apiVersion")), str(workload.get("kind"))
        group, _, version = api_version.rpartition("/")
        wanted, allowed = WorkloadKind(group=group, kind=kind), self._config.workload_kinds
        if wanted not in allowed:
            raise InvalidInput(
                f"spec.trialTemplate.trialSpec.kind: this operator does not create {wanted}; use one of "
                f"{', '.join(map(str, allowed))}, or have it added to the chart's workload kinds"
            )
        if not _VERSION.fullmatch(version):
            raise InvalidInput(
                f"spec.trialTemplate.trialSpec.apiVersion: {api_version} must end in a version, such as v1"
            )
        return api_version, kind

    async def informer(self, workload: Object) -> Informer:
        """The filled cache of this workload's kind. Raises KindMissing, or as `check` does."""
        key = self.check(workload)
        if key not in self._informers:
            # At the start every stored trial asks at once.
            async with self._discovering:
                if key not in self._informers:
                    self._informers[key] = await self._watch(key)
        try:
            await self._informers[key].filled()
        except NotFound:
            raise KindMissing(*key) from None
        return self._informers[key]

    async def _watch(self, key: tuple[str, str]) -> Informer:
        if time.monotonic() < self._missing_until.get(key, 0):
            raise KindMissing(*key)
        resource = await self._api.discover(*key)
        if resource is None:
            self._missing_until[key] = time.monotonic() + _LOOK_AGAIN_SECONDS
            raise KindMissing(*key)
        namespaces = self._config.watch_namespaces
        informer = Informer(self._api, resource, namespaces, self._changed, labels=TRIAL_LABEL)
        self._background.start(informer.run())
        return informer
