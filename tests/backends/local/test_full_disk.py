"""The state's disk fills up. It is a small tmpfs, which only the test's own shell can see."""

import json
import os
import signal
import subprocess
from contextlib import suppress

import pytest

from tests.support.mounts import in_own_mounts
from tests.support.processes import TUNERY
from tests.support.projects import state, until_exists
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


def run_in_own_mounts(project, steps, **variables):
    command = [*in_own_mounts(), "sh", "-c", steps, "sh", *TUNERY]
    env = project.env | variables
    with subprocess.Popen(command, cwd=project.folder, env=env, start_new_session=True) as shell:
        try:
            assert shell.wait(PATIENCE) == 0
        finally:
            project.touch("go")
            with suppress(ProcessLookupError):
                os.killpg(shell.pid, signal.SIGKILL)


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
    run_in_own_mounts(project, STEPS, DISK=disk, REASON=printed)

    progress = "\n".join(project.lines("progress"))
    assert shown in " ".join(" ".join(project.lines("shown")).split())
    assert progress.count("Succeeded") == len(project.lines("starts")) == 2
    assert "Traceback" not in progress


CUT_STEPS = """
set -e
mkdir .tunery
mount -t tmpfs -o size=8m tmpfs .tunery
"$@" run experiment.yaml 2>progress &
until [ -e filled ] && grep -q "disk.*is full" progress; do sleep 0.05; done
rm .tunery/filler
wait $!
"$@" trials demo --json >trials
"""

# The first attempt's `loss=0.91` lies across the end of the last page that the disk has room for.
CUTTING = """
import logging, os, sys
is_first = not os.path.exists("filled")
logging.raiseExceptions = False
logging.basicConfig(filename=os.environ.get("TUNERY_METRICS_PATH"), format="%(message)s")
logging.error("." * (4096 - len("loss=0") - 1))
while is_first and not os.path.getsize(os.environ.get("TUNERY_METRICS_PATH") or sys.argv[1]):
    pass
if is_first:
    os.system("head -c 9000000 /dev/zero >.tunery/filler 2>/dev/null; touch filled")
logging.error("loss=0.91")
"""


@pytest.mark.parametrize("kind", ["StdOut", "File"])
def test_a_trial_whose_output_is_cut_runs_again_for_free_once_there_is_room(project, kind):
    if not in_own_mounts():
        pytest.skip("no tmpfs can be mounted here")
    (project.folder / "cutting.py").write_text(CUTTING)
    project.write(
        "trap '' TERM; python cutting.py $TUNERY_TRIAL_DIR/output.log",
        maxTrialCount=1,
        metricsCollectorSpec={"collector": {"kind": kind}},
    )
    run_in_own_mounts(project, CUT_STEPS)

    [trial] = json.loads("".join(project.lines("trials")))
    assert (state(trial), trial["status"]["attempt"]) == ("Succeeded", 1)
    assert trial["status"]["observation"]["metrics"][0]["min"] == "0.91"
