import math

from hypothesis import given
from hypothesis import strategies as st

from tunery_algorithms.definition import ConstraintDefinition, ObjectiveTermDefinition
from tunery_algorithms.scoring.pareto import front_positions, spread_positions
from tunery_algorithms.scoring.ranking import ranks
from tunery_algorithms.scoring.score import Score, score_of

VALUES = st.sampled_from([0.0, 1.0, 2.0, 3.0, -1e308, 1e308])
VECTORS = st.integers(1, 4).flatmap(lambda width: st.lists(st.tuples(*[VALUES] * width), max_size=25))


def beats(first, second):
    return first != second and all(one <= other for one, other in zip(first, second, strict=True))


@given(VECTORS)
def test_the_front_is_what_nothing_beats_with_the_first_of_equals(vectors):
    unbeaten = {each for each in vectors if not any(beats(other, each) for other in vectors)}
    assert front_positions(vectors) == [vectors.index(each) for each in sorted(unbeaten)]


@given(VECTORS)
def test_no_result_stands_ahead_of_one_that_beats_it(vectors):
    vectors = list(dict.fromkeys(vectors))
    places = dict(zip(vectors, ranks([Score(each, ()) for each in vectors]), strict=True))
    assert sorted(places.values()) == list(range(len(vectors)))
    assert all(places[one] < places[other] for one in vectors for other in vectors if beats(one, other))


def test_a_spread_has_the_ends_and_passes_over_a_crowd():
    firsts = [0.5 + step / 1000 for step in range(100)] + [0, 0.25, 0.8, 1]
    chosen = sorted(firsts[at] for at in spread_positions([(each, 1e6 * (1 - each)) for each in firsts], 5))
    assert chosen == [0, 0.25, 0.5, 0.8, 1]


def test_the_feasible_come_first_then_the_nearly_feasible_and_last_those_that_did_not_say():
    terms, limits = [ObjectiveTermDefinition("maximize", "accuracy")], [ConstraintDefinition("ms", max=20)]
    results = [("0.99", "nan"), ("0.9", "40"), ("0.5", "21"), ("0.1", "20"), ("0.2", "3")]
    scores = [score_of({"accuracy": accuracy, "ms": ms}, terms, limits) for accuracy, ms in results]
    assert [each.violation for each in scores] == [math.inf, 1, 0.05, 0, 0]
    assert ranks(scores) == [4, 3, 2, 1, 0]
    assert score_of({"accuracy": "inf", "ms": "1"}, terms, limits) is None
