from tests.backends.conformance.program import submission
from tunery.backends.client import with_spec
from tunery.controller.rules.changes import MAX_CHANGES, with_change, with_edits_recorded
from tunery.spec.model.status import ExperimentStatus

NOW = "2030-01-01T00:00:00Z"


def looked_at(experiment):
    return experiment.model_copy(update={"status": with_edits_recorded(experiment, NOW)})


def test_an_edit_is_recorded_once_with_both_values(tmp_path):
    begun = looked_at(submission(tmp_path, "good").experiment)
    assert begun.status.changes is None

    edited = looked_at(with_spec(begun, max_trial_count=None, desired_state="Paused"))

    [change] = looked_at(edited).status.changes
    assert (change.number, change.time, change.kind) == (1, NOW, "Edit")
    assert change.message == "maxTrialCount: was 1, now not set; desiredState: was Running, now Paused"


def test_the_record_is_bounded_and_its_numbers_go_on():
    status = ExperimentStatus()
    for _ in range(MAX_CHANGES + 5):
        status = with_change(status, "Revision", "x" * 5000, NOW)

    assert [each.number for each in status.changes] == list(range(6, MAX_CHANGES + 6))
    assert len(status.changes[0].message) == 1000
