"""Commands that meet each other, or a controller that does not get on. Here the test holds the lock."""

import asyncio
import os
from contextlib import closing
from datetime import timedelta

import pytest

from tests.backends.conformance.program import submission
from tests.support.waiting import eventually
from tunery.backends.client import Observer
from tunery.backends.local.client import patience
from tunery.backends.local.client.commands import LocalClient
from tunery.backends.local.client.submission import admit, store
from tunery.backends.local.controller import LocalController
from tunery.backends.local.store.home import Home
from tunery.backends.local.store.locks import acquire
from tunery.backends.local.store.state import StateFile
from tunery.controller.remote.collection import Collection
from tunery.controller.rules import experiment_rules, timing
from tunery.errors import Conflict, Refused, TemporaryError
from tunery.timestamps import format_time, now, now_text


@pytest.fixture
def folder(tmp_path):
    home = Home.at(tmp_path / "home")
    store(admit(submission(tmp_path, "wait", maxDuration="1h"), home, None), Observer()).close()
    return home.folder("demo")


@pytest.fixture
def client(folder):
    return LocalClient(folder.home)


@pytest.fixture
async def frozen(folder):
    with os.fdopen(await acquire(folder.lock), "w"):
        os.utime(folder.lock, (0, 0))
        yield


async def test_stop_and_delete_name_a_frozen_controller_and_give_up(client, frozen, monkeypatch):
    monkeypatch.setattr(patience, "SECONDS", 0)
    cause = f"yet: process {os.getpid()}.* which runs demo, does not respond"
    with pytest.raises(TemporaryError, match=f"not stopped {cause}"):
        await client.set_desired_state("demo", "Stopped")
    with pytest.raises(TemporaryError, match=f"not deleted {cause}"):
        await client.delete("demo")
    with pytest.raises(Refused, match="is being deleted"):
        await client.set_desired_state("demo", "Running")
    experiment = await client.experiment("demo")
    assert (experiment.spec.desired_state, bool(experiment.metadata.deletion_timestamp)) == ("Stopped", True)


async def test_a_stop_that_a_resume_overtakes_says_so(client, frozen):
    stopping = asyncio.create_task(client.set_desired_state("demo", "Stopped"))
    await asyncio.sleep(0)
    await client.set_desired_state("demo", "Running")
    with pytest.raises(Conflict, match="another command has set demo to Running"):
        await stopping


async def test_edits_that_are_made_at_once_all_count(folder, client):
    def add_trial(stored):
        spec = stored.spec.model_copy(update={"max_trial_count": stored.spec.max_trial_count + 1})
        return stored.model_copy(update={"spec": spec})

    def edit():
        with closing(StateFile(folder.state)) as state:
            for _ in range(10):
                state.edit_experiment(add_trial)

    await asyncio.gather(*(asyncio.to_thread(edit) for _ in range(4)))
    assert (await client.experiment("demo")).spec.max_trial_count == 41


async def test_delete_does_not_wait_for_points_that_it_is_about_to_remove(client, tmp_path, monkeypatch):
    storing = asyncio.Event()

    async def endless_backlog(*_):
        storing.set()
        await asyncio.Future()

    monkeypatch.setattr(Collection, "ship", endless_backlog)
    run = asyncio.create_task(client.run(submission(tmp_path, "wait", maxDuration="1h"), Observer()))
    await eventually(storing.is_set, "the backlog")
    await client.delete("demo")
    assert "was deleted while it ran" in str(*await asyncio.gather(run, return_exceptions=True))


async def test_the_time_limit_does_not_count_the_time_since_a_controller_was_killed(folder, client):
    began = now().replace(microsecond=0) - timedelta(days=1)
    folder.heartbeat.touch()
    os.utime(folder.heartbeat, (began.timestamp() + 600,) * 2)
    with closing(StateFile(folder.state)) as state:
        stored = state.experiment()
        status = experiment_rules.begin(stored, 0, format_time(began))
        state.put_experiment_status(stored.model_copy(update={"status": status}))
        LocalController(folder, state, "sqlite:///unused", Observer())
    assert timing.seconds_left(await client.experiment("demo"), now_text()) == 3000
