"""The command of a trial of `tune`, which names neither an interpreter nor a path until it starts."""

import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from tunery import trial
from tunery.backends.local.store.home import ExperimentFolder
from tunery.errors import Refused
from tunery.spec.model.experiment import Experiment
from tunery.trial import function_file

_INTERPRETER = (sys.executable, "-P", "-m", trial.__name__)


def resolved(argv: Sequence[str], folder: ExperimentFolder) -> list[str]:
    """Any other command is returned as it is."""
    if len(argv) < 2 or argv[0] != function_file.COMMAND:
        return list(argv)
    file = folder.path / function_file.file_name(argv[1])
    return [*_INTERPRETER, str(file), *argv[2:]]


def called_file(argv: Sequence[str]) -> str | None:
    """The file of the function that a resolved command calls, if it calls one."""
    return argv[-1] if tuple(argv[:-1]) == _INTERPRETER else None


def check_function_loads(experiment: Experiment, folder: ExperimentFolder, workdir: Path) -> None:
    """For a resume without the script. If the function cannot be loaded, every trial would fail."""
    command = experiment.spec.trial_template.command or []
    if command[:1] != [function_file.COMMAND]:
        return
    try:
        check = [*resolved(command[:2], folder), "--check"]
        done = subprocess.run(
            check, cwd=workdir, stdin=subprocess.DEVNULL, capture_output=True, text=True, errors="replace"
        )
        if not done.returncode:
            return
        cause = done.stderr.strip().rpartition("\n")[2] or f"exit status {done.returncode}"
    except OSError as error:
        cause = str(error)
    raise Refused(
        f"the function of {folder.name} cannot be loaded here: {cause}. "
        "Run the script that calls tune again: it resumes the experiment"
    )
