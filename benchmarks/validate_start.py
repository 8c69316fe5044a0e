"""CPU time of `tunery validate`, beside that of importing Typer, Rich and pydantic.

Run from the repository's root: python -m benchmarks.validate_start
"""

import os
import resource
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

MANIFEST = Path(__file__).resolve().parents[1] / "examples" / "digits" / "experiment.yaml"
ROUNDS = 11
COMMANDS = {
    "imports": [sys.executable, "-c", "import typer, rich.console; from pydantic import BaseModel"],
    "validate": [sys.executable, "-m", "tunery", "validate", MANIFEST],
}


def cpu_seconds(command, env):
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL, env=env)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def main():
    with tempfile.TemporaryDirectory() as cache:
        # The first round compiles both sides to bytecode, as installing does.
        env = os.environ | {"PYTHONDONTWRITEBYTECODE": "", "PYTHONPYCACHEPREFIX": cache}
        _, *rounds = ([cpu_seconds(command, env) for command in COMMANDS.values()] for _ in range(1 + ROUNDS))
    imports, validate = map(statistics.median, zip(*rounds, strict=True))
    print(
        f"imports {imports * 1000:.0f} ms, validate {validate * 1000:.0f} ms: {validate / imports:.2f} times"
    )


if __name__ == "__main__":
    main()
