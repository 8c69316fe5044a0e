"""The state's disk fills up. It is a small tmpfs, which only the test's own shell can see."""

import os
import signal
import subprocess
from contextlib import suppress

import pytest

from tests.support.mounts import in_own_mounts
from tests.support.processes import TUNERY
from tests.support.projects import until_exists
from tests.support.waiting import PATIENCE

STEPS = """
set -e
mkdir -p "$DISK"
mount -t tmpfs -o size=8m tmpfs "$DISK"
"$@" run experiment.yaml 2>progress &
until [ -e starts ]; do sleep 0.05; done
head -c 9000000 /dev/zero >"$DISK/filler" || touch go
until grep -q "$REASON" progress; do sleep 0.05; done
"$@" show demo >shown
rm "$DISK/filler"
wait $!
"""


@pytest.mark.parametrize(
    ("disk", "printed", "shown"),
    [
        (".tunery", "disk is full", "is full; it goes on once there is room"),
        # The state file may still have room in its log when a new file can get none.
        (".tunery/experiments/demo/attempts", "No space left", "No space left"),
    ],
    ids=["all", "records"],
)
def test_on_a_full_disk_it_says_why_it_waits_and_goes_on_when_there_is_room(project, disk, printed, shown):
    if not in_own_mounts():
        pytest.skip("no tmpfs can be mounted here")
    project.write(f"echo loss=1; echo >> starts; {until_exists('go')}", parallelTrialCount=1, maxTrialCount=2)
    command = [*in_own_mounts(), "sh", "-c", STEPS, "sh", *TUNERY]
    env = project.env | {"DISK": disk, "REASON": printed}
    with subprocess.Popen(command, cwd=project.folder, env=env, start_new_session=True) as shell:
        try:
            assert shell.wait(PATIENCE) == 0
        finally:
            project.touch("go")
            with suppress(ProcessLookupError):
                os.killpg(shell.pid, signal.SIGKILL)

    progress = "\n".join(project.lines("progress"))
    assert shown in " ".join(" ".join(project.lines("shown")).split())
    assert progress.count("Succeeded") == len(project.lines("starts")) == 2
    assert "Traceback" not in progress
