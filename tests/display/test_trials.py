import io

import pytest

from tests.controller.documents import NOW, experiment, objective, trial
from tunery.controller.backend import Phase, Workload
from tunery.controller.rules import conclusion, conditions
from tunery.display.trials import short_status_note, status_note, trial_table, write_csv
from tunery.spec.model.objective import MetricStrategy

TOLD = "exit status 1; its last output:\nTraceback\nKeyError: 'lr'"


def test_a_failure_is_told_with_its_output_which_is_stored_apart():
    running = trial(0, "Running")
    workload = Workload(Phase.FAILED, message="exit status 1", last_output="Traceback\nKeyError: 'lr'")
    status = conclusion.concluded(experiment(), running, workload, None, NOW)
    failed = running.model_copy(update={"status": status})
    assert (status.conditions[-1].message, status.last_output) == (workload.message, workload.last_output)
    assert (status_note(failed), short_status_note(failed)) == (TOLD, "exit status 1: KeyError: 'lr'")


def test_a_failure_that_the_first_release_stored_is_told_with_its_output_too():
    running = trial(0, "Running")
    status = conditions.enter(running.status, "Failed", "TrialFailed", TOLD, NOW)
    failed = running.model_copy(update={"status": status})
    assert (status_note(failed), short_status_note(failed)) == (
        TOLD,
        "exit status 1; its last output: KeyError: 'lr'",
    )


def test_a_stopped_trial_whose_value_could_have_got_worse_is_shown_as_unable_to_win():
    stopped = trial(0, "EarlyStopped", "0.1")
    latest = objective().model_copy(
        update={"metric_strategies": [MetricStrategy(name="loss", value="latest")]}
    )
    partial = stopped.model_copy(update={"spec": stopped.spec.model_copy(update={"objective": latest})})
    assert ["cannot win" in trial_table(experiment(), [each]) for each in (stopped, partial)] == [False, True]


@pytest.mark.parametrize("mark", "\x1b\x07\x9b\u061c\u200f\u202d\u202e\u2066\u2069")
def test_a_trials_text_cannot_steer_the_terminal_or_reorder_a_row(mark):
    trials, file = [trial(0, "Succeeded", f"a{mark}b")], io.StringIO()
    write_csv(file, experiment(), trials)
    assert ["a?b" in text for text in (file.getvalue(), trial_table(experiment(), trials))] == [True, True]
