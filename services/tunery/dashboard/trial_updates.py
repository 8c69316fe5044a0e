"""One experiment's trials, kept current, so that a page is sent only the rows that it lacks."""

import asyncio
import heapq
import secrets
import time
from contextlib import suppress
from operator import attrgetter

from tunery.backends.client import ExperimentReader, TrialTracker
from tunery.dashboard.views import Columns, View, trial_row
from tunery.display.analysis import importance_basis
from tunery.display.baseline import gain_text
from tunery.errors import InvalidInput
from tunery.results.importance import parameter_importance
from tunery.results.progress import records
from tunery.results.savings import Cost, cost_of, savings
from tunery.results.scoring import TrialSummary
from tunery.results.status import summary_in
from tunery.spec.model.experiment import Experiment
from tunery.spec.model.trial import Trial
from tunery_algorithms.scoring.front import Front
from tunery_algorithms.scoring.score import Rank

_IMPORTANCE_SECONDS = 30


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
        self._results_changed = 0
        self._ranks: dict[str, Rank] = {}
        self._costs: dict[str, Cost] = {}
        self._totals: View | None = None
        self._gain: tuple[object, int, str] = None, 0, ""
        self._importance: dict[str, tuple[int, float, View]] = {}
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
            "now": time.time(),
            **self._over_all_trials(),
        }

    async def gain(self, client: ExperimentReader) -> str:
        """It reads trials, so it is worked out again only when it may have changed."""
        experiment, (known, finished, text) = self.experiment, self._gain
        status = experiment.status
        basis = status.current_optimal_trial, status.trials_excluded, status.trials_replaced, status.outcome
        if basis != known or (not text and status.trials_finished > finished * 1.05):
            text = await gain_text(client, experiment)
            self._gain = basis, status.trials_finished, text
        return text

    async def importance(self, metric: str) -> View:
        """While trials run, a recent answer is given again, as not `current`, unless much has changed."""
        await self._refresh()
        async with self._weighing:
            changed = self._results_changed
            seen, at, view = self._importance.get(metric, (0, 0.0, {}))
            may_lag = (
                self.experiment.status.trials_active
                and changed - seen <= len(self._results) / 20
                and time.monotonic() - at < _IMPORTANCE_SECONDS
            )
            if not view or (seen != changed and not may_lag):
                results = list(self._results.values())
                try:
                    found = await asyncio.to_thread(parameter_importance, self.experiment, results, metric)
                except InvalidInput as error:
                    return {"error": str(error), "current": True}
                view = {"shares": list(found.shares.items()), "basis": importance_basis(found, metric)}
                seen, _, _ = self._importance[metric] = changed, time.monotonic(), view
            return view | {"current": seen == changed}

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
        self._totals = None
        earlier, row = self._results.pop(name, None), None
        self._ranks.pop(name, None)
        self._costs.pop(name, None)
        if trial:
            summary = summary_in(self.experiment, trial)
            row = trial_row(self.experiment, trial, summary, self._parameters, self._metrics)
            if summary.is_evidence:
                self._results[name] = summary
            if summary.rank:
                self._ranks[name] = summary.rank
            if self.experiment.spec.early_stopping and (cost := cost_of(self.experiment, trial)):
                self._costs[name] = cost
        self._results_changed += earlier != self._results.get(name)
        self._rows[name] = self._revision, row

    def best_first(self, count: int) -> list[str]:
        """The names of so many of the best trials."""
        return [each.name for each in heapq.nsmallest(count, self._ranks.values())]

    def _over_all_trials(self) -> View:
        """The pages show a front only if there are several objectives."""
        if self._totals is None:
            ranks = sorted(self._ranks.values(), key=attrgetter("number", "name"))
            axes, saved = range(len(self.experiment.spec.objective.terms)), savings(self._costs.values())
            self._totals = {
                "front": Front(ranks).names if len(axes) > 1 else [],
                "records": [[each.name for each in records(ranks, axis)] for axis in axes],
                "savings": saved and saved._asdict(),
            }
        return self._totals
