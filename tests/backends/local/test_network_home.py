"""A home that has its folder of hosts is treated as on a network file system, whatever disk it is on."""

import asyncio
import os

import pytest

from tests.support.projects import until_exists
from tests.support.waiting import wait_until
from tunery import host_lock
from tunery.backends.local.client.reader import LocalReader
from tunery.backends.local.store.home import Home


def test_a_trial_that_outlives_its_controller_keeps_the_home_for_its_host(project, monkeypatch):
    (hosts := project.home / "tunery-hosts").mkdir(parents=True)
    first, reader = host_lock.host_name(), LocalReader(Home(project.home))

    def is_freed_by_a_command():
        asyncio.run(reader.experiments())
        return not os.listdir(hosts)

    project.write(f"echo >> starts; {until_exists('go')}; echo loss=1", maxTrialCount=1)
    with project.running():
        project.wait_for_lines("starts", 1)
    wait_until(lambda: not (project.home / "metrics.db-wal").exists(), "the DB manager to exit")
    assert not is_freed_by_a_command()
    with monkeypatch.context() as patch:
        patch.setattr(host_lock, "host_name", lambda: "another")
        with pytest.raises(host_lock.HeldByAnotherHost, match=first):
            asyncio.run(reader.experiments())
    project.touch("go")
    wait_until(is_freed_by_a_command, "the trial to let go")
