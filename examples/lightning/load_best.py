"""Load the winner's checkpoint, and check that it gives the reported score."""

import math
from pathlib import Path

import lightning
from train import VALIDATION, Classifier

import tunery

best = tunery.Client().best("lightning")
[checkpoint] = Path(best.files).glob("lightning_logs/*/checkpoints/*.ckpt")
model = Classifier.load_from_checkpoint(checkpoint)

[metrics] = lightning.Trainer(logger=False, enable_progress_bar=False).validate(
    model, VALIDATION, verbose=False
)
assert math.isclose(metrics["val_loss"], best.metrics["val_loss"], rel_tol=1e-5)
print(f"{checkpoint} gives {metrics['val_loss']}")
