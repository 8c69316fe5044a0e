import subprocess
import sys

import numpy as np
import pytest

from tests.support.searches import search_of, suggested
from tests.support.suggestions import double, trial
from tunery_algorithms.faults import InvalidSearch
from tunery_algorithms.history import Result
from tunery_algorithms.history.thinning import thinned
from tunery_algorithms.samplers.tpe.kernels import Categories, Gaussians

PARAMETERS = [double("x", 0, 1), double("y", 0, 1)]


def history(count):
    places = [(number * 0.618 % 1, number * 0.755 % 1) for number in range(count)]
    return [trial(n, {"x": x, "y": y}, abs(x - 0.3) + abs(y - 0.8)) for n, (x, y) in enumerate(places)]


def answer(settings, algorithm="tpe", trials=30):
    return suggested(search_of(algorithm, PARAMETERS, {"random_state": 0} | settings), history(trials), 3)


@pytest.mark.parametrize("setting", [{"gamma": 0.25}, {"prior_weight": 1}, {"n_EI_candidates": 24}], ids=str)
def test_any_setting_of_hyperopt_selects_it(setting):
    assert answer(setting) == answer({"engine": "hyperopt"}) != answer({})


def test_our_own_engine_is_the_default_and_optunas_and_multivariate_are_other_models():
    assert answer({}) == answer({"engine": "parzen"}) != answer({"engine": "optuna"})
    assert answer({}) != answer({}, "multivariate-tpe")


@pytest.mark.parametrize(
    ("kind", "size"), [(Gaussians, None), (Gaussians, 7), (Categories, 7)], ids=["double", "int", "category"]
)
def test_each_kernel_draws_values_as_often_as_its_density_says(kind, size):
    kernels, cells = kind(np.array([0.02, 0.3, 0.35, 1.4]), size), size or 20
    densities = np.exp(kernels.log_densities((np.arange(cells) + 0.5) / cells))
    assert densities.sum(axis=0) == pytest.approx([densities[:, 0].sum()] * 5, rel=0.01)
    for kernel, density in enumerate(densities.T):
        drawn = kernels.sample(np.full(3000, kernel), np.random.default_rng(0))
        shares = np.histogram(drawn, cells, (0, 1))[0] / 3000
        assert shares == pytest.approx(density / density.sum(), abs=0.025)


@pytest.mark.parametrize(
    ("engine", "setting"),
    [
        ("parzen", {"n_ei_candidates": 2}),
        ("optuna", {"n_ei_candidates": 2}),
        ("hyperopt", {"n_ei_candidates": 2}),
        ("hyperopt", {"n_EI_candidates": 2}),
        ("hyperopt", {"gamma": 0.9}),
        ("hyperopt", {"prior_weight": 50}),
    ],
    ids=str,
)
def test_settings_reach_the_library(engine, setting):
    assert answer({"engine": engine} | setting) != answer({"engine": engine})


def test_rustuna_is_another_model_that_refuses_settings_it_would_ignore():
    assert answer({"engine": "rustuna"}) != answer({})
    for setting in ("n_ei_candidates", "prior_weight"):
        with pytest.raises(InvalidSearch, match=f"{setting} is .*remove it"):
            answer({"engine": "rustuna", setting: 2})


def test_without_rustuna_its_engine_says_how_to_install_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "rustuna", None)
    with pytest.raises(InvalidSearch, match=r"pip install 'tunery\[rustuna\]'"):
        answer({"engine": "rustuna"})


def test_points_are_random_until_enough_have_a_result():
    assert answer({"n_startup_trials": 31}) == answer({}, "random") != answer({"n_startup_trials": 30})


def test_a_long_history_still_leads_to_its_best_region():
    for point in answer({}, "multivariate-tpe", trials=1200):
        assert (float(point["x"]), float(point["y"])) == pytest.approx((0.3, 0.8), abs=0.12)


def test_thinning_keeps_the_best_the_latest_and_the_order():
    results = [Result((number,), (), abs(number - 11), None) for number in range(103)]
    kept = [each.point[0] for each in thinned(results, best=3, others=4)]
    assert kept == [10, 11, 12, 27, 52, 77, 102]


def test_it_says_nothing_and_leaves_the_callers_optuna_as_talkative_as_it_was():
    code = (
        "import optuna, tunery\n"
        "optimizer = tunery.Optimizer({'x': tunery.uniform(0, 1)}, minimize='loss', algorithm='tpe',\n"
        "    settings={'n_startup_trials': 2, 'engine': 'optuna'})\n"
        "for loss in range(4): optimizer.tell(optimizer.ask(), loss)\n"
        "optuna.create_study(study_name='theirs')"
    )
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)

    [line] = done.stderr.splitlines()
    assert "theirs" in line


def test_no_default_engine_but_the_gaussian_process_loads_scipys_numerics_or_optuna():
    code = (
        "import sys, tunery\n"
        "for name in ('tpe', 'multivariate-tpe', 'sobol', 'cmaes'):\n"
        "    optimizer = tunery.Optimizer({'x': tunery.uniform(0, 1)}, minimize='loss', algorithm=name)\n"
        "    for loss in range(12): optimizer.tell(optimizer.ask(), loss)\n"
        "print(*sys.modules)"
    )
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert not {"optuna", "scipy.stats", "scipy.special", "scipy.linalg"}.intersection(done.stdout.split())
