"""An experiment's time is the time that it ran, wherever it is shown."""

import os
from contextlib import closing

import pytest
from playwright.sync_api import expect

import tunery
from tunery.backends.local.store.home import Home
from tunery.backends.local.store.state import StateFile
from tunery.timestamps import parse_time

START, END = "2020-01-01T00:00:00Z", "2020-01-01T00:10:00Z"


@pytest.mark.parametrize("state", ["Succeeded", "Running"])
def test_idle_time_is_left_out_and_so_is_the_time_since_a_controller_died(page, project, state):
    project.write(maxTrialCount=1).run()
    folder = Home(project.home).folder("demo")
    with closing(StateFile(folder.state)) as file:
        experiment = file.experiment()
        condition = experiment.status.conditions[-1].model_copy(
            update={"type": state, "last_update_time": START}
        )
        times = {"start_time": START, "completion_time": END if state == "Succeeded" else None}
        status = experiment.status.model_copy(
            update={**times, "idle_seconds": 480, "conditions": [condition]}
        )
        file.put_experiment_status(experiment.with_status(status))
    os.utime(folder.heartbeat, (parse_time(END).timestamp(),) * 2)

    assert project.tunery("list").stdout.split()[-1] == "2m00s"
    assert "Time 2m00s" in " ".join(project.tunery("show", "demo").stdout.split())
    page.goto(tunery.Client(home=project.home).report("demo", project.folder / "demo.html").as_uri())
    expect(page.locator(".tile .figure").nth(2)).to_have_text("2m")
