"""A dashboard as a real process, a browser to look at it, and experiments with many trials."""

import json
import random
import shutil
import subprocess
import urllib.error
import urllib.request
from contextlib import closing, contextmanager
from datetime import timedelta
from typing import NamedTuple

from playwright.sync_api import expect, sync_playwright

from tests.support.outside import program
from tests.support.processes import TUNERY
from tests.support.waiting import PATIENCE
from tunery.backends.local.store.home import Home
from tunery.backends.local.store.state import StateFile
from tunery.spec.model.trial import INDEX_LABEL, Trial
from tunery.timestamps import format_time, parse_time


class Dashboard(NamedTuple):
    process: subprocess.Popen
    address: str
    token: str

    @property
    def link(self):
        return f"{self.address}#token={self.token}"


@contextmanager
def dashboard(*arguments, listen="127.0.0.1:0", **options):
    """Run `tunery dashboard ARGUMENTS` for the length of the block. Its address is its URL."""
    command = [*TUNERY, "dashboard", *map(str, arguments), "--listen", listen]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, **options) as process:
        try:
            url = process.stdout.readline().strip()
            assert url, f"the dashboard ended with status {process.wait()}"
            yield Dashboard(process, *url.split("#token="))
        finally:
            process.terminate()


class Reply(NamedTuple):
    status: int
    text: str

    @property
    def json(self):
        return json.loads(self.text)


def fetch(url, *, token=None, method="GET", headers=None, body=None):
    headers = (headers or {}) | ({"Authorization": f"Bearer {token}"} if token else {})
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    try:
        response = opener.open(
            urllib.request.Request(url, body, headers=headers, method=method), timeout=PATIENCE
        )
    except urllib.error.HTTPError as error:
        response = error
    with response:
        return Reply(response.status, response.read().decode())


@contextmanager
def chromium():
    """No asyncio test can run in this thread meanwhile, so keep it to one module."""
    path = shutil.which("chromium") or program("chromium-headless-shell")
    expect.set_options(timeout=PATIENCE * 1000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=["--disable-gpu", "--no-proxy-server"])


def command(script, *names):
    return {"command": ["sh", "-c", script, "sh", *(f"${{trialParameters.{name}}}" for name in names)]}


def column(page, key):
    return page.locator(f'td[data-column="{key}"]')


def add_copies(home, name, count, loss):
    """Add trials like the first, four at a time, with random parameters from 0 to 1 and `loss(values)`."""
    generator = random.Random(0)
    with closing(StateFile(Home(home).folder(name).state)) as state:
        trials = list(state.trials())
        document, status = trials[0].to_dict(), trials[-1].status
        start = parse_time(status.completion_time)
        for at in range(count):
            values = [generator.random() for _ in trials[0].parameters]
            for assignment, value in zip(document["spec"]["parameterAssignments"], values, strict=True):
                assignment["value"] = repr(value)
            document["metadata"]["name"] = f"{name}-copy{at}"
            document["metadata"]["labels"][INDEX_LABEL] = str(len(trials) + at)
            times = (start + timedelta(minutes=at // 4 + late) for late in (0, generator.uniform(0.5, 1)))
            document["status"] |= zip(("startTime", "completionTime"), map(format_time, times), strict=True)
            result = {"name": "loss"} | dict.fromkeys(("min", "max", "latest"), repr(loss(values)))
            document["status"]["observation"] = {"metrics": [result]}
            state.add_trial(Trial.model_validate_json(json.dumps(document)))
