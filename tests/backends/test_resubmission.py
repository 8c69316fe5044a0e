import pytest

from tests.support.manifests import CONFIG_MAP, load, with_template
from tunery.backends.resubmission import Action, SpecChanged, aside_name, decide, edited
from tunery.errors import Refused
from tunery.spec.model.status import Condition, ExperimentStatus

TEMPLATE, OTHER = {"command": ["train"]}, {"command": ["fixed"]}
RUNNING = ExperimentStatus(trials=1, trials_running=1)


def submission(template=TEMPLATE, **spec):
    return load(with_template(template, **spec)).choose()


def stored(status, **spec):
    return submission(**spec).experiment.model_copy(update={"status": status})


def failed(reason="ExperimentFailed", **counts):
    return ExperimentStatus(conditions=[Condition(type="Failed", reason=reason)], **counts)


ALL_FAILED = failed(trials=2, trials_failed=2)


@pytest.mark.parametrize(
    ("before", "new", "action"),
    [
        (None, submission(), Action.CREATE),
        (stored(RUNNING), submission(maxTrialCount=9), Action.EDIT),
        (stored(failed("ExperimentInvalid")), submission(OTHER), Action.RESTART),
        (stored(ALL_FAILED), submission(OTHER), Action.SET_ASIDE),
        (stored(ALL_FAILED), submission(), Action.SET_ASIDE),
        (stored(ALL_FAILED), submission(maxTrialCount=3), Action.EDIT),
        (stored(ALL_FAILED), submission(maxTrialCount=3, maxFailedTrialCount=2), Action.SET_ASIDE),
        (stored(failed(trials=1, trials_killed=1), desiredState="Stopped"), submission(), Action.EDIT),
        (stored(failed(trials=2, trials_failed=1, trials_succeeded=1)), submission(), Action.EDIT),
    ],
)
def test_a_submission_continues_an_experiment_or_takes_the_place_of_one_without_results(before, new, action):
    assert decide(before, new) is action


@pytest.mark.parametrize(
    "before",
    [
        stored(RUNNING),
        stored(failed(trials=2, trials_failed=1, trials_early_stopped=1)),
        stored(failed(trials=2, trials_failed=1, trials_running=1)),
        stored(ALL_FAILED, resumePolicy="FromVolume"),
    ],
)
def test_another_search_is_refused_with_its_differences(before):
    with pytest.raises(SpecChanged) as refusal:
        decide(before, submission(OTHER))
    assert ("spec.trialTemplate.command[0]", "train", "fixed") in refusal.value.differences
    assert "the command: was `train`, now `fixed`" in str(refusal.value)


def test_an_experiment_that_is_being_deleted_takes_nothing():
    before = stored(ALL_FAILED)
    metadata = before.metadata.model_copy(update={"deletion_timestamp": "2030-01-01T00:00:00Z"})
    with pytest.raises(Refused, match="is being deleted"):
        decide(before.model_copy(update={"metadata": metadata}), submission())


def test_a_file_that_kubectl_applied_continues_and_keeps_its_config_map():
    applied = load(CONFIG_MAP.split("---")[0]).choose().experiment
    new = load(CONFIG_MAP).choose()
    assert decide(applied, new) is Action.EDIT
    assert edited(applied, new).spec.trial_template.config_map


def test_the_name_that_it_is_kept_under_is_valid_for_the_longest_name():
    before = stored(ALL_FAILED)
    before = before.model_copy(update={"metadata": before.metadata.model_copy(update={"uid": "0a1b2c3d-4"})})
    name = aside_name("a" * 27 + "-" + "b" * 14, before)
    assert name == "a" * 27 + "-failed-0a1b2c"
    assert load(with_template(TEMPLATE).replace("demo", aside_name("a" * 42, before))).choose()
