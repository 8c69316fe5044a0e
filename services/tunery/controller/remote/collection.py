"""Carries one trial's points to the DB manager, and judges them by the early-stopping rules."""

from collections.abc import Sequence

from tunery.controller.backend import AttemptSource, Workload
from tunery.controller.clock import Clock
from tunery.controller.remote.points import PointStore, Values
from tunery.errors import InvalidInput, Refused
from tunery.metrics.shipper import Shipper
from tunery.metrics.source import CollectionIssues
from tunery.results.trial_result import Scored
from tunery.spec.model.trial import EarlyStoppingRule, Trial
from tunery.trial.stop_request import STOPS_ITSELF
from tunery_algorithms.history.curves import MARKS, Curve, curve_of
from tunery_algorithms.stopping.rules import Rule, why_stop
from tunery_proto import observations_pb2 as pb

_PROBE_SECONDS = 5.0
_WORTH_STOPPING_SECONDS = 2.0


class Collection:
    def __init__(self, store: PointStore, trial_name: str, clock: Clock) -> None:
        self._store = store
        self._clock = clock
        self._trial_name = trial_name
        self._shippers: dict[tuple[int, str], Shipper] = {}
        self._attempt = -1
        self._continues = False
        self._started_here: int | None = None
        self._curves: dict[str, Values] = {}
        self._read: pb.ReadPointsReply | None = None
        """All of the trial's points, if the last thing that `ship` stored was answered with them."""
        self._first_look: float | None = None
        self._has_live_points = False
        self._reached_at = self._clock.monotonic()

    async def _begin(self, trial: Trial) -> None:
        """Set the points of earlier attempts aside, unless this one continues their curve."""
        if (attempt := trial.status.attempt) > self._attempt:
            if attempt or trial.status.progress:
                self._read = None
                await self._store.begin_attempt(trial)
            self._attempt, self._curves = attempt, {}
            self._continues = trial.status.first_attempt < attempt
            self._first_look, self._has_live_points = None, False

    async def start(self, trial: Trial) -> None:
        """The attempt's workload is about to start, so none of its sources has a stream yet."""
        await self._begin(trial)
        self._started_here = None if self._continues else trial.status.attempt

    async def ship(self, workload: Workload, trial: Trial) -> CollectionIssues:
        """Store what is new. The issues are those of the current attempt."""
        found, self._read = [workload.issues], None
        for attempt_source in workload.sources:
            self._read = None
            issues = await self._ship(attempt_source)
            if attempt_source.attempt >= trial.status.attempt:
                found.append(issues)
        await self._begin(trial)
        return CollectionIssues.together(found)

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
        shipper = self._shippers[key]
        shipper.stub, replacements = stub, shipper.replacements
        try:
            return await shipper.ship(
                final=attempt_source.complete,
                succeeded=attempt_source.succeeded,
                append_last=self._append_last,
            )
        except (InvalidInput, Refused) as error:
            return CollectionIssues(gap=f"some points could not be stored: {error}")
        finally:
            if shipper.replacements != replacements:
                self._curves = {}

    async def _append_last(self, request: pb.AppendPointsRequest) -> pb.AppendPointsReply:
        self._read = None
        result = await self._store.append_last(request)
        # One that is not applied may be followed by others.
        if result.appended.applied and result.read.is_whole:
            self._read = result.read
        return result.appended

    async def scored(self, trial: Trial) -> tuple[Scored, set[str]]:
        """As the store's, for a workload that had ended before the last `ship`."""
        return await self._store.scored(trial, self._read)

    async def probe(self, trial: Trial) -> None:
        """Raises if a trial that may push its points would have to wait, since it cannot say so itself."""
        pushes = trial.spec.metrics_collector.trial_may_push
        if pushes and self._clock.monotonic() - self._reached_at > _PROBE_SECONDS:
            name = trial.spec.objective.objective_metric_name
            await self._store.values(self._trial_name, name, offset=0, limit=1)
            self._reached_at = self._clock.monotonic()

    async def look_for_points(self, trial: Trial) -> None:
        """Notes whether the running trial has an evaluation yet, until it has."""
        if not self._has_live_points:
            self._first_look = self._clock.monotonic() if self._first_look is None else self._first_look
            name = trial.spec.objective.objective_metric_name
            self._has_live_points = bool((await self._curve(name, 1)).numbers)

    @property
    def points_arrived_late(self) -> bool:
        """The trial was watched for long enough to be stopped, and showed no evaluation while it ran."""
        if self._has_live_points or self._first_look is None:
            return False
        return self._clock.monotonic() - self._first_look > _WORTH_STOPPING_SECONDS

    async def _curve(self, name: str, length: int) -> Values:
        """The metric's first values: at least so many if there are, and with a length of 0 all."""
        if self._continues and await self._was_cut(name):
            del self._curves[name]
        known = self._curves.get(name, Values([], are_reported=False))
        if length and len(known.numbers) >= length and known.are_reported:
            return known
        offset = len(known.numbers)
        limit = max(length - offset, 1) if length else 0
        new = await self._store.values(self._trial_name, name, offset=offset, limit=limit)
        if new.are_reported and offset and not known.are_reported:
            # Its first report has replaced the values that were read from its output.
            del self._curves[name]
            return await self._curve(name, length)
        if new.numbers and (not length or offset < length):
            known.numbers.extend(new.numbers)
            known = known._replace(last_time=new.last_time)
        self._curves[name] = known._replace(are_reported=new.are_reported or known.are_reported)
        return self._curves[name]

    async def _was_cut(self, name: str) -> bool:
        """Whether steps that the attempt repeats have replaced values that are known here."""
        if not ((known := self._curves.get(name)) and known.numbers):
            return False
        last = await self._store.values(self._trial_name, name, offset=len(known.numbers) - 1, limit=1)
        return (last.last_time, str(last.numbers)) != (known.last_time, str(known.numbers[-1:]))

    async def stops_itself(self) -> bool:
        """Whether the trial has said that it ends its training when it is asked to."""
        return bool((await self._store.values(self._trial_name, STOPS_ITSELF, offset=0, limit=1)).numbers)

    async def curve(self, trial: Trial, *, only_reported: bool) -> Curve:
        """For the algorithm. `only_reported` is as for `cause_to_stop`."""
        objective = trial.spec.objective
        values = await self._curve(objective.objective_metric_name, MARKS[-1])
        if only_reported and not values.are_reported:
            return ()
        return curve_of(values.numbers, maximize=objective.type == "maximize")

    async def cause_to_stop(
        self, trial: Trial, rules: Sequence[EarlyStoppingRule], *, only_reported: bool
    ) -> str | None:
        """Why the rules stop the trial, if they do. They see stored points, wherever those came from.

        With `only_reported`, a curve that was read from output is not judged: a report will replace it.
        """
        curves = {}
        for name in {rule.name for rule in rules}:
            steps = [rule.start_step for rule in rules if rule.name == name]
            curve = await self._curve(name, max(steps) if all(steps) else 0)
            curves[name] = curve.numbers if curve.are_reported or not only_reported else []
        objective = trial.spec.objective
        return why_stop(
            [
                Rule(each.name, float(each.value), each.comparison, each.start_step, bool(each.sufficient))
                for each in rules
            ],
            curves,
            objective_metric=objective.objective_metric_name,
            maximize=objective.type == "maximize",
        )
