"""scikit-learn models on its bundled data, kept small enough to fit in about ten milliseconds.

The seed picks the split. Error rates have plateaus, trees have steps, and gradient descent has cliffs.
"""

import warnings
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

import numpy as np
from sklearn import config_context, datasets
from sklearn.decomposition import PCA
from sklearn.ensemble import ExtraTreesClassifier, GradientBoostingRegressor, RandomForestRegressor
from sklearn.feature_selection import SelectKBest
from sklearn.kernel_approximation import Nystroem
from sklearn.linear_model import RidgeClassifier, SGDClassifier, SGDRegressor
from sklearn.neighbors import KNeighborsClassifier
from sklearn.neural_network import MLPClassifier, MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, Normalizer, StandardScaler, scale
from sklearn.svm import SVC, SVR
from sklearn.tree import DecisionTreeClassifier

from benchmarks.search_quality.problem import Number, Outcome, Problem, choice, log, whole

_TRAINING_ROWS = 250
_VALIDATION_ROWS = 600
_SCALERS = {"standard": StandardScaler, "range": MinMaxScaler, "norm": Normalizer}


def error_rate(model, x, y):
    return np.mean(model.predict(x) != y)


def squared_error(model, x, y):
    return np.mean((model.predict(x) - y) ** 2)


def brier_score(model, x, y):
    return np.mean(((model.predict_proba(x) - (y[:, None] == model.classes_)) ** 2).sum(axis=1))


def log_loss(model, x, y):
    return -np.mean(np.log(model.predict_proba(x)[np.arange(len(y)), y].clip(1e-15)))


@dataclass(frozen=True)
class Task:
    data: str
    loss: Callable
    model: Callable
    parameters: list


def _neighbours(components, whiten, **rest):
    reduction = PCA(components, whiten=whiten == "yes", svd_solver="covariance_eigh")
    return make_pipeline(reduction, KNeighborsClassifier(**rest))


def _kernel_pipeline(scaler, features, alpha, **rest):
    mapping = Nystroem(random_state=0, **rest)
    return make_pipeline(SelectKBest(k=features), _SCALERS[scaler](), mapping, RidgeClassifier(alpha))


def _network(kind):
    def build(width, layers, **rest):
        return kind(hidden_layer_sizes=[width] * layers, max_iter=5, random_state=0, **rest)

    return build


_NETWORK = [
    whole("width", 4, 64, log=True),
    whole("layers", 1, 2),
    choice("activation", "relu", "tanh", "logistic"),
    choice("solver", "sgd", "adam"),
    log("learning_rate_init", 1e-4, 1),
    log("alpha", 1e-6, 10),
    whole("batch_size", 32, 250, log=True),
    Number("momentum", 0, 0.99),
]
_DESCENT = [
    choice("penalty", "l1", "l2", "elasticnet"),
    choice("learning_rate", "constant", "invscaling", "optimal"),
    log("alpha", 1e-7, 1),
    log("eta0", 1e-5, 1),
    Number("l1_ratio", 0, 1),
    Number("power_t", 0, 1),
]
_MACHINE = [
    choice("kernel", "rbf", "poly", "sigmoid"),
    log("C", 1e-2, 1e3),
    log("gamma", 1e-5, 10),
    whole("degree", 2, 5),
    Number("coef0", -1, 1),
]
_TREE = [
    whole("max_depth", 1, 12),
    whole("min_samples_leaf", 1, 60, log=True),
    Number("max_features", 0.05, 1),
]

