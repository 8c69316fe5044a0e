"""Fit boosted trees to Friedman's first regression problem."""

import argparse

import xgboost
from sklearn.datasets import make_friedman1

import tunery

TRAINING = xgboost.DMatrix(*make_friedman1(50_000, noise=1, random_state=0))
VALIDATION = xgboost.DMatrix(*make_friedman1(10_000, noise=1, random_state=1))

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--eta", type=float, default=0.3)
    parser.add_argument("--depth", type=int, default=6)
    parser.add_argument("--rounds", type=int, default=1000)
    options = parser.parse_args()

    model = xgboost.train(
        {"eta": options.eta, "max_depth": options.depth},
        TRAINING,
        options.rounds,
        evals=[(VALIDATION, "val")],
        callbacks=[tunery.callbacks.XGBoostCallback()],  # The added line.
    )
    model.save_model("model.ubj")
