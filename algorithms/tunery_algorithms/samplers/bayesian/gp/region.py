"""The trust region: the surroundings of the best result, with a model of their own.

One kernel and one warp cannot suit both a cliff far away and the floor of the valley.
"""

from dataclasses import replace
from random import Random

import numpy as np

from tunery_algorithms.samplers.bayesian.gp.cube import Array, Mask
from tunery_algorithms.samplers.bayesian.gp.fitting import fit
from tunery_algorithms.samplers.bayesian.gp.maximizer import Box
from tunery_algorithms.samplers.bayesian.gp.model import Model
from tunery_algorithms.samplers.bayesian.gp.recipe import Recipe
from tunery_algorithms.samplers.bayesian.gp.warping import gaps, warped

_FEWEST_ROWS = 10
_LENGTHSCALE = 0.22
_REACH = 0.2
_REACH_SPREAD = 0.8
_SHAPES = (0.3, 3)


class Region:
    """Made from the model of the whole space, and how far each of its rows is behind the best."""

    def __init__(self, whole: Model, behind: Array, recipe: Recipe) -> None:
        self._whole = whole
        self._centre = whole.rows[behind.argmin()]
        count = max(_FEWEST_ROWS + len(self._centre), len(behind) // 2)
        self._near = np.zeros(len(behind), dtype=bool)
        self._near[np.argsort(whole.squares(self._centre[None])[0], kind="stable")[:count]] = True
        targets = warped(gaps(behind[self._near]), recipe)
        finer = replace(recipe, lengthscale=_LENGTHSCALE)
        self.model = fit(whole.rows[self._near], targets, whole.kernel.categorical, finer)

    def box(self, rng: Random) -> Box:
        """Longest where the results change least. Its size is drawn, since a request has no memory."""
        kernel = self.model.kernel
        shape = (kernel.lengthscales / np.exp(np.log(kernel.lengthscales).mean())).clip(*_SHAPES)
        reach = np.where(kernel.categorical, 1, _REACH * rng.lognormvariate(0, _REACH_SPREAD) * shape)
        return (self._centre - reach).clip(0, 1), (self._centre + reach).clip(0, 1)

    def outside(self, rows: Array) -> Mask:
        """Whether a row's nearest result is one that the model lacks. It would go there again and again."""
        lacking: Mask = ~self._near[self._whole.squares(rows).argmin(axis=1)]
        return lacking
