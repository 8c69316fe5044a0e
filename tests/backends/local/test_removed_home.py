import shutil

from tests.support.projects import is_alive
from tests.support.waiting import PATIENCE, wait_until


def test_if_the_home_is_removed_the_trials_end_and_the_run_says_why(project):
    project.write("echo $$$$ >> pids; trap '' TERM; exec sleep 600", parallelTrialCount=2)
    with project.running() as run:
        pids = project.wait_for_lines("pids", 2)
        shutil.rmtree(project.home, ignore_errors=True)
        assert run.wait(PATIENCE) == 1

    assert "was removed while demo ran, so its trials were killed" in project.lines("progress")[-1]
    wait_until(lambda: not any(map(is_alive, pids)), "the trials' end")
