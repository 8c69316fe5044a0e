"""How quick the dashboard is with many trials, in headless Chromium. Linux only.

    python -m benchmarks.dashboard [TRIALS ...] [--other PYTHON] [--peer PYTHON]

Each experiment has one real trial of 8 parameters, and copies of it with random values. Beside the seconds
on the clock stand the CPU seconds of the server with its children, and of the page's main thread. --other
names the Python of an environment that has another release, which takes turns with this one; the ratio is
of their CPU seconds. --peer names that of one with optuna-dashboard, which is then opened on a study of the
same shape.
"""

import argparse
import json
import random
import sqlite3
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import closing, contextmanager, suppress
from datetime import timedelta
from pathlib import Path

import psutil

from benchmarks.local_scale import echo_run
from benchmarks.process_tree import cpu_seconds, memory_mib
from tests.support.dashboards import chromium, fetch
from tests.support.processes import TUNERY, free_port
from tests.support.waiting import wait_until
from tunery.timestamps import format_time, parse_time

PARAMETERS = tuple("abcdefgh")
PATIENCE_SECONDS = 1800
REPEATS = 5
RENDERED = (
    "new Promise((done) => requestAnimationFrame(() => setTimeout(() => requestIdleCallback(done), 50)))"
)
PEER_STUDY = """
import random, sys, optuna
study = optuna.create_study(study_name="crowd", storage=sys.argv[1])
space = dict.fromkeys(sys.argv[3], optuna.distributions.FloatDistribution(0, 1))
for _ in range(int(sys.argv[2])):
    values = {name: random.random() for name in space}
    loss = sum((value - 0.3) ** 2 / place for place, value in enumerate(values.values(), 1))
    study.add_trial(optuna.trial.create_trial(params=values, distributions=space, value=loss))
"""


def loss(values):
    return sum((value - 0.3) ** 2 / place for place, value in enumerate(values, 1))


class Meter:
    def __init__(self, browser, server, token=""):
        self.page = browser.new_page(viewport={"width": 1440, "height": 1000})
        self.page.set_default_timeout(PATIENCE_SECONDS * 1000)
        self.page.add_init_script(f"sessionStorage.setItem('tunery-token', '{token}')")
        self._server = server
        self._session = self.page.context.new_cdp_session(self.page)
        self._session.send("Performance.enable", {"timeDomain": "threadTicks"})

    def _now(self):
        metrics = {
            each["name"]: each["value"] for each in self._session.send("Performance.getMetrics")["metrics"]
        }
        # Release 0.1.0 reads curves through a DB manager, which it starts as a child.
        processes = [
            self._server,
            *(each.pid for each in psutil.Process(self._server).children(recursive=True)),
        ]
        return time.monotonic(), sum(map(cpu_seconds, processes)), metrics["TaskDuration"]

    def cost(self, action):
        """Seconds on the clock, of the server and of the page, until the page is idle again."""
        before = self._now()
        action()
        self.page.evaluate(RENDERED)
        return [after - earlier for after, earlier in zip(self._now(), before, strict=True)]

    def opening(self, url, drawn):
        def action():
            self.page.goto(url, wait_until="commit")
            self.page.wait_for_selector(drawn)

        return self.cost(action)


def medians(costs):
    return list(map(statistics.median, zip(*costs, strict=True)))


def show(what, *columns):
    print(f"  {what:<34}" + "".join(f"{each:>8.2f}" for column in columns for each in column), flush=True)


