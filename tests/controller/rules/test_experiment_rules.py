import pytest

from tests.controller.documents import NOW, experiment, trial
from tunery.controller.backend import WaitReason
from tunery.controller.rules import conditions
from tunery.controller.rules import experiment_rules as rules
from tunery.controller.rules.counts import with_trial_counts
from tunery.controller.rules.ledger import Ledger
from tunery.spec.model.status import ExperimentStatus


def ledger(*states, type="minimize"):
    """Each is a state, or a number for a trial that succeeded with it."""
    return Ledger(
        trial(index, each, type=type) if isinstance(each, str) else trial(index, "Succeeded", str(each), type)
        for index, each in enumerate(states)
    )


@pytest.mark.parametrize(
    ("options", "states", "ending"),
    [
        ({"goal": 0}, [0, "Running"], ("Succeeded", "ExperimentGoalReached")),
        ({"goal": 0}, [0.1, float("-inf"), float("nan")], None),
        ({"goal": 0.9, "type": "maximize"}, [0.1], None),
        ({"goal": 0.9, "type": "maximize"}, [0.95], ("Succeeded", "ExperimentGoalReached")),
        ({"goal": 1, "max_failed_trial_count": 1}, [1, "Failed"], ("Succeeded", "ExperimentGoalReached")),
        ({"max_failed_trial_count": 2}, [1, "Failed", "MetricsUnavailable"], ("Failed", "ExperimentFailed")),
        ({"max_failed_trial_count": 2}, [1, "Failed", "Killed"], None),
        ({"max_failed_trial_count": 0}, [1], None),
        ({"max_failed_trial_count": 1, "max_trial_count": 2}, [1, "Failed"], ("Failed", "ExperimentFailed")),
        ({"max_trial_count": 3}, [1, "Failed", "Killed"], ("Succeeded", "ExperimentMaxTrialsReached")),
        ({"max_trial_count": 2}, [1, "Running"], None),
        ({"max_trials_without_improvement": 2}, [3, 4, 1, 1, "Killed", "Running"], None),
        (
            {"max_trials_without_improvement": 2},
            [3, 1, 1, "Failed"],
            ("Succeeded", "ExperimentNoImprovement"),
        ),
        ({"desired_state": "Stopped"}, [1, "Running"], ("Succeeded", "ExperimentStopped")),
        ({"max_trial_count": 2}, ["Failed", float("nan")], ("Failed", "ExperimentFailed")),
    ],
)
def test_an_experiment_ends_by_goal_then_failures_then_budget(options, states, ending):
    found = rules.verdict(experiment(**options), ledger(*states, type=options.get("type", "minimize")), NOW)

    assert (found and found[:2]) == ending


def test_a_used_up_space_ends_it_only_once_the_last_trial_has():
    assert rules.verdict(experiment(), ledger(1, "Running"), NOW, exhausted=True) is None
    assert (
        rules.verdict(experiment(), ledger(1, 2), NOW, exhausted=True).reason
        == "ExperimentSuggestionEndReached"
    )


def test_the_best_is_the_earliest_finite_result_and_text_comes_after_numbers():
    book = Ledger(
        [trial(0, "Succeeded", "Genotype()"), trial(1, "Failed", "0"), trial(2, "Succeeded", "nan")]
    )
    assert book.best.name == "t0"
    for each in (trial(4, "Succeeded", "10"), trial(3, "EarlyStopped", "1e1"), trial(5, "Succeeded", "11")):
        book.record(each)
    assert book.best.name == "t3"
    book.remove("t3")
    assert book.best.name == "t4"


def ended(**budgets):
    made = experiment(**budgets)
    verdict = rules.verdict(made, ledger(1, 2), NOW)
    return rules.end(made, verdict, NOW)


def test_a_larger_budget_starts_it_again_but_a_deleted_trial_does_not():
    status = ended(max_trial_count=2)
    same, larger = (experiment(max_trial_count=n).model_copy(update={"status": status}) for n in (2, 3))

    assert rules.reconsidered(same, ledger(1), NOW, steered=False).outcome == "Succeeded"
    assert rules.is_finished(same)
    assert not rules.is_finished(larger)
    restarted = rules.reconsidered(larger, ledger(1, 2), NOW, steered=False)
    assert (restarted.outcome, restarted.completion_time) == (None, None)


def test_an_experiment_that_katib_finished_goes_on_only_if_its_budget_was_raised():
    status = ended(max_trial_count=2).model_copy(update={"final_budget": None, "trials": 2})
    same, larger = (experiment(max_trial_count=n).model_copy(update={"status": status}) for n in (2, 3))

    assert rules.reconsidered(same, ledger(1, 2), NOW, steered=False).outcome == "Succeeded"
    assert rules.reconsidered(larger, ledger(1, 2), NOW, steered=False).outcome is None


def test_the_status_does_not_grow_with_the_trials():
    def size(count):
        return len(with_trial_counts(experiment(), ledger(*[1] * count), None, NOW).model_dump_json())

    assert size(900) == size(200)


def test_a_hold_stands_before_the_current_condition_and_goes_with_the_end():
    running = conditions.enter(ExperimentStatus(), "Running", "", "", NOW)
    held = conditions.waiting_for(running, WaitReason("Down", "the database is down"), NOW)

    assert [each.type for each in held.conditions] == ["Waiting", "Running"]
    assert (
        conditions.waiting_for(held, WaitReason("Down", "the database is down"), "2031-01-01T00:00:00Z")
        is held
    )
    assert conditions.waiting_for(held, None, NOW) == running
    done = conditions.enter(held, "Succeeded", "", "", NOW)
    assert [(each.type, each.status) for each in done.conditions] == [
        ("Running", "False"),
        ("Succeeded", "True"),
    ]


def test_the_time_limit_does_not_count_pauses_or_the_time_after_an_end():
    def at(minute, status, limit="10m", **options):
        now = f"2030-01-01T00:{minute:02}:00Z"
        made = experiment(max_duration=limit, **options).model_copy(update={"status": status})
        if status.outcome:
            made = made.model_copy(update={"status": rules.reconsidered(made, ledger(1), now, steered=False)})
        made = made.model_copy(update={"status": rules.begin(made, 0, now)})
        verdict = rules.verdict(made, ledger(1), now)
        return rules.end(made, verdict, now) if verdict else made.status

    paused = at(4, at(0, ExperimentStatus()), desired_state="Paused")
    resumed = at(30, at(29, paused, desired_state="Paused"))
    assert at(35, resumed).outcome is None
    over = at(36, resumed)
    assert over.conditions[-1].reason == "ExperimentMaxDurationReached"
    extended = at(50, over, "12m")
    assert [at(minute, extended, "12m").outcome for minute in (51, 52)] == [None, "Succeeded"]
