"""Train a digit classifier for a few more epochs, from the checkpoint that the parent trial left."""

import argparse
from pathlib import Path

import numpy as np
from sklearn.datasets import load_digits

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--lr", type=float, required=True)
parser.add_argument("--decay", type=float, required=True)
parser.add_argument("--checkpoint", type=Path, required=True)
options = parser.parse_args()

images, digits = load_digits(return_X_y=True)
images = images / 16 - 0.5

file = options.checkpoint / "model.npz"
saved = np.load(file) if file.exists() else {"weights": np.zeros((64, 10)), "epochs": 0}
weights, done = saved["weights"], int(saved["epochs"])
print(f"starting after epoch {done}")

for epoch in range(done, done + 2):
    for batch in np.array_split(np.random.default_rng(epoch).permutation(1300), 40):
        scores = images[batch] @ weights
        errors = np.exp(scores - np.logaddexp.reduce(scores, axis=1, keepdims=True))
        errors[np.arange(len(batch)), digits[batch]] -= 1
        weights -= options.lr * (images[batch].T @ errors / len(batch) + options.decay * weights)

np.savez(file, weights=weights, epochs=epoch + 1)
accuracy = np.mean((images[1300:] @ weights).argmax(axis=1) == digits[1300:])
print(f"epochs={epoch + 1} accuracy={accuracy:.4f}")
