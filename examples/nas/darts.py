"""First-order DARTS on digits: each layer learns a mixture of all operations, and the largest part wins."""

import argparse

import numpy as np
from network import Classifier, Convolution, Pooling, Weights, batches, digits, loss_derivative
from train import single_quoted_json


class Mixture:
    def __init__(self, names, channels):
        self.operations = [build(name, channels) for name in names]
        self.alpha = Weights(len(names), 1e-3)

    def __call__(self, images):
        self.shares = np.exp(self.alpha.values) / np.exp(self.alpha.values).sum()
        self.outputs = np.stack([operation(images) for operation in self.operations], axis=-1)
        return self.outputs @ self.shares

    def backward(self, derivative):
        by_shares = np.tensordot(derivative, self.outputs, axes=4)
        self.alpha.learn(self.shares * (by_shares - self.shares @ by_shares))
        parts = zip(self.operations, self.shares, strict=True)
        return sum(operation.backward(share * derivative) for operation, share in parts)


def build(name, channels):
    if name == "skip_connection":
        return Pooling("avg_pooling", 1, channels)
    kind, _, sizes = name.rpartition("_")
    size = int(sizes.split("x")[0])
    return Convolution(size, channels, channels) if kind == "convolution" else Pooling(kind, size, channels)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--algorithm-settings", type=single_quoted_json, required=True)
    parser.add_argument("--search-space", type=single_quoted_json, required=True)
    parser.add_argument("--num-layers", type=int, required=True)
    options = parser.parse_args()
    settings = options.algorithm_settings

    channels = int(settings["init_channels"])
    mixtures = [Mixture(options.search_space, channels) for _ in range(options.num_layers)]
    layers = [Convolution(3, 1, channels), *mixtures, Classifier(8 * 8 * channels, 10)]
    parts = [*layers, *(operation for mixture in mixtures for operation in mixture.operations)]

    def step(images, labels, w_lr, alpha_lr):
        for part in parts:
            if isinstance(part, Mixture):
                part.alpha.lr = alpha_lr
            elif not isinstance(part, Pooling):
                part.weights.lr = w_lr
        for layer in layers:
            images = layer(images)
        derivative = loss_derivative(images, labels)
        for layer in reversed(layers):
            derivative = layer.backward(derivative)
        return np.mean(images.argmax(axis=1) == labels)

    # The weights learn from the training images, and the mixtures from the validation images.
    training, validation = digits()
    for epoch in range(int(settings["num_epochs"])):
        accuracies = []
        for for_weights, for_alpha in zip(batches(*training), batches(*validation), strict=False):
            step(*for_weights, w_lr=float(settings["w_lr"]), alpha_lr=0)
            accuracies.append(step(*for_alpha, w_lr=0, alpha_lr=float(settings["alpha_lr"])))
        print(f"epoch {epoch + 1}: accuracy {np.mean(accuracies):.3f}", flush=True)
    chosen = [options.search_space[mixture.alpha.values.argmax()] for mixture in mixtures]
    print(f"Best-Genotype=Genotype({', '.join(chosen)})")


if __name__ == "__main__":
    main()
