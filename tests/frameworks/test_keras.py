import keras
import numpy as np
import pytest

from tunery.callbacks import KerasCallback

X = np.linspace(-1, 1, 8, dtype="float32").reshape(8, 1)


def fit(*callbacks, **options):
    model = keras.Sequential([keras.Input((1,)), keras.layers.Dense(1)])
    model.compile("sgd", "mse")
    options = {"epochs": 4, "validation_data": (X, 3 * X), "verbose": 0} | options
    return model.fit(X, 3 * X, batch_size=2, callbacks=[*callbacks, KerasCallback()], **options).history


def test_each_epoch_is_reported_under_the_number_that_keras_prints(trial):
    matrix = keras.callbacks.LambdaCallback(on_epoch_end=lambda _, logs: logs.update(matrix=np.eye(2)))
    history = fit(matrix, validation_freq=2, initial_epoch=1)

    assert trial.curve("loss") == list(zip([2, 3, 4], history["loss"], strict=True))
    assert trial.curve("val_loss") == list(zip([2, 4], history["val_loss"], strict=True))
    assert trial.curve("matrix") == []


def test_a_stop_within_an_epoch_is_validated_and_saved(trial):
    asking = keras.callbacks.LambdaCallback(on_epoch_begin=lambda epoch, _: epoch and trial.ask_to_stop())
    fit(asking, keras.callbacks.ModelCheckpoint("{epoch}.keras"))

    saved = keras.saving.load_model("2.keras")
    assert trial.steps("val_loss") == [1, 2]
    assert int(saved.optimizer.iterations) == 5
    assert trial.curve("val_loss")[-1][1] == pytest.approx(saved.evaluate(X, 3 * X, verbose=0))


def test_one_of_several_workers_does_not_offer_to_stop_itself(trial, monkeypatch):
    monkeypatch.setenv("TF_CONFIG", '{"cluster": {"worker": []}, "task": {"type": "worker", "index": 0}}')
    fit(epochs=1)

    assert (trial.stops_itself, trial.steps("loss")) == (False, [1])
