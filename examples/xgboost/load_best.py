"""Load the winner's trees up to its best round, and check that they give the reported score."""

import math
from pathlib import Path

import xgboost
from train import VALIDATION

import tunery

best = tunery.Client().best("xgboost")
file = Path(best.files, "model.ubj")
model = xgboost.Booster(model_file=file)[: best.best_step]

rmse = math.sqrt(((model.predict(VALIDATION) - VALIDATION.get_label()) ** 2).mean())
assert math.isclose(rmse, best.metrics["val-rmse"], rel_tol=1e-5)
print(f"{file} gives {rmse}")
