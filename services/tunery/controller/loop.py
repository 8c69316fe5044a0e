"""The controller: four reconcilers, each with a queue.

It is level-triggered. A wake-up has no payload: the reconciler reads what is stored and what runs, and takes
the next step from there. So the controller may be killed at any instant, and a wake too many does no harm.
"""

import asyncio
from collections.abc import Awaitable, Callable
from functools import partial

from tunery.controller.backend import Backend, ExperimentKey, TrialKey
from tunery.controller.cache import ExperimentCaches
from tunery.controller.queue import K, KeyedQueue
from tunery.controller.reconcilers.experiments import ExperimentReconciler
from tunery.controller.reconcilers.stopper import Stopper
from tunery.controller.reconcilers.suggester import Suggester
from tunery.controller.reconcilers.trials import TrialReconciler
from tunery.controller.remote.points import PointStore


class Controller:
    def __init__(self, backend: Backend) -> None:
        caches = self._caches = ExperimentCaches(backend)
        self._points = PointStore(backend)

        def queue(name: str, reconcile: Callable[[K], Awaitable[float | None]]) -> KeyedQueue[K]:
            return KeyedQueue(reconcile, backend.clock, partial(backend.reconciled, name))

        self._trials = queue("trials", TrialReconciler(backend, caches, self._points, self.wake).reconcile)
        self._experiments = queue(
            "experiments", ExperimentReconciler(backend, caches, self.wake, self._ask_services).reconcile
        )
        self._suggestions = queue("suggestions", Suggester(backend, caches, self.wake).reconcile)
        self._rules = queue("stopping", Stopper(backend, caches, self.wake).reconcile)

    def wake(self, key: ExperimentKey | TrialKey) -> None:
        """Have this object looked at: it is new, changed or gone, or its workload or services are."""
        if isinstance(key, TrialKey):
            self._trials.wake(key)
        else:
            self._experiments.wake(key)

    def _ask_services(self, key: ExperimentKey) -> None:
        self._suggestions.wake(key)
        self._rules.wake(key)

    async def run(self) -> None:
        """Work until cancelled."""
        try:
            async with asyncio.TaskGroup() as group:
                for queue in (self._experiments, self._trials, self._suggestions, self._rules):
                    group.create_task(queue.run())
        finally:
            await self._caches.close()
            await self._points.close()
