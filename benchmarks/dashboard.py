"""How quick the dashboard is with many trials, in headless Chromium. Linux only.

    python -m benchmarks.dashboard [TRIALS ...] [--peer PYTHON]

Each experiment has one real trial of 8 parameters, and copies of it with random values. Beside the seconds on
the clock stand the CPU seconds of the server, and of the page's main thread. --peer names the Python of an
environment that has optuna-dashboard, which is then opened on a study of the same shape.
"""

import argparse
import statistics
import subprocess
import tempfile
import time
from contextlib import contextmanager, suppress
from pathlib import Path

from benchmarks.local_scale import echo_run
from benchmarks.process_tree import cpu_seconds, memory_mib
from tests.support.dashboards import add_copies, chromium, dashboard, fetch
from tests.support.processes import free_port
from tests.support.waiting import wait_until

PARAMETERS = tuple("abcdefgh")
PATIENCE_SECONDS = 1800
ROUNDS = 5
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
        return time.monotonic(), cpu_seconds(self._server), metrics["TaskDuration"]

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


def show(what, *costs):
    clock, server, page = map(statistics.median, zip(*costs, strict=True))
    print(f"  {what:<34}{clock:>8.2f}{server:>8.2f}{page:>8.2f}", flush=True)


def ours(browser, home, trials):
    subprocess.run(echo_run(home, "crowd", 1, "random", 1, PARAMETERS), check=True, capture_output=True)
    add_copies(Path(home), "crowd", trials - 1, loss)
    with dashboard("--home", home, stderr=subprocess.DEVNULL) as served:
        url, whole = f"{served.address}#/crowd", f'[aria-label^="loss of {trials:,} trials"] canvas'
        meter = Meter(browser, served.process.pid, served.token)
        first = meter.opening(url, '[data-view="history"] canvas')
        rest = meter.cost(lambda: meter.page.wait_for_selector(whole))
        show("first opening, to the first plot", first)
        show("first opening", [one + other for one, other in zip(first, rest, strict=True)])
        meter.page.wait_for_selector(".shares")
        meter.page.close()

        meter = Meter(browser, served.process.pid, served.token)
        page = meter.page
        show("opening again", meter.opening(url, whole))
        page.wait_for_selector(".shares")
        for what, action in {
            "moving a filter": lambda: page.get_by_role("slider", name="Highest a").press("ArrowDown"),
            "sorting": lambda: page.locator('th[data-column="parameter b"] button').dispatch_event("click"),
        }.items():
            show(what, *(meter.cost(action) for _ in range(ROUNDS)))

        def poll():
            page.wait_for_event("requestfinished", lambda request: "api/experiment?" in request.url)

        show("a poll with no changes", *(meter.cost(poll) for _ in range(ROUNDS)))
        print(f"  the server holds {memory_mib(served.process.pid):.0f} MiB")
        page.close()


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
    parser.add_argument("--peer", metavar="PYTHON")
    options = parser.parse_args()
    with chromium() as browser:
        for trials in options.trials:
            print(f"{f'{trials:,} trials':<36}{'clock':>8}{'server':>8}{'page':>8}")
            # In memory, where storing each trial durably takes no time.
            with tempfile.TemporaryDirectory(dir="/dev/shm") as home:
                ours(browser, home, trials)
                if options.peer:
                    peers(browser, home, trials, options.peer)


if __name__ == "__main__":
    main()
