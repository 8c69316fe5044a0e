"""One experiment's trials, kept current, so that a page is sent only the rows that it lacks."""

import asyncio
import secrets
import time
from contextlib import suppress
from typing import NamedTuple

from tunery.backends.client import TrialTracker
from tunery.dashboard.views import Columns, View, trial_row
from tunery.display.analysis import importance_basis
from tunery.errors import InvalidInput
from tunery.results.analysis import importance_among
from tunery.spec.model.experiment import Experiment
from tunery.spec.model.trial import Trial
from tunery.spec.search.warm_start import Candidate
from tunery_algorithms.scoring.pareto import front_positions


class _Result(NamedTuple):
    """What importance and the front need of a trial, which is a small part of it."""

    position: int
    name: str
    values: Candidate
    losses: tuple[float, ...] | None


class Feed:
    def __init__(self, experiment: Experiment, tracker: TrialTracker) -> None:
        self._experiment = experiment
        self._tracker = tracker
        self._parameters = Columns([each.name for each in experiment.spec.parameters])
        self._metrics = Columns(experiment.spec.objective.metric_names)
        self._identity = secrets.token_hex(4)
        self._revision = 0
        self._rows: dict[str, tuple[int, View | None]] = {}
        """With the revision at which each last changed. None for a trial that is gone."""
        self._results: dict[str, _Result] = {}
        self._front: list[str] | None = None
        self._importance: dict[str, tuple[int, View]] = {}
        self._reading: asyncio.Task[None] | None = None
        self._loading = True
        self._weighing = asyncio.Lock()

    def __len__(self) -> int:
        return len(self._rows)

    async def since(self, cursor: str, patience: float | None) -> View:
        """What changed after the reply that gave this cursor; everything, if the cursor is not from here.

        A first reading that takes more than `patience` seconds goes on behind the reply.
        """
        await self._refresh(patience if self._loading else None)
        identity, _, revision = cursor.partition(".")
        known = 0
        with suppress(ValueError):
            known = int(revision) if identity == self._identity else 0
        changed = [(name, row) for name, (at, row) in self._rows.items() if at > known]
        return {
            "cursor": f"{self._identity}.{self._revision}",
            "whole": not known,
            "loading": self._loading,
            "parameters": list(self._parameters.names),
            "metrics": list(self._metrics.names),
            "rows": [row for _, row in changed if row],
            "gone": [name for name, row in changed if not row],
            "front": self._pareto_front(),
            "now": time.time(),
        }

    async def importance(self, metric: str) -> View:
        """Worked out again once there are a twentieth more results, or fewer."""
        await self._refresh()
        async with self._weighing:
            count = len(self._results)
            counted, view = self._importance.get(metric, (-1, {}))
            if not counted <= count <= counted * 1.05:
                results = [each.values for each in sorted(self._results.values())]
                try:
                    found = await asyncio.to_thread(importance_among, self._experiment, results, metric)
                except InvalidInput as error:
                    return {"error": str(error)}
                view = {"shares": list(found.shares.items()), "basis": importance_basis(found, metric)}
                self._importance[metric] = count, view
            return view

    async def _refresh(self, patience: float | None = None) -> None:
        """Comes before every reply, which also makes sure that the viewer may still read the trials."""
        if self._reading is None or self._reading.done():
            self._reading = asyncio.create_task(self._read())
            # If it fails with nobody waiting, the next reading meets the same fault and tells of it.
            self._reading.add_done_callback(lambda task: task.cancelled() or task.exception())
        done, _ = await asyncio.wait([self._reading], timeout=patience)
        for reading in done:
            reading.result()

    async def _read(self) -> None:
        async for name, trial in self._tracker.changes():
            self._take(name, trial)
        self._loading = False

    def _take(self, name: str, trial: Trial | None) -> None:
        self._revision += 1
        row = trial_row(trial, self._parameters, self._metrics) if trial else None
        self._rows[name] = self._revision, row
        if (earlier := self._results.pop(name, None)) and earlier.losses:
            self._front = None
        if trial and trial.has_result:
            losses = trial.losses if self._experiment.spec.objective.additional_objectives else None
            self._results[name] = _Result(trial.index, name, (trial.parameters, trial.metrics), losses)
            if losses:
                self._front = None

    def _pareto_front(self) -> list[str]:
        if self._front is None:
            scored = sorted(
                (each.position, each.name, each.losses) for each in self._results.values() if each.losses
            )
            self._front = [scored[at][1] for at in front_positions([losses for *_, losses in scored])]
        return self._front
