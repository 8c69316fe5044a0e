"""What the controller records about experiments and trials."""

import math
from typing import Literal

from pydantic import ConfigDict, Field

from tunery.spec.model.document import Document
from tunery.spec.model.objective import Objective
from tunery.spec.model.search_options import EarlierResult
from tunery.timestamps import seconds_between
from tunery_algorithms.text import any_number

UNAVAILABLE = "unavailable"
"""The placeholder for a missing value in an observation."""

Outcome = Literal["Succeeded", "Failed", "Killed", "EarlyStopped", "MetricsUnavailable"]
OUTCOMES: tuple[Outcome, ...] = ("EarlyStopped", "Killed", "Failed", "MetricsUnavailable", "Succeeded")


class NamedValue(Document):
    """A parameter's assignment, or an algorithm's setting."""

    name: str
    value: str


class Record(Document):
    """A part of a status. Katib's controller may have written it, with fields that mean nothing here."""

    model_config = ConfigDict(extra="ignore")


class Condition(Record):
    type: str
    status: Literal["True", "False", "Unknown"] = "True"
    reason: str = ""
    message: str = ""
    last_update_time: str | None = None
    last_transition_time: str | None = None


class Status(Record):
    start_time: str | None = None
    completion_time: str | None = None
    conditions: list[Condition] = Field(
        default_factory=list,
        description="The current state goes last. A true Waiting condition says what holds things up.",
    )

    def true_condition(self, condition_type: str) -> Condition | None:
        """The condition of this type, if it is true."""
        for condition in self.conditions:
            if condition.type == condition_type and condition.status == "True":
                return condition
        return None

    def full_message(self, condition: Condition) -> str:
        """The condition's message, with whatever else the status has to explain it."""
        return condition.message

    @property
    def outcome(self) -> Outcome | None:
        """How it ended; None until it has."""
        found: Outcome | None = None
        for condition in self.conditions:
            if condition.type in OUTCOMES and condition.status == "True":
                outcome = condition.type
                found = outcome if found is None else min(found, outcome, key=OUTCOMES.index)
        return found

    @property
    def state(self) -> str:
        """The outcome; before that, Running or Created."""
        return self.outcome or ("Running" if self.true_condition("Running") else "Created")


class ObservedMetric(Record):
    """`min` and `max` are of the finite numbers among its points; `latest` is the last point by time."""

    name: str
    min: str = UNAVAILABLE
    max: str = UNAVAILABLE
    latest: str = UNAVAILABLE


class Observation(Record):
    metrics: list[ObservedMetric] = Field(default_factory=list)

    def value(self, name: str, objective: Objective) -> str:
        """The value that stands for a metric under its strategy.

        It is the latest for text, and for a metric that the objective does not list.
        """
        for metric in self.metrics:
            if metric.name == name:
                listed = name in objective.metric_names
                value: str = getattr(metric, objective.strategy(name) if listed else "latest")
                return metric.latest if value == UNAVAILABLE else value
        return UNAVAILABLE

    def values(self, objective: Objective) -> dict[str, str]:
        """The value that stands for each metric that has one."""
        values = ((each.name, self.value(each.name, objective)) for each in self.metrics)
        return {name: value for name, value in values if value != UNAVAILABLE}

    def diverged(self, objective: Objective) -> bool:
        """Whether the last value of an objective is nan or infinite."""
        names = [objective.objective_metric_name]
        names += (each.metric_name for each in objective.additional_objectives or ())
        values = (any_number(each.latest) for each in self.metrics if each.name in names)
        return any(value is not None and not math.isfinite(value) for value in values)


class Result(Record):
    """The one evaluation that stands for a trial."""

    step: int | float | None = Field(
        default=None,
        description="The program's own count at that evaluation, or else its number, from 1. Unset for a "
        "returned value that no evaluation gave.",
    )
    metrics: list[NamedValue] = Field(default_factory=list, description="Each metric's value there.")
    evaluations: int = Field(default=0, description="How many evaluations of the objective the trial made.")
    curve: list[str] | None = Field(
        default=None,
        description="The objective's best value by evaluations 1, 2, 3, 4, 6, 8, 12 and so on, if the "
        "algorithm learns from curves.",
    )
    reported: bool | None = Field(
        default=None, description="The objective was reported or returned, and not read from output."
    )
    why_not_stoppable: Literal["TooFewEvaluations", "PointsArrivedLate"] | None = Field(
        default=None, description="Why early stopping could not have acted on this trial."
    )


class Stop(Record):
    """A decision to stop a trial, recorded before its workload is touched."""

    outcome: Outcome
    reason: str
    message: str
    is_request: bool | None = Field(
        default=None, description="The trial is asked to end its training, and gets no signal."
    )


INPUTS_CHANGED = "InputsChanged"
"""The condition of a trial during which a file that it depends on has changed."""
INTERRUPTION = Stop(
    outcome="Killed", reason="TrialKilled", message="stopped because the experiment has ended"
)


