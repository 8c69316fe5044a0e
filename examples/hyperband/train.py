"""Boost trees on scikit-learn's diabetes data for as many rounds as Hyperband grants."""

import argparse

from sklearn.datasets import load_diabetes
from sklearn.ensemble import GradientBoostingRegressor
from sklearn.model_selection import cross_val_score

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--rounds", type=int, required=True)
parser.add_argument("--lr", type=float, required=True)
parser.add_argument("--depth", type=int, required=True)
parser.add_argument("--subsample", type=float, required=True)
options = parser.parse_args()

model = GradientBoostingRegressor(
    n_estimators=options.rounds,
    learning_rate=options.lr,
    max_depth=options.depth,
    subsample=options.subsample,
    random_state=0,
)
print(f"r2={cross_val_score(model, *load_diabetes(return_X_y=True), cv=3).mean():.5f}")
