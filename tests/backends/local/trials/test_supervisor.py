import os

import pytest

from tests.support.projects import until_exists
from tests.support.waiting import wait_until
from tunery.backends.local.trials.supervisor import Attempt, Command


@pytest.fixture
def attempt(tmp_path):
    made = Attempt(tmp_path / "record", tmp_path / "output")
    yield made
    made.stop(0)
    made.look()


def start(attempt, folder, script):
    command = Command(["sh", "-c", script], dict(os.environ), folder)
    child = attempt.start(command, db_manager="127.0.0.1:1", port=None, lifeline=None)
    if child:
        os.close(child[1])
    return child


def ended(attempt):
    wait_until(lambda: not attempt.look().running, "the attempt to end")
    return attempt.look()


def test_an_attempt_starts_once_whether_it_runs_or_has_ended(attempt, tmp_path):
    script = f"echo started; {until_exists('go')}; exit 4"
    assert start(attempt, tmp_path, script)
    assert not start(attempt, tmp_path, script)
    (tmp_path / "go").touch()
    assert ended(attempt).exit_status == 4
    assert not start(attempt, tmp_path, script)
    assert (tmp_path / "output").read_text() == "started\n"


def test_a_child_gets_time_to_save_although_its_shell_dies_at_once(attempt, tmp_path):
    saver = f"trap 'touch asked; {until_exists('go')}; touch saved; exit' TERM; touch ready; sleep 600 & wait"
    start(attempt, tmp_path, f'sh -c "{saver}" > /dev/null 2>&1; echo unreached')
    wait_until((tmp_path / "ready").exists, "the trap")
    attempt.stop(600)
    wait_until(lambda: (tmp_path / "asked").exists() and attempt.look().exit_status, "the shell to die")

    assert attempt.look().running
    (tmp_path / "go").touch()
    ended(attempt)
    assert (tmp_path / "saved").exists()


def test_what_outlasts_its_grace_period_is_killed(attempt, tmp_path):
    start(attempt, tmp_path, "trap '' TERM; touch ready; sleep 600")
    wait_until((tmp_path / "ready").exists, "the trap")
    attempt.stop(0.2)

    assert ended(attempt).exit_status is None


def test_it_leads_a_group_of_its_own_on_a_python_that_cannot_spawn_a_session(attempt, tmp_path, monkeypatch):
    spawn = os.posix_spawn

    def without_sessions(*arguments, setsid=False, **options):
        if setsid:
            raise NotImplementedError("posix_spawn: setsid unavailable on this platform")
        return spawn(*arguments, **options)

    monkeypatch.setattr(os, "posix_spawn", without_sessions)
    pid, _ = start(attempt, tmp_path, until_exists("go"))

    assert os.getpgid(pid) == pid
    (tmp_path / "go").touch()
    assert ended(attempt).exit_status == 0


def test_an_interrupt_after_the_end_leaves_the_result_standing(attempt, tmp_path):
    start(attempt, tmp_path, "true")
    ended(attempt)
    attempt.stop(10, interrupt=True)

    assert (attempt.look().exit_status, attempt.look().interrupted) == (0, False)
