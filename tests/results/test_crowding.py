from random import Random

import pytest

from tests.controller.documents import experiment
from tests.results.trials import parameter, trial, with_best
from tunery.results.crowding import crowding
from tunery.results.status import summary_in
from tunery.spec.search.definition import search_space


def advice(searched, loss, count=25):
    search = experiment(parameters=[searched])
    space = search_space(search)
    texts = [space.assignments(space.from_unit([at / (count - 1)]))["x"] for at in range(count)]
    losses = [loss(float(text)) for text in texts]
    trials = [trial(at, losses[at], x=text) for at, text in enumerate(texts)]
    search = with_best(search, trials[losses.index(min(losses))], count)
    return [each[1:4] for each in crowding(search, (summary_in(search, each) for each in trials))]


@pytest.mark.parametrize(
    ("kind", "space", "lower", "upper"),
    [
        ("double", {"min": 1e-4, "max": 0.1, "distribution": "logUniform"}, "0.00001", "1"),
        ("double", {"min": -2, "max": 3}, "-7", "8"),
        ("double", {"min": 0.5, "max": 0.99}, "0.01", "0.999"),
        ("double", {"min": 0, "max": 1}, None, None),
        ("int", {"min": 1, "max": 6}, None, "11"),
        ("int", {"min": 48, "max": 128, "step": 16}, "16", "208"),
        ("discrete", {"list": [16, 32, 64, 128]}, "8", "256"),
        ("discrete", {"list": [2, 3, 4]}, "1", "5"),
        ("categorical", {"list": [16, 32, 64]}, None, None),
    ],
)
def test_a_range_is_widened_at_the_crowded_end_but_not_past_a_natural_limit(kind, space, lower, upper):
    for sign, end, expected in ((1, "min", lower), (-1, "max", upper)):
        found = advice(parameter("x", kind, **space), lambda x, sign=sign: sign * x)
        assert [(each[0], each[2]) for each in found] == [(end, expected)] * bool(expected)


def test_an_optimum_inside_the_range_or_no_effect_draws_no_advice():
    searched = parameter("x", "double", min=10, max=20)
    assert not advice(searched, lambda x: abs(x - 15))
    assert not advice(searched, lambda x: abs(x - 19), count=101)
    assert not advice(searched, lambda x: 1)
    assert not advice(searched, lambda x: x, count=5)
    chance = Random(0)
    assert sum(bool(advice(searched, lambda x: chance.random())) for _ in range(50)) <= 5
