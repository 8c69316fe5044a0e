"""The controller between requests: restored from its state, trained by REINFORCE, and packed up again."""

import base64
import logging
import zlib
from collections.abc import Callable, Sequence

import numpy as np

from tunery_algorithms.nas.enas.architecture import Architecture
from tunery_algorithms.nas.enas.controller import (
    Array,
    Batch,
    Controller,
    ForwardPass,
    Penalties,
    initial_weights,
)
from tunery_algorithms.nas.enas.settings import EnasSettings
from tunery_algorithms.nas.enas.shape import Shape

log = logging.getLogger("tunery.algorithms.enas")

# These bound the cost of a request, however long the history is and however much of it is new.
_LATEST, _BEST = 192, 32
_MINIBATCH = 16
_MOST_STEPS = 1000
_MOST_LAYER_STEPS = 4000


class Policy:
    def __init__(self, shape: Shape, settings: EnasSettings, seed: int) -> None:
        self._shape = shape
        self._settings = settings
        self._seed = seed
        self._origin = initial_weights(shape, np.random.default_rng(seed))
        self._tag = f"{zlib.crc32(repr((tuple(shape), seed)).encode()):08x}"
        self._controller = Controller(
            {name: each.copy() for name, each in self._origin.items()},
            settings.controller_temperature,
            settings.controller_tanh_const,
        )
        self._learned = 0
        self.state = ""
        """Text from which a later request restores the controller. Empty until it has learned."""
        try:
            self._restore(settings.controller_state)
        except (ValueError, zlib.error):
            log.warning("the controller's state does not fit this search; learning anew from its trials")

    def sample(self, count: int, seed: int) -> list[Architecture]:
        batch = self._controller.sample(count, np.random.default_rng(seed))
        return [
            tuple((operation, *skips[layer][:layer]) for layer, operation in enumerate(operations))
            for operations, skips in zip(
                batch.operations.tolist(), batch.skips.astype(int).tolist(), strict=True
            )
        ]

    def learn(self, results: Sequence[tuple[Architecture, float]], abandoned: Callable[[], bool]) -> None:
        """Train for each result that is new since the state was made. They are losses, oldest first."""
        new = len(results) - self._learned
        if new <= 0 or len({loss for _, loss in results}) < 2:
            return
        rng = np.random.default_rng([self._seed, len(results)])
        batch, advantages = self._replayed(results)
        wanted = new * self._settings.controller_train_steps
        steps = min(wanted, _MOST_STEPS, _MOST_LAYER_STEPS // self._shape.layers)
        # A large learning rate with unbounded logits may overflow. Such steps are left out.
        with np.errstate(all="ignore"):
            self._train(batch, advantages, steps, rng, abandoned)
        self._learned = len(results)
        self.state = self._packed(rng)

    def _replayed(self, results: Sequence[tuple[Architecture, float]]) -> tuple[Batch, Array]:
        """The latest and the best architectures, and how far each one's reward is above the baseline."""
        losses = np.array([loss for _, loss in results])
        kept = np.union1d(np.arange(len(losses))[-_LATEST:], np.argsort(losses, kind="stable")[:_BEST])
        losses = losses[kept]
        # Ranks, so that the objective's scale and outliers do not matter; a power, since only the top does.
        rewards = (losses[:, None] < losses).mean(axis=1) ** 8
        recency = self._settings.controller_baseline_decay ** np.arange(len(kept))[::-1]
        advantages = (rewards - np.average(rewards, weights=recency)) / (rewards.std() or 1)

        layers = self._shape.layers
        rows = np.array(
            [[(*row, *[0] * (layers + 1 - len(row))) for row in results[each][0]] for each in kept]
        )
        return Batch(rows[:, :, 0], rows[:, :, 1:].astype(np.float32)), advantages

    def _train(
        self,
        batch: Batch,
        advantages: Array,
        steps: int,
        rng: np.random.Generator,
        abandoned: Callable[[], bool],
    ) -> None:
        settings, weights = self._settings, self._controller.weights
        penalties = Penalties(
            settings.controller_entropy_weight or 0,
            settings.controller_skip_weight or 0,
            settings.controller_skip_target,
        )
        layers = self._shape.layers
        uniform = -layers * np.log(self._shape.operations) - layers * (layers - 1) / 2 * np.log(2)
        # Drawing by the size of the advantage gives the same gradient on average, with less noise.
        sizes = np.abs(advantages) + 1e-9
        advantages = np.sign(advantages) * sizes.mean()
        adam = _Adam(settings.controller_learning_rate)
        for step in range(1, steps + 1):
            if abandoned():
                return
            picked = rng.choice(len(sizes), _MINIBATCH, p=sizes / sizes.sum())
            run = ForwardPass(self._controller, Batch(batch.operations[picked], batch.skips[picked]))
            # Replayed, a poor architecture would be pushed down without end. A truncated importance weight
            # lets it go once the controller finds it less likely than chance.
            weight = np.exp(np.minimum(run.log_likelihood - uniform, 0))
            scaled = advantages[picked] * np.where(advantages[picked] < 0, weight, 1)
            adam.descend(weights, run.gradient(scaled, penalties))
            if step % settings.controller_log_every_steps == 0 and log.isEnabledFor(logging.DEBUG):
                log.debug("controller step", extra={"step": step, "loss": run.loss(scaled, penalties)})

    def _packed(self, rng: np.random.Generator) -> str:
        """A byte a weight: how far it has moved from its seeded origin, on a scale for each array."""
        scales, moves = [], []
        for name, origin in self._origin.items():
            moved = (self._controller.weights[name] - origin).ravel()
            scales.append(np.abs(moved).max() / 126 or 1)
            # Rounding at random keeps, on average, a move that is smaller than one unit.
            moves.append(np.floor(moved / scales[-1] + rng.random(len(moved))))
        packed = np.array(scales, "<f4").tobytes() + np.concatenate(moves).astype(np.int8).tobytes()
        return f"{self._tag}.{self._learned}.{base64.b64encode(zlib.compress(packed)).decode()}"

    def _restore(self, state: str) -> None:
        if not state:
            return
        tag, learned, text = state.split(".")
        head = 4 * len(self._origin)
        size = head + self._shape.weight_count
        packed = zlib.decompressobj().decompress(base64.b64decode(text), size + 1)
        scales = np.frombuffer(packed[:head], "<f4")
        if tag != self._tag or len(packed) != size or not np.isfinite(scales).all():
            raise ValueError("not this controller's state")
        self._learned, self.state = int(learned), state
        moves = np.frombuffer(packed[head:], np.int8)
        for weights, scale in zip(self._controller.weights.values(), scales, strict=True):
            weights += scale * moves[: weights.size].reshape(weights.shape)
            moves = moves[weights.size :]


class _Adam:
    """Its moments start anew in each request, which keeps them out of the state."""

    def __init__(self, learning_rate: float) -> None:
        self._learning_rate = learning_rate
        self._steps = 0
        self._moments: dict[str, tuple[Array, Array]] = {}

    def descend(self, weights: dict[str, Array], gradient: dict[str, Array]) -> None:
        squares = {name: each * each for name, each in gradient.items()}
        if not all(np.isfinite(each).all() for each in squares.values()):
            return
        self._steps += 1
        rate = self._learning_rate * (1 - 0.999**self._steps) ** 0.5 / (1 - 0.9**self._steps)
        for name, each in gradient.items():
            mean, square = self._moments.get(name) or (np.zeros_like(each), np.zeros_like(each))
            mean, square = 0.9 * mean + 0.1 * each, 0.999 * square + 0.001 * squares[name]
            self._moments[name] = mean, square
            weights[name] -= rate * mean / (np.sqrt(square) + 1e-8)
