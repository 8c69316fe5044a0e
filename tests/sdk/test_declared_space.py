import pathlib

import numpy
import pytest
from scipy import stats

import tunery
from tunery.sdk import parallelism
from tunery.sdk.declared_space import DeclaredSpace
from tunery.sdk.signature import takes_config


def search(space, **options):
    return tunery.Optimizer(space, minimize="loss", seed=1, **{"algorithm": "random"} | options)


@pytest.mark.parametrize("value", [3, 0.5, "adam", "", None, True, {}, abs, pathlib.Path("a"), numpy.eye(2)])
def test_a_constant_is_passed_as_it_is(value):
    given = search({"x": tunery.uniform(0, 1), "fixed": value}).ask().params["fixed"]

    assert type(given) is type(value)
    assert numpy.array_equal(given, value)


def test_nested_dicts_keep_their_shape_and_a_dotted_name_stays_flat():
    space = {
        "net": {"kind": ["mlp", "cnn"], "conv": {"size": range(3, 6)}},
        "weights": {0: 1, 1: tunery.integer(2, 9)},
        "a.b": [1],
    }
    first = {"net": {"kind": "mlp", "conv": {}}, "weights": {0: 1, 1: 7}, "a.b": 1}
    options = {"algorithm": "tpe", "conditions": {"net.conv.size": {"net.kind": ["cnn"]}}}
    optimizer = search(space, initial_points=[first], **options)

    optimizer.tell(optimizer.ask(), 1)

    assert optimizer.best.params == first
    assert optimizer.result.to_dataframe()["weights.1"].tolist() == [7]
    assert len(search(space, warm_start=optimizer.result, **options).result._inheritance.results) == 1


@pytest.mark.parametrize(
    "distribution",
    [
        stats.uniform(2, 3),
        stats.loguniform(1e-4, 10),
        stats.loguniform(1, 100, loc=50),
        stats.randint(2, 30),
        stats.norm(5, 2),
        stats.lognorm(0.5, scale=3),
        stats.expon(scale=100),
        stats.truncnorm(-1, 2),
    ],
    ids=lambda each: each.dist.name,
)
def test_a_distribution_of_scipys_is_drawn_from(distribution):
    parameter = DeclaredSpace({"x": distribution}).parameters[0]
    optimizer = search({"x": distribution}, settings={"allow_duplicates": True})
    drawn = [optimizer.ask().params["x"] for _ in range(150)]

    assert stats.ks_1samp(drawn, distribution.cdf).statistic < 0.13, parameter
    assert {type(each) for each in drawn} == {int if hasattr(distribution, "pmf") else float}
    assert distribution.support()[0] <= min(drawn) <= max(drawn) <= distribution.support()[1]


def holding_itself():
    space = {}
    space["inner"] = space
    return space


@pytest.mark.parametrize(
    ("space", "words"),
    [
        ({"x": (0, 1)}, "x: expected a list of choices"),
        ({"a": {"x": {1, 2}}}, "a.x: expected a list of choices"),
        ({"x": iter([1])}, "x: expected a list of choices"),
        ({"x": stats.uniform}, "x: give the distribution valid arguments"),
        ({"x": stats.norm(0, -1)}, "x: give the distribution valid arguments"),
        ({"x": stats.norm([0, 1])}, "x: give the distribution valid arguments"),
        ({1: [1]}, "a key must be text"),
        ({"a.b": [1], "a": {"b": [2]}}, "a.b"),
        (holding_itself(), "holds itself"),
        ({"x": range(0)}, "x"),
        ({"sizes": [tunery.integer(1, 4), tunery.integer(5, 9)]}, "sizes: .* would not be searched"),
        ({"model": [{"kind": "svm", "C": tunery.uniform(0, 1)}, {}]}, "model: .* would not be searched"),
        ({"x": tunery.choice([(1, tunery.choice([2, 3]))])}, "x: .* would not be searched"),
    ],
)
def test_what_is_unclear_is_refused_by_name(space, words):
    with pytest.raises(tunery.InvalidInput, match=words):
        search(space)


def annotated(settings: dict): ...


@pytest.mark.parametrize(
    ("function", "names", "expected"),
    [
        (lambda config: 0, ["x"], True),
        (lambda c: c["x"], ["x"], True),
        (annotated, ["x"], True),
        (lambda anything, data=None: 0, ["x", "y"], True),
        (lambda config: 0, ["config"], False),
        (lambda **params: 0, ["x"], False),
    ],
)
def test_a_function_takes_keywords_or_one_dict(function, names, expected):
    assert takes_config(function, names, ()) is expected


@pytest.mark.parametrize("function", [lambda rate: 0, lambda lr: 0, lambda: 0, lambda a, b: 0])
def test_a_misspelt_parameter_is_not_taken_for_a_dict(function):
    names = ["lr", "depth"] if "lr" in function.__code__.co_varnames else ["lr"]
    with pytest.raises(tunery.InvalidInput, match="cannot be called with lr"):
        takes_config(function, names, ())


@pytest.mark.parametrize(
    ("cores", "options", "expected"),
    [
        (2, {}, 2),
        (64, {}, 7),
        (64, {"algorithm": "random", "seed": 1}, 30),
        (64, {"seed": 1}, 1),
        (64, {"algorithm": "random", "seed": 1, "early_stopping": "asha"}, 1),
        (2, {"parallel": 5, "seed": 1}, 5),
    ],
)
def test_the_default_parallelism_fits_the_cores_and_the_algorithm(
    monkeypatch, tmp_path, cores, options, expected
):
    def submit(self, submission, *_, **__):
        raise LookupError(submission.experiment.spec.parallel_trial_count)

    monkeypatch.setattr(parallelism, "usable_cores", lambda: cores)
    monkeypatch.setattr(tunery.Client, "_submit", submit)

    with pytest.raises(LookupError, match=f"^{expected}$"):
        tunery.tune(lambda x: x, {"x": [1, 2]}, minimize="loss", home=tmp_path, **options)
