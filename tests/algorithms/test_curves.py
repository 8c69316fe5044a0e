from math import inf, isfinite, isnan, nan

from hypothesis import given
from hypothesis import strategies as st

from tunery_algorithms.history.curves import MARKS, Progress, curve_of, projected


def test_a_curve_is_the_best_finite_value_by_each_mark():
    first, *rest = curve_of([nan, 1, inf, 3, 4, 2, 9], maximize=True)
    assert isnan(first)
    assert rest == [1, 1, 3, 4]


def test_a_curve_is_bounded():
    assert len(curve_of([1.0] * 20_000, maximize=False)) == len(MARKS) == 27


def test_an_unfinished_trial_is_expected_to_gain_what_others_gained_from_there():
    whole = [Progress((start, start - 2, start - 3), start - 3.5, is_whole=True) for start in (10, 11, 12)]
    unfinished = [Progress((9,), 9, is_whole=False), Progress((20, 15), 15, is_whole=False)]
    assert projected(whole + unfinished) == [6.5, 7.5, 8.5, 5.5, 13.5]


FINITE = st.floats(allow_nan=False, allow_infinity=False)


@given(st.lists(st.builds(Progress, st.lists(st.floats(), min_size=1, max_size=4), FINITE, st.booleans())))
def test_a_projection_is_finite_and_never_worse_than_what_was_reached(trials):
    assert all(
        isfinite(end) and end <= each.best for each, end in zip(trials, projected(trials), strict=True)
    )
