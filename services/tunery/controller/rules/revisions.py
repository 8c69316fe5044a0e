"""What an experiment's revisions mean for the trials from before them.

It is written into each trial's status, so that every reader of a trial sees it.
"""

from collections.abc import Mapping, Sequence

from tunery.controller.backend import WaitReason
from tunery.controller.rules import conditions
from tunery.controller.rules.changes import with_change
from tunery.errors import InvalidInput
from tunery.spec.checks.corrections import correctable
from tunery.spec.model.experiment import Experiment
from tunery.spec.model.status import INPUTS_CHANGED, ExperimentStatus, Stop, TrialStatus
from tunery.spec.model.trial import Trial, TrialSpec
from tunery.spec.search.definition import search_space
from tunery.spec.template.render import render_trial_spec

SUPERSEDED = Stop(outcome="Killed", reason="TrialSuperseded", message="it had yet to start")


def marked(experiment: Experiment, trial: Trial) -> TrialStatus:
    status = trial.status
    if experiment.revision == 1:
        return status
    notes, assigned = experiment.notes_after(trial.revision), trial.assignments
    ran_with = {
        name: text
        for name, text in experiment.ran_with(trial.revision).items()
        if name not in assigned and _was_active(experiment, name, assigned)
    }
    superseded = status.stop == SUPERSEDED or any(note.supersedes for note in notes)
    status = status.model_copy(update={"superseded": superseded or None, "ran_with": ran_with or None})
    if status.true_condition(INPUTS_CHANGED) and any(note.earlier_results == "Compete" for note in notes):
        return conditions.set_side_condition(
            status.model_copy(update={"excluded": None}), INPUTS_CHANGED, None, ""
        )
    return status


def _was_active(experiment: Experiment, name: str, assigned: Mapping[str, str]) -> bool:
    categories = {each.name for each in experiment.spec.parameters if each.parameter_type == "categorical"}
    return all(
        assigned[each.when] in each.values
        for each in experiment.spec.parameter_conditions or ()
        if each.parameter == name and each.values and each.when in categories & assigned.keys()
    )


def with_changed_inputs(status: TrialStatus, names: Sequence[str], now: str) -> TrialStatus:
    """Nobody knows which version it read."""
    if not names:
        return status
    cause = WaitReason(INPUTS_CHANGED, f"{' and '.join(names)} changed while it ran")
    return conditions.set_side_condition(
        status.model_copy(update={"excluded": True}), INPUTS_CHANGED, cause, now
    )


def present_values(experiment: Experiment, trial: Trial) -> dict[str, str]:
    """Its point, for running it again: without the parameters that are no longer searched."""
    if trial.revision == experiment.revision or not experiment.spec.parameters:
        return trial.parameters
    values = trial.parameters
    return {each.name: values[each.name] for each in experiment.spec.parameters if each.name in values}


def dropped_since(experiment: Experiment, trial: Trial) -> list[str]:
    """The trial's parameters that are no longer searched."""
    present = present_values(experiment, trial)
    return [name for name in trial.parameters if name not in present]


def added_since(experiment: Experiment, trial: Trial) -> list[str]:
    """The parameters that the trial's point now needs, and for which nobody has stated its value."""
    if trial.revision == experiment.revision or not experiment.spec.parameters:
        return []
    known = {**experiment.ran_with(trial.revision), **trial.parameters}
    return [name for name in search_space(experiment).all_outside(known) if name not in known]


def renewed_spec(experiment: Experiment, trial: Trial) -> TrialSpec | None:
    """For a trial of an earlier revision that is about to start. None if it must not.

    The point of a superseded one may have been suggested again, and an earlier attempt may have left a
    checkpoint of the old program.
    """
    values = present_values(experiment, trial)
    is_stale = trial.status.superseded and (trial.status.attempt or not trial.spec.wish)
    if is_stale or search_space(experiment).parse(values) is None:
        return None
    kept = {"labels": trial.spec.labels, "wish": trial.spec.wish}
    return render_trial_spec(experiment, trial.name, values).model_copy(update=kept)


def lacks_a_correction(experiment: Experiment, trial: Trial) -> bool:
    """The template's image, resources or placement have changed since the trial was made."""
    try:
        present = render_trial_spec(experiment, trial.name, present_values(experiment, trial))
    except InvalidInput:
        return False
    return [*correctable(present.run_spec)] != [*correctable(trial.spec.run_spec)]


def recorded(experiment: Experiment, now: str) -> ExperimentStatus:
    """The status with the present revision in its record of changes."""
    status = experiment.status
    if (status.revision or 1) == experiment.revision:
        return status
    if status.start_time:
        notes = experiment.notes_after(experiment.revision - 1)
        summary = "; ".join(line for note in notes for line in (note.summary or "").splitlines())
        status = with_change(status, "Revision", f"revision {experiment.revision}: {summary}", now)
    return status.model_copy(update={"revision": experiment.revision})
