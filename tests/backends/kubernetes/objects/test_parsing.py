import pytest

from tests.support.cluster_manifests import experiment
from tests.support.kubernetes_objects import stored
from tunery.backends.kubernetes.objects.parsing import ADMISSION, accepted, read_spec
from tunery.errors import InvalidInput, TemporaryError


def edited(uid="e-1", record=None, **spec):
    return stored(experiment(**spec), uid=uid, annotations={ADMISSION: record or accepted(stored())})


def space(**bounds):
    return [{"name": "x", "parameterType": "double", "feasibleSpace": bounds}]


def test_the_budget_may_be_edited_and_a_number_may_be_spelt_anew():
    found = read_spec(edited(maxTrialCount=9, parameters=space(min=0, max=1.0)))
    assert (found.objection, found.spec.max_trial_count) == (None, 9)


@pytest.mark.parametrize(
    ("edit", "path"),
    [
        ({"parameters": space(min=0, max=2)}, "spec.parameters[0].feasibleSpace.max"),
        ({"parameters": "nonsense"}, "spec.parameters"),
        ({"suggestion": {"surplus": 1}}, "spec.suggestion.surplus"),
    ],
)
def test_any_other_edit_holds_the_experiment_under_its_accepted_spec(edit, path):
    found = read_spec(edited(maxTrialCount=9, **edit))
    assert isinstance(found.objection, TemporaryError)
    assert path in str(found.objection)
    assert (found.spec.parameters[0].feasible_space.max, found.spec.max_trial_count) == ("1", 9)


def test_a_raised_revision_takes_effect_and_is_then_frozen_in_its_turn():
    wider = {"parameters": space(min=0, max=2), "revision": 2}
    found = read_spec(edited(**wider))
    record = accepted(edited(**wider), found.spec)

    assert (found.objection, found.is_accepted) == (None, False)
    assert found.spec.revisions[0].summary == "x: was 0 to 1, now 0 to 2"
    assert read_spec(edited(record=record, **wider)) == found._replace(is_accepted=True)
    assert "raise spec.revision to 3" in str(read_spec(edited(record=record, revision=2)).objection)


def test_a_faulty_revision_changes_nothing():
    found = read_spec(edited(parameters=space(min=3, max=2), revision=2))

    assert (found.objection.reason, found.spec) == ("RevisionRefused", read_spec(edited()).spec)


@pytest.mark.parametrize("annotation", [{"uid": "a-copy"}, {"record": "e-1 accepted !!"}])
def test_a_copied_or_damaged_annotation_freezes_nothing(annotation):
    found = read_spec(edited(parameters=space(min=0, max=2), **annotation))
    assert (found.objection, found.is_accepted) == (None, False)


def test_an_unreadable_spec_keeps_its_budget_so_that_a_finished_experiment_stays_finished():
    found = read_spec(stored(experiment(objective=None)))
    assert isinstance(found.objection, InvalidInput)
    assert found.spec.max_trial_count == 2
