"""What a backend offers the controller: documents, workloads and services.

Every method may be called again after a crash, so each is idempotent. One that cannot do its work yet
raises TemporaryError, whose message goes into the object's Waiting condition until a retry succeeds.
A PermanentError fails the object. The backend calls `Controller.wake` whenever something changes.
"""

from collections.abc import AsyncIterator, Callable, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import NamedTuple, Protocol

import grpc

from tunery.controller.clock import Clock
from tunery.errors import TuneryError
from tunery.metrics.source import CollectionIssues, PointSource
from tunery.rpc.channel import open_channel
from tunery.spec.model.experiment import Experiment
from tunery.spec.model.status import ServiceAddresses
from tunery.spec.model.trial import Trial


class ExperimentKey(NamedTuple):
    namespace: str
    name: str

    @classmethod
    def of(cls, experiment: Experiment) -> "ExperimentKey":
        return cls(experiment.metadata.namespace or "", experiment.metadata.name)


class TrialKey(NamedTuple):
    experiment: ExperimentKey
    name: str

    @classmethod
    def of(cls, trial: Trial) -> "TrialKey":
        return cls(ExperimentKey(trial.metadata.namespace or "", trial.experiment_name), trial.name)


class Documents(Protocol):
    """Stored experiments and trials. Reads are cheap and see this process's own writes.

    A write from a stale copy either raises Conflict, and the controller then reads again, or changes only
    what it is for. Saving the status of a trial that is gone raises Conflict.
    """

    async def experiment(self, key: ExperimentKey) -> Experiment | None:
        """A stored experiment has a `metadata.uid` that no other ever had."""

    async def trial(self, key: TrialKey) -> Trial | None: ...

    def trials(self, experiment: Experiment) -> AsyncIterator[Trial]:
        """All of the experiment's trials. Read once per experiment and process."""

    async def create_trial(self, experiment: Experiment, trial: Trial) -> Trial:
        """Store the trial with its status and return it as stored; or the one that has its name already."""

    async def save_experiment_status(self, experiment: Experiment) -> Experiment: ...

    async def save_trial_status(self, trial: Trial) -> Trial: ...

    async def save_trial_spec(self, trial: Trial) -> Trial:
        """Only for a trial whose present attempt has not started."""

    async def delete_trial(self, trial: Trial) -> None:
        """Set `metadata.deletionTimestamp`. The trial stays until `forget_trial`."""

    async def forget_trial(self, trial: Trial) -> None:
        """Let a deleted trial go: its workload and points are gone."""

    async def forget_experiment(self, experiment: Experiment) -> None:
        """Let a deleted experiment go: its trials and services are gone."""


class Phase(Enum):
    ABSENT = auto()
    """Never started, or gone."""
    PENDING = auto()
    RUNNING = auto()
    SUCCEEDED = auto()
    FAILED = auto()
    INTERRUPTED = auto()
    """Ended through no fault of its own. The trial is run again, as a new attempt."""


class WaitReason(NamedTuple):
    """What something is waiting for."""

    reason: str
    """One CamelCase word."""
    message: str


class AttemptSource(NamedTuple):
    """A source of points for the controller to carry to the DB manager."""

    attempt: int
    source: PointSource
    complete: bool
    """Nothing more will be written to it."""
    succeeded: bool = False
    """Its program exited by itself with success. One that was told to stop may exit with 0 too."""


