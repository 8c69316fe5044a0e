from math import inf, nan

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tunery_algorithms.definition import AlgorithmDefinition
from tunery_algorithms.history import State
from tunery_algorithms.stopping.registry import check_stopping, parse_stopping
from tunery_algorithms.stopping.rules import Rule, why_stop
from tunery_algorithms.stopping.stopper import Evidence


def definition(name, **settings):
    return AlgorithmDefinition(name, tuple((setting, str(value)) for setting, value in settings.items()))


def rules(name, curves, *, running=(), maximize=False, sufficient=True, **settings):
    stopper = parse_stopping(definition(name, **settings), metric="score", maximize=maximize)
    trials = [(State.SUCCEEDED, curve) for curve in curves] + [(State.PENDING, curve) for curve in running]
    evidence = [
        Evidence(state, digest)
        for state, curve in trials
        if stopper.learns_from(state) and (digest := stopper.digest(curve[: stopper.points_needed]))
    ]
    return stopper.rules(evidence, accepts_sufficient=sufficient)


def stops(found, curve, maximize=False):
    return why_stop(found, {"score": curve}, objective_metric="score", maximize=maximize) is not None


def test_medianstop_takes_the_median_and_not_the_mean_of_each_trials_first_points():
    curves = [[2, 0, 77], [3, 1, 77], [1000, 1000]]
    assert rules("medianstop", curves, start_step=2) == [Rule("score", 1, "greater", 2)]
    assert rules("medianstop", [*curves, [3]], start_step=2, maximize=True) == [Rule("score", 3, "less", 2)]


@pytest.mark.parametrize("start_step", [2, 3, 4])
def test_a_huge_first_loss_does_not_move_the_median_rule(start_step):
    curves = [[900, loss, loss, loss] for loss in (0.1, 0.2, 0.3)]
    assert rules("medianstop", curves, start_step=start_step) == [Rule("score", 0.2, "greater", start_step)]


def test_medianstop_waits_for_enough_succeeded_trials_with_finite_values():
    assert rules("medianstop", [[1], [2], [nan, inf], []], running=[[3, 3, 3, 3]]) == []
    assert rules("medianstop", [[1], [2, nan], [3]]) == [Rule("score", 2, "greater", 4)]


@pytest.mark.parametrize("sign", [1, -1], ids=["minimize", "maximize"])
def test_asha_lets_one_trial_in_eta_pass_each_rung(sign):
    curves = [[sign * start] * 2 for start in (4, 5, 6, 7, 8, 9)]
    curves += [[sign * value for value in (start, start, 9, 9, start / 10, 9)] for start in (1, 2, 3)]
    worse = "greater" if sign > 0 else "less"
    assert rules("asha", curves, maximize=sign < 0) == [
        Rule("score", sign * 3, worse, 2, sufficient=True),
        Rule("score", sign * 0.1, worse, 6, sufficient=True),
    ]


def test_asha_gives_a_caller_for_whom_all_rules_must_match_only_the_first_rung():
    curves = [[start] * 20 for start in (1, 2, 3)]
    assert rules("asha", curves, sufficient=False) == [Rule("score", 1, "greater", 2)]


def test_asha_learns_from_running_trials_and_counts_a_diverged_one_as_the_worst():
    assert rules("asha", [], running=[[5, 5], [nan, nan], [7]]) == []
    assert [rule.value for rule in rules("asha", [], running=[[5, 5], [nan, nan], [7, 7], [nan, inf]])] == [7]
    assert rules("asha", [[nan, nan]] * 3) == []


def test_asha_spares_a_running_trial_that_started_slowly_and_now_leads():
    curves = [[start] * 6 for start in (2, 3, 4)]
    late_bloomer, laggard = [9, 9, 5, 3, 2, 1], [9, 9, 9, 9, 9, 9]
    found = rules("asha", curves, running=[late_bloomer, laggard])
    assert not stops(found, late_bloomer)
    assert stops(found, laggard)


