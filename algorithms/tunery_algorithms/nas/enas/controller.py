"""The controller: an LSTM that writes an architecture layer by layer, and the gradient of its loss.

Each layer takes two LSTM steps. The first chooses the operation. The second reads that choice, and attends
to the same step of every earlier layer to choose the skip connections, whose mean feeds the next layer.
"""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tunery_algorithms.nas.enas.shape import Shape

Array = NDArray[Any]
Weights = dict[str, Array]


class Batch(NamedTuple):
    """Architectures as arrays."""

    operations: Array
    """[architecture, layer]: the operation's index."""
    skips: Array
    """[architecture, layer, earlier layer]: 1 where the two are connected."""


class Penalties(NamedTuple):
    """The parts of the loss that do not depend on rewards."""

    entropy_weight: float
    skip_weight: float
    skip_target: float


def initial_weights(shape: Shape, rng: np.random.Generator) -> Weights:
    """The output weights are zero, so an untrained controller draws every architecture alike."""
    inner = 1 / math.sqrt(shape.hidden)
    deviations = {"layer_inputs": 1.0, "operation_inputs": 1.0, "lstm": inner, "key": inner, "query": inner}
    return {
        name: (deviations.get(name, 0.0) * rng.standard_normal(size)).astype(np.float32)
        for name, size in shape.weight_sizes().items()
    }


def _sigmoid(x: Array) -> Array:
    return 0.5 + 0.5 * np.tanh(0.5 * x)


class _Step:
    """One LSTM step, which keeps what its backward pass needs."""

    def __init__(self, weights: Weights, x: Array, hidden: Array, cell: Array) -> None:
        size = hidden.shape[1]
        self._inputs = np.concatenate([x, hidden], axis=1)
        sums = self._inputs @ weights["lstm"] + weights["lstm_bias"]
        self._gates = _sigmoid(sums[:, : 3 * size])
        self._admit, self._keep, self._emit = (self._gates[:, i * size : (i + 1) * size] for i in range(3))
        self._candidate = np.tanh(sums[:, 3 * size :])
        self._cell_before = cell
        self.cell: Array = self._keep * cell + self._admit * self._candidate
        self._squashed = np.tanh(self.cell)
        self.hidden: Array = self._emit * self._squashed

    def backward(
        self, weights: Weights, gradient: Weights, d_hidden: Array, d_cell: Array
    ) -> tuple[Array, Array, Array]:
        """Add to the gradient, and return the derivatives by this step's input, hidden state and cell."""
        d_cell = d_cell + d_hidden * self._emit * (1 - self._squashed**2)
        d_gates = np.concatenate(
            [d_cell * self._candidate, d_cell * self._cell_before, d_hidden * self._squashed], axis=1
        )
        d_candidate = d_cell * self._admit * (1 - self._candidate**2)
        d_sums = np.concatenate([d_gates * self._gates * (1 - self._gates), d_candidate], axis=1)
        gradient["lstm"] += self._inputs.T @ d_sums
        gradient["lstm_bias"] += d_sums.sum(axis=0)
        d_inputs = d_sums @ weights["lstm"].T
        size = d_hidden.shape[1]
        return d_inputs[:, :size], d_inputs[:, size:], d_cell * self._keep


class _Layer(NamedTuple):
    """What the controller computed for one layer. A slope is a logit's derivative by its raw score."""

    choosing: _Step
    log_probabilities: Array
    operation_slopes: Array
    linking: _Step
    attention: Array
    skip_logits: Array
    skip_slopes: Array
    shares: Array
    """Each earlier layer's part in the next layer's input."""


@dataclass(frozen=True)
class Controller:
    weights: Weights
    temperature: float | None
    tanh_constant: float | None

    def sample(self, count: int, rng: np.random.Generator) -> Batch:
        layers = len(self.weights["layer_inputs"])
        batch = Batch(np.zeros((count, layers), int), np.zeros((count, layers, layers), np.float32))
        ForwardPass(self, batch, rng)
        return batch

    def logits(self, scores: Array) -> tuple[Array, Array]:
        """The logits of these raw scores, and their slopes."""
        scale = 1 / (self.temperature or 1)
        if self.tanh_constant is None:
            return scale * scores, np.full_like(scores, scale)
        squashed = np.tanh(scale * scores)
        return self.tanh_constant * squashed, self.tanh_constant * scale * (1 - squashed**2)