@dataclass(frozen=True, slots=True)
class Workload:
    """A trial's workload at one moment.

    It has ended only once whatever reports points by itself, such as a sidecar, is done too.
    """

    phase: Phase
    attempt: int = 0
    """Above the trial's own if the workload has restarted by itself."""
    sources: Sequence[AttemptSource] = ()
    """Oldest attempt first. The same source object is given each time."""
    wait_reason: WaitReason | None = None
    message: str = ""
    """Why it failed or was interrupted, in words."""
    reason: str = "TrialFailed"
    """If it failed."""
    exit_code: int | None = None
    is_retry: bool = False
    """It is INTERRUPTED only because it failed, and its own spec allows another attempt."""
    checkpoint: str | None = None
    """Of an interrupted `resumable` trial: changes with its checkpoint, and is empty if it has none."""
    has_lost_output: bool = False
    """It has ended, and its output could not be stored in full, so its points give it no result."""
    last_output: str = ""
    """The last lines of a workload that has ended."""
    issues: CollectionIssues = CollectionIssues()  # noqa: RUF009 (it is frozen)
    """Those of a collector that the controller does not read itself, such as a sidecar."""
    names_seen: Sequence[str] = ()
    """Names that look like metrics, from a collector that the controller does not read itself."""
    changed_inputs: Sequence[str] = ()
    """Of one that has ended: the files that it depends on and that changed while it ran."""
    can_be_replaced: bool = False
    """It waits to start, and starting the next attempt removes it."""
    blocked_seconds: float = 0
    """For how long it has been kept from starting by something that no queue explains, such as its image."""
    ended_at: str | None = None
    """RFC 3339, if known."""


class Workloads(Protocol):
    async def admit(self, experiment: Experiment) -> Experiment:
        """The experiment with its template at hand. Raises InvalidInput if it cannot run here.

        It is called at each start of a controller, so it checks only what it has not checked before.
        """

    async def start(self, experiment: Experiment, trial: Trial) -> None:
        """Start attempt `trial.status.attempt`, unless it has been started before."""

    async def inspect(self, trial: Trial) -> Workload: ...

    async def stop(self, trial: Trial) -> None:
        """Send SIGTERM, and SIGKILL after the grace period. Called until the workload has ended."""

    async def ask_to_stop(self, trial: Trial) -> None:
        """Write to the file in the trial's `TUNERY_STOP_FILE`. Called until the workload has ended."""

    async def release(self, trial: Trial) -> None:
        """Clean up after a finished trial, but keep the workload if `spec.retainRun` says so."""

    async def remove(self, trial: Trial) -> None:
        """Remove all that is left of a deleted trial."""


class Services(Protocol):
    async def db_manager(self) -> str:
        """The DB manager's address."""

    async def ensure(self, experiment: Experiment) -> ServiceAddresses:
        """Have the experiment's services run. Raises TemporaryError, with the cause, until they do."""

    async def release(self, experiment: Experiment) -> None:
        """The experiment has ended or is being deleted: remove what its `resumePolicy` does not keep."""


class PurgeQueue(Protocol):
    patience_seconds: float
    """How long a deletion waits for the DB manager first."""

    async def add(self, trial_name: str) -> None:
        """Have the trial's points purged once that is possible, whatever restarts meanwhile."""


@dataclass(frozen=True)
class Backend:
    documents: Documents
    workloads: Workloads
    services: Services
    poll_seconds: float = 1.0
    """How often a running trial's sources are read."""
    owns_points: Callable[[Trial], bool] = lambda _: True
    """False for a copy of a trial, whose deletion must leave the original's points."""
    purges: PurgeQueue | None = None
    """Without one, a deletion waits for the DB manager for as long as it takes."""
    reconciled: Callable[[str, float, Exception | None], None] = lambda _reconciler, _seconds, _error: None
    """Is told of each reconcile, with the time from its wake-up to its end."""
    starts_trials: bool = True
    """If not, the controller only takes wishes up, and carries out those that need no new trial."""
    last_active: str | None = None
    """When the controller before this one was last known to run, unless the backend records that itself."""
    open_channel: Callable[[str], grpc.aio.Channel] = open_channel
    clock: Clock = field(default_factory=Clock)


def wait_reason_for(error: Exception) -> WaitReason:
    if isinstance(error, TuneryError):
        return WaitReason(error.reason, str(error))
    if isinstance(error, OSError):
        return WaitReason("SystemError", str(error))
    return WaitReason("InternalError", f"the controller met {error!r}; its log has the traceback")
