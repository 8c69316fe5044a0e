import json
import pickle
import subprocess
import sys
import sysconfig
from concurrent.futures import ThreadPoolExecutor

import lightgbm
import numpy as np
import pytest
import xgboost

from tunery.callbacks import LightGBMCallback, XGBoostCallback
from tunery.sdk.function import pack_source
from tunery.trial import function_file

X = np.random.default_rng(0).normal(size=(200, 3))
Y = X.sum(axis=1)
QUIET = {"verbose": -1}


class Asking(xgboost.callback.TrainingCallback):
    def __init__(self, trial):
        self.trial = trial

    def after_iteration(self, model, epoch, evals_log):
        return epoch == 2 and self.trial.ask_to_stop()


def mean_square(predicted):
    return pytest.approx(np.mean((predicted - Y) ** 2), rel=1e-5)


def test_xgboost_counts_the_rounds_of_a_model_that_it_continues(trial):
    data = xgboost.DMatrix(X, Y)
    first = xgboost.train({}, data, 2)
    model = xgboost.train({}, data, 2, evals=[(data, "val")], xgb_model=first, callbacks=[XGBoostCallback()])

    assert [(step, value**2) for step, value in trial.curve("val-rmse")] == [
        (step, mean_square(model[:step].predict(data))) for step in (3, 4)
    ]


def test_xgboost_stops_between_rounds_and_its_estimator_can_be_pickled(trial):
    model = xgboost.XGBRegressor(callbacks=[Asking(trial), XGBoostCallback()], early_stopping_rounds=50)
    model.fit(X, Y, eval_set=[(X, Y)])

    assert trial.steps("validation_0-rmse") == [1, 2, 3]
    assert (model.get_booster().num_boosted_rounds(), model.best_iteration) == (3, 2)
    del model.callbacks[0]
    assert b"tunery.trial" not in pickle.dumps(model)
    assert (pickle.loads(pickle.dumps(model)).predict(X) == model.predict(X)).all()


def test_xgboosts_workers_stop_at_one_round_and_only_the_first_reports(trial):
    tracker = xgboost.RabitTracker(n_workers=2, host_ip="127.0.0.1")
    tracker.start()

    def work(part):
        with xgboost.collective.CommunicatorContext(**tracker.worker_args()):
            data = xgboost.DMatrix(X[part::2], Y[part::2])
            callbacks = [Asking(trial), XGBoostCallback()]
            return xgboost.train({}, data, evals=[(data, "val")], callbacks=callbacks).num_boosted_rounds()

    with ThreadPoolExecutor(2) as workers:
        assert list(workers.map(work, (0, 1))) == [3, 3]
    assert trial.steps("val-rmse") == [1, 2, 3]


def test_cross_validation_reports_the_mean(trial):
    folds = xgboost.cv({}, xgboost.DMatrix(X, Y), 2, as_pandas=False, callbacks=[XGBoostCallback()])
    other = lightgbm.cv(QUIET, lightgbm.Dataset(X, Y), 2, stratified=False, callbacks=[LightGBMCallback()])

    assert trial.curve("test-rmse") == list(enumerate(folds["test-rmse-mean"], 1))
    assert trial.curve("valid's l2") == list(enumerate(other["valid l2-mean"], 1))


def test_lightgbm_reports_the_last_round_beside_its_own_early_stopping(trial):
    model = lightgbm.LGBMRegressor(n_estimators=3, **QUIET)
    model.fit(X, Y, eval_set=[(X.copy(), Y)], callbacks=[lightgbm.early_stopping(5), LightGBMCallback()])

    assert trial.curve("valid_0's l2") == [
        (step, mean_square(model.predict(X, num_iteration=step))) for step in (1, 2, 3)
    ]


def test_lightgbm_keeps_every_round_that_it_reported_before_a_stop(trial):
    def asking(env):
        if env.iteration == 2:
            trial.ask_to_stop()

    data, callbacks = lightgbm.Dataset(X, Y), [asking, LightGBMCallback()]
    lightgbm.train(QUIET, data, valid_sets=[data], callbacks=callbacks).save_model("model.txt")

    assert trial.curve("training's l2")[2:] == [
        (3, mean_square(lightgbm.Booster(model_file="model.txt").predict(X)))
    ]


def boost(depth):
    data = xgboost.DMatrix([[0], [1]], [0, 1])
    model = xgboost.train({"max_depth": depth}, data, 9, evals=[(data, "val")], callbacks=[XGBoostCallback()])
    return {"rounds": model.num_boosted_rounds()}


def test_a_function_that_is_packed_for_a_pod_has_its_callback_without_tunery(trial):
    trial.ask_to_stop()
    env = trial.env | {
        function_file.VARIABLE: pack_source.as_variable(boost, {}, "val-rmse"),
        "TUNERY_PARAMS": json.dumps({"depth": 2}),
        # Without `site`, the libraries are found and the editable install of Tunery is not.
        "PYTHONPATH": sysconfig.get_path("purelib"),
    }
    python = [sys.executable, "-S", "-c"]
    assert subprocess.run([*python, "import tunery"], env=env, capture_output=True).returncode
    subprocess.run([*python, pack_source.BOOTSTRAP], env=env, check=True)

    assert (trial.stops_itself, trial.steps("val-rmse"), trial.curve("rounds")) == (True, [1], [(None, 1)])