def fill(python, home, trials):
    """The copies go straight into the table, in whatever form that release has stored the real trial."""
    run = echo_run(home, "crowd", 1, "random", 1, PARAMETERS)[len(TUNERY) :]
    subprocess.run([python, "-P", "-m", "tunery", *run], check=True, capture_output=True)
    draws = random.Random(0)
    with closing(sqlite3.connect(Path(home, "experiments", "crowd", "state.db"))) as state, state:
        document, status = map(json.loads, state.execute("SELECT document, status FROM trials").fetchone())
        ended, text = parse_time(status["completionTime"]), json.dumps(status)
        first_loss = status["observation"]["metrics"][0]["latest"]
        for at in range(1, trials):
            values = [draws.random() for _ in PARAMETERS]
            for assignment, value in zip(document["spec"]["parameterAssignments"], values, strict=True):
                assignment["value"] = repr(value)
            name = document["metadata"]["name"] = f"crowd-copy{at}"
            document["metadata"]["labels"]["tunery/index"] = str(at)
            own = json.loads(text.replace(first_loss, repr(loss(values))))
            for key, late in (("startTime", 0), ("completionTime", draws.uniform(0.5, 1))):
                own[key] = format_time(ended + timedelta(minutes=at // 4 + late))
            insert = "INSERT INTO trials (name, document, status) VALUES (?, ?, ?)"
            state.execute(insert, (name, json.dumps(document), json.dumps(own)))


@contextmanager
def own_server(python, home):
    """Its process id, its address and its token. Release 0.1.0 makes no token."""
    command = [python, "-P", "-m", "tunery", "dashboard", "--home", home, "--listen", "127.0.0.1:0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as process:
        try:
            address, _, token = process.stdout.readline().strip().partition("#token=")
            yield process.pid, address, token
        finally:
            process.terminate()


def measured(browser, python, home, trials):
    """Each action's cost, and the MiB that the server then holds."""
    with own_server(python, home) as (pid, address, token):
        url, whole = f"{address}#/crowd", f'[aria-label^="loss of {trials:,} trials"] canvas'
        meter = Meter(browser, pid, token)
        first = meter.opening(url, '[data-view="history"] canvas')
        rest = meter.cost(lambda: meter.page.wait_for_selector(whole))
        costs = {
            "first opening, to the first plot": first,
            "first opening": [one + other for one, other in zip(first, rest, strict=True)],
        }
        meter.page.wait_for_selector(".shares")
        meter.page.close()

        meter = Meter(browser, pid, token)
        page, words = meter.page, iter(range(1, REPEATS + 1))
        costs["opening again"] = meter.opening(url, whole)
        page.wait_for_selector(".shares")
        for what, action in {
            "moving a filter": lambda: page.get_by_role("slider", name="Highest a").press("ArrowDown"),
            "sorting": lambda: page.locator('th[data-column="parameter b"] button').dispatch_event("click"),
            "finding a word": lambda: page.get_by_label("Find trials").fill(f"copy{next(words)}"),
            "a poll with no changes": lambda: page.wait_for_event(
                "requestfinished", lambda request: "api/experiment?" in request.url
            ),
        }.items():
            costs[what] = medians([meter.cost(action) for _ in range(REPEATS)])
        page.close()
        return costs, memory_mib(pid)


def releases(browser, scratch, trials, pythons, rounds):
    homes = [tempfile.mkdtemp(dir=scratch) for _ in pythons]
    sides = list(zip(pythons, homes, strict=True))
    for python, home in sides:
        fill(python, home, trials)
    turns = [[measured(browser, python, home, trials) for python, home in sides] for _ in range(rounds)]
    by_side = list(zip(*turns, strict=True))
    for what in turns[0][0][0]:
        columns = [medians([costs[what] for costs, _ in side]) for side in by_side]
        ratio = [sum(columns[0][1:]) / sum(other[1:]) for other in columns[1:]]
        show(what, *columns, ratio)
    print(f"  the server holds {', and the other '.join(f'{side[-1][1]:.0f} MiB' for side in by_side)}")


@contextmanager
def peer_server(python, storage):
    port = free_port()
    command = [Path(python).with_name("optuna-dashboard"), storage, "--host", "127.0.0.1", f"--port={port}"]

    def answers():
        with suppress(OSError):
            return fetch(f"http://127.0.0.1:{port}/api/studies")

    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        try:
            wait_until(answers, "optuna-dashboard")
            yield process.pid, f"http://127.0.0.1:{port}/dashboard/studies/1"
        finally:
            process.terminate()


def peers(browser, home, trials, python):
    storage = f"sqlite:///{home}/optuna.db"
    filling = [python, "-c", PEER_STUDY, storage, str(trials), "".join(PARAMETERS)]
    subprocess.run(filling, check=True, capture_output=True)
    with peer_server(python, storage) as (pid, url):
        for what in ("first opening", "opening again"):
            meter = Meter(browser, pid)
            show(f"optuna-dashboard: {what}", meter.opening(url, ".js-plotly-plot .scatterlayer .point"))
            meter.page.close()


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("trials", nargs="*", type=int, default=[10_000, 50_000])
    parser.add_argument("--other", metavar="PYTHON")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--peer", metavar="PYTHON")
    options = parser.parse_args()
    pythons = [sys.executable, *filter(None, [options.other])]
    heading = f"{'clock':>8}{'server':>8}{'page':>8}"
    if options.other:
        print(f"{'':<36}{'this release':>24}{'the other':>24}")
        heading += f"{heading}{'ratio':>8}"
    with chromium() as browser:
        for trials in options.trials:
            print(f"{f'{trials:,} trials':<36}{heading}")
            # In memory, where storing each trial durably takes no time.
            with tempfile.TemporaryDirectory(dir="/dev/shm") as home:
                releases(browser, home, trials, pythons, options.rounds)
                if options.peer:
                    peers(browser, home, trials, options.peer)


if __name__ == "__main__":
    main()
