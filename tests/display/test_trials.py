from tests.controller.documents import NOW, trial
from tunery.controller.backend import Phase, Workload
from tunery.controller.rules import conditions, trial_rules
from tunery.display.trials import short_status_note, status_note

TOLD = "exit status 1; its last output:\nTraceback\nKeyError: 'lr'"


def test_a_failure_is_told_with_its_output_which_is_stored_apart():
    running = trial(0, "Running")
    workload = Workload(Phase.FAILED, message="exit status 1", last_output="Traceback\nKeyError: 'lr'")
    status = trial_rules.concluded(running, workload, None, trial_rules.MissingObjectiveHints(), NOW)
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
