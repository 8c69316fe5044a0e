"""How much each parameter matters: its total Sobol effect on a model of the results.

The effects are taken over the whole search space, not over the trials, which crowd around the best point.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from tunery_algorithms.importance.boosting import Answers, Floats, Tree, boosted
from tunery_algorithms.space import Space
from tunery_algorithms.space.arrays import canonical_rows

FEWEST_RESULTS = 8

_MOST_RESULTS = 4000
_FOLDS = 4
_CUTS = 24
_SAMPLES = 2048
_FENCE = 3.0


@dataclass(frozen=True)
class Importance:
    shares: dict[str, float]
    """By parameter, largest first. They add up to 1, or are all 0 if the results are all equal."""
    explained: float
    """The part of the variance that the model predicts in results that it has not seen, from 0 to 1."""
    results: int


def importance(space: Space, units: Sequence[Sequence[float]], losses: Sequence[float]) -> Importance | None:
    """From points of the unit cube and their finite losses. None if there are too few to say anything."""
    if len(losses) < FEWEST_RESULTS:
        return None
    generator = np.random.default_rng(0)
    kept = generator.permutation(len(losses))[:_MOST_RESULTS]
    rows, values = np.array([units[each] for each in kept]), _standardized(np.array(losses)[kept])
    shares = {each.name: 0.0 for each in space.dimensions}
    questions = _Splits(space, rows)
    if not values.any() or not len(questions.axes):
        return Importance(shares, 0.0, len(losses))

    answers = questions.answers(rows)
    trees: list[Tree] = []
    errors = values.copy()
    for fold in range(_FOLDS):
        unseen = np.arange(len(values)) % _FOLDS == fold
        model = boosted(answers[:, ~unseen], values[~unseen], generator)
        held_out = answers[:, unseen]
        errors[unseen] -= sum(tree.predict(held_out) for tree in model)
        trees += model

    effects = _total_effects(space, questions, trees, generator)
    for dimension, effect in zip(space.free, effects / (effects.sum() or 1), strict=True):
        shares[dimension.name] = float(effect)
    ranked = dict(sorted(shares.items(), key=lambda pair: -pair[1]))
    return Importance(ranked, max(0.0, 1 - float(np.mean(errors**2))), len(losses))


def _standardized(losses: Floats) -> Floats:
    """A run that diverged counts as merely very bad, or it alone would decide the answer."""
    losses = losses / (np.abs(losses).max() or 1)
    low, high = np.quantile(losses, [0.25, 0.75])
    if high > low:
        losses = np.minimum(losses, high + _FENCE * (high - low))
    if losses.min() == losses.max():
        return np.zeros_like(losses)
    losses = (losses - losses.min()) / np.ptp(losses)
    standard: Floats = (losses - losses.mean()) / losses.std()
    return standard


class _Splits:
    """Each asks whether one axis lies in an interval: below a cut, or in a category's cell."""

    def __init__(self, space: Space, rows: Floats) -> None:
        asked: list[tuple[int, float, float]] = []
        for axis, dimension in enumerate(space.free):
            seen, counts = np.unique(rows[:, axis], return_counts=True)
            if len(seen) < 2:
                continue
            if dimension.ordered:
                cuts = (seen[1:] + seen[:-1]) / 2
                if len(cuts) > _CUTS:
                    even = np.searchsorted(cuts, (np.arange(_CUTS) + 0.5) / _CUTS)
                    cuts = cuts[np.unique(np.minimum(even, len(cuts) - 1))]
                asked += [(axis, 0.0, cut) for cut in cuts]
            else:
                commonest = seen[np.argsort(-counts, kind="stable")[: 2 * _CUTS]]
                asked += [(axis, *dimension.cell(dimension.from_unit(each))) for each in commonest]
        table = np.array(asked).reshape(-1, 3)
        self.axes: NDArray[np.intp] = table[:, 0].astype(np.intp)
        self._low, self._high = table[:, 1:2], table[:, 2:3]

    def answers(self, rows: Floats) -> Answers:
        answers = np.empty((len(self.axes), len(rows)), dtype=np.bool_)
        self.answer_again(answers, rows, range(rows.shape[1]))
        return answers

    def answer_again(self, answers: Answers, rows: Floats, axes: Iterable[int]) -> None:
        for axis in axes:
            about, column = self.axes == axis, rows[:, axis]
            answers[about] = (self._low[about] <= column) & (column < self._high[about])


def _total_effects(
    space: Space, questions: _Splits, trees: Sequence[Tree], generator: np.random.Generator
) -> Floats:
    """Jansen's estimate: the mean squared change when one parameter alone is drawn afresh."""
    first, second = generator.random((2, _SAMPLES, len(space.free)))
    rows = canonical_rows(space, first)
    answers = questions.answers(rows)
    before = [tree.predict(answers) for tree in trees]
    axes_of = [set(questions.axes[list(tree.questions)].tolist()) for tree in trees]
    effects = np.zeros(len(space.free))
    for axis in range(len(effects)):
        redrawn = first.copy()
        redrawn[:, axis] = second[:, axis]
        redrawn = canonical_rows(space, redrawn)
        # A parameter also acts through those that it switches on and off.
        moved = set(np.flatnonzero((redrawn != rows).any(axis=0)).tolist())
        questions.answer_again(answers, redrawn, moved)
        change = sum(
            tree.predict(answers) - old
            for tree, old, axes in zip(trees, before, axes_of, strict=True)
            if axes & moved
        )
        effects[axis] = np.mean(np.square(change))
        questions.answer_again(answers, rows, moved)
    return effects
