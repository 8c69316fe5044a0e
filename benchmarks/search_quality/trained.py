"""Networks and boosted trees that really train, each in about 50 ms. The seed picks the split."""

from dataclasses import dataclass

import lightgbm
import numpy as np
from sklearn import datasets
from sklearn.preprocessing import scale

from benchmarks.search_quality import real
from benchmarks.search_quality.network import ADAM, SGD, network_outputs
from benchmarks.search_quality.problem import Number, Training, log, whole

_TRAINING_ROWS = 500
_VALIDATION_ROWS = 700
_ROWS = _TRAINING_ROWS + _VALIDATION_ROWS
_TREES_IN_AN_EPOCH = 4
_TREES = [
    log("learning_rate", 5e-3, 1),
    whole("num_leaves", 2, 32, log=True),
    whole("min_data_in_leaf", 2, 100, log=True),
    Number("feature_fraction", 0.1, 1),
    Number("bagging_fraction", 0.2, 1),
    log("lambda_l1", 1e-3, 30),
    log("lambda_l2", 1e-3, 300),
]


@dataclass(frozen=True)
class Split:
    x: np.ndarray
    y: np.ndarray
    validation_x: np.ndarray
    validation_y: np.ndarray
    classes: int
    """0 for a regression."""


def _friedman():
    x, y = datasets.make_friedman1(_ROWS, noise=1, random_state=0)
    return scale(x), scale(y)


def _clusters(classes):
    x, y = datasets.make_classification(
        _ROWS, 16, n_informative=8, n_classes=classes, n_clusters_per_class=3, flip_y=0.03, random_state=0
    )
    return scale(x), y


def _shell():
    x, y = datasets.make_hastie_10_2(_ROWS, random_state=0)
    return x, (y > 0).astype(int)


def _high_digits():
    x, y = real.data("digits")
    return x[:, ::2], (y > 4).astype(int)


def _tree_outputs(point, split, epochs, seed):
    settings = {"objective": "binary" if split.classes else "l2", "bagging_freq": 1, "max_bin": 31}
    settings |= {"num_threads": 1, "verbose": -1, "force_col_wise": True, "seed": seed} | point
    booster = lightgbm.Booster(settings, lightgbm.Dataset(split.x, split.y, params=settings))
    scores, trees = np.zeros(len(split.validation_x)), 0
    for _ in range(epochs):
        for _ in range(_TREES_IN_AN_EPOCH):
            booster.update()
        # A round that finds no split adds no tree.
        if booster.num_trees() > trees:
            scores += booster.predict(split.validation_x, trees, -1, raw_score=True, num_threads=1)
            trees = booster.num_trees()
        chances = (1 + np.tanh(scores / 2)) / 2
        yield np.column_stack([1 - chances, chances]) if split.classes else scores[:, None]


def _error_rate(outputs, y):
    return np.mean(outputs.argmax(axis=1) != y)


def _log_loss(outputs, y):
    return -np.mean(np.log(outputs[np.arange(len(y)), y].clip(1e-15)))


def _squared_error(outputs, y):
    return np.mean((outputs[:, 0] - y) ** 2)


# As with the surrogates, those at even positions are for tuning.
_TASKS = {
    "sgd-digits": (network_outputs, SGD, 27, lambda: real.data("digits"), _log_loss),
    "adam-digits": (network_outputs, ADAM, 30, lambda: real.data("digits"), _error_rate),
    "trees-friedman": (_tree_outputs, _TREES, 25, _friedman, _squared_error),
    "trees-digits": (_tree_outputs, _TREES, 25, _high_digits, _log_loss),
    "adam-clusters": (network_outputs, ADAM, 40, lambda: _clusters(3), _error_rate),
    "sgd-friedman": (network_outputs, SGD, 40, _friedman, _squared_error),
    "trees-clusters": (_tree_outputs, _TREES, 16, lambda: _clusters(2), _log_loss),
    "trees-shell": (_tree_outputs, _TREES, 20, _shell, _log_loss),
}


class Trained:
    tasks = tuple(_TASKS)

    def final(self, task, seed):
        return self.curves(task, seed).to_the_end()

    def curves(self, task, seed):
        model, parameters, epochs, load, loss = _TASKS[task]
        x, y = load()
        order = np.random.default_rng(seed).permutation(len(y))
        training, validation = order[:_TRAINING_ROWS], order[_TRAINING_ROWS:_ROWS]
        classes = 0 if loss is _squared_error else y.max() + 1
        split = Split(x[training], y[training], x[validation], y[validation], classes)

        def train(point):
            for outputs in model(point, split, epochs, seed):
                if not np.isfinite(outputs).all():
                    return
                yield float(loss(outputs, split.validation_y))

        return Training(parameters, epochs, train)
