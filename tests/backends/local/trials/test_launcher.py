import os
import signal
from itertools import count

import psutil
import pytest

from tests.support.projects import is_alive
from tests.support.waiting import wait_until
from tunery.backends.local.store.locks import is_locked, try_lock
from tunery.backends.local.trials.attempt import Attempt, Command
from tunery.backends.local.trials.supervisor.launcher import Launcher
from tunery.rpc.process import PYTHON


@pytest.fixture
def launcher():
    made = Launcher(PYTHON, os.environ)
    yield made
    made.close()


@pytest.fixture
def run(launcher, tmp_path):
    """Runs a script to its end, in a folder of its own, and gives its record and its output."""
    folders = (tmp_path / str(number) for number in count())

    def run(script, variables=(), meanwhile=lambda _: None, **fields):
        (folder := next(folders)).mkdir()
        attempt = Attempt(folder / "record", folder / "output")
        command = Command(
            ["sh", "-c", script], os.environ | dict(variables), folder, grace_seconds=600.0, **fields
        )
        ended = attempt.start(command, launcher, db_manager="127.0.0.1:1", port=None, lifeline=None)
        meanwhile(attempt)
        launcher.take_back(ended)
        assert not attempt.look().running
        return attempt.read(), (folder / "output").read_text()

    return run


def test_a_supervisor_leads_the_next_attempt_and_keeps_nothing_of_the_last(run, tmp_path):
    lock = try_lock(tmp_path / "gpu")
    first, _ = run("sleep 600 & exit 3", {"SECRET": "1"}, locks=[lock])
    os.close(lock)
    descriptors = psutil.Process(first.pid).num_fds()
    assert not is_locked(tmp_path / "gpu")

    second, output = run('echo "[$SECRET]" "${PWD##*/}"')
    assert (first.exit_status, second.exit_status, second.pid, output) == (3, 0, first.pid, "[] 1\n")
    assert psutil.Process(first.pid).num_fds() == descriptors


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGALRM])
def test_a_signal_that_came_too_late_for_one_attempt_does_not_end_the_next(run, number):
    first, _ = run("true")
    os.kill(first.pid, number)
    second, output = run("seq 100000")
    assert (second.pid, second.exit_status, len(output.split())) == (first.pid, 0, 100000)


def test_an_idle_supervisor_that_was_killed_is_replaced(run):
    first, _ = run("true")
    os.kill(first.pid, signal.SIGKILL)
    second, output = run("echo once")
    assert (second.exit_status, output) == (0, "once\n")


def test_a_supervisor_that_was_told_to_stop_leads_no_other_attempt(run):
    first, _ = run("sleep 600", meanwhile=lambda attempt: attempt.stop(600))
    assert run("true")[0].pid != first.pid


def test_idle_supervisors_end_with_the_controller(run, launcher):
    record, _ = run("true")
    launcher.close()
    wait_until(lambda: not is_alive(record.pid), "the supervisor to end")
