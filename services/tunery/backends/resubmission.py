"""What becomes of a submission under a name that is taken. No answer deletes anything."""

from enum import Enum, auto

from pydantic.alias_generators import to_snake

from tunery.errors import Refused
from tunery.hints import command
from tunery.spec.checks.edits import EDITABLE_FIELDS, Difference, frozen_differences
from tunery.spec.model.experiment import Experiment
from tunery.spec.submission import Submission


class Action(Enum):
    CREATE = auto()
    EDIT = auto()
    """The stored experiment goes on, with the submission's editable fields."""
    RESTART = auto()
    """The stored one was refused before its first trial. It takes the whole new spec, and begins again."""
    SET_ASIDE = auto()
    """The stored one failed without a result. It moves to its `aside_name`, and a new one is created."""


class SpecChanged(Refused):
    """The submission differs from the stored experiment in fields that may not be edited."""

    reason = "SpecChanged"

    def __init__(self, stored: Experiment, differences: list[Difference]) -> None:
        name = stored.metadata.name
        self.differences = differences
        self.can_warm_start = stored.status.has_results and not self.is_only_in("spec.warmStart")
        """Whether a new experiment could learn from the stored one's results."""
        listed = "".join(f"\n  {difference}" for difference in differences)
        message = (
            f"{name} exists already, and this manifest differs in more than its budgets:{listed}\n"
            f"Give it another name, or remove the old one with {command('delete', name)}."
        )
        if self.is_only_in("spec.warmStart"):
            message += (
                "\nA warm start is fixed when the experiment begins. To go on as it began, remove warmStart."
            )
        elif self.can_warm_start:
            message += (
                "\nUnder another name, it can learn from the old one's results: add "
                f"`warmStart: {{experiment: {name}}}` to its spec."
            )
        super().__init__(message)

    def is_only_in(self, path: str) -> bool:
        return all(each.path.startswith(path) for each in self.differences)


def decide(stored: Experiment | None, submission: Submission, *, has_volume: bool = False) -> Action:
    """Raises Refused if the submission can neither continue the stored experiment nor take its place.

    Raises the submission's own refusal, unless it continues the stored experiment. `has_volume` says that
    its trials' files are on a cluster's volume.
    """
    action = _action(stored, submission, has_volume)
    if action is not Action.EDIT:
        submission.check_may_begin()
    return action


def _action(stored: Experiment | None, submission: Submission, has_volume: bool) -> Action:
    if stored is None:
        return Action.CREATE
    name = stored.metadata.name
    if stored.metadata.deletion_timestamp:
        raise Refused(f"{name} is being deleted; {command('delete', name)} finishes that")
    if stored.status.was_refused:
        return Action.RESTART
    differences = frozen_differences(stored, _comparable(stored, submission))
    if (
        not has_volume
        and _can_be_set_aside(stored)
        and (differences or not _asks_to_continue(stored, edited(stored, submission)))
    ):
        return Action.SET_ASIDE
    if differences:
        raise SpecChanged(stored, differences)
    return Action.EDIT


def edited(stored: Experiment, submission: Submission) -> Experiment:
    """What EDIT stores: the stored experiment with the submission's editable fields."""
    update = {name: getattr(submission.experiment.spec, name) for name in map(to_snake, EDITABLE_FIELDS)}
    update["wishes"] = (stored.spec.wishes or {}) | (update["wishes"] or {}) or None
    return stored.model_copy(update={"spec": stored.spec.model_copy(update=update)})


def aside_name(name: str, stored: Experiment) -> str:
    """The same at each try, and short enough for any built-in algorithm's service to be named after it."""
    return f"{name[:28].rstrip('-')}-failed-{(stored.metadata.uid or '')[:6]}"


def aside_notice(name: str, stored: Experiment) -> str:
    return f"{name} had failed without a result, and is kept as {aside_name(name, stored)}"


def _comparable(stored: Experiment, submission: Submission) -> Experiment:
    """The stored experiment with the submission's spec, less what only says the same in another way.

    `warmStart` may be left out, since its file may be gone. kubectl stores a template's ConfigMap by name.
    """
    spec = submission.experiment.spec
    update: dict[str, object] = {"warm_start": spec.warm_start or stored.spec.warm_start}
    if submission.written_template and stored.spec.trial_template.config_map:
        update["trial_template"] = submission.written_template
    return stored.model_copy(update={"spec": spec.model_copy(update=update)})


def _can_be_set_aside(stored: Experiment) -> bool:
    # On a cluster its volume is named after it, and cannot be renamed.
    has_volume = stored.checkpoint_dir or stored.spec.resume_policy == "FromVolume"
    has_failed = stored.status.outcome == "Failed" and not stored.status.trials_active
    return has_failed and not stored.status.has_results and not has_volume


def _asks_to_continue(stored: Experiment, new: Experiment) -> bool:
    """Whether the edit asks the failed experiment to go on: it raises a limit, or undoes a stop."""
    status, spec = stored.status, new.spec
    failures = status.trials_failed + status.trial_metrics_unavailable
    has_trials_left = spec.max_trial_count is None or spec.max_trial_count > status.trials_finished
    may_fail = spec.max_failed_trial_count is None or max(spec.max_failed_trial_count, 1) > failures
    return spec != stored.spec and has_trials_left and may_fail