class Progress(Record):
    """Of a `resumable` trial, as it stood at its last interruption."""

    first_attempt: int = Field(
        default=0, description="The attempt with which its curve and checkpoint began."
    )
    steps: int = Field(default=0, description="The most points with a step that its curve has had.")
    last_step_time: str = Field(default="", description="The time of the last such point.")
    checkpoint: str = Field(default="", description="Changes with the files of its checkpoint.")
    stalls: int = Field(default=0, description="How many interruptions in a row found it no further.")


class TrialStatus(Status):
    observation: Observation | None = None
    result: Result | None = None
    attempt: int = Field(
        default=0, description="Counts from 0. Only the last attempt is scored, unless it resumes others."
    )
    launched: bool = Field(default=False, description="The current attempt's workload has been started.")
    retries: int | None = Field(default=None, description="How often it was run again after a failure.")
    queued_seconds: int | None = Field(
        default=None, description="Time spent queued again, which `maxTrialDuration` does not count."
    )
    progress: Progress | None = None
    stop: Stop | None = None
    exit_code: int | None = Field(default=None, description="Of the primary container.")
    skipped_lines: int | None = Field(default=None, description="Lines of metrics that could not be read.")
    last_output: str | None = Field(default=None, description="The last lines that a failed workload wrote.")
    excluded: bool | None = Field(default=None, description="The user has taken it out of the results.")
    replaced_by: str | None = Field(default=None, description="The rerun that has its place in the results.")
    superseded: bool | None = Field(
        default=None, description="A revision has taken it out of the results, and out of the budget."
    )
    ran_with: dict[str, str] | None = Field(
        default=None, description="Its values for the parameters that later revisions have added."
    )

    @property
    def is_discarded(self) -> bool:
        """It counts for nothing: no ranking, model, stopping rule or limit on failures sees it."""
        return bool(self.excluded or self.replaced_by or self.superseded)

    @property
    def is_interrupted(self) -> bool:
        """The experiment's end cut it short. It uses no budget, and runs again if the experiment goes on."""
        is_cut_short = self.stop is not None and self.stop.reason == INTERRUPTION.reason
        return is_cut_short and self.outcome == "Killed" and not self.is_discarded

    @property
    def first_attempt(self) -> int:
        """The first whose points and files count."""
        return self.progress.first_attempt if self.progress else self.attempt

    def full_message(self, condition: Condition) -> str:
        if condition.type == "Failed" and self.last_output:
            return f"{condition.message}; its last output:\n{self.last_output}"
        return condition.message


class OptimalTrial(Record):
    """The best trial so far."""

    best_trial_name: str = ""
    parameter_assignments: list[NamedValue] = Field(default_factory=list)
    observation: Observation = Field(default_factory=Observation)
    result: Result | None = None


class FrontTrial(Record):
    name: str
    objectives: list[NamedValue] = Field(default_factory=list)


class ParetoFront(Record):
    """The feasible trials that no other one equals or beats in every objective."""

    size: int = 0
    capped: bool = Field(default=False, description="`trials` holds only an even spread of the front.")
    trials: list[FrontTrial] = Field(default_factory=list, description="By the first objective, best first.")


class Estimate(Record):
    count: int
    mean: float
    standard_error: float


class Finalist(Record):
    name: str
    value: Estimate | None = Field(default=None, description="Of the first objective, over its repeats.")
    behind: Estimate | None = Field(default=None, description="By how much it trails the leader, by seed.")
    unusable: int | None = Field(default=None, description="Repeats that diverged or broke a constraint.")
    failed: int | None = Field(default=None, description="Repeats that gave no result.")


class Confirmation(Record):
    """What the repeats of the best trials say."""

    finalists: list[Finalist] = Field(description="The leader first.")
    winner: str | None = Field(default=None, description="If it is set, it is the best trial.")
    unfinished: int = Field(default=0, description="How many repeats are under way or interrupted.")


class ServiceAddresses(Record):
    """Where its services listen, as HOST:PORT, while it runs."""

    suggestion: str | None = None
    early_stopping: str | None = None
    db_manager: str | None = None


class Budget(Record):
    max_trial_count: int | None = None
    max_failed_trial_count: int | None = None
    max_trials_without_improvement: int | None = None
    max_duration: str | None = None
    stopped: bool | None = None
    revision: int | None = None
    wishes_only: bool | None = None


class WishStatus(Record):
    """What has become of a wish."""

    digest: str = Field(description="Of its content. Another content under its name is another wish.")
    number: int = Field(description="That of its entry in `changes`.")
    state: Literal["Pending", "Done", "Refused"]
    before_index: int | None = Field(
        default=None, description="For `rerunFailed`: it concerns the trials with a lower index."
    )


ChangeKind = Literal["Edit", "Revision", "Wish"]


