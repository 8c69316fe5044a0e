"""The callback for XGBoost."""

from __future__ import annotations

from typing import Any

from xgboost import collective
from xgboost.callback import TrainingCallback

from ..trial.evaluations import report_training
from ..trial.stop_request import StopRequest


def _from_leader(value: bool) -> bool:
    return bool(collective.broadcast(value, 0))


class XGBoostCallback(TrainingCallback):  # type: ignore[misc]
    """Reports each round's evaluations, as in `validation_0-logloss`. The step is the number of rounds."""

    def __getstate__(self) -> None:
        """A pickled estimator holds its callbacks, and is to keep nothing of the trial."""

    def before_training(self, model: Any) -> Any:
        self._stop = StopRequest(collective.get_rank() == 0, _from_leader)
        return model

    def before_iteration(self, model: Any, epoch: int, evals_log: Any) -> bool:
        """A stop after a round would hide that round from the callbacks that come after this one."""
        return epoch > 0 and self._stop.has_come()

    def after_iteration(self, model: Any, epoch: int, evals_log: Any) -> bool:
        if collective.get_rank() == 0:
            logs = {
                # Cross-validation gives the mean and the standard deviation.
                f"{data}-{metric}": values[-1][0] if isinstance(values[-1], tuple) else values[-1]
                for data, metrics in evals_log.items()
                for metric, values in metrics.items()
            }
            report_training(logs, step=model.num_boosted_rounds())
        return False
