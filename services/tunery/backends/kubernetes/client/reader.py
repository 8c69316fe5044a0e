"""Reads the experiments of one namespace of a cluster.

What only reads documents imports neither gRPC nor the controller, so that `list` and `show` answer sooner.
"""

import asyncio
from collections.abc import AsyncIterator, Iterator, Sequence
from contextlib import AsyncExitStack
from pathlib import PurePosixPath
from typing import TYPE_CHECKING, Self

from tunery.backends.client import Curves, TrialTracker
from tunery.backends.kubernetes.api.http import Api, connect
from tunery.backends.kubernetes.client import lookup
from tunery.backends.kubernetes.objects.naming import service_name
from tunery.backends.kubernetes.objects.ownership import is_copy
from tunery.errors import NotFound
from tunery.spec.model.experiment import Experiment
from tunery.spec.model.trial import Trial
from tunery.spec.template.outputs import needs_volume

if TYPE_CHECKING:
    from tunery.backends.kubernetes.client.points import StoredPoints
    from tunery.metrics.source import Point


class KubernetesReader:
    """With no namespace, it is the context's."""

    def __init__(self, namespace: str | None, context: str | None, api: Api | None = None) -> None:
        self._namespace = namespace
        self._context = context
        self._connection = AsyncExitStack()
        self._connecting = asyncio.Lock()
        self._api = api

    async def _where(self) -> tuple[Api, str]:
        async with self._connecting:
            self._api = self._api or await self._connection.enter_async_context(connect(self._context))
        return self._api, self._namespace or self._api.credentials.namespace

    async def experiments(self) -> list[Experiment]:
        return [lookup.as_experiment(each) for each in await lookup.stored_experiments(*await self._where())]

    async def damaged(self) -> dict[str, str]:
        """The API server stores only whole objects."""
        return {}

    async def experiment(self, name: str) -> Experiment:
        return lookup.as_experiment(await lookup.stored_experiment(*await self._where(), name))

    async def trials(self, name: str) -> list[Trial]:
        await lookup.stored_experiment(*await self._where(), name)
        return await lookup.trials_of(*await self._where(), name)

    async def each_trial(self, name: str) -> Iterator[Trial]:
        return iter(await self.trials(name))

    async def trial(self, trial_name: str) -> Trial:
        return await lookup.named_trial(*await self._where(), trial_name)

    async def track_trials(self, name: str) -> TrialTracker:
        from tunery.backends.kubernetes.client.tracking import WatchTracker

        return WatchTracker(*await self._where(), name)

    async def log(self, trial_name: str, *, follow: bool) -> AsyncIterator[bytes]:
        from tunery.backends.kubernetes.client.logs import read_log

        async for chunk in read_log(*await self._where(), trial_name, self._kept_output, follow=follow):
            yield chunk

    async def log_tail(self, trial_name: str, size: int) -> bytes:
        from tunery.backends.kubernetes.client.logs import read_log_tail

        return await read_log_tail(*await self._where(), trial_name, self._kept_output, size)

    async def _kept_output(self, trial: Trial) -> bytes | None:
        return await (await self._points_of(trial)).output(trial)

    async def points(self, trial_name: str) -> AsyncIterator["Point"]:
        trial = await self.trial(trial_name)
        async for point in (await self._points_of(trial)).points(trial):
            yield point

    async def curves(self, trial_names: Sequence[str], metrics: Sequence[str], max_points: int) -> Curves:
        named = await lookup.trials_named(*await self._where(), trial_names)
        trials = [each for each in named if not is_copy(each.metadata)]
        return await (await self._points_of(trials[0])).curves(trials, metrics, max_points) if trials else {}

    async def _points_of(self, trial: Trial) -> "StoredPoints":
        from tunery.backends.kubernetes.client.points import StoredPoints, db_manager_of

        api, _ = await self._where()
        return StoredPoints(api, await db_manager_of(api, trial))

    async def files(self, trial_name: str) -> str | None:
        experiment = await self.experiment((await self.trial(trial_name)).experiment_name)
        return self.files_in(experiment, trial_name)

    def files_in(self, experiment: Experiment, trial_name: str, inside: str = "") -> str | None:
        if not needs_volume(experiment):
            return None
        path = PurePosixPath(experiment.metadata.name, trial_name, inside)
        return f"{path} on the volume claim {service_name(experiment)}"

    async def namespaces(self) -> list[str]:
        from tunery.backends.kubernetes.client.namespaces import readable_namespaces

        api, namespace = await self._where()
        return [namespace] if self._namespace else await readable_namespaces(api, api)

    async def within(self, namespace: str) -> Self:
        self._check_in_view(namespace)
        api, _ = await self._where()
        return type(self)(namespace, self._context, api)

    def _check_in_view(self, namespace: str) -> None:
        if self._namespace and namespace != self._namespace:
            raise NotFound(f"only the namespace {self._namespace} is in view, not {namespace}")

    async def close(self) -> None:
        self._api = None
        await self._connection.aclose()
