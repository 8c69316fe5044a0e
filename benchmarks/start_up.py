"""How soon the command line and `tunery.report` start, beside the imports that they are held to. Linux only.

    python -m benchmarks.start_up

Medians of the CPU time of new processes that take turns. Python's own start is part of each command, and is
taken off the two imports. The exit status is 1 if a target is missed.
"""

import statistics
import sys
import tempfile
from pathlib import Path

from benchmarks.local_scale import echo_run
from benchmarks.process_tree import TUNERY, compiling_into, cost_of

MANIFEST = Path(__file__).resolve().parents[1] / "examples" / "digits" / "experiment.yaml"
ROUNDS = 11
LIBRARIES = "import typer, rich.console; from pydantic import BaseModel"
REPORT = "from tunery import report"


def medians(home):
    commands = {code: [sys.executable, "-c", code] for code in ("pass", LIBRARIES, "import numpy", REPORT)}
    commands |= {
        "--help": [*TUNERY, "--help"],
        "validate": [*TUNERY, "validate", MANIFEST],
        "list": [*TUNERY, "list", "--home", home],
    }
    # With its default threads, numpy's import would count their spinning too.
    env = compiling_into(home) | {"OPENBLAS_NUM_THREADS": "1"}
    cost_of(echo_run(home, "listed", 3, "random"), env)
    _, *rounds = ([cost_of(each, env).cpu for each in commands.values()] for _ in range(1 + ROUNDS))
    return dict(zip(commands, map(statistics.median, zip(*rounds, strict=True)), strict=True))


def main():
    with tempfile.TemporaryDirectory() as home:
        cpu = medians(home)
    rows = [(f"tunery {each}", cpu[each], cpu[LIBRARIES], 2) for each in ("--help", "validate", "list")]
    rows.append((REPORT, cpu[REPORT] - cpu["pass"], cpu["import numpy"] - cpu["pass"], 1 / 3))
    for name, ours, theirs, target in rows:
        times = f"{ours * 1000:.0f} ms against {theirs * 1000:.0f} ms"
        print(f"{name}: {times}, {ours / theirs:.2f} times (target {target:.2f})")
    sys.exit(any(ours > target * theirs for _, ours, theirs, target in rows))


if __name__ == "__main__":
    main()
