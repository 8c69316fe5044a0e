"""What commands cost on very large inputs, each under a memory cap. Linux only.

Usage: python -m benchmarks.large_inputs [csv] [logs] [metrics]
"""

import csv
import json
import os
import random
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.process_tree import TUNERY

CAP_MIB = 1024
"""On each process's data, which includes its threads' stacks."""
CSV_BYTES = (64 << 20) - 1000
PARAMETERS = [
    {"name": "lr", "parameterType": "double", "feasibleSpace": {"min": "0", "max": "1"}},
    {"name": "units", "parameterType": "int", "feasibleSpace": {"min": "1", "max": "512"}},
    {"name": "kind", "parameterType": "categorical", "feasibleSpace": {"list": ["sgd", "adam"]}},
]
_PEAK = (
    "import atexit, runpy; atexit.register(lambda: open({!r}, 'w').write(open('/proc/self/status').read()))"
)


def write_manifest(folder, script="true", **spec):
    command = ["sh", "-c", script, "sh", *(f"${{trialParameters.{each['name']}}}" for each in PARAMETERS)]
    spec |= {
        "objective": {"type": "minimize", "objectiveMetricName": "loss"},
        "maxTrialCount": 1,
        "parameters": PARAMETERS,
        "trialTemplate": {"command": command},
    }
    kind = {"apiVersion": "kubeflow.org/v1beta1", "kind": "Experiment"}
    (folder / "large.yaml").write_text(json.dumps(kind | {"metadata": {"name": "large"}, "spec": spec}))


def measure(folder, label, *arguments, status=0):
    """The peak is that of the command's own process. The time includes a DB manager that it starts."""
    report = folder / "status"
    code = _PEAK.format(str(report)) + "; runpy.run_module('tunery', run_name='__main__')"
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    done = subprocess.run(
        [sys.executable, "-c", code, *arguments],
        cwd=folder,
        env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, (CAP_MIB << 20,) * 2),
    )
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    assert done.returncode == status, done.stderr.decode()
    cpu = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    peak = int(report.read_text().split("VmHWM:")[1].split()[0]) / 1024
    print(f"| {label} | {cpu:.1f} s | {peak:.0f} MiB |", flush=True)


def warm_starts(folder):
    chance, path = random.Random(1), folder / "old.csv"
    write_manifest(folder, warmStart={"csv": path.name})

    def full():
        return (
            f"{chance.random()},{chance.randint(1, 512)},{chance.choice(['sgd', 'adam'])},{chance.random()}\n"
        )

    def short():
        return f"{2 * chance.random():.3f},{chance.randint(1, 512)},sgd,{chance.random():.4f}\n"

    for label, row in (("full numbers", full), ("short numbers, half outside the space", short)):
        rows = "".join(row() for _ in range(100_000))
        text = (rows * (CSV_BYTES // len(rows) + 1))[:CSV_BYTES].rpartition("\n")[0]
        path.write_text(f"lr,units,kind,loss\n{text}\n")
        count = text.count("\n") + 1
        began = time.process_time()
        with path.open(newline="") as file:
            sum(1 for _ in csv.reader(file))
        plain = f"`csv.reader` takes {time.process_time() - began:.1f} s"
        measure(
            folder, f"`validate`, 64 MiB of CSV: {count:,} rows of {label}; {plain}", "validate", "large.yaml"
        )
    path.write_text("," * 30_000_000 + "\n")
    measure(folder, "`validate` refuses a header of 30 MB of commas", "validate", "large.yaml", status=2)


def run_trial(folder, script):
    write_manifest(folder, script)
    done = subprocess.run(
        [*TUNERY, "run", "large.yaml", "--json"], cwd=folder, capture_output=True, check=True
    )
    return json.loads(done.stdout)["status"]["succeededTrialList"][0]


def logs(folder):
    trial = run_trial(folder, "echo loss=1")
    lines = 'epoch 12: 93%|█████████▎| "train" batch 931 of 1000, and all is well\n'.encode() * 10_000
    with (folder / ".tunery/experiments/large/trials" / trial / "output.log").open("ab") as file:
        while file.tell() < 2_000_000_000:
            file.write(lines)
    measure(folder, "`logs --json`, 2 GB", "logs", trial, "--json")


def metrics(folder):
    trial = run_trial(folder, "seq -f loss=0.%07.0f 1000000")
    measure(folder, "`metrics`, a million points", "metrics", trial)
    measure(folder, "`metrics --json`, a million points", "metrics", trial, "--json")


def main():
    cases = {"csv": warm_starts, "logs": logs, "metrics": metrics}
    print("| Command and input | CPU time | Peak memory |\n|---|---|---|")
    for name in sys.argv[1:] or cases:
        with tempfile.TemporaryDirectory(prefix="tunery-large-") as folder:
            cases[name](Path(folder))


if __name__ == "__main__":
    main()
