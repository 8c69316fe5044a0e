"""Load the winner's checkpoint of its best epoch, and check that it gives the reported score."""

import math
from pathlib import Path

import joblib
from train import validation_loss

import tunery

best = tunery.Client().best("hydra")
[checkpoint] = Path(best.files).glob(f"outputs/*/*/epoch-{best.best_step}.joblib")

loss = validation_loss(joblib.load(checkpoint))
assert math.isclose(loss, best.metrics["val_loss"], rel_tol=1e-5)
print(f"{checkpoint} gives {loss}")
