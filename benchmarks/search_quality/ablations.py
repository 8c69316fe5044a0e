"""What each idea contributes: the engine beside itself with one part taken out, or one added."""

import sys
from dataclasses import replace
from functools import cached_property, partial

import numpy as np

from benchmarks.search_quality.comparison import Pair, Tally, within
from benchmarks.search_quality.ours import InProcess
from tunery_algorithms.samplers.bayesian.gp.acquisition import log_chance_below
from tunery_algorithms.samplers.bayesian.gp.engine import Engine
from tunery_algorithms.samplers.bayesian.gp.fitting import fit
from tunery_algorithms.samplers.bayesian.gp.recipe import RECIPE
from tunery_algorithms.samplers.bayesian.gp.warping import Targets, gaps
from tunery_algorithms.samplers.tpe.parzen_engine import propose
from tunery_algorithms.space.neighbours import outward_from

_WHOLE = "as-shipped"
_GROUPS = ("all", "real", "BBOB")


class WithFailureModel(Engine):
    """Failures stay out of the model of the loss. A second model gives each row's chance of success."""

    @cached_property
    def _data(self):
        rows, losses = self._results
        return rows, gaps(losses)

    @cached_property
    def _failure_model(self):
        rows, _ = self._results
        labels = np.append(np.zeros(len(rows)), np.ones(len(self._failed)))
        return fit(np.vstack([rows, self._failed]), Targets.plain(labels), self._cube.categorical)

    def _acquisition_score(self, model, margin):
        if not len(self._failed):
            return super()._acquisition_score(model, margin)
        # Otherwise the doubt that remains where trials fail would draw the search back.
        unpromising = np.maximum(model.predict(self._failed)[0], np.median(model.targets))
        worth = super()._acquisition_score(model.fantasize(self._failed, unpromising), margin)

        def score(rows):
            mean, deviation = self._failure_model.predict(rows)
            return worth(rows) + 2 * log_chance_below(
                mean, np.hypot(deviation, self._failure_model.noise), 0.5
            )

        return score


class WithTpe(Engine):
    """After ten results, a fifth of the points are those of the multivariate TPE."""

    def candidates(self, index, rng, pending):
        space, history, own = self._search.space, self._history, self._search.stream("portfolio", index)
        if len(history.results) < 10 or own.random() > 0.2:
            return super().candidates(index, rng, pending)
        avoided, seed = [*history.failures, *pending], own.getrandbits(32)
        point = propose(space, history.results, avoided, seed=seed, candidates=24, multivariate=True)
        return outward_from(point, space, own)


def _with(**changes):
    return partial(Engine, recipe=replace(RECIPE, **changes))


VARIANTS = {
    "without-trends": _with(log_trend=-30),
    "with-even-noise": _with(noise_slope=0),
    "without-early-phase": _with(early_results=0),
    "without-exploration": _with(early_exploration=1, exploration=1),
    "with-short-lengthscales": _with(lengthscale=0.2),
    "without-input-warping": _with(warp_spread=0),
    "without-trust-region": _with(local_share=0),
    "with-failure-model": WithFailureModel,
    "with-tpe-portfolio": WithTpe,
    "without-detours": _with(detour_share=0),
    "without-margin": _with(margin=0),
}


def _concerned(name, cases):
    """Where no trial fails, a model of failure changes nothing."""
    return [case for case in cases if name != "with-failure-model" or case.trait == "failing"]


def run(traces, cases, names):
    for name in names:
        for case in _concerned(name, cases):
            print(name, case, file=sys.stderr)
            traces.ensure(_WHOLE, partial(InProcess, Engine), case)
            traces.ensure(name, partial(InProcess, VARIANTS[name]), case)


def table(traces, cases, names):
    """Markdown. The brackets hold 95% intervals."""
    rows = [["The engine ends better than itself", *_GROUPS], ["---"] * (len(_GROUPS) + 1)]
    for name in names:
        pairs = [
            Pair(case, whole, changed)
            for case in _concerned(name, cases)
            if (whole := traces.get(_WHOLE, case)) and (changed := traces.get(name, case))
        ]
        rows.append([name.replace("-", " "), *(str(Tally.of(within(group, pairs))) for group in _GROUPS)])
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)
