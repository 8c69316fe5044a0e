"""Load the winner's checkpoint, and check that it gives the reported score."""

import math
from pathlib import Path

import keras
from train import VALIDATION

import tunery

best = tunery.Client().best("keras")
checkpoint = Path(best.files, "checkpoints/best.keras")
model = keras.saving.load_model(checkpoint)

loss = model.evaluate(*VALIDATION, verbose=0)
assert math.isclose(loss, best.metrics["val_loss"], rel_tol=1e-5)
print(f"{checkpoint} gives {loss}")
