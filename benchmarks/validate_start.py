"""CPU time of `tunery validate`, beside that of importing Typer, Rich and pydantic."""

import resource
import statistics
import subprocess
import sys
from pathlib import Path

MANIFEST = Path(__file__).resolve().parents[1] / "examples" / "digits" / "experiment.yaml"
ROUNDS = 15
COMMANDS = {
    "imports": [sys.executable, "-c", "import typer, rich.console; from pydantic import BaseModel"],
    "validate": [sys.executable, "-m", "tunery", "validate", MANIFEST],
}


def cpu_seconds(command):
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def main():
    rounds = [[cpu_seconds(command) for command in COMMANDS.values()] for _ in range(ROUNDS)]
    imports, validate = map(statistics.median, zip(*rounds, strict=True))
    print(
        f"imports {imports * 1000:.0f} ms, validate {validate * 1000:.0f} ms: {validate / imports:.2f} times"
    )


if __name__ == "__main__":
    main()
