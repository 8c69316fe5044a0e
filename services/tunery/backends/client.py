"""What a backend offers its user: reads and commands. The CLI, the SDK and the dashboard use only this."""

from collections import Counter
from collections.abc import AsyncIterator, Callable, Iterator, Sequence
from typing import TYPE_CHECKING, Literal, NamedTuple, Protocol, Self

from tunery.errors import Refused
from tunery.hints import command
from tunery.trial.stop_request import STOPS_ITSELF

if TYPE_CHECKING:
    from tunery.metrics.source import Point
    from tunery.spec.model.experiment import Experiment
    from tunery.spec.model.trial import Trial
    from tunery.spec.submission import Revise, Submission

DesiredState = Literal["Running", "Paused", "Stopped"]
Edit = Callable[["Experiment"], "Experiment"]
"""Gives the experiment with another spec or other annotations, or raises to leave it as it is."""
Curves = dict[str, dict[str, list[tuple[float, float]]]]
"""By trial and then by metric: each point's step, or else its place from 1, and its value."""


class Rights(NamedTuple):
    """What the user may do to an experiment."""

    set_state: bool
    edit: bool


class Observer:
    """Is told how a run goes. This one keeps it to itself."""

    def notice(self, text: str) -> None:
        """Something that the user should know once."""

    def experiment_changed(self, experiment: "Experiment") -> None:
        """Called with each new status, and first with the experiment as it was stored."""

    def trial_finished(self, trial: "Trial") -> None:
        """Called once for each trial that finishes during this run."""


class TrialTracker(Protocol):
    def changes(self) -> AsyncIterator[tuple[str, "Trial | None"]]:
        """At first every trial, then those that changed since the last call. None for one that is gone."""


class ExperimentReader(Protocol):
    """It changes nothing. An unknown name raises NotFound, whose message has the names that are close."""

    async def experiments(self) -> list["Experiment"]:
        """Those that can be read."""

    async def damaged(self) -> dict[str, str]:
        """By name, what is wrong with each of the others. Reading one raises Damaged; deleting it works."""

    async def experiment(self, name: str) -> "Experiment": ...

    async def trials(self, name: str) -> list["Trial"]:
        """An experiment's trials, oldest first."""

    async def each_trial(self, name: str) -> Iterator["Trial"]:
        """As `trials`, for one pass. On this machine, only a few are in memory at a time."""

    async def trial(self, trial_name: str) -> "Trial": ...

    async def track_trials(self, name: str) -> TrialTracker:
        """For reading an experiment's trials again and again."""

    def log(self, trial_name: str, *, follow: bool) -> AsyncIterator[bytes]:
        """The output of the trial's last attempt; with `follow`, until the trial ends."""

    async def log_tail(self, trial_name: str, size: int) -> bytes:
        """At most the last `size` bytes of `log`."""

    async def curves(self, trial_names: Sequence[str], metrics: Sequence[str], max_points: int) -> Curves:
        """The numeric points of one experiment's trials, thinned for a plot. Unknown trials are left out."""

    def points(self, trial_name: str) -> AsyncIterator["Point"]:
        """The stored points of the trial's last attempt."""

    async def files(self, trial_name: str) -> str | None:
        """Where the trial's files are, if they outlive it."""

    def files_in(self, experiment: "Experiment", trial_name: str, inside: str = "") -> str | None:
        """As `files`, or a path among them, for a trial that is this experiment's. It reads nothing."""

    async def namespaces(self) -> list[str]:
        """Where the user may look for experiments. This machine is one namespace, whose name is empty."""

    async def within(self, namespace: str) -> Self:
        """The same for another namespace, which lasts as long as this one."""

    async def close(self) -> None: ...


class ExperimentCommands(Protocol):
    async def start(self, submission: "Submission", observer: Observer) -> "Experiment":
        """Have the experiment run by itself, and return it as stored.

        If its name is taken, `resubmission.decide` says what happens.
        """

    async def run(self, submission: "Submission", observer: Observer) -> "Experiment":
        """As `start`, but return once the experiment has ended and none of its trials is left running.

        Cancelling it interrupts a local experiment, and leaves one on a cluster running.
        """

    async def rights(self, name: str) -> Rights:
        """For offering only what will work. Each command is checked when it is given."""

    async def edit(self, name: str, change: Edit) -> "Experiment":
        """Store what `change` makes of the stored experiment, and return that. It starts no controller.

        No edit undoes another: if one comes in between, `change` is called again, with the newer experiment.
        """

    async def check_files(self, name: str, revise: "Revise | None" = None) -> None:
        """Raises Refused if a file that its results depend on has changed; with `revise`, revises it then."""

    async def take_up_wishes(self, name: str, *, run_trials: bool) -> None:
        """See to it that a controller looks at the experiment's wishes. Only `run_trials` sets it going."""

    async def set_desired_state(self, name: str, state: DesiredState) -> "Experiment":
        """Pause, resume or stop the experiment. Stopping returns once none of its trials runs."""

    async def delete(self, name: str) -> None:
        """Stop the experiment and remove it with its trials, points and files. Returns when they are gone."""


class ExperimentClient(ExperimentReader, ExperimentCommands, Protocol):
    pass


async def numbered_points(client: ExperimentReader, trial_name: str) -> AsyncIterator["Point"]:
    """Each has a step: its own, or else its place among its metric's points, from 1."""
    counts: Counter[str] = Counter()
    async for point in client.points(trial_name):
        if point.name == STOPS_ITSELF:
            continue
        counts[point.name] += 1
        step = counts[point.name] if point.step is None else point.step
        yield point._replace(step=int(step) if float(step).is_integer() else step)


def with_spec(experiment: "Experiment", **fields: object) -> "Experiment":
    return experiment.model_copy(update={"spec": experiment.spec.model_copy(update=fields)})


def refuse_if_deleted(experiment: "Experiment") -> None:
    if experiment.metadata.deletion_timestamp:
        name = experiment.metadata.name
        raise Refused(f"{name} is being deleted; {command('delete', name)} finishes that")
