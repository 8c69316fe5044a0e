"""What a trial of `tune` costs, beside Optuna on SQLite and a plain loop. Linux only.

    python -m benchmarks.tune_cost [--trials N] [--rounds N] [--only svc tenth memory]

The sides take turns, and each is timed with all its descendants. A trial's cost is the difference between a
long run and a short one, divided by the difference in trials; what remains is the cost of starting. The
figures are medians over the rounds.
"""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil

from benchmarks.process_tree import compiling_into, cost_of

FEW_TRIALS = 12
FUNCTIONS = {
    "svc": """
from sklearn.datasets import load_iris
from sklearn.model_selection import cross_val_score
from sklearn.svm import SVC
X, y = load_iris(return_X_y=True)
def train(C, gamma):
    return 1 - cross_val_score(SVC(C=C, gamma=gamma), X, y, cv=3).mean()
""",
    "tenth": """
import time
def train(C, gamma):
    end = time.process_time() + 0.1
    while time.process_time() < end:
        pass
    return C + gamma
""",
}
SIDES = {
    "loop": """
for number in range(trials):
    train(1 + number % 7, 0.1)
""",
    "optuna": """
import optuna
study = optuna.create_study(storage=f"sqlite:///{folder}/study.db", sampler=optuna.samplers.TPESampler())
suggested = lambda trial: [trial.suggest_float(name, 1e-3, 1e3, log=True) for name in ("C", "gamma")]
study.optimize(lambda trial: train(*suggested(trial)), n_trials=trials)
""",
    "tune": """
import tunery
space = dict.fromkeys(("C", "gamma"), tunery.log_uniform(1e-3, 1e3))
options = dict(minimize="loss", algorithm="tpe", parallel=1, max_trials=trials, home=folder)
result = tunery.tune(train, space, callbacks=callbacks, **options)
assert all(trial.state == "Succeeded" for trial in result.trials)
""",
}
ARGUMENTS = "import sys\nfolder, trials, callbacks = sys.argv[1], int(sys.argv[2]), []\n"
# The last trials are left out, since the services may have ended when their callbacks run.
BY_PROCESS = f"""
import json
from benchmarks.tune_cost import cpu_by_role
ended = []
def look(trial):
    ended.append(trial)
    if len(ended) in ({FEW_TRIALS}, trials - 2):
        print(json.dumps(cpu_by_role()))
callbacks.append(look)
"""
MEMORY = """
import os, sys, time, numpy, tunery
data = numpy.random.default_rng(0).random(2**27)
def train(x, folder=sys.argv[1]):
    total = data.sum()
    open(f"{folder}/ready-{x}", "w").close()
    while not os.path.exists(f"{folder}/measured"):
        time.sleep(0.1)
    return total
options = dict(minimize="loss", algorithm="grid", parallel=4, home=sys.argv[1], quiet=True)
tunery.tune(train, {"x": range(4)}, **options)
"""


def cpu_by_role():
    """So far, in seconds, for the calling script and each kind of process below it."""
    script = psutil.Process()
    roles = {"controller": sum(script.cpu_times()[:2]), "supervisors": 0, "trials": 0}
    for child in script.children():
        if "serve" in (words := child.cmdline()):
            roles[words[words.index("serve") + 1]] = sum(child.cpu_times()[:2])
        for supervisor in child.children():
            roles["supervisors"] += sum(supervisor.cpu_times()[:2])
            roles["trials"] += sum(supervisor.cpu_times()[2:4])
    return roles


def compare(function, sides, trials, rounds, scratch, env):
    def command(side, count, extra=""):
        script = ARGUMENTS + FUNCTIONS[function] + extra + SIDES[side]
        return [sys.executable, "-c", script, tempfile.mkdtemp(dir=scratch), str(count)]

    runs = {side: [] for side in sides}
    for side in sides:
        cost_of(command(side, FEW_TRIALS), env)  # This leaves the bytecode.
    for _ in range(rounds):
        for side in sides:
            short, long = (cost_of(command(side, count), env) for count in (FEW_TRIALS, trials))
            each = [(long[kind] - short[kind]) / (trials - FEW_TRIALS) for kind in (1, 0)]
            runs[side].append([*each, long.cpu, long.wall])
    medians = {side: [*map(statistics.median, zip(*runs[side], strict=True))] for side in sides}
    for side, (cpu, wall, whole_cpu, whole_wall) in medians.items():
        print(
            f"{function}, {side}: a trial takes {cpu * 1000:.1f} ms of CPU and {wall * 1000:.1f} ms of wall "
            f"time; {trials} take {whole_cpu:.1f} s and {whole_wall:.1f} s with the start"
        )
    ratios = [ours / theirs for ours, theirs in zip(medians["tune"], medians[sides[-2]], strict=True)]
    print(f"{function}, tune against {sides[-2]}, in that order:", *(f"{each:.2f}" for each in ratios))
    printed = subprocess.check_output(command("tune", trials, BY_PROCESS), env=env, stderr=subprocess.DEVNULL)
    first, last = map(json.loads, printed.splitlines())
    shares = (f"{role} {(last[role] - first[role]) / (trials - 2 - FEW_TRIALS) * 1000:.1f}" for role in last)
    print(f"{function}, a trial's CPU time in ms: {', '.join(shares)}", flush=True)


def memory(scratch, env):
    """Proportional sizes, so that a page which several processes share counts once in all."""
    folder = Path(tempfile.mkdtemp(dir=scratch))
    with psutil.Popen([sys.executable, "-c", MEMORY, folder], env=env) as script:
        while len(list(folder.glob("ready-*"))) < 4 and script.poll() is None:
            time.sleep(0.1)
        own, *below = (each.memory_full_info().pss / 2**30 for each in [script, *script.children(True)])
        (folder / "measured").touch()
    print(
        f"4 trials that read 1 GiB: {sum(below):.2f} GiB with the services, and {own:.2f} GiB in the script"
    )


def main():
    rows = {"svc": ["loop", "optuna", "tune"], "tenth": ["loop", "tune"], "memory": []}
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--trials", type=int, default=200)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--only", nargs="+", choices=rows, default=list(rows))
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        env = compiling_into(scratch)
        for row in arguments.only:
            if row == "memory":
                memory(scratch, env)
            else:
                compare(row, rows[row], arguments.trials, arguments.rounds, scratch, env)


if __name__ == "__main__":
    main()
