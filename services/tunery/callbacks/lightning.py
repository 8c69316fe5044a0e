"""The callback for Lightning, under either of its package names."""

from __future__ import annotations

import signal
import sys
from importlib import import_module
from importlib.util import find_spec
from typing import Any

from ..trial.context import is_trial
from ..trial.evaluations import report_outside_training, report_training
from ..trial.stop_request import StopRequest

_PACKAGES = ("lightning.pytorch", "pytorch_lightning")


def _base_classes() -> list[Any]:
    """A trainer takes only subclasses of its own package's `Callback`."""
    loaded = [name for name in _PACKAGES if name in sys.modules]
    names = loaded or [name for name in _PACKAGES if find_spec(name.partition(".")[0])] or _PACKAGES
    return [import_module(name).Callback for name in names]


class LightningCallback(*_base_classes()):  # type: ignore[misc]
    """Reports what was logged after each validation and each epoch, at `trainer.global_step`."""

    def __init__(self) -> None:
        self._seen: dict[str, object] = {}
        self._logs: dict[str, object] = {}
        self._position: dict[str, int] = {}

    def on_train_start(self, trainer: Any, *_: Any) -> None:
        self._stop = StopRequest(trainer.is_global_zero, trainer.strategy.broadcast)
        self._seen = dict(trainer.callback_metrics)

    def on_train_batch_end(self, trainer: Any, *_: Any) -> None:
        if self._stop.has_come():
            trainer.should_stop = True

    def on_validation_end(self, trainer: Any, *_: Any) -> None:
        if trainer.state.fn != "fit":
            self.on_test_end(trainer)
        elif not trainer.sanity_checking:
            self.on_train_epoch_end(trainer)

    def on_train_epoch_end(self, trainer: Any, *_: Any) -> None:
        self._position = {"step": trainer.global_step, "epoch": trainer.current_epoch}
        self._collect(trainer)

    def on_train_batch_start(self, trainer: Any, *_: Any) -> None:
        """Only now is the evaluation whole, since the module logs the end of an epoch after the callbacks."""
        if self._position:
            self._collect(trainer)
            self._report(trainer)

    on_train_epoch_start = on_train_end = on_train_batch_start

    def on_test_end(self, trainer: Any, *_: Any) -> None:
        logs = trainer.callback_metrics
        if trainer.is_global_zero:
            report_outside_training(logs)

    def on_exception(self, trainer: Any, module: Any, exception: BaseException) -> None:
        self._report(trainer)
        # After SIGTERM Lightning exits with 0, which would pass for a finished training.
        if is_trial() and trainer.received_sigterm and isinstance(exception, SystemExit):
            exception.code = 128 + signal.SIGTERM

    def _collect(self, trainer: Any) -> None:
        """Every rank reads the metrics, which may have to be reduced. An old one stays the same object."""
        seen, self._seen = self._seen, dict(trainer.callback_metrics)
        self._logs |= {name: value for name, value in self._seen.items() if value is not seen.get(name)}

    def _report(self, trainer: Any) -> None:
        logs, position, self._logs, self._position = self._logs, self._position, {}, {}
        if trainer.is_global_zero:
            report_training(logs, **position)
