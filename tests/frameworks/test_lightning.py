import os
import signal
import subprocess
import sys

import lightning.pytorch
import pytest
import pytorch_lightning
import torch
from torch.utils.data import DataLoader

from tunery.callbacks import LightningCallback

DATA = torch.linspace(-1, 1, 8).reshape(8, 1)
QUIET = {"logger": False, "enable_progress_bar": False, "enable_model_summary": False}


def module(package=lightning.pytorch, at_step=lambda step: None):
    class Model(package.LightningModule):
        def __init__(self):
            super().__init__()
            self.layer = torch.nn.Linear(1, 1)

        def loss(self, batch):
            return (self.layer(batch) - 3 * batch).square().mean()

        def training_step(self, batch, _):
            at_step(self.global_step)
            self.log("train_loss", loss := self.loss(batch), on_step=False, on_epoch=True)
            return loss

        def on_train_epoch_end(self):
            self.log("late", float(self.current_epoch))

        def validation_step(self, batch, _):
            self.log_dict({"val_loss": self.loss(batch), "constant": 1.0})

        def test_step(self, batch, index):
            self.log("test_loss", self.loss(batch))

        def configure_optimizers(self):
            return torch.optim.SGD(self.parameters(), 0.05)

    return Model()


def fit(model, package=lightning.pytorch, workers=0, **options):
    """An epoch has four steps."""
    trainer = package.Trainer(callbacks=[LightningCallback()], **QUIET | {"max_epochs": 3} | options)
    trainer.fit(model, DataLoader(DATA, 2, num_workers=workers), DataLoader(DATA, 8))
    return trainer


@pytest.mark.parametrize("package", [lightning.pytorch, pytorch_lightning], ids=lambda each: each.__name__)
def test_each_epoch_is_one_report_and_the_sanity_check_is_none(trial, package):
    model = module(package)
    fit(model, package)

    *_, last = reports = trial.reports()[1:]
    assert [(each["step"], each["epoch"], each["late"]) for each in reports] == [
        (4, 0, 0),
        (8, 1, 1),
        (12, 2, 2),
    ]
    assert last.keys() == {"step", "epoch", "late", "train_loss", "val_loss", "constant"}
    assert last["val_loss"] == pytest.approx(model.loss(DATA).item())


@pytest.mark.parametrize(
    ("options", "steps"),
    [
        ({"val_check_interval": 0.5}, [2, 4, 6, 8, 10, 12]),
        ({"val_check_interval": 3}, [3, 7, 11]),
        ({"check_val_every_n_epoch": 2}, [8]),
        ({"limit_val_batches": 0}, []),
    ],
)
def test_a_value_is_reported_once_where_it_was_measured(trial, options, steps):
    fit(module(), **options)

    assert trial.steps("val_loss") == trial.steps("constant") == steps
    assert trial.steps("train_loss") == trial.steps("late") == [4, 8, 12]


def test_testing_adds_its_metrics_and_validating_again_adds_no_evaluation(trial):
    trainer = fit(model := module())
    trainer.validate(model, DataLoader(DATA / 2, 8), verbose=False)
    trainer.test(model, DataLoader(DATA, 8), verbose=False)

    assert (trial.steps("val_loss"), trial.steps("test_loss")) == ([4, 8, 12], [None])


def test_a_stop_within_an_epoch_is_validated_and_saved(trial):
    model = module(at_step=lambda step: step == 5 and trial.ask_to_stop())
    trainer = fit(model, workers=1)

    assert trial.stops_itself
    assert trial.steps("val_loss") == [4, 6]
    model.load_state_dict(torch.load(trainer.checkpoint_callback.best_model_path)["state_dict"])
    assert trial.curve("val_loss")[-1][1] == pytest.approx(model.loss(DATA).item())


def test_sigterm_is_not_taken_for_the_end_of_training(trial):
    handler = signal.getsignal(signal.SIGTERM)
    with pytest.raises(SystemExit) as ended:
        fit(module(at_step=lambda step: step == 7 and os.kill(os.getpid(), signal.SIGTERM)))
    signal.signal(signal.SIGTERM, handler)

    assert ended.value.code == 143
    assert trial.steps("val_loss") == [4, 8]


def test_outside_a_trial_it_does_nothing(trial, monkeypatch, capsys):
    for name in trial.env:
        monkeypatch.delenv(name)

    assert fit(module()).global_step == 12
    assert "val_loss" not in capsys.readouterr().out


TWO_RANKS = """
import os, lightning, torch, tunery
from lightning.pytorch.demos.boring_classes import BoringModel

class Model(BoringModel):
    def on_train_batch_start(self, *_):
        if self.global_step == 5 and self.global_rank == 0:
            os.truncate(os.environ["TUNERY_STOP_FILE"], 1)

    def validation_step(self, batch, _):
        self.log("rank", float(self.global_rank), sync_dist=True)

if os.environ.get("LOCAL_RANK") == "1":
    del os.environ["TUNERY_STOP_FILE"]
trainer = lightning.Trainer(
    devices=2, strategy="ddp", limit_train_batches=4, callbacks=[tunery.callbacks.LightningCallback()]
)
trainer.fit(Model())
open(f"rank-{trainer.global_rank}-step-{trainer.global_step}", "w").close()
trainer.strategy.barrier()
"""


def test_two_ranks_stop_at_one_step_although_only_the_first_is_asked(trial):
    (trial.folder / "train.py").write_text(TWO_RANKS)
    subprocess.run([sys.executable, "train.py"], check=True)

    assert sorted(each.name for each in trial.folder.glob("rank-*")) == ["rank-0-step-6", "rank-1-step-6"]
    assert trial.curve("rank") == [(4, 0.5), (6, 0.5)]
    assert [each.name for each in trial.folder.rglob("*.ckpt")] == ["epoch=1-step=6.ckpt"]