class Change(Record):
    """An entry in an experiment's record of what was changed."""

    number: int = Field(description="Counts from 1, and goes on when old entries are dropped.")
    time: str
    kind: ChangeKind
    message: str


TEMPLATE_VERSION = 2


class ExperimentStatus(Status):
    """The counts are complete. The lists of trials hold only the newest."""

    current_optimal_trial: OptimalTrial | None = None
    pareto_front: ParetoFront | None = None
    confirmation: Confirmation | None = None
    trials: int = Field(default=0, description="How many there are, in any state.")
    trials_pending: int = 0
    trials_running: int = 0
    trials_succeeded: int = 0
    trials_failed: int = 0
    trials_killed: int = 0
    trials_early_stopped: int = 0
    trial_metrics_unavailable: int = 0
    trials_infeasible: int | None = Field(
        default=None,
        description="Of those that succeeded or were stopped early, how many break a constraint.",
    )
    trials_diverged: int | None = Field(
        default=None, description="Of those, how many have an objective that ended in nan or infinity."
    )
    trials_interrupted: int | None = Field(
        default=None, description="Of the killed ones, how many run again if the experiment goes on."
    )
    trials_excluded: int | None = Field(default=None, description="How many the user has excluded.")
    trials_superseded: int | None = Field(default=None, description="How many a revision has taken out.")
    budget_refunded: int | None = Field(default=None, description="How many of those had used the budget.")
    trials_replaced: int | None = Field(default=None, description="How many have been rerun.")
    pending_trial_list: list[str] = Field(default_factory=list)
    running_trial_list: list[str] = Field(default_factory=list)
    succeeded_trial_list: list[str] = Field(default_factory=list)
    failed_trial_list: list[str] = Field(default_factory=list)
    killed_trial_list: list[str] = Field(default_factory=list)
    early_stopped_trial_list: list[str] = Field(default_factory=list)
    metrics_unavailable_trial_list: list[str] = Field(default_factory=list)
    seed: int | None = Field(default=None, description="Give it as random_state to repeat this search.")
    template_version: int | None = Field(
        default=None,
        description="The version of the rules by which its template is run. Release 0.1.0 recorded none.",
    )
    suggestion_count: int = Field(default=0, description="How many suggestions have become trials.")
    wished_count: int | None = Field(default=None, description="How many trials wishes have brought.")
    wishes: dict[str, WishStatus] | None = Field(default=None, description="By their names in the spec.")
    algorithm_settings: list[NamedValue] = Field(
        default_factory=list, description="What the suggestion service asked to be sent back."
    )
    warm_start_results: list[EarlierResult] | None = Field(
        default=None, description="What was copied from the sources under `spec.warmStart` at the start."
    )
    services: ServiceAddresses | None = None
    operator: str | None = Field(
        default=None, description="On a cluster: the release that runs it, by its DB manager's address."
    )
    admission: str | None = Field(
        default=None, description="On a cluster: the spec that was accepted, packed."
    )
    observed_generation: int | None = Field(
        default=None, description="On a cluster: the `metadata.generation` that this status answers."
    )
    idle_since: str | None = Field(
        default=None, description="When it was paused or interrupted, or began to wait."
    )
    idle_seconds: int | None = Field(
        default=None,
        description="Time spent paused, interrupted, waiting or over. `maxDuration` does not count it.",
    )
    final_budget: Budget | None = Field(
        default=None, description="The budget that it ended under. A larger one starts it again."
    )
    revision: int | None = Field(default=None, description="The one that is in effect. Unset for 1.")
    changes: list[Change] | None = Field(default=None, description="The latest changes, oldest first.")
    observed_fields: dict[str, str] | None = Field(
        default=None, description="The editable fields of `spec` as last seen, by which an edit is noticed."
    )

    @property
    def has_first_template_version(self) -> bool:
        """It began under release 0.1.0, and its later trials must run as its earlier ones did."""
        return self.start_time is not None and self.template_version is None

    @property
    def failures(self) -> int:
        """The trials that failed or gave no result."""
        return self.trials_failed + self.trial_metrics_unavailable

    @property
    def clock_stopped_at(self) -> str | None:
        return self.idle_since or self.completion_time

    def running_seconds(self, now: str) -> float:
        """Without the time that it spent paused, interrupted, waiting or over."""
        return seconds_between(self.start_time or now, self.clock_stopped_at or now) - (
            self.idle_seconds or 0
        )

    @property
    def has_results(self) -> bool:
        return bool(self.trials_succeeded + self.trials_early_stopped)

    @property
    def was_refused(self) -> bool:
        """It failed for its spec alone, before anything ran."""
        failed = self.true_condition("Failed")
        return bool(failed and failed.reason == "ExperimentInvalid" and not self.trials)

    @property
    def trials_active(self) -> int:
        return self.trials_pending + self.trials_running

    @property
    def trials_finished(self) -> int:
        return self.trials - self.trials_active - (self.trials_interrupted or 0)
