"""The callback for Keras."""

from __future__ import annotations

import os
import sys
from typing import Any

from keras.backend import backend
from keras.callbacks import Callback

from ..trial.evaluations import report_training
from ..trial.stop_request import StopRequest


class KerasCallback(Callback):  # type: ignore[misc]
    """Reports each epoch's logs. The step is the epoch from 1, as Keras prints it."""

    def on_train_begin(self, logs: Any = None) -> None:
        self._is_leader, is_alone = _place_in_job()
        # Keras has no way for its processes to agree, so several of them are stopped by a signal.
        self._stop = StopRequest(is_alone)

    def on_train_batch_end(self, batch: int, logs: Any = None) -> None:
        if self._stop.has_come():
            self.model.stop_training = True

    def on_epoch_end(self, epoch: int, logs: Any = None) -> None:
        if self._is_leader:
            report_training(logs or {}, step=epoch + 1, epoch=epoch + 1)


def _place_in_job() -> tuple[bool, bool]:
    """Whether this is the first process, and the only one. `report` knows the ranks but for JAX's."""
    if backend() == "jax":
        jax = sys.modules["jax"]
        return jax.process_index() == 0, jax.process_count() == 1
    torch = sys.modules.get("torch.distributed")
    has_peers = "TF_CONFIG" in os.environ or "horovod" in sys.modules
    return True, not (has_peers or (torch and torch.is_available() and torch.is_initialized()))
