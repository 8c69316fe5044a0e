"""All that the pages ask for, as one viewer may see it. It only reads."""

import asyncio
import time
from collections.abc import Awaitable, Sequence
from typing import TypeVar

from tunery.backends.client import Curves, ExperimentReader
from tunery.dashboard.trial_updates import TrialUpdates
from tunery.dashboard.views import View, experiment_summary, experiment_view, trial_view
from tunery.display.comparison import comparison
from tunery.errors import InvalidInput, TuneryError
from tunery.excerpt import as_a_terminal_shows
from tunery.results.status import best_was_reported
from tunery.spec.model.experiment import Experiment

T = TypeVar("T")

LOG_BYTES = 64 * 1024
_OVERLAID_POINTS = 120
_OWN_POINTS = 500
_MAX_OWN_CURVES = 24
_NAMESPACE_SECONDS = 10
_MAX_COMPARED = 16
_MAX_EXPERIMENTS = 64
_MAX_KEPT_TRIALS = 150_000
_IDLE_SECONDS = 600


class TrialUpdatesCache:
    """The most recently used, of all viewers. No viewer is served from another's."""

    def __init__(self) -> None:
        self._kept: dict[tuple[object, ...], tuple[float, TrialUpdates]] = {}

    async def of(
        self, viewer: str, client: ExperimentReader, namespace: str, experiment: Experiment
    ) -> TrialUpdates:
        name, now = experiment.metadata.name, time.monotonic()
        scoring = experiment.status.revision, best_was_reported(experiment)
        key = (viewer, namespace, name, experiment.metadata.uid, scoring)
        tracker = await client.track_trials(name)
        updates = self._kept.pop(key)[1] if key in self._kept else TrialUpdates(experiment, tracker)
        updates.experiment = experiment
        trials = len(updates)
        for place, (other, (used, older)) in enumerate(reversed(list(self._kept.items())), 1):
            trials += len(older)
            if place >= _MAX_EXPERIMENTS or trials > _MAX_KEPT_TRIALS or now - used > _IDLE_SECONDS:
                del self._kept[other]
        self._kept[key] = now, updates
        return updates


class DashboardQueries:
    def __init__(self, client: ExperimentReader, updates_cache: TrialUpdatesCache, viewer: str = "") -> None:
        self._client = client
        self._updates_cache = updates_cache
        self._viewer = viewer
        self._namespaces: list[str] = []
        self._namespaces_expire = 0.0

    async def experiments(self) -> View:
        if time.monotonic() >= self._namespaces_expire:
            self._namespaces = await self._client.namespaces()
            self._namespaces_expire = time.monotonic() + _NAMESPACE_SECONDS
        try:
            lists = await asyncio.gather(*map(self._summaries, self._namespaces))
        except TuneryError:
            self._namespaces_expire = 0.0
            raise
        found = [summary for summaries in lists for summary in summaries]
        damaged = [{"name": name, "message": why} for name, why in (await self._client.damaged()).items()]
        return {
            "experiments": found,
            "damaged": damaged,
            "cluster": self._namespaces != [""],
            "now": time.time(),
        }

    async def experiment(self, namespace: str, name: str, cursor: str, patience: float | None) -> View:
        # Read first, so that the best trial that it names is among the rows.
        experiment, updates = await self._updates_of(namespace, name)
        gain = await updates.gain(await self._within(namespace))
        view = experiment_view(experiment, namespace) | {"gain": gain}
        return {"experiment": view, **await updates.since(cursor, patience)}

    async def best_trials(self, namespace: str, name: str, count: int) -> list[str]:
        """Of the trials that `experiment` last gave."""
        _, updates = await self._updates_of(namespace, name)
        return updates.best_first(count)

    async def importance(self, namespace: str, name: str, metric: str) -> View:
        _, updates = await self._updates_of(namespace, name)
        return await updates.importance(metric)

    async def comparison(self, namespace: str, names: Sequence[str]) -> View:
        if len(names) > _MAX_COMPARED:
            raise InvalidInput(f"at most {_MAX_COMPARED} experiments can be compared, got {len(names)}")
        document = await comparison(await self._within(namespace), names, templates=False)
        return document | {"now": time.time()}

    async def curves(self, namespace: str, trial_names: Sequence[str], metric: str) -> View:
        curves = await (await self._within(namespace)).curves(trial_names, [metric], _OVERLAID_POINTS)
        return {"curves": [[name, by_metric[metric]] for name, by_metric in curves.items()]}

    async def trial(self, namespace: str, trial_name: str, log_bytes: int = LOG_BYTES) -> View:
        """A log or curves that cannot be had do not keep the rest from being shown."""
        client = await self._within(namespace)
        trial = await client.trial(trial_name)
        objective = trial.spec.objective
        names = dict.fromkeys([*objective.metric_names, *trial.metrics])
        metrics = [name for name in names if name not in objective.step_counters]
        no_curves: Curves = {}
        (curves, curves_error), (log, log_error), (files, _) = await asyncio.gather(
            _or_else(client.curves([trial_name], metrics[:_MAX_OWN_CURVES], _OWN_POINTS), no_curves),
            _or_else(client.log_tail(trial_name, log_bytes), b""),
            _or_else(client.files(trial_name), None),
        )
        return trial_view(trial) | {
            "curves": [[metric, points] for metric, points in curves.get(trial_name, {}).items() if points],
            "curvesError": curves_error,
            "log": "\n".join(as_a_terminal_shows(log)),
            "logIsCut": len(log) >= log_bytes,
            "logError": log_error,
            "files": files,
        }

    async def _summaries(self, namespace: str) -> list[View]:
        client = await self._within(namespace)
        return [experiment_summary(each, namespace) for each in await client.experiments()]

    async def _within(self, namespace: str) -> ExperimentReader:
        return await self._client.within(namespace) if namespace else self._client

    async def _updates_of(self, namespace: str, name: str) -> tuple[Experiment, TrialUpdates]:
        client = await self._within(namespace)
        experiment = await client.experiment(name)
        return experiment, await self._updates_cache.of(self._viewer, client, namespace, experiment)


async def _or_else(work: Awaitable[T], otherwise: T) -> tuple[T, str]:
    try:
        return await work, ""
    except TuneryError as error:
        return otherwise, str(error)
