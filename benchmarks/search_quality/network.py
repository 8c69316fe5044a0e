"""A feed-forward network in numpy. At this size a framework would cost many times what the training does."""

import math
from itertools import pairwise

import numpy as np

from benchmarks.search_quality.problem import Number, log, whole

_SHAPE = [whole("width", 8, 96, log=True), whole("layers", 1, 3), whole("batch", 24, 200, log=True)]
SGD = [*_SHAPE, log("rate", 1e-3, 2), Number("momentum", 0, 0.99), log("decay", 1e-6, 0.1)]
ADAM = [*_SHAPE, log("rate", 1e-4, 0.3), log("decay", 1e-6, 0.1), Number("dropout", 0, 0.7)]


def network_outputs(point, split, epochs, seed):
    """The outputs on the validation rows after each epoch: chances, or a regression's one prediction.

    A point with a momentum trains by SGD on a cosine schedule, and any other by Adam at a constant rate.
    """
    generator = np.random.default_rng(seed)
    x = split.x.astype(np.float32)
    targets = (np.eye(split.classes)[split.y] if split.classes else split.y[:, None]).astype(np.float32)
    sizes = [x.shape[1], *[point["width"]] * point["layers"], targets.shape[1]]
    # One vector holds every layer, so that a step of the optimizer is a few calls. A last row is the bias.
    weights, gradient, mean, square = np.zeros((4, sum((a + 1) * b for a, b in pairwise(sizes))), np.float32)
    layers, slopes = _matrices(weights, sizes), _matrices(gradient, sizes)
    for layer in layers:
        layer[:-1] = generator.normal(0, len(layer) ** -0.5, layer[:-1].shape)

    steps = 0
    for epoch in range(epochs):
        with np.errstate(all="ignore"):
            for rows in np.array_split(generator.permutation(len(x)), round(len(x) / point["batch"])):
                keep = 1 - point.get("dropout", 0)
                values = _forward(layers, x[rows], keep, generator)
                error = _softmax(values[-1]) if split.classes else values[-1]
                error = (error - targets[rows]) / len(rows)
                for layer, slope, value in zip(layers[::-1], slopes[::-1], values[-2::-1], strict=True):
                    slope[:-1], slope[-1] = value.T @ error, error.sum(axis=0)
                    if layer is not layers[0]:
                        error = error @ layer[:-1].T * (value > 0) / keep
                gradient += point["decay"] * weights
                steps += 1
                if "momentum" in point:
                    mean = point["momentum"] * mean + gradient
                    weights -= point["rate"] * (1 + math.cos(math.pi * epoch / epochs)) / 2 * mean
                else:
                    mean, square = 0.9 * mean + 0.1 * gradient, 0.999 * square + 0.001 * gradient**2
                    rate = point["rate"] * math.sqrt(1 - 0.999**steps) / (1 - 0.9**steps)
                    weights -= rate * mean / (np.sqrt(square) + 1e-8)
            outputs = _forward(layers, split.validation_x.astype(np.float32))[-1].astype(float)
        yield _softmax(outputs) if split.classes and np.isfinite(outputs).all() else outputs


def _matrices(vector, sizes):
    shapes = [(a + 1, b) for a, b in pairwise(sizes)]
    parts = np.split(vector, np.cumsum([a * b for a, b in shapes])[:-1])
    return [part.reshape(shape) for part, shape in zip(parts, shapes, strict=True)]


def _forward(layers, x, keep=1, generator=None):
    values = [x]
    for layer in layers[:-1]:
        hidden = np.maximum(values[-1] @ layer[:-1] + layer[-1], 0)
        if keep < 1:
            hidden *= (generator.random(hidden.shape, np.float32) < keep) / np.float32(keep)
        values.append(hidden)
    return [*values, values[-1] @ layers[-1][:-1] + layers[-1][-1]]


def _softmax(logits):
    powers = np.exp(logits - logits.max(axis=1, keepdims=True))
    return powers / powers.sum(axis=1, keepdims=True)
