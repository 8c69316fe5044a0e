"""Just enough of a neural-network library, in numpy, for 8x8 images of digits.

A layer is called with images [count, height, width, channels]. `backward` takes the loss's derivative by
the layer's last output, lets its weights learn from it, and returns the derivative by the input.
"""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from sklearn.datasets import load_digits

rng = np.random.default_rng(0)


def digits():
    """(images, labels) for training, and for validation."""
    images, labels = load_digits(return_X_y=True)
    images = (images / 8 - 1).reshape(-1, 8, 8, 1).astype(np.float32)
    return (images[:1200], labels[:1200]), (images[1200:], labels[1200:])


def batches(images, labels):
    for batch in np.array_split(rng.permutation(len(labels)), len(labels) // 40):
        yield images[batch], labels[batch]


def loss_derivative(scores, labels):
    """Of the mean cross-entropy, by the scores."""
    errors = np.exp(scores - np.logaddexp.reduce(scores, axis=1, keepdims=True))
    errors[np.arange(len(labels)), labels] -= 1
    return errors / len(labels)


class Weights:
    """An array that learns by RMSprop."""

    def __init__(self, shape, deviation, lr=2e-3):
        self.values = rng.normal(0, deviation, shape).astype(np.float32)
        self.lr, self.mean_square = lr, None

    def learn(self, gradient):
        square = gradient**2
        self.mean_square = square if self.mean_square is None else 0.9 * self.mean_square + 0.1 * square
        self.values -= self.lr * gradient / (np.sqrt(self.mean_square) + 1e-8)


def windows(images, size):
    """[count, height, width, channels, size * size]: what surrounds each pixel. The size is odd."""
    margin = (size // 2, size // 2)
    padded = np.pad(images, ((0, 0), margin, margin, (0, 0)))
    return sliding_window_view(padded, (size, size), axis=(1, 2)).reshape(*images.shape, -1)


def windows_backward(derivative, size):
    count, height, width, channels, _ = derivative.shape
    padded = np.zeros((count, height + size - 1, width + size - 1, channels), derivative.dtype)
    for place, (row, column) in enumerate(np.ndindex(size, size)):
        padded[:, row : row + height, column : column + width] += derivative[..., place]
    return padded[:, size // 2 : size // 2 + height, size // 2 : size // 2 + width]


class Convolution:
    """Followed by ReLU."""

    def __init__(self, size, channels_in, channels):
        self.size, self.channels = size, channels
        inputs = channels_in * size * size
        self.weights = Weights((inputs, channels), np.sqrt(2 / inputs))

    def __call__(self, images):
        self.inputs = windows(images, self.size).reshape(-1, len(self.weights.values))
        self.output = np.maximum(self.inputs @ self.weights.values, 0)
        return self.output.reshape(*images.shape[:3], -1)

    def backward(self, derivative):
        by_sums = derivative.reshape(self.output.shape) * (self.output > 0)
        by_inputs = (by_sums @ self.weights.values.T).reshape(*derivative.shape[:3], -1, self.size**2)
        self.weights.learn(self.inputs.T @ by_sums)
        return windows_backward(by_inputs, self.size)


class Pooling:
    """The maximum or the mean around each pixel. With size 1 it passes its input on."""

    def __init__(self, kind, size, channels):
        self.kind, self.size, self.channels = kind, size, channels

    def __call__(self, images):
        around = windows(images, self.size)
        if self.kind == "max_pooling":
            self.shares = np.eye(self.size**2, dtype=images.dtype)[around.argmax(axis=-1)]
        else:
            self.shares = np.full(self.size**2, 1 / self.size**2, images.dtype)
        return (around * self.shares).sum(axis=-1)

    def backward(self, derivative):
        return windows_backward(derivative[..., None] * self.shares, self.size)


class Classifier:
    def __init__(self, inputs, classes):
        self.weights = Weights((inputs, classes), 0.01)

    def __call__(self, images):
        self.images = images
        return images.reshape(len(images), -1) @ self.weights.values

    def backward(self, derivative):
        by_images = (derivative @ self.weights.values.T).reshape(self.images.shape)
        self.weights.learn(self.images.reshape(len(derivative), -1).T @ derivative)
        return by_images
