"""What an early stop and an interruption do to a real training, through a whole run."""

import signal
import subprocess
import sys

from tests.support.projects import state

TUNED = """
import lightgbm, numpy, time, tunery
from tunery.callbacks import LightGBMCallback

X = numpy.random.default_rng(0).normal(size=(200, 3))
Y = X.sum(axis=1)

def train(rate):
    data, settings = lightgbm.Dataset(X, Y), {"learning_rate": rate, "verbose": -1}
    rounds, callbacks = 3 if rate > 0.1 else 10**9, [LightGBMCallback(), lambda _: time.sleep(0.02)]
    model = lightgbm.train(settings, data, rounds, valid_sets=[data], callbacks=callbacks)
    model.save_model(tunery.checkpoint_dir() / "model.txt")

settings = [{"name": "min_trials_required", "value": "2"}]
result = tunery.tune(
    train,
    {"rate": [0.5, 1e-5]},
    minimize="training's l2",
    initial_points=[{"rate": 0.5}],
    max_trials=2,
    parallel=1,
    quiet=True,
    spec={"earlyStopping": {"algorithmName": "asha", "algorithmSettings": settings}},
)
for trial in result.trials:
    model = lightgbm.Booster(model_file=f"{trial.files}/checkpoint/model.txt")
    error = numpy.mean((model.predict(X) - Y) ** 2)
    print(trial.state, model.num_trees() == trial.best_step, round(error / trial.metrics["training's l2"], 4))
"""


def test_a_tuned_function_with_a_callback_goes_on_to_save_its_model(project):
    (project.folder / "search.py").write_text(TUNED)
    output = subprocess.check_output([sys.executable, "search.py"], cwd=project.folder, env=project.env)

    assert output.decode().splitlines() == ["Succeeded True 1.0", "EarlyStopped True 1.0"]


RESUMING = """
import os, time, lightning, tunery
from lightning.pytorch.callbacks import ModelCheckpoint
from lightning.pytorch.demos.boring_classes import BoringModel

class Model(BoringModel):
    def on_train_batch_start(self, *_):
        print(self.global_step, file=open("steps", "a"))
        while self.global_step == 5 and not (os.path.exists("again") or self.trainer.received_sigterm):
            time.sleep(0.02)

    def validation_step(self, batch, _):
        self.log("loss", 1 / self.global_step if self.global_step else 9.0)

callbacks = [ModelCheckpoint(tunery.checkpoint_dir(), save_last=True), tunery.callbacks.LightningCallback()]
trainer = lightning.Trainer(max_epochs=4, limit_train_batches=2, logger=False, callbacks=callbacks)
trainer.fit(Model(), ckpt_path="last")
print("finished", file=open("steps", "a"))
"""


def test_an_interrupted_training_is_not_finished_and_then_continues_its_curve(project):
    (project.folder / "train.py").write_text(RESUMING)
    template = {"command": [sys.executable, "train.py"], "readsParams": True, "resumable": True}
    with project.write(template=template, maxTrialCount=1).running() as run:
        project.wait_for_lines("steps", 6)
        run.send_signal(signal.SIGINT)
        assert run.wait() == 130
    assert project.lines("steps") == [*"012345"]
    project.touch("again")
    project.run()

    [trial] = project.trials()
    points = project.json("metrics", trial["metadata"]["name"])
    assert state(trial) == "Succeeded"
    assert project.lines("steps") == [*"012345", *"4567", "finished"]
    assert [each["step"] for each in points if each["name"] == "loss"] == [2, 4, 6, 8]
