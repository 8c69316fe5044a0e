import numpy as np

from tunery.trial.evaluations import report_outside_training, report_training


def test_only_single_numbers_are_reported(trial):
    logs = {"loss": np.float32(0.5), "matrix": np.eye(2), "text": "0.1", "none": None, "dict": {}, "step": 9}
    report_training(logs, step=3, epoch=None)
    report_training({"text": "a"}, step=4)

    assert trial.reports() == [{"step": 3, "loss": 0.5}]


def test_more_metrics_than_one_report_takes_all_get_their_step(trial):
    report_training({f"class{number}": number for number in range(250)}, step=7, epoch=1)

    assert [trial.curve(f"class{number}") for number in (0, 98, 249)] == [[(7, 0)], [(7, 98)], [(7, 249)]]


def test_a_measurement_after_training_adds_nothing_to_a_curve(trial):
    report_training({"loss": 2}, step=1)
    report_outside_training({"loss": 1, "test_loss": 3, "epoch": 1})

    assert trial.reports() == [{"step": 1, "loss": 2}, {"test_loss": 3}]


def test_outside_a_trial_nothing_is_printed(trial, monkeypatch, capsys):
    monkeypatch.delenv("TUNERY_COLLECTOR")
    report_training({"loss": 2}, step=1)

    assert capsys.readouterr().out == ""
