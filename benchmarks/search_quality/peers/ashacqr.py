"""Syne Tune's ASHA with quantile trees."""

from datetime import UTC, datetime

import numpy as np
from syne_tune import config_space
from syne_tune.backend.trial_status import Trial
from syne_tune.optimizer.baselines import ASHACQR
from syne_tune.optimizer.scheduler import SchedulerDecision

from benchmarks.search_quality.problem import Choice


def _domain(each):
    if isinstance(each, Choice):
        return config_space.choice(list(each.values))
    name = ("log" if each.log else "") + ("randint" if each.whole else "uniform")
    return getattr(config_space, name)(each.low, each.high)


class AshaCqr:
    def __init__(self, parameters, seed, epochs):
        np.random.seed(seed)
        space = {each.name: _domain(each) for each in parameters}
        self._scheduler = ASHACQR(space, "loss", "epoch", epochs, random_seed=seed, grace_period=3)
        self._trials = []

    def ask(self, count):
        for _ in range(count):
            self._trials.append(Trial(len(self._trials), self._scheduler.suggest().config, datetime.now(UTC)))
            self._scheduler.on_trial_add(self._trials[-1])
        configs = (each.config for each in self._trials[-count:])
        return [{name: np.asarray(value).item() for name, value in each.items()} for each in configs]

    def report(self, number, epoch, loss):
        result = {"loss": loss, "epoch": epoch}
        return self._scheduler.on_trial_result(self._trials[number], result) == SchedulerDecision.STOP

    def tell(self, number, loss):
        """It has every value already, and itself stops a trial at the last epoch."""
        self._scheduler.on_trial_remove(self._trials[number])
