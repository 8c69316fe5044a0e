"""Commands that are given to one experiment at the same moment."""

import random
import subprocess
import time
from typing import NamedTuple

from tests.support.processes import TUNERY

GIVE_UP_SECONDS = 90


class Answer(NamedTuple):
    command: str
    status: int | None
    """None if it never returned."""
    output: str
    is_lost: bool = False
    """It said that it had made an edit, which is not stored."""


def race(experiment, seed):
    """`run --detach` is the only one to change `maxDuration`, so none of the others may undo that."""
    chance = random.Random(seed)
    limit = experiment.raise_time_limit()
    verbs = [*chance.choices(["pause", "resume", "resume", "stop"], k=3), "run"]
    chance.shuffle(verbs)
    started = []
    for verb in verbs:
        words = [experiment.file, "--detach"] if verb == "run" else [experiment.name]
        command = [*TUNERY, verb, *words, "--home", experiment.home, "--db", experiment.database.url]
        started.append(subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True))
        time.sleep(chance.choice((0, 0, 0.3)))
    deadline, answers = time.monotonic() + GIVE_UP_SECONDS, []
    for verb, process in zip(verbs, started, strict=True):
        with process:
            try:
                output, _ = process.communicate(timeout=max(deadline - time.monotonic(), 0.1))
                answers.append(Answer(verb, process.returncode, output))
            except subprocess.TimeoutExpired:
                process.kill()
                answers.append(Answer(verb, None, ""))
    is_stored = experiment.stored()["spec"].get("maxDuration") == limit
    return [each._replace(is_lost=each[:2] == ("run", 0) and not is_stored) for each in answers]
