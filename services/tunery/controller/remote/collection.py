"""Carries one trial's points to the DB manager, and judges them by the early-stopping rules."""

from collections.abc import Sequence

from tunery.controller.backend import AttemptSource, Workload
from tunery.controller.clock import Clock
from tunery.controller.remote.points import PointStore
from tunery.errors import InvalidInput, Refused
from tunery.metrics.shipper import Shipper
from tunery.metrics.source import CollectionIssues
from tunery.spec.model.trial import EarlyStoppingRule, Trial
from tunery_algorithms.stopping.rules import Rule, why_stop

_PROBE_SECONDS = 5.0


class Collection:
    def __init__(self, store: PointStore, trial_name: str, clock: Clock) -> None:
        self._store = store
        self._clock = clock
        self._trial_name = trial_name
        self._shippers: dict[tuple[int, str], Shipper] = {}
        self._attempt = 0
        self._started_here: int | None = None
        self._curves: dict[str, list[float]] = {}
        self._reached_at = self._clock.monotonic()

    async def begin(self, attempt: int) -> None:
        """Set the points of earlier attempts aside."""
        if attempt > self._attempt:
            await self._store.begin_attempt(self._trial_name, attempt)
            self._attempt, self._curves = attempt, {}

    async def start(self, attempt: int) -> None:
        """The attempt's workload is about to start, so none of its sources has a stream yet."""
        await self.begin(attempt)
        self._started_here = attempt

    async def ship(self, workload: Workload, attempt: int) -> CollectionIssues:
        """Store what is new. The issues are those of the current attempt."""
        found = [workload.issues]
        for attempt_source in workload.sources:
            issues = await self._ship(attempt_source)
            if attempt_source.attempt >= attempt:
                found.append(issues)
        await self.begin(attempt)
        return CollectionIssues(
            skipped_lines=sum(each.skipped_lines for each in found),
            first_skip=next((each.first_skip for each in found if each.first_skip), ""),
            note=next((each.note for each in found if each.note), ""),
            gap="; ".join(each.gap for each in found if each.gap),
        )

    async def _ship(self, attempt_source: AttemptSource) -> CollectionIssues:
        stub = await self._store.stub()
        key = attempt_source.attempt, attempt_source.source.name
        if key not in self._shippers:
            self._shippers[key] = Shipper(
                stub,
                self._trial_name,
                attempt_source.attempt,
                attempt_source.source,
                new=attempt_source.attempt == self._started_here,
            )
        self._shippers[key].stub = stub
        try:
            return await self._shippers[key].ship(
                final=attempt_source.complete, succeeded=attempt_source.succeeded
            )
        except (InvalidInput, Refused) as error:
            return CollectionIssues(gap=f"some points could not be stored: {error}")

    async def probe(self, trial: Trial) -> None:
        """Raises if a trial that may push its points would have to wait, since it cannot say so itself."""
        pushes = trial.spec.metrics_collector.trial_may_push
        if pushes and self._clock.monotonic() - self._reached_at > _PROBE_SECONDS:
            name = trial.spec.objective.objective_metric_name
            await self._store.values(self._trial_name, name, offset=0, limit=1)
            self._reached_at = self._clock.monotonic()

    async def cause_to_stop(self, trial: Trial, rules: Sequence[EarlyStoppingRule]) -> str | None:
        """Why the rules stop the trial, if they do. They see stored points, wherever those came from."""
        for name in {rule.name for rule in rules}:
            curve = self._curves.setdefault(name, [])
            steps = [rule.start_step for rule in rules if rule.name == name]
            if not all(steps):
                curve += await self._store.values(self._trial_name, name, offset=len(curve), limit=0)
            elif (lacking := max(steps) - len(curve)) > 0:
                curve += await self._store.values(self._trial_name, name, offset=len(curve), limit=lacking)
        objective = trial.spec.objective
        return why_stop(
            [
                Rule(each.name, float(each.value), each.comparison, each.start_step, bool(each.sufficient))
                for each in rules
            ],
            self._curves,
            objective_metric=objective.objective_metric_name,
            maximize=objective.type == "maximize",
        )
