from math import inf, nan

import pytest

from tunery_algorithms.stopping.rules import Rule, why_stop


def cause(rules, *, maximize=False, **curves):
    return why_stop(rules, curves, objective_metric="score", maximize=maximize)


def test_no_rule_stops_nothing():
    assert cause([], score=[nan, 9.0]) is None


def test_a_rule_waits_for_its_step():
    rules = [Rule("score", 1.0, "greater", 3)]
    assert cause(rules) is None
    assert cause(rules, score=[5.0, 4.0]) is None
    assert (
        cause(rules, score=[5.0, 4.0, 3.0])
        == "the best score by evaluation 3 was 3, above the bar of 1 for that evaluation"
    )


def test_a_rule_that_comes_late_judges_the_trial_at_the_rules_step():
    assert cause([Rule("score", 1.0, "greater", 2)], score=[5.0, 4.0, 0.5]) is not None


@pytest.mark.parametrize(("sign", "comparison"), [(1, "greater"), (-1, "less")])
def test_the_objective_is_judged_by_its_best_value_so_far(sign, comparison):
    rules = [Rule("score", sign * 1.0, comparison, 2)]
    assert cause(rules, maximize=sign < 0, score=[sign * 0.5, sign * 9.0]) is None
    assert cause(rules, maximize=sign < 0, score=[sign * 1.0, sign * 9.0]) is None
    assert cause(rules, maximize=sign < 0, score=[sign * 1.5, sign * 9.0]) is not None


def test_another_metric_is_judged_by_its_value_at_the_step():
    rules = [Rule("norm", 10.0, "greater", 2)]
    assert (
        cause(rules, norm=[1.0, inf])
        == "norm at evaluation 2 was inf, above the bar of 10 for that evaluation"
    )
    assert cause(rules, norm=[99.0, 1.0, 99.0]) is None
    assert cause(rules, norm=[99.0, nan]) is None


def test_step_zero_compares_every_point():
    rules = [Rule("epoch", 2.0, "equal", 0)]
    assert cause(rules, epoch=[1.0]) is None
    assert cause(rules, epoch=[1.0, 2.0, 3.0]) == "epoch at evaluation 2 was 2, equal to 2"


def test_ordinary_rules_must_all_match():
    rules = [Rule("score", 1.0, "greater", 1), Rule("epoch", 2.0, "equal", 0)]
    assert cause(rules, score=[3.0], epoch=[1.0]) is None
    assert cause(rules, score=[0.0], epoch=[2.0]) is None
    assert " and " in cause(rules, score=[3.0], epoch=[2.0])


def test_a_sufficient_rule_stops_by_itself_and_holds_no_other_back():
    rules = [Rule("score", 5.0, "greater", 1, sufficient=True), Rule("epoch", 2.0, "equal", 0)]
    assert "evaluation 1" in cause(rules, score=[6.0])
    assert "epoch" in cause(rules, score=[1.0], epoch=[2.0])
    assert cause(rules[:1], score=[1.0]) is None


@pytest.mark.parametrize(("maximize", "comparison"), [(False, "greater"), (True, "less")])
def test_a_trial_with_no_finite_value_is_worse_than_anything(maximize, comparison):
    rules = [Rule("score", 1.0, comparison, 3)]
    assert (
        cause(rules, maximize=maximize, score=[nan, inf, -inf]) == "score had no finite value by evaluation 3"
    )
    assert cause(rules, maximize=maximize, score=[nan, 1.0, nan]) is None


def test_close_values_are_shown_with_enough_digits_to_differ():
    assert "1.00000001, above the bar of 1.0 " in cause(
        [Rule("score", 1.0, "greater", 1)], score=[1.00000001]
    )
