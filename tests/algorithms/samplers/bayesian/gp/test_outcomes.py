from math import isfinite

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.searches import search_of, suggested
from tests.support.suggestions import double, trial
from tunery_algorithms.history.curves import Progress, curve_of
from tunery_algorithms.samplers.bayesian.gp.design import initial_point
from tunery_algorithms.samplers.bayesian.gp.outcomes import matched

PLACES = [number / 20 for number in range(21)]


def suggestions(condition, sign, *, with_curves):
    """The best place is 0.8. Only trials below 0.5 ran to their end, which is worth more than the place."""
    trials = []
    for number, x in enumerate(PLACES):
        values = [sign * ((x - 0.8) ** 2 + 10 / epoch) for epoch in range(1, 17 if x < 0.5 else 4)]
        state = "SUCCEEDED" if x < 0.5 else condition
        trials.append(trial(number, {"x": x}, None if state == "RUNNING" else values[-1], state))
        if with_curves:
            trials[-1].status.curve.extend(curve_of(values, maximize=sign < 0))
    search = search_of("bayesianoptimization", [double("x", 0, 1)], {"random_state": 0}, maximize=sign < 0)
    return sorted(float(each["x"]) for each in suggested(search, trials, 3))


@pytest.mark.parametrize("sign", [1, -1], ids=["minimize", "maximize"])
@pytest.mark.parametrize("condition", ["EARLYSTOPPED", "RUNNING"])
def test_an_unfinished_trial_counts_for_where_its_curve_leads(condition, sign):
    assert suggestions(condition, sign, with_curves=True)[1] == pytest.approx(0.8, abs=0.08)


def test_without_curves_a_stopped_trial_counts_for_what_it_reached():
    assert suggestions("EARLYSTOPPED", 1, with_curves=False)[1] < 0.5


@pytest.mark.parametrize(("epochs", "max_trials", "goes_on"), [(2, 0, True), (24, 0, False), (2, 20, False)])
def test_the_first_design_goes_on_while_its_trials_are_cheap(epochs, max_trials, goes_on):
    trials = [trial(n, {"x": n / 10}, n, "EARLYSTOPPED" if n else "SUCCEEDED") for n in range(10)]
    for number, each in enumerate(trials):
        each.status.curve.extend(curve_of([number] * (epochs if number else 32), maximize=False))
    search = search_of("bayesianoptimization", [double("x", 0, 1)], max_trial_count=max_trials)
    assert (suggested(search, trials) == [search.space.assignments(initial_point(search, 10))]) == goes_on


def test_a_stopped_trial_is_given_the_end_of_those_that_stood_where_it_stood():
    whole = [Progress((start, end), end, is_whole=True) for start, end in ((10, 1), (20, 2), (30, 8))]
    stopped = [Progress((loss,), loss, is_whole=False) for loss in (15, 25, 34)]
    assert matched(whole + stopped) == [1, 2, 8, 1.5, 5, 12]


FINITE = st.floats(allow_nan=False, allow_infinity=False)


@given(st.lists(st.builds(Progress, st.lists(st.floats(), min_size=1, max_size=4), FINITE, st.booleans())))
def test_a_matched_end_is_finite_and_never_worse_than_what_was_reached(trials):
    assert all(isfinite(end) and end <= each.best for each, end in zip(trials, matched(trials), strict=True))
