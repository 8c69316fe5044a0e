import subprocess
import sys

import pytest
import torch
from transformers import Trainer, TrainingArguments

from tests.support.processes import free_port
from tunery.callbacks import TransformersCallback

DATA = [{"x": torch.tensor([each]), "labels": torch.tensor([3 * each])} for each in torch.linspace(-1, 1, 8)]


class Model(torch.nn.Module):
    def __init__(self, at_batch):
        super().__init__()
        self.layer, self.at_batch, self.batches = torch.nn.Linear(1, 1), at_batch, 0

    def forward(self, x, labels):
        if self.training:
            self.batches += 1
            self.at_batch(self.batches)
        return {"loss": (self.layer(x) - labels).square().mean(), "logits": self.layer(x)}


def trained(at_batch=lambda number: None, **options):
    """An epoch has four steps."""
    defaults = {"eval_strategy": "epoch", "save_strategy": "epoch", "per_device_train_batch_size": 2}
    trainer = Trainer(
        Model(at_batch),
        TrainingArguments("out", use_cpu=True, disable_tqdm=True, learning_rate=0.1, **defaults | options),
        train_dataset=DATA,
        eval_dataset=DATA,
        compute_metrics=lambda _: {"classes": [0.5, 0.25], "kind": "text"},
        callbacks=[TransformersCallback()],
    )
    trainer.train()
    return trainer


def test_evaluations_and_logs_have_their_steps_and_the_sanity_check_is_left_out(trial):
    trainer = trained(eval_on_start=True, logging_steps=5)

    history = [(each["step"], each["eval_loss"]) for each in trainer.state.log_history if "eval_loss" in each]
    assert trial.curve("eval_loss") == history[1:]
    assert (trial.steps("eval_loss"), trial.steps("loss")) == ([4, 8, 12], [5, 10])
    assert trial.curve("eval_classes") == trial.curve("eval_kind") == []


def test_evaluating_another_set_after_training_adds_no_evaluation(trial):
    trainer = trained()
    trainer.evaluate(DATA[3:5])
    trainer.predict(DATA)

    assert (trial.steps("eval_loss"), trial.steps("test_loss")) == ([4, 8, 12], [None])


def test_a_program_that_evaluates_only_at_its_end_has_that_evaluation(trial):
    loss = trained(eval_strategy="no", save_strategy="no").evaluate()["eval_loss"]

    assert trial.curve("eval_loss") == [(None, loss)]


@pytest.mark.parametrize("strategy", ["epoch", "steps"])
def test_a_stop_is_evaluated_and_saved(trial, strategy):
    options = {"eval_strategy": strategy, "save_strategy": strategy, "eval_steps": 4, "save_steps": 4}
    trained(lambda number: number == 6 and trial.ask_to_stop(), **options)

    assert trial.steps("eval_loss") == [4, 6]
    assert sorted(each.name for each in trial.folder.glob("out/*")) == ["checkpoint-4", "checkpoint-6"]


TWO_RANKS = """
import os, torch, transformers, tunery

class Model(torch.nn.Linear):
    def forward(self, x, labels):
        if trainer.state.global_step == 5 and os.environ["RANK"] == "0":
            os.truncate(os.environ["TUNERY_STOP_FILE"], 1)
        return {"loss": (super().forward(x) - labels).square().mean()}

if os.environ["RANK"] == "1":
    del os.environ["TUNERY_STOP_FILE"]
data = [{"x": torch.ones(1), "labels": torch.ones(1)}] * 64
trainer = transformers.Trainer(
    Model(1, 1),
    transformers.TrainingArguments("out", use_cpu=True, ddp_backend="gloo", eval_strategy="epoch"),
    train_dataset=data,
    eval_dataset=data,
    callbacks=[tunery.callbacks.TransformersCallback()],
)
trainer.train()
open(f"rank-{os.environ['RANK']}-step-{trainer.state.global_step}", "w").close()
"""


def test_two_ranks_stop_at_one_step_although_only_the_first_is_asked(trial):
    (trial.folder / "train.py").write_text(TWO_RANKS)
    launcher = ["torch.distributed.run", "--nproc-per-node=2", f"--master-port={free_port()}"]
    subprocess.run([sys.executable, "-m", *launcher, "train.py"], check=True)

    assert sorted(each.name for each in trial.folder.glob("rank-*")) == ["rank-0-step-6", "rank-1-step-6"]
    assert trial.steps("eval_loss") == [4, 6]
    assert [each.name for each in trial.folder.glob("out/*")] == ["checkpoint-6"]
