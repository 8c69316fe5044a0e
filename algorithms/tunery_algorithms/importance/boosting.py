"""Boosted trees over yes-or-no questions: a quick model for many results, cliffs and categories.

All nodes of a tree's level ask the same question, so a level is one matrix product and a leaf is a few bits.

scikit-learn 1.9's HistGradientBoostingRegressor takes 1.4 s and 130 MiB to import, against 0.02 s and 6 MiB.
With as many trees of this depth, on Friedman's first function with 30, 200 and 2,000 results, it explained
0.52, 0.84 and 0.97 of the variance, against 0.65, 0.91 and 0.98, and took two to three times as long.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Answers = NDArray[np.bool_]
"""A row for each question, and a column for each point."""
Floats = NDArray[np.float64]

_TREES = 80
_DEPTH = 4
_RATE = 0.2
_SHRINKAGE = 1.0
_POINTS_PER_TREE = 512
_QUESTIONS_PER_TREE = 192


@dataclass(frozen=True)
class Tree:
    questions: tuple[int, ...]
    leaves: Floats

    def predict(self, answers: Answers) -> Floats:
        leaf = np.zeros(answers.shape[1], dtype=np.uint8)
        for question in self.questions:
            leaf += leaf + answers[question]
        return self.leaves[leaf]


def boosted(answers: Answers, values: Floats, generator: np.random.Generator) -> list[Tree]:
    """Trees whose predictions add up to about the values, which are to have a mean near 0."""
    residuals = values.copy()
    trees = []
    for _ in range(_TREES):
        points = _some(len(values), _POINTS_PER_TREE, generator)
        questions = _some(len(answers), _QUESTIONS_PER_TREE, generator)
        tree = _grown(answers[questions][:, points], residuals[points])
        trees.append(Tree(tuple(questions[list(tree.questions)].tolist()), tree.leaves))
        residuals -= trees[-1].predict(answers)
    return trees


def _some(count: int, most: int, generator: np.random.Generator) -> NDArray[np.int64]:
    return generator.choice(count, min(most, count - count // 4), replace=False)


def _grown(answers: Answers, residuals: Floats) -> Tree:
    count = len(residuals)
    yes = answers.astype(np.float32)
    leaf = np.zeros(count, dtype=np.intp)
    questions: list[int] = []
    explained = 0.0
    for level in range(_DEPTH):
        members = np.zeros((2, 2**level, count), dtype=np.float32)
        members[0, leaf, np.arange(count)] = 1
        members[1, leaf, np.arange(count)] = residuals
        sizes, sums = inside = members @ yes.T
        other_sizes, other_sums = members.sum(axis=2, keepdims=True) - inside
        scores = (sums**2 / (sizes + _SHRINKAGE) + other_sums**2 / (other_sizes + _SHRINKAGE)).sum(axis=0)
        best = int(scores.argmax())
        # Each new leaf explains about one point's variance by chance, and the best of many questions more.
        by_chance = (2**level + np.log(len(answers))) * (residuals @ residuals - scores[best]) / count
        if level and scores[best] - explained <= 1.5 * by_chance:
            break
        explained = scores[best]
        questions.append(best)
        leaf += leaf + answers[best]
    totals = np.bincount(leaf, residuals, minlength=2 ** len(questions))
    return Tree(tuple(questions), _RATE * totals / (np.bincount(leaf, minlength=len(totals)) + _SHRINKAGE))
