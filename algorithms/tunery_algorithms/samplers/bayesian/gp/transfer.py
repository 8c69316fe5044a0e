"""What a warm start teaches, given that each of its sources may have run on other data."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from itertools import takewhile

import numpy as np
from scipy.special import ndtri

from tunery_algorithms.history import Result
from tunery_algorithms.samplers.bayesian.gp import subset
from tunery_algorithms.samplers.bayesian.gp.cube import Array, Cube
from tunery_algorithms.samplers.bayesian.gp.fitting import fit
from tunery_algorithms.samplers.bayesian.gp.model import Model
from tunery_algorithms.samplers.bayesian.gp.outcomes import Outcomes
from tunery_algorithms.samplers.bayesian.gp.warping import gaps, normal_scores, pessimistic

_FEWEST_JUDGED = 5
# In deviations of a prediction.
_FAR = 3.0
_MOST_ERROR = 1.5
_MOST_BIAS = 2.5
# Of the weights around their prior, and of what they leave unexplained, in deviations of the targets.
_WEIGHT_DEVIATION = 0.7
_RESIDUAL_DEVIATION = 0.7
# For each so many results beyond the first so many, the weights are multiplied by the sources' correlation.
_FADING_RESULTS = 5


class Source:
    """The results of one earlier experiment, file or study, and a model of their order."""

    def __init__(self, cube: Cube, results: Sequence[Result]) -> None:
        self._cube = cube
        self.units = [each.unit for each in results]
        self.losses = np.array([each.loss for each in results])

    @cached_property
    def model(self) -> Model:
        kept = subset.chosen(self.losses)
        rows = self._cube.observed([self.units[position] for position in kept])
        return fit(rows, normal_scores(gaps(self.losses[kept])), self._cube.categorical)

    def predicts_values(self, rows: Array, losses: Array) -> bool:
        """Whether these results are as it expects them, as they are when the task is the same."""
        mean, deviation = self.model.predict(rows)
        errors = ((self._scores(losses) - mean) / np.hypot(deviation, self.model.noise)).clip(-_FAR, _FAR)
        bias = abs(errors.sum()) / len(errors) ** 0.5
        return bool(np.sqrt(np.mean(errors**2)) < _MOST_ERROR and bias < _MOST_BIAS)

    def _scores(self, losses: Array) -> Array:
        """The normal scores of these losses among its own. Beyond its best and worst they go on evenly."""
        behind = gaps(np.append(self.losses[subset.chosen(self.losses)], losses))
        own, others = np.sort(behind[: -len(losses)]), behind[-len(losses) :]
        spread = (np.median(own) - own[0]) / -ndtri(0.25 / len(own)) + 1e-12
        beyond = (others - others.clip(own[0], own[-1])) / spread
        scores: Array = np.interp(others, own, np.sort(self.model.targets)) + beyond
        return scores


def with_warm_start(cube: Cube, own: Outcomes, results: Sequence[Result]) -> tuple[Outcomes, list[Source]]:
    """The outcomes with those of the sources that ran the same task, and the sources that did not.

    Until there is an outcome to tell them by, all are taken, each on a scale of its own.
    """
    by_source = defaultdict(list)
    for each in takewhile(lambda each: each.trial.source is not None, results):
        by_source[each.trial.source].append(each)
    if not by_source:
        return own, []
    rows, losses = cube.observed(own.units[-subset.MOST_ROWS :]), np.array(own.losses[-subset.MOST_ROWS :])
    taken, others = Outcomes([], [], own.running), []
    for source in (Source(cube, each) for each in by_source.values()):
        if own.losses and len(source.losses) >= _FEWEST_JUDGED and not source.predicts_values(rows, losses):
            others.append(source)
        else:
            taken.units.extend(source.units)
            taken.losses.extend(source.losses if own.losses else gaps(source.losses))
    return Outcomes(taken.units + own.units, taken.losses + own.losses, own.running), others


def guided(model: Model, sources: Sequence[Source]) -> Model:
    """The model with the sources' predictions for its prior mean, each weighted by how well it predicts."""
    rows, targets = model.rows, model.targets
    predictions = np.column_stack([each.model.predict(rows)[0] for each in sources])
    centred, centred_targets = predictions - predictions.mean(axis=0), targets - targets.mean()
    weights = _weights(centred, centred_targets)
    weights *= _share_kept(centred @ weights, centred_targets)
    useful = [(weight, each.model) for weight, each in zip(weights, sources, strict=True) if weight]
    if not useful:
        return model

    def prior_mean(places: Array) -> Array:
        return sum((weight * each.predict(places)[0] for weight, each in useful), np.zeros(len(places)))

    expected = predictions @ weights
    unexplained = replace(pessimistic(targets - expected), noise_factors=model.noise_factors)
    rest = fit(rows, unexplained, model.kernel.categorical)
    return Model(rest.kernel, rows, rest.targets + expected, rest.scale, prior_mean, model.noise_factors)


def _share_kept(prediction: Array, targets: Array) -> float:
    """The more results there are, the better it must predict. A half truth helps at first, then misleads."""
    norms = np.linalg.norm(prediction) * np.linalg.norm(targets)
    correlation = max(0.0, float(prediction @ targets / norms)) if norms else 1.0
    return float(correlation ** max(0, len(targets) / _FADING_RESULTS - 1))


def _weights(predictions: Array, targets: Array) -> Array:
    """Ridge regression around equal weights. A source that orders the results backwards gets none."""
    count = predictions.shape[1]
    stiffness = count * (_RESIDUAL_DEVIATION / _WEIGHT_DEVIATION) ** 2
    normal = predictions.T @ predictions + stiffness * np.eye(count)
    weights: Array = np.linalg.solve(normal, predictions.T @ targets + stiffness / count).clip(min=0)
    return weights