class ForwardPass:
    """The controller run over a batch of architectures. Given `rng`, it draws them into the batch."""

    def __init__(self, controller: Controller, batch: Batch, rng: np.random.Generator | None = None) -> None:
        weights = self._weights = controller.weights
        self._batch = batch
        count, depth = batch.operations.shape
        hidden = cell = mixed = np.zeros((count, len(weights["key"])), weights["key"].dtype)
        self._anchors = np.zeros((count, depth, hidden.shape[1]), hidden.dtype)
        keys = np.zeros_like(self._anchors)
        self._layers: list[_Layer] = []
        self.log_likelihood: Array = np.zeros(count)
        """Of each architecture under the controller."""

        for layer in range(depth):
            chosen, skips = batch.operations[:, layer], batch.skips[:, layer, :layer]
            choosing = _Step(weights, weights["layer_inputs"][layer] + mixed, hidden, cell)
            logits, slopes = controller.logits(choosing.hidden @ weights["operation_scores"])
            logits = logits - logits.max(axis=1, keepdims=True)
            log_probabilities = logits - np.log(np.exp(logits).sum(axis=1, keepdims=True))
            if rng is not None:
                chosen[:] = np.argmax(logits + rng.gumbel(size=logits.shape), axis=1)

            linking = _Step(weights, weights["operation_inputs"][chosen], choosing.hidden, choosing.cell)
            hidden, cell = linking.hidden, linking.cell
            attention = np.tanh(keys[:, :layer] + (hidden @ weights["query"])[:, None])
            skip_logits, skip_slopes = controller.logits(attention @ weights["skip_scores"])
            if rng is not None:
                skips[:] = rng.random(skips.shape) < _sigmoid(skip_logits)

            shares = (skips / (1 + skips.sum(axis=1, keepdims=True, dtype=hidden.dtype)))[:, :, None]
            mixed = (shares * self._anchors[:, :layer]).sum(axis=1)
            self._anchors[:, layer], keys[:, layer] = hidden, hidden @ weights["key"]
            self.log_likelihood += log_probabilities[np.arange(count), chosen]
            self.log_likelihood += (skips * skip_logits - np.logaddexp(0, skip_logits)).sum(axis=1)
            self._layers.append(
                _Layer(
                    choosing, log_probabilities, slopes, linking, attention, skip_logits, skip_slopes, shares
                )
            )

    def loss(self, advantages: Array, penalties: Penalties) -> float:
        """REINFORCE's loss, less a bonus for entropy, plus the skips' divergence from their target rate."""
        total = -float(advantages @ self.log_likelihood)
        pull, target = self._skip_pull(penalties)
        for layer in self._layers:
            rates, normalisers = _sigmoid(layer.skip_logits), np.logaddexp(0, layer.skip_logits)
            skip_entropy = (normalisers - rates * layer.skip_logits).sum()
            entropy = skip_entropy - (np.exp(layer.log_probabilities) * layer.log_probabilities).sum()
            divergence = (np.logaddexp(0, target) - rates * target).sum() - skip_entropy
            total += float(pull * divergence - penalties.entropy_weight * entropy)
        return total / len(advantages)

    def gradient(self, advantages: Array, penalties: Penalties) -> Weights:
        """Of `loss`, by backpropagation through time."""
        weights = self._weights
        gradient = {name: np.zeros_like(each) for name, each in weights.items()}
        advantages = advantages.astype(self._anchors.dtype)[:, None]
        d_anchors, d_keys = np.zeros_like(self._anchors), np.zeros_like(self._anchors)
        d_hidden = d_cell = d_mixed = np.zeros_like(self._anchors[:, 0])

        for index, layer in reversed(list(enumerate(self._layers))):
            d_anchors[:, :index] += layer.shares * d_mixed[:, None]
            d_scores = self._by_skip_scores(index, advantages, penalties)[:, :, None]
            gradient["skip_scores"] += (d_scores * layer.attention).sum(axis=(0, 1))
            d_attention = d_scores * weights["skip_scores"] * (1 - layer.attention**2)
            d_keys[:, :index] += d_attention
            d_hidden = d_hidden + d_anchors[:, index]
            for name, d_output in ("query", d_attention.sum(axis=1)), ("key", d_keys[:, index]):
                gradient[name] += layer.linking.hidden.T @ d_output
                d_hidden += d_output @ weights[name].T
            d_input, d_hidden, d_cell = layer.linking.backward(weights, gradient, d_hidden, d_cell)
            np.add.at(gradient["operation_inputs"], self._batch.operations[:, index], d_input)

            d_scores = self._by_operation_scores(index, advantages, penalties)
            gradient["operation_scores"] += layer.choosing.hidden.T @ d_scores
            d_hidden = d_hidden + d_scores @ weights["operation_scores"].T
            d_mixed, d_hidden, d_cell = layer.choosing.backward(weights, gradient, d_hidden, d_cell)
            gradient["layer_inputs"][index] = d_mixed.sum(axis=0)
        return {name: each / len(advantages) for name, each in gradient.items()}

    def _by_operation_scores(self, index: int, advantages: Array, penalties: Penalties) -> Array:
        logs = self._layers[index].log_probabilities
        probabilities = np.exp(logs)
        entropy = -(probabilities * logs).sum(axis=1, keepdims=True)
        d_logits: Array = probabilities * (advantages + penalties.entropy_weight * (logs + entropy))
        d_logits[np.arange(len(logs)), self._batch.operations[:, index]] -= advantages[:, 0]
        d_logits *= self._layers[index].operation_slopes
        return d_logits

    def _by_skip_scores(self, index: int, advantages: Array, penalties: Penalties) -> Array:
        logits = self._layers[index].skip_logits
        rates = _sigmoid(logits)
        pull, target = self._skip_pull(penalties)
        d_logits: Array = advantages * (rates - self._batch.skips[:, index, :index])
        d_logits += rates * (1 - rates) * (penalties.entropy_weight * logits + pull * (logits - target))
        d_logits *= self._layers[index].skip_slopes
        return d_logits

    def _skip_pull(self, penalties: Penalties) -> tuple[float, float]:
        """The weight of one connection's divergence, so that all count as their mean; the target's logit."""
        connections = max(1, math.comb(len(self._layers), 2))
        rate = min(max(penalties.skip_target, 1e-4), 1 - 1e-4)
        return penalties.skip_weight / connections, math.log(rate / (1 - rate))
