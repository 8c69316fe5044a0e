"""One experiment's trials, kept current, so that a page is sent only the rows that it lacks."""

import asyncio
import heapq
import secrets
import time
from contextlib import suppress

from tunery.backends.client import TrialTracker
from tunery.dashboard.views import Columns, View, trial_row
from tunery.display.analysis import importance_basis
from tunery.errors import InvalidInput
from tunery.results.importance import parameter_importance
from tunery.results.scoring import TrialSummary
from tunery.results.status import summary_in
from tunery.spec.model.experiment import Experiment
from tunery.spec.model.trial import Trial
from tunery_algorithms.scoring.front import Front


class TrialUpdates:
    def __init__(self, experiment: Experiment, tracker: TrialTracker) -> None:
        self.experiment = experiment
        self._tracker = tracker
        self._parameters = Columns([each.name for each in experiment.spec.parameters])
        self._metrics = Columns(experiment.spec.objective.metric_names)
        self._identity = secrets.token_hex(4)
        self._revision = 0
        self._rows: dict[str, tuple[int, View | None]] = {}
        """With the revision at which each last changed. None for a trial that is gone."""
        self._results: dict[str, TrialSummary] = {}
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
                results = list(self._results.values())
                try:
                    found = await asyncio.to_thread(parameter_importance, self.experiment, results, metric)
                except InvalidInput as error:
                    return {"error": str(error)}
                view = {"shares": list(found.shares.items()), "basis": importance_basis(found, metric)}
                self._importance[metric] = count, view
            return view

    async def _refresh(self, patience: float | None = None) -> None:
        """Comes before every reply, which also makes sure that the viewer may still read the trials."""
        if self._reading is None or self._reading.done():
            self._reading = asyncio.create_task(self._read())
            # If it fails with nobody waiting, the next reading meets the same fault and reports it.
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
        if (earlier := self._results.pop(name, None)) and earlier.rank:
            self._front = None
        row = None
        if trial:
            summary = summary_in(self.experiment, trial)
            row = trial_row(trial, summary, self._parameters, self._metrics)
            if summary.is_evidence:
                self._results[name] = summary
            if summary.rank:
                self._front = None
        self._rows[name] = self._revision, row

    def best_first(self, count: int) -> list[str]:
        """The names of so many of the best trials."""
        ranks = (each.rank for each in self._results.values() if each.rank)
        return [each.name for each in heapq.nsmallest(count, ranks)]

    def _pareto_front(self) -> list[str]:
        """The pages show a front only if there are several objectives."""
        if self._front is None and self.experiment.spec.objective.additional_objectives:
            self._front = Front(each.rank for each in self._results.values()).names
        return self._front or []
