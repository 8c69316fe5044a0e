import sys

from tests.support.projects import state
from tests.support.waiting import wait_until
from tunery.trial.stop_request import STOP_FILE, StopRequest

PROGRAM = """
import os, time, tunery
from tunery.trial.stop_request import StopRequest

def wait(condition):
    while not condition():
        time.sleep(0.02)

stop = StopRequest()
try:
    os.mkdir("slow")
except FileExistsError:
    wait(lambda: os.path.exists("reported"))
    losses = (2, 1)
else:
    losses = (9, 8)
for loss in losses:
    tunery.report(loss=loss)
if loss == 8:
    open("reported", "w").close()
    wait(stop.has_come)
    open("asked", "w").close()
    wait(lambda: os.path.exists("saved"))
    tunery.report(loss=7)
"""


def test_a_trial_without_the_file_does_not_offer_to_stop_itself(trial, monkeypatch):
    monkeypatch.setenv(STOP_FILE, str(trial.folder / "not-mounted"))

    assert not StopRequest().has_come()
    assert not trial.stops_itself


def test_other_ranks_take_the_answers_of_rank_0(trial):
    sent = []
    leader = StopRequest(True, lambda value: sent.append(value) or value)
    other = StopRequest(False, lambda _: sent.pop())

    assert not leader.has_come()
    trial.ask_to_stop()
    assert [other.has_come(), leader.has_come(), other.has_come()] == [False, True, True]


def asked_trial(project):
    settings = {"min_trials_required": "1", "start_step": "2"}
    stopping = {
        "algorithmName": "medianstop",
        "algorithmSettings": [{"name": name, "value": value} for name, value in settings.items()],
    }
    template = {"command": [sys.executable, "-c", PROGRAM], "readsParams": True}
    return project.write(template=template, earlyStopping=stopping, maxTrialCount=2).running()


def stopped(project):
    [trial] = [each for each in project.trials() if state(each) == "EarlyStopped"]
    return trial


def test_a_trial_that_stops_itself_gets_no_signal_and_keeps_its_last_evaluation(project):
    with asked_trial(project) as run:
        wait_until((project.folder / "asked").exists, "the request")
        project.touch("saved")
        assert run.wait() == 0

    status = stopped(project)["status"]
    assert status["exitCode"] == 0
    assert status["result"]["metrics"] == [{"name": "loss", "value": "7"}]


def test_the_end_of_the_experiment_does_not_wait_for_a_trial_that_was_asked(project):
    with asked_trial(project):
        wait_until((project.folder / "asked").exists, "the request")
        project.tunery("stop", "demo")
        wait_until(lambda: not project.live_attempts(), "the trial to end")

        assert stopped(project)["status"]["exitCode"] == 143
