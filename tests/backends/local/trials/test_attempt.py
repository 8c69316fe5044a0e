import errno
import os
import signal
import subprocess
import sys

import psutil
import pytest

from tests.support.projects import is_alive, until_exists
from tests.support.waiting import wait_until
from tunery.backends.local.store.locks import is_locked, try_lock
from tunery.backends.local.trials.attempt import Attempt, Command
from tunery.backends.local.trials.supervisor.launcher import Launcher
from tunery.rpc.process import PYTHON

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="elsewhere only the process group is known")

# In a session of its own, with no parent, no descriptors and no environment.
HIDDEN = """import os, sys, time
if os.fork(): os._exit(0)
os.setsid()
if os.fork(): os._exit(0)
os.closerange(0, 1024)
with open("hidden.new", "w") as file: file.write(str(os.getpid()))
os.rename("hidden.new", "hidden")
os.execve("/bin/sleep", ["sleep", "600"], os.environ if sys.argv[1:] else {})
"""


@pytest.fixture(scope="module")
def launcher():
    made = Launcher(PYTHON, os.environ)
    yield made
    made.close()


@pytest.fixture
def attempt(tmp_path):
    made = Attempt(tmp_path / "record", tmp_path / "output")
    yield made
    made.stop(0)
    made.look()


@pytest.fixture
def start(attempt, launcher, tmp_path):
    def start(script, env=os.environ, **fields):
        argv = ["sh", "-c", script] if isinstance(script, str) else script
        command = Command(argv, dict(env), tmp_path, **{"grace_seconds": 600.0, **fields})
        ended = attempt.start(command, launcher, db_manager="127.0.0.1:1", port=None, lifeline=None)
        if ended:
            ended.close()
        return bool(ended)

    (tmp_path / "hide.py").write_text(HIDDEN)
    return start


def ended(attempt):
    wait_until(lambda: not attempt.look().running, "the attempt to end")
    return attempt.look()


def test_an_attempt_starts_once_whether_it_runs_or_has_ended(attempt, start, tmp_path):
    script = f"echo started; {until_exists('go')}; exit 4"
    assert start(script)
    assert not start(script)
    (tmp_path / "go").touch()
    assert ended(attempt).exit_status == 4
    assert not start(script)
    assert (tmp_path / "output").read_text() == "started\n"


def test_a_child_gets_time_to_save_although_its_shell_dies_at_once(attempt, start, tmp_path):
    saver = f"trap 'touch asked; {until_exists('go')}; touch saved; exit' TERM; touch ready; sleep 600 & wait"
    start(f'sh -c "{saver}" > /dev/null 2>&1; echo unreached')
    wait_until((tmp_path / "ready").exists, "the trap")
    attempt.stop(600)
    wait_until(lambda: (tmp_path / "asked").exists(), "the signal")

    assert attempt.look().running
    (tmp_path / "go").touch()
    ended(attempt)
    assert (tmp_path / "saved").exists()


def test_what_outlasts_its_grace_period_is_killed(attempt, start, tmp_path):
    start("trap '' TERM; touch ready; sleep 600")
    wait_until((tmp_path / "ready").exists, "the trap")
    attempt.stop(0.2)

    assert ended(attempt).exit_status == 137


def test_an_interrupt_after_the_end_leaves_the_result_standing(attempt, start, tmp_path):
    start("true")
    ended(attempt)
    attempt.stop(10, interrupt=True)

    assert (attempt.look().exit_status, attempt.look().interrupted) == (0, False)


