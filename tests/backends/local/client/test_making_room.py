"""Commands on a full disk. It is a small tmpfs, which only the test's own shell can see."""

import subprocess

import pytest

from tests.support.mounts import in_own_mounts
from tests.support.processes import TUNERY
from tests.support.projects import is_alive
from tests.support.waiting import PATIENCE

STEPS = """
set -ex
fill() { cat /dev/zero >>.tunery/filler || true; }
mkdir .tunery
mount -t tmpfs -o size=8m tmpfs .tunery
"$@" run experiment.yaml 2>progress &
trap "kill $! || true" EXIT
until [ -s pids ]; do sleep 0.05; done
fill
"$@" stop demo >stopped
wait $! || true
fill
"$@" list >listed
"$@" show demo >shown
fill
"$@" delete demo
ls -A .tunery/experiments >left
"""


def test_on_a_full_disk_stop_list_show_and_delete_work(project):
    if not in_own_mounts():
        pytest.skip("no tmpfs can be mounted here")
    project.write("echo loss=1; echo $$$$ >> pids; exec sleep 100", parallelTrialCount=1)
    command = [*in_own_mounts(), "sh", "-c", STEPS, "sh", *TUNERY]
    subprocess.run(command, cwd=project.folder, env=project.env, timeout=PATIENCE, check=True)

    assert not any(map(is_alive, project.lines("pids")))
    assert project.lines("stopped")[0].startswith("demo is stopped")
    assert project.lines("listed")[1].split()[:2] == ["demo", "Stopped"]
    assert "0/3 done: 1 pending" in "".join(project.lines("shown"))
    assert project.lines("left") == []
