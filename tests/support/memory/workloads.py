"""Workloads that do only what a test has them do."""

from dataclasses import dataclass, field

from tunery.controller.backend import AttemptSource, Phase, TrialKey, Workload
from tunery.metrics.source import Batch, CollectionIssues

_POINTS_IN_A_BATCH = 2


@dataclass(eq=False)
class Run:
    """One start of a workload. It is also the source of its own points."""

    key: TrialKey
    attempt: int
    pushes: bool
    phase: Phase
    started_at: float
    points: list = field(default_factory=list)
    exit_code: int | None = None
    last_output: str = ""
    signalled: bool = False
    asked: bool = False
    present: bool = True
    name = "output"

    @property
    def is_live(self):
        return self.present and self.phase in (Phase.PENDING, Phase.RUNNING)

    async def read(self, cursor, *, final, succeeded=False):
        start = int(cursor or 0)
        end = min(start + _POINTS_IN_A_BATCH, len(self.points))
        return Batch(self.points[start:end], str(end) if end else "", caught_up=end == len(self.points))

    def issues(self, cursor):
        return CollectionIssues()

    async def names_seen(self):
        return []


class MemoryWorkloads:
    """As with a Job, only the presence of a workload keeps a second `start` from running it again."""

    def __init__(self, clock, *, queued=False):
        self.runs = []
        """Every start there has been."""
        self._clock = clock
        self._first_phase = Phase.PENDING if queued else Phase.RUNNING

    def run_of(self, trial):
        """The latest start of the trial's current attempt, be it present or gone."""
        wanted = TrialKey.of(trial), trial.status.attempt
        return next((run for run in reversed(self.runs) if (run.key, run.attempt) == wanted), None)

    def _present(self, trial):
        run = self.run_of(trial)
        return run if run and run.present else None

    async def admit(self, experiment):
        return experiment

    async def start(self, experiment, trial):
        if not self._present(trial):
            pushes = trial.spec.metrics_collector.collector.kind == "Push"
            attempt, now = trial.status.attempt, self._clock.monotonic()
            self.runs.append(Run(TrialKey.of(trial), attempt, pushes, self._first_phase, now))

    async def inspect(self, trial):
        if not (run := self._present(trial)):
            return Workload(Phase.ABSENT)
        sources = [] if run.pushes else [AttemptSource(run.attempt, run, complete=not run.is_live)]
        message = "" if run.is_live else f"it exited with status {run.exit_code}"
        return Workload(
            run.phase,
            run.attempt,
            sources,
            message=message,
            exit_code=run.exit_code,
            last_output=run.last_output,
        )

    async def stop(self, trial):
        if (run := self._present(trial)) and run.is_live:
            run.signalled = True
            run.present = run.phase is Phase.RUNNING

    async def ask_to_stop(self, trial):
        if run := self._present(trial):
            run.asked = True

    async def release(self, trial):
        if not trial.spec.retain_run:
            await self.remove(trial)

    async def remove(self, trial):
        for run in self.runs:
            if run.key == TrialKey.of(trial):
                run.present = False
