import pytest

from tests.support.searches import search_of, suggested
from tests.support.suggestions import categorical, double, trial

# pytest drops the filter with which the engine hides these.
pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")

X = double("x", 0, 1)
PLACES = [number / 23 for number in range(24)]


def places(settings, trials, count=1, parameters=(X,)):
    search = search_of("bayesianoptimization", parameters, {"random_state": 0, "engine": "skopt"} | settings)
    return [float(each["x"]) for each in suggested(search, trials, count)]


def valley(x):
    return (x - 0.7) ** 2


@pytest.mark.parametrize(
    "settings",
    [
        *({"acq_func": name} for name in ("gp_hedge", "LCB", "EI", "PI", "EIps", "PIps")),
        *({"acq_optimizer": name} for name in ("sampling", "lbfgs")),
        *({"base_estimator": name} for name in ("RF", "ET", "GBRT")),
        *({"base_estimator": name, "acq_func": "EIps"} for name in ("RF", "GBRT")),
        {"base_estimator": "ET", "acq_func": "PIps"},
    ],
    ids=lambda settings: "-".join(settings.values()),
)
def test_every_model_and_acquisition_heads_for_the_valley_and_repeats_itself(settings):
    parameters = [X, categorical("kind", "a", "b")]
    trials = [
        trial(number, {"x": x, "kind": "ab"[number % 2]}, valley(x), seconds=5 + number % 3)
        for number, x in enumerate(number / 41 for number in range(42))
    ]
    first, second = places(settings, trials, 2, parameters)
    assert first == pytest.approx(0.7, abs=0.2)
    assert second != first
    assert places(settings, trials, 1, parameters) == [first]


@pytest.mark.parametrize("acquisition", ["EIps", "PIps"])
@pytest.mark.parametrize("cheap_side", [0, 1])
def test_per_second_takes_the_quicker_of_two_equal_valleys(acquisition, cheap_side):
    trials = [
        trial(number, {"x": x}, (abs(x - 0.5) - 0.25) ** 2, seconds=2 * 500 ** abs(x - cheap_side))
        for number, x in enumerate([0, 0.05, 0.1, 0.15, 0.35, 0.4, 0.45, 0.55, 0.6, 0.65, 0.85, 0.9, 0.95, 1])
    ]
    (x,) = places({"acq_func": acquisition}, trials)
    assert x == pytest.approx(0.25 + cheap_side / 2, abs=0.1)


def test_per_second_without_any_duration_is_the_plain_acquisition():
    trials = [trial(number, {"x": x}, valley(x)) for number, x in enumerate(PLACES[::2])]
    for each in trials:
        each.status.start_time = ""
    assert places({"acq_func": "EIps"}, trials) == places({"acq_func": "EI"}, trials)


def test_our_own_engine_is_the_default_and_a_setting_of_skopt_selects_that():
    trials = [trial(number, {"x": x}, valley(x)) for number, x in enumerate(PLACES[::2])]

    def answer(**settings):
        return suggested(search_of("bayesianoptimization", [X], settings), trials)

    assert answer() == answer(engine="gp") != answer(engine="skopt") == answer(n_initial_points=10)


def test_a_region_where_trials_fail_is_left_alone():
    trials = [
        trial(number, {"x": x}, -x) if x < 0.6 else trial(number, {"x": x}, condition="FAILED")
        for number, x in enumerate(PLACES)
    ]
    assert max(places({}, trials, 3)) < 0.62


def test_one_diverged_trial_does_not_hide_the_valley():
    trials = [trial(number, {"x": x}, valley(x) if x else 1e30) for number, x in enumerate(PLACES)]
    assert places({"acq_func": "LCB"}, trials) == pytest.approx([0.7], abs=0.15)


def test_a_long_history_is_fitted_in_part():
    trials = [trial(number, {"x": number / 2000}, valley(number / 2000)) for number in range(2000)]
    assert places({"acq_func": "LCB"}, trials) == pytest.approx([0.7], abs=0.05)