def falling(end, start, length=32):
    return [end + (start - end) * (1 - step / (length - 1)) ** 2 for step in range(length)]


def stopped_at(found, curve):
    return next((step for step in range(1, len(curve) + 1) if stops(found, curve[:step])), None)


def test_auto_stops_nothing_until_it_has_seen_a_whole_training():
    curves = [falling(end, end + 5) for end in range(9)]
    assert rules("auto", [], running=curves) == []
    assert rules("auto", curves[:1], running=curves[1:])


@pytest.mark.parametrize(("length", "first_judged"), [(11, 2), (32, 3)])
def test_auto_is_harsh_where_the_start_tells_the_end(length, first_judged):
    found = rules("auto", [falling(end, end + 5, length) for end in range(9)])
    assert stopped_at(found, falling(2, 7, length)) == first_judged
    assert stopped_at(found, falling(0, 5, length)) is None


def test_auto_spares_slow_starters_where_they_have_won():
    found = rules("auto", [falling(end, 20 - end) for end in range(9)])
    assert stopped_at(found, falling(-1, 21)) is None
    assert stopped_at(found, falling(8, 12)) > 8


@pytest.mark.parametrize("length", [8, 100, 3000])
def test_auto_judges_along_the_whole_training_and_never_at_its_end(length):
    found = rules("auto", [falling(end, end + 5, length) for end in range(3)])
    assert length / 2 <= found[-1].start_step <= length * 0.8


def test_auto_spares_a_running_trial_that_started_slowly_and_has_caught_up():
    curves = [falling(end / 100, 5) for end in range(9)]
    late_bloomer, laggard = [50] * 4 + falling(0.015, 5)[4:12], [50] * 12
    found = rules("auto", curves, running=[late_bloomer, laggard])
    assert not stops(found, late_bloomer)
    assert stops(found, laggard)


def test_auto_gives_a_caller_for_whom_all_rules_must_match_the_one_that_saves_most():
    alike_at_first = [[9] * 5 + [end] * 27 for end in range(9)]
    assert rules("auto", alike_at_first, sufficient=False) == [Rule("score", 1, "greater", 6)]


@pytest.mark.parametrize("name", ["auto", "medianstop", "asha"])
@given(
    curves=st.lists(st.lists(st.floats(), max_size=7), max_size=6),
    flat=st.floats(allow_nan=False, allow_infinity=False),
    maximize=st.booleans(),
)
def test_rules_are_finite_whatever_the_order_and_never_stop_a_trial_among_equals(
    name, curves, flat, maximize
):
    found = rules(name, curves, maximize=maximize)
    assert all(-inf < rule.value < inf for rule in found)
    assert found == rules(name, curves[::-1], maximize=maximize)
    assert not stops(rules(name, [[flat] * 7] * 4, maximize=maximize), [flat] * 7, maximize)


@pytest.mark.parametrize(
    ("written", "message"),
    [
        (
            definition("median"),
            "algorithmName: needs auto, medianstop or asha, got 'median' (did you mean medianstop?)",
        ),
        (definition(""), "algorithmName: needs auto, medianstop or asha, got nothing"),
        (definition("medianstop", start_steps=2), "algorithmSettings[0].name: medianstop has no setting"),
        (definition("medianstop", start_step=0), "algorithmSettings[0].value: start_step must be greater"),
        (
            definition("asha", rungs=2, eta=1),
            "algorithmSettings[1].value: eta must be greater than 1, got '1'",
        ),
    ],
)
def test_a_fault_names_its_field(written, message):
    [fault] = check_stopping(written)
    assert str(fault).startswith(f"spec.earlyStopping.{message}")


def test_a_diverged_trial_sets_no_bar_under_asha():
    curves = [[0.2, 0.1, nan, nan]] * 3 + [[0.6, 0.5, 0.2]]
    assert [each.value for each in rules("asha", curves)] == [0.5]
