"""The samplers that follow a fixed sequence: random, grid and sobol."""

from collections import Counter

from scipy.stats import qmc

from tests.support.searches import faults_of, search_of, suggested
from tests.support.suggestions import categorical, double, integer, trial
from tunery_algorithms.samplers.sobol_sequence import SobolSequence


def test_random_uses_up_a_finite_space_even_if_no_trial_is_ever_sent():
    search = search_of("random", [integer("n", 1, 50)], parallel_trial_count=1)
    values = [int(suggested(search, first=index)[0]["n"]) for index in range(50)]
    assert sorted(values) == list(range(1, 51)) != values


def test_randoms_first_pair_is_any_pair_alike():
    pairs = Counter(
        "".join(
            each["n"] for each in suggested(search_of("random", [integer("n", 1, 3)], seed=seed), count=2)
        )
        for seed in range(600)
    )
    assert len(pairs) == 6
    assert all(70 < count < 130 for count in pairs.values())


def test_random_finds_the_last_values_of_a_lopsided_distribution():
    search = search_of("random", [integer("n", 1, 300, distribution="LOG_NORMAL")])
    assert len({each["n"] for each in suggested(search, count=300)}) == 300


def test_grid_counts_with_the_last_parameter_fastest():
    search = search_of("grid", [integer("n", 1, 2), categorical("kind", "b", "a")])
    assert [each["n"] + each["kind"] for each in suggested(search, count=5)] == ["1b", "1a", "2b", "2a", "1b"]


def test_grid_reaches_into_a_trillion_combinations_without_listing_them():
    search = search_of("grid", [double(name, 0, 0.999, 0.001) for name in "abcd"])
    assert search.space.size == 10**12
    assert suggested(search, first=2_003_004_005) == [
        {"a": "0.002", "b": "0.003", "c": "0.004", "d": "0.005"}
    ]


def test_grid_does_not_go_back_to_a_trial_that_katib_left_out():
    trials = [trial(0, {"n": 1}, 0), trial(2, {"n": 3}, 0)]
    assert suggested(search_of("grid", [integer("n", 1, 9)]), trials, first=3) == [{"n": "4"}]


def test_grid_replaces_a_point_tried_out_of_turn_without_taking_the_next_ones():
    search = search_of("grid", [integer("n", 1, 9)])
    points = suggested(search, [trial(0, {"n": 2}, 0)], count=3, first=0)
    assert [each["n"] for each in points] == ["1", "9", "3"]


def test_grid_names_the_double_that_lacks_a_step():
    (fault,) = faults_of("grid", [double("fixed", 1, 1), double("x", 0, 1)])
    assert fault.startswith("spec.parameters[1].feasibleSpace.step: is missing")


def test_sobol_puts_one_point_in_every_square_across_requests():
    search = search_of("sobol", [double("x", 0, 8), double("y", 0, 8)])
    points = [*suggested(search, count=23), *suggested(search, count=41, first=23)]
    assert len({(int(float(each["x"])), int(float(each["y"]))) for each in points}) == 64


def test_sobols_points_are_scipys_so_that_a_stored_search_goes_on_in_its_sequence():
    ours, theirs = SobolSequence(40, seed=7), qmc.Sobol(40, seed=7)
    assert (theirs.random(64) == [ours.point(position) for position in range(64)]).all()
    assert (theirs.fast_forward(99_936).random(1) == ours.point(100_000)).all()


def test_sobol_serves_the_largest_index():
    assert len(suggested(search_of("sobol", [double("x", 0, 1)]), count=3, first=2**31 - 4)) == 3
