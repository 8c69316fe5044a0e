"""The callback for the `Trainer` of Transformers."""

from __future__ import annotations

from typing import Any

from accelerate.utils import broadcast_object_list
from transformers import TrainerCallback

from ..trial.evaluations import report_outside_training, report_training
from ..trial.stop_request import StopRequest


def _from_leader(value: bool) -> bool:
    return bool(broadcast_object_list([value])[0])


class TransformersCallback(TrainerCallback):  # type: ignore[misc]
    """Reports what the trainer logs, at `state.global_step`."""

    _is_training = False

    def on_train_begin(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        self._stop = StopRequest(state.is_world_process_zero, _from_leader)
        self._is_training = True

    def on_train_end(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        self._is_training = False

    def on_step_end(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        if self._stop.has_come():
            control.should_training_stop = True
            # As at the last step. What is done by epoch follows by itself.
            control.should_evaluate |= args.eval_strategy == "steps"
            control.should_save |= args.save_strategy == "steps"

    def on_log(self, args: Any, state: Any, control: Any, logs: Any, **_: Any) -> None:
        if not state.is_world_process_zero:
            return
        if not self._is_training:
            report_outside_training(logs)
        elif state.global_step:  # Before the first step it is the sanity check of `eval_on_start`.
            report_training(logs, step=state.global_step, epoch=state.epoch)

    def on_predict(self, args: Any, state: Any, control: Any, metrics: Any, **_: Any) -> None:
        self.on_log(args, state, control, metrics)
