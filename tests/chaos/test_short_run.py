import re
import subprocess
import sys

import pytest

from tests.chaos.local_faults import PROCESS_KINDS, STATE_DISK
from tests.chaos.schedule import schedule
from tests.support.mounts import in_own_mounts
from tests.support.outside import ROOT, program


@pytest.mark.skipif(sys.platform != "linux", reason="a chaos run follows its processes through /proc")
def test_an_experiment_keeps_its_promises_under_one_fault_of_each_kind():
    """But for a full disk under MySQL, which then rests for a minute."""
    program("mysqld", "mysql")
    kinds = [*PROCESS_KINDS, *([STATE_DISK] if in_own_mounts() else [])]
    options = [
        f"--faults={len(kinds)}",
        "--trials=24",
        "--lasting=0",
        "--collectors=StdOut",
        "--kinds",
        *kinds,
    ]
    command = [sys.executable, "-m", "tests.chaos", *options]
    with subprocess.Popen(command, cwd=ROOT, stdout=subprocess.PIPE, text=True) as run:
        try:
            report, _ = run.communicate()
        finally:
            run.terminate()  # Killed, it could not end the processes that it has frozen.

    assert run.returncode == 0, report
    assert re.findall(r"^ +1  (.*)", report, re.MULTILINE) == sorted(kinds)


def test_a_seed_repeats_its_schedule():
    first, again, other = (list(schedule(seed, PROCESS_KINDS, 50, 0.5)) for seed in (1, 1, 2))

    assert first == again != other