TUNING_TASKS = {
    "svm-digits": Task("digits", error_rate, lambda **p: SVC(max_iter=2000, **p), _MACHINE),
    "tree-cancer": Task(
        "breast_cancer",
        brier_score,
        lambda **p: DecisionTreeClassifier(random_state=0, **p),
        [
            *_TREE,
            choice("criterion", "gini", "entropy"),
            choice("splitter", "best", "random"),
            log("ccp_alpha", 1e-5, 0.3),
        ],
    ),
    "forest-diabetes": Task(
        "diabetes",
        squared_error,
        lambda **p: RandomForestRegressor(6, random_state=0, **p),
        [*_TREE, Number("max_samples", 0.1, 1), log("min_impurity_decrease", 1e-5, 0.3)],
    ),
    "network-diabetes": Task("diabetes", squared_error, _network(MLPRegressor), _NETWORK),
    "neighbours-digits": Task(
        "digits",
        brier_score,
        _neighbours,
        [
            whole("components", 2, 50),
            choice("whiten", "yes", "no"),
            whole("n_neighbors", 1, 50, log=True),
            choice("weights", "uniform", "distance"),
            choice("metric", "euclidean", "cosine"),
        ],
    ),
    "sgd-diabetes": Task(
        "diabetes",
        squared_error,
        lambda **p: SGDRegressor(max_iter=10, tol=None, random_state=0, **p),
        [*_DESCENT, choice("loss", "squared_error", "huber", "epsilon_insensitive"), log("epsilon", 1e-3, 3)],
    ),
}
HELD_OUT_TASKS = {
    "svm-diabetes": Task(
        "diabetes", squared_error, lambda **p: SVR(max_iter=2000, **p), [*_MACHINE, log("epsilon", 1e-3, 2)]
    ),
    "extra-trees-digits": Task(
        "digits",
        brier_score,
        lambda bootstrap, **p: ExtraTreesClassifier(6, bootstrap=bootstrap == "yes", random_state=0, **p),
        [*_TREE, choice("criterion", "gini", "entropy"), choice("bootstrap", "yes", "no")],
    ),
    "boosting-diabetes": Task(
        "diabetes",
        squared_error,
        lambda **p: GradientBoostingRegressor(random_state=0, **p),
        [*_TREE, whole("n_estimators", 3, 20), log("learning_rate", 1e-2, 2), Number("subsample", 0.2, 1)],
    ),
    "network-digits": Task("digits", log_loss, _network(MLPClassifier), _NETWORK),
    "kernel-pipeline-cancer": Task(
        "breast_cancer",
        lambda model, x, y: np.mean(np.maximum(0, 1 - (2 * y - 1) * model.decision_function(x)) ** 2),
        _kernel_pipeline,
        [
            choice("scaler", *_SCALERS),
            choice("kernel", "rbf", "laplacian", "poly"),
            whole("features", 2, 30),
            whole("n_components", 5, 60),
            log("gamma", 1e-4, 100),
            log("alpha", 1e-6, 100),
        ],
    ),
    "sgd-digits": Task(
        "digits",
        error_rate,
        lambda **p: SGDClassifier(max_iter=3, tol=None, random_state=0, **p),
        [*_DESCENT, choice("loss", "hinge", "log_loss", "modified_huber", "perceptron")],
    ),
}


@cache
def data(name):
    x, y = getattr(datasets, f"load_{name}")(return_X_y=True)
    if name == "digits":
        return x / 16, y
    return scale(x), scale(y) if name == "diabetes" else y


def fitted(name, seed):
    task = (TUNING_TASKS | HELD_OUT_TASKS)[name]
    x, y = data(task.data)
    order = np.random.default_rng(seed).permutation(len(y))
    training, validation = order[:_TRAINING_ROWS], order[_TRAINING_ROWS:][:_VALIDATION_ROWS]

    def evaluate(point):
        with warnings.catch_warnings(action="ignore"), config_context(skip_parameter_validation=True):
            try:
                model = task.model(**point).fit(x[training], y[training])
                loss = float(task.loss(model, x[validation], y[validation]))
            except ValueError as error:
                if not any(sign in str(error) for sign in ("finite", "overflow", "NaN")):
                    raise
                return None
        return Outcome(loss, loss) if np.isfinite(loss) else None

    return Problem(task.parameters, evaluate)
