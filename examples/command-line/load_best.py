"""Have the program score the winner's weights, and check that this is the reported score."""

import subprocess
from pathlib import Path

import tunery

best = tunery.Client().best("command-line")
weights = Path(best.files, "weights", str(best.best_step))

error = float(subprocess.check_output(["./fit", "--score", weights]))
assert error == best.metrics["val_mse"]
print(f"{weights} gives {error}")