@on_linux
@pytest.mark.parametrize("ending", ["exit", "stop", "stop ignored", "group killed", "supervisor killed"])
def test_every_descendant_ends_with_it_and_no_other_process(attempt, start, tmp_path, ending):
    lock = try_lock(tmp_path / "gpu")
    before = "trap '' TERM" if ending == "stop ignored" else ":"
    keeps_environment = "yes" if ending == "supervisor killed" else ""
    start(f"{before}; {sys.executable} -S hide.py {keeps_environment}; {until_exists('go')}", locks=[lock])
    os.close(lock)
    wait_until(lambda: (tmp_path / "hidden").exists() and attempt.read().group, "the hidden process")
    hidden = (tmp_path / "hidden").read_text()
    assert is_locked(tmp_path / "gpu")

    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as stranger:
        # As a controller that was started anew would.
        adopted = Attempt(tmp_path / "record", tmp_path / "output")
        {
            "exit": (tmp_path / "go").touch,
            "stop": lambda: adopted.stop(600),
            "stop ignored": lambda: adopted.stop(0.05),
            "group killed": lambda: os.killpg(attempt.read().group, signal.SIGKILL),
            "supervisor killed": lambda: os.kill(attempt.read().pid, signal.SIGKILL),
        }[ending]()
        ended(adopted)
        if ending == "supervisor killed":
            wait_until(lambda: not is_alive(hidden) and not is_locked(tmp_path / "gpu"), "the rest to end")

        assert not is_alive(hidden)
        assert not is_locked(tmp_path / "gpu")
        assert stranger.poll() is None


def test_it_keeps_its_output_and_its_grace_period_with_no_controller(attempt, start, launcher, tmp_path):
    start(f"trap '' TERM; {until_exists('go')}; seq 50000; touch done; sleep 600", grace_seconds=0.05)
    launcher.close()
    (tmp_path / "go").touch()
    wait_until((tmp_path / "done").exists, "the output")
    os.kill(attempt.read().pid, signal.SIGTERM)

    assert ended(attempt).exit_status == 137
    assert (tmp_path / "output").read_text().split() == [str(each) for each in range(1, 50001)]


@on_linux
def test_a_write_that_fails_is_recorded_and_ends_the_attempt(attempt, start, tmp_path):
    (tmp_path / "output").symlink_to("/dev/full")
    start("echo loss=0.91; sleep 600")

    assert ended(attempt).write_error == errno.ENOSPC


def test_variables_arrive_whatever_their_names_and_are_in_no_argument_list(attempt, start, tmp_path):
    code = "import os, time; print(os.environ['my.key'], os.environ['PWD'], flush=True); time.sleep(600)"
    start([sys.executable, "-S", "-c", code], {"my.key": "s3cret"})
    wait_until(lambda: (tmp_path / "output").read_text().endswith("\n"), "the output")

    assert (tmp_path / "output").read_text() == f"s3cret {tmp_path}\n"
    supervisor = psutil.Process(attempt.read().pid)
    assert not [each for each in (supervisor, *supervisor.children()) if "s3cret" in str(each.cmdline())]


@pytest.mark.parametrize(
    ("program", "mode", "status", "output"),
    [
        ("absent", 0o755, 127, "absent: not found"),
        ("./script", 0o644, 126, "./script: Permission denied"),
        ("./script", 0o755, 0, "ran"),
    ],
)
def test_a_program_is_started_as_a_shell_would(attempt, start, tmp_path, program, mode, status, output):
    (tmp_path / "script").write_text("echo ran")
    (tmp_path / "script").chmod(mode)
    start([program])

    assert ended(attempt).exit_status == status
    assert (tmp_path / "output").read_text() == f"{output}\n"


def test_an_attempt_that_an_older_version_started_is_stopped(attempt, tmp_path):
    lock = try_lock(tmp_path / "record")
    script = "trap '' TERM; echo; sleep 600"
    with subprocess.Popen(
        ["sh", "-c", script], stdout=subprocess.PIPE, pass_fds=[lock], start_new_session=True
    ) as shell:
        os.write(lock, f"pid {shell.pid}\n".encode())
        os.close(lock)
        shell.stdout.readline()
        attempt.stop(0.05)
        ended(attempt)

    assert shell.returncode == -signal.SIGKILL
