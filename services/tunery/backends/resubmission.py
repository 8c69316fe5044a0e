"""What becomes of a submission under a name that is taken. No answer deletes anything."""

from enum import Enum, auto

from pydantic.alias_generators import to_snake

from tunery.backends.changes import Changes, changes_between
from tunery.backends.client import with_spec
from tunery.backends.revisions import has_nothing_to_mix, listed, needs_an_answer, revised
from tunery.errors import Refused
from tunery.hints import command, option
from tunery.inputs import digests
from tunery.spec.checks.corrections import is_correction
from tunery.spec.checks.edits import EDITABLE_FIELDS, frozen_differences
from tunery.spec.model.experiment import Experiment
from tunery.spec.submission import Revise, Submission


class Action(Enum):
    CREATE = auto()
    EDIT = auto()
    """The stored experiment goes on, with the submission's editable fields or as its next revision."""
    RESTART = auto()
    """The stored one was refused before its first trial. It takes the whole new spec, and begins again."""
    SET_ASIDE = auto()
    """The stored one failed without a result. It moves to its `aside_name`, and a new one is created."""


class SpecChanged(Refused):
    """The submission differs from the stored experiment in what only a revision may change."""

    reason = "SpecChanged"

    def __init__(self, stored: Experiment, new: Experiment, changes: Changes) -> None:
        name = stored.metadata.name
        self.differences = changes.differences
        way_out = f"To go on with one history, add {option('revise', True)}"
        if _is_of_the_warm_start(changes):
            way_out = "A warm start is fixed when the experiment begins. To go on as it began, leave it out"
        elif needs_an_answer(stored, new, changes):
            compete, exclude = (option("earlier-results", each) for each in ("compete", "exclude"))
            way_out += f", and say whether the earlier results still compete: {compete} or {exclude}"
        super().__init__(
            f"{name} exists already, and this differs in more than its budgets:{listed(changes.lines)}\n"
            f"{way_out}.\nOr give it another name, or remove the old one with {command('delete', name)}."
        )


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
    if not has_volume and _can_be_set_aside(stored) and not _asks_to_revise(stored, submission):
        differences = frozen_differences(stored, _comparable(stored, submission))
        if differences or not _asks_to_continue(stored, _with_editable_fields(stored, submission)):
            return Action.SET_ASIDE
    edited(stored, submission)
    return Action.EDIT


def edited(stored: Experiment, submission: Submission) -> Experiment:
    """What EDIT stores. Raises Refused if that takes a revision which the user has not asked for in full."""
    new = _comparable(stored, submission)
    changes = changes_between(stored, new, submission.unsettled)
    if is_correction(stored, changes.differences) and not _asks_to_revise(stored, submission):
        stored = with_spec(stored, trial_template=new.spec.trial_template)
        changes = changes_between(stored, new, submission.unsettled)
    # A program that has given no result yet is simply fixed.
    is_fixed = changes.inputs and not changes.differences and has_nothing_to_mix(stored)
    is_wanted = is_fixed or _asks_to_revise(stored, submission)
    if changes.lines and (not is_wanted or _is_of_the_warm_start(changes)):
        raise SpecChanged(stored, new, changes)
    if is_wanted:
        if changes.differences:
            submission.check_may_begin()
        changes = changes_between(
            stored, with_spec(new, warm_start=stored.spec.warm_start), submission.unsettled
        )
        new = with_spec(new, wishes=stored.spec.wishes)
        stored = revised(stored, new, changes, submission.revise or Revise()) or stored
    if (now := digests.recorded(new)) is not None:
        stored = digests.with_digests(
            stored, {key: text for key, text in now.items() if text != digests.MISSING}
        )
    return _with_editable_fields(stored, submission)


def _with_editable_fields(stored: Experiment, submission: Submission) -> Experiment:
    update = {name: getattr(submission.experiment.spec, name) for name in map(to_snake, EDITABLE_FIELDS)}
    update["wishes"] = (stored.spec.wishes or {}) | (update["wishes"] or {}) or None
    return with_spec(stored, **update)


def _asks_to_revise(stored: Experiment, submission: Submission) -> bool:
    return submission.revise is not None or submission.experiment.revision > stored.revision


def _is_of_the_warm_start(changes: Changes) -> bool:
    """Its results alone may differ because they were selected for another space."""
    paths = [each.path for each in changes.differences]
    is_alone = not changes.inputs and all(each.is_in("spec.warmStart") for each in changes.differences)
    return is_alone or "spec.warmStart" in paths or "spec.warmStart.experiment" in paths


def aside_name(name: str, stored: Experiment) -> str:
    """The same at each try, and short enough for any built-in algorithm's service to be named after it."""
    return f"{name[:28].rstrip('-')}-failed-{(stored.metadata.uid or '')[:6]}"


def aside_notice(name: str, stored: Experiment) -> str:
    return f"{name} had failed without a result, and is kept as {aside_name(name, stored)}"


def _comparable(stored: Experiment, submission: Submission) -> Experiment:
    """The submission with the stored status, less what only says the same in another way.

    `warmStart` may be left out, since its file may be gone. kubectl stores a template's ConfigMap by name.
    """
    spec = submission.experiment.spec
    update: dict[str, object] = {"warm_start": spec.warm_start or stored.spec.warm_start}
    if submission.written_template and stored.spec.trial_template.config_map:
        update["trial_template"] = submission.written_template
    return submission.experiment.model_copy(
        update={"spec": spec.model_copy(update=update), "status": stored.status}
    )


def _can_be_set_aside(stored: Experiment) -> bool:
    # On a cluster its volume is named after it, and cannot be renamed.
    has_volume = stored.checkpoint_dir or stored.spec.resume_policy == "FromVolume"
    has_failed = stored.status.outcome == "Failed" and not stored.status.trials_active
    return has_failed and not stored.status.has_results and not has_volume


def _asks_to_continue(stored: Experiment, new: Experiment) -> bool:
    """Whether the edit asks the failed experiment to go on: it raises a limit, or undoes a stop."""
    status, spec = stored.status, new.spec
    failures = status.failures - (status.trials_replaced or 0) - (status.trials_excluded or 0)
    has_trials_left = new.trial_budget is None or new.trial_budget > status.trials_finished
    may_fail = spec.max_failed_trial_count is None or max(spec.max_failed_trial_count, 1) > failures
    return spec != stored.spec and has_trials_left and may_fail
