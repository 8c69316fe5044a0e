"""Two models of recorded training runs from YAHPO Gym, which answer in a millisecond.

The folder is a checkout of slds-lmu/yahpo_data. A loss is one less the accuracy, unless it is a log loss.
"""

import json
from dataclasses import replace
from functools import cache

import numpy as np
import onnxruntime

from benchmarks.search_quality.problem import Choice, Number, Outcome, Problem, Training


class Surrogate:
    def __init__(self, folder, categories, numbers, fixed):
        """The inputs are listed in the model's order. The first category is the task."""
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        self._session = onnxruntime.InferenceSession(folder / "model.onnx", options)
        self._codes = json.loads((folder / "encoding.json").read_text())
        self._categories, self._numbers, self._fixed = categories, numbers, fixed
        space = json.loads((folder / "config_space.json").read_text())
        conditions = {
            each["child"]: (each["parent"], tuple(each.get("values") or [each["value"]]))
            for each in space["conditions"]
        }
        entries = {each["name"]: each for each in space["hyperparameters"]}
        self.tasks = sorted(entries[categories[0]]["choices"], key=int)
        self.parameters = [Choice(name, tuple(entries[name]["choices"])) for name in categories[1:]] + [
            replace(_number(entries[name]), when=conditions.get(name))
            for name in numbers
            if name not in fixed
        ]

    def predict(self, task, point, **along):
        """A row of outputs for each value of the input that is given as a sequence, or else one row."""
        values = {self._categories[0]: task} | self._fixed | point | along
        for each in self.parameters:
            if isinstance(each, Number) and each.when and values[each.when[0]] not in each.when[1]:
                values[each.name] = 0
        numbers = np.column_stack(np.broadcast_arrays(*(values[name] for name in self._numbers)))
        codes = np.tile([self._codes[name][values[name]] for name in self._categories], (len(numbers), 1))
        inputs = {"x_cat": codes.astype(np.int32), "x_cont": numbers.astype(np.float32)}
        return self._session.run(None, inputs)[0].astype(float)


def _number(entry):
    return Number(entry["name"], entry["lower"], entry["upper"], entry["log"], entry["type"] == "uniform_int")


class Lcbench:
    """A feed-forward network on 34 data sets, judged by its validation accuracy."""

    _EPOCHS = 52
    _NUMBERS = "epoch batch_size learning_rate momentum weight_decay num_layers max_units max_dropout"

    def __init__(self, folder):
        fixed = {"epoch": self._EPOCHS}
        self._model = Surrogate(folder / "lcbench", ["OpenML_task_id"], self._NUMBERS.split(), fixed)
        self.tasks = self._model.tasks

    def _losses(self, task, point, **along):
        return (1 - self._model.predict(task, point, **along)[:, 1] / 100).tolist()

    def final(self, task, seed):
        return Problem(self._model.parameters, lambda point: Outcome(*self._losses(task, point) * 2))

    def curves(self, task, seed):
        epochs = np.arange(1, self._EPOCHS + 1)
        return Training(
            self._model.parameters, len(epochs), lambda point: iter(self._losses(task, point, epoch=epochs))
        )


class Xgboost:
    """XGBoost on 119 data sets: its accuracy at the end, or its log loss after every 10 of 300 rounds."""

    _ROUNDS = np.arange(10, 301, 10)
    _CATEGORIES = "task_id booster num.impute.selected.cpo"
    _NUMBERS = (
        "nrounds eta gamma lambda alpha subsample max_depth min_child_weight colsample_bytree "
        "colsample_bylevel rate_drop skip_drop trainsize repl"
    )

    def __init__(self, folder):
        inputs, fixed = (self._CATEGORIES.split(), self._NUMBERS.split()), {"trainsize": 1, "repl": 10}
        self._model = Surrogate(folder / "rbv2_xgboost", *inputs, fixed)
        self.tasks = self._model.tasks

    def final(self, task, seed):
        def evaluate(point):
            loss = 1 - self._model.predict(task, point)[0, 0].item()
            return Outcome(loss, loss)

        return Problem(self._model.parameters, evaluate)

    def curves(self, task, seed):
        return Training(
            [each for each in self._model.parameters if each.name != "nrounds"],
            len(self._ROUNDS),
            lambda point: iter(self._model.predict(task, point, nrounds=self._ROUNDS)[:, 5].tolist()),
        )


@cache
def surrogate_families(folder):
    return {"lcbench": Lcbench(folder), "xgboost": Xgboost(folder)}
