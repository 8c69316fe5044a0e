import os
import subprocess

from tests.support.processes import TUNERY
from tests.support.projects import Project
from tests.support.waiting import PATIENCE


def test_a_run_whose_reader_has_left_ends_with_its_own_status(tmp_path):
    project = Project(tmp_path).write(maxTrialCount=1)
    reading, writing = os.pipe()
    os.close(reading)
    with os.fdopen(writing, "w") as pipe:
        env = project.env | {"PYTHONUNBUFFERED": ""}
        command = [*TUNERY, "run", project.file]
        done = subprocess.run(command, cwd=tmp_path, env=env, stdout=pipe, stderr=pipe, timeout=PATIENCE)
    assert done.returncode == 0
