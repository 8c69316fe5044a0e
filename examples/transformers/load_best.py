"""Load the winner's model, and check that it gives the reported score."""

import math
from pathlib import Path

from train import VALIDATION
from transformers import AutoModelForSequenceClassification, default_data_collator

import tunery

best = tunery.Client().best("transformers")
folder = Path(best.files, "model")
model = AutoModelForSequenceClassification.from_pretrained(folder)

loss = model(**default_data_collator(VALIDATION)).loss.item()
assert math.isclose(loss, best.metrics["eval_loss"], rel_tol=1e-3)
print(f"{folder} gives {loss}")
