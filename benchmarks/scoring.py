"""Time and memory of scoring one trial with very many points, through `tunery run`.

The trial prints lines of an epoch, a loss and an accuracy, or redraws one progress bar. Memory is the peak of
the largest process, which is the controller or the DB manager.
"""

import argparse
import json
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

LINES = 'BEGIN { for (n = 1; n <= %d; n++) printf "epoch=%%d loss=%%.9f acc=%%d\\n", n, 1 / n, n }'
REDRAW = "\\rEpoch 1:  50%%%%|##| 1/2 [00:01<00:01, loss=%%.9f]"
BAR = f'BEGIN {{ for (n = 1; n <= %d; n++) printf "{REDRAW}", 1 / n; print "" }}'


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--points", type=int, default=10_000_000)
    parser.add_argument("--redraws", type=int, help="Redraw a bar so often, in place of printing points.")
    options = parser.parse_args()
    program = BAR % options.redraws if options.redraws else LINES % (options.points // 2)
    spec = {
        "objective": {"type": "minimize", "objectiveMetricName": "loss", "additionalMetricNames": ["acc"]},
        "algorithm": {"algorithmName": "random"},
        "maxTrialCount": 1,
        "parameters": [{"name": "x", "parameterType": "int", "feasibleSpace": {"min": 1, "max": 2}}],
        "trialTemplate": {"command": ["awk", "-f", "program.awk"]},
    }
    manifest = {
        "apiVersion": "kubeflow.org/v1beta1",
        "kind": "Experiment",
        "metadata": {"name": "long"},
        "spec": spec,
    }
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "program.awk").write_text(program)
        Path(folder, "long.json").write_text(json.dumps(manifest))
        began = time.monotonic()
        command = [sys.executable, "-m", "tunery", "run", "long.json", "--json"]
        done = subprocess.run(command, cwd=folder, stdout=subprocess.PIPE, check=True)
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    print(json.loads(done.stdout)["status"]["currentOptimalTrial"]["result"])
    print(
        f"{time.monotonic() - began:.0f} s, {usage.ru_utime + usage.ru_stime:.0f} s of CPU time, "
        f"{usage.ru_maxrss / 1024:.0f} MiB"
    )


if __name__ == "__main__":
    main()
