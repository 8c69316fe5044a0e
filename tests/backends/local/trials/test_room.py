"""A disk that is full only for a moment. It is a small tmpfs, which only the test's own process can see."""

import subprocess
import sys

import pytest

from tests.support.mounts import in_own_mounts

STEPS = """
import os, subprocess, time
from pathlib import Path
from tunery.backends.local.trials.supervisor.room import RoomWatch

subprocess.run("mount -t tmpfs -o size=2m tmpfs disk; mkdir disk/train", shell=True, check=True)
fill = lambda: os.system("head -c 3000000 /dev/zero >disk/filler 2>/dev/null")
events = Path("disk/train/events.out.tfevents.1")
watch = RoomWatch("disk", "disk/**/*tfevents*")
with events.open("wb", buffering=0) as file:
    watch.look()
    fill()
    print("written between two looks:", file.write(bytes(20_000)))
os.remove("disk/filler")
watch.finish()
print("kept:", events.stat().st_size, events.stat().st_blocks * 512)
fill()
try:
    while True:
        time.sleep(watch.look())
except OSError as error:
    print("seen:", error.strerror)
"""


def test_a_moment_between_two_looks_loses_nothing_and_a_longer_one_is_seen(tmp_path):
    if not in_own_mounts():
        pytest.skip("no tmpfs can be mounted here")
    (tmp_path / "disk").mkdir()
    command = [*in_own_mounts(), sys.executable, "-c", STEPS]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=60)

    assert done.stdout.splitlines() == [
        "written between two looks: 20000",
        "kept: 20000 20480",
        "seen: No space left on device",
    ], done.stderr
