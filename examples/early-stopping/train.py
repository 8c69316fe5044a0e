"""Train a two-layer network to tell three spiral arms apart, and print the validation loss of each epoch."""

import argparse
import signal
import sys
import time

import numpy as np

ARMS = 3


def spirals(count, rng):
    arm, radius = rng.integers(ARMS, size=count), rng.random(count)
    angle = 2 * np.pi * arm / ARMS + 6 * radius + rng.normal(0, 0.4, count)
    return 2 * radius[:, None] * np.stack([np.cos(angle), np.sin(angle)], axis=1), arm


def predict(weights, points):
    hidden = np.maximum(points @ weights[0] + weights[1], 0)
    scores = hidden @ weights[2]
    return hidden, scores - np.logaddexp.reduce(scores, axis=1, keepdims=True)


def gradients(weights, points, arms):
    hidden, log_probabilities = predict(weights, points)
    d_scores = (np.exp(log_probabilities) - np.eye(ARMS)[arms]) / len(arms)
    d_hidden = (d_scores @ weights[2].T) * (hidden > 0)
    return points.T @ d_hidden, d_hidden.sum(axis=0), hidden.T @ d_scores


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--lr", type=float, required=True)
    parser.add_argument("--momentum", type=float, required=True)
    parser.add_argument("--width", type=int, required=True)
    parser.add_argument("--epochs", type=int, default=30)
    parser.add_argument("--pause", type=float, default=0.2, help="seconds per epoch that a GPU would take")
    options = parser.parse_args()

    # A trial that is stopped early gets SIGTERM, and then has time to save its work.
    signals = []
    signal.signal(signal.SIGTERM, lambda number, _: signals.append(number))

    rng = np.random.default_rng(0)
    (points, arms), (held_out, held_out_arms) = spirals(1500, rng), spirals(1000, rng)
    weights = [
        rng.normal(0, 1, (2, options.width)),
        rng.normal(0, 1, options.width),
        np.zeros((options.width, ARMS)),
    ]
    velocities = [np.zeros_like(each) for each in weights]
    for epoch in range(1, options.epochs + 1):
        for batch in np.array_split(rng.permutation(len(arms)), 30):
            for index, gradient in enumerate(gradients(weights, points[batch], arms[batch])):
                velocities[index] = options.momentum * velocities[index] - options.lr * gradient
                weights[index] += velocities[index]
        time.sleep(options.pause)
        loss = -predict(weights, held_out)[1][np.arange(len(held_out)), held_out_arms].mean()
        print(f"epoch={epoch} loss={loss:.5f}", flush=True)
        if signals:
            sys.exit(f"told to stop after epoch {epoch}")


if __name__ == "__main__":
    main()
