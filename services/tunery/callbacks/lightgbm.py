"""The callback for LightGBM."""

from __future__ import annotations

from typing import Any

from lightgbm.callback import EarlyStopException

from ..trial.evaluations import report_training
from ..trial.stop_request import StopRequest

_MACHINE_COUNTS = ("num_machines", "num_machine")


class LightGBMCallback:
    """Reports each round's evaluations, as in `valid_0's auc`. The step is the number of rounds."""

    # After `record_evaluation`, and before `early_stopping`, which raises at the last round.
    order = 25

    def __call__(self, env: Any) -> None:
        if env.iteration == env.begin_iteration:
            # LightGBM's machines have no way to agree, so several of them are stopped by a signal.
            self._stop = StopRequest(all(int(env.params.get(name, 1)) == 1 for name in _MACHINE_COUNTS))
        results = env.evaluation_result_list or []
        logs = {f"{data}'s {metric}": value for data, metric, value, *_ in results}
        report_training(logs, step=env.iteration + 1)
        if env.iteration + 1 < env.end_iteration and self._stop.has_come():
            raise EarlyStopException(env.iteration, results)
