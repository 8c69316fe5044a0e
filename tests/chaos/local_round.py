"""One local experiment under faults, with a user who starts `tunery run` again whenever it has died."""

import asyncio
import json
import os
import signal
import subprocess
import time
from collections import Counter
from textwrap import shorten

from tests.chaos import family
from tests.chaos.diary import read_runs, trial_command
from tests.chaos.evidence import Evidence, Silence, stored_points
from tests.chaos.searches import REPORTS
from tests.support.processes import TUNERY, serving
from tests.support.projects import manifest, waiting
from tunery.backends.local.client.reader import LocalReader
from tunery.backends.local.store.home import Home
from tunery.backends.local.store.locks import holder
from tunery.errors import NotFound, TemporaryError

_TICK_SECONDS = 0.02
_LOOK_SECONDS = 0.5
_STALLED_SECONDS = 180
_LEAVING_SECONDS = 30


class LocalRound:
    def __init__(self, folder, home, database, search, disk=None):
        """`home` is for Tunery's state, and lies on `disk`. The diary and the controller's output do not."""
        self.name, self.home, self.database, self._disk = folder.name, home, database, disk
        self.file, self._diary, self._output = (
            folder / "experiment.yaml",
            folder / "diary",
            folder / "output",
        )
        collector, spec = search
        command = trial_command(self._diary, REPORTS[collector], pause=0.3, careless=True)
        self._manifest = manifest(name=self.name, template={"command": command}, **spec)
        folder.mkdir()
        self.file.write_text(json.dumps(self._manifest))
        self._diary.touch()
        self._client = LocalReader(Home.at(home))
        self._looked = 0.0
        self._met_full_disk = False
        self._crashes = []
        self.controller = None
        self.may_restart = True
        self.has_ended = False
        self.cuts = Counter()
        self.answers = []
        self.stopped = Counter()
        self.silence = Silence()
        self.on_tick = lambda: None

    @property
    def is_over(self):
        return self.has_ended or self.silence.stalled_for > _STALLED_SECONDS

    def lines(self):
        return self._diary.read_bytes().count(b"\n")

    def runs(self):
        return read_runs(self._diary.read_text())

    def wait(self, condition=lambda: False, seconds=float("inf")):
        """Let things run until the condition holds, the time is up or the experiment is over."""
        deadline = time.monotonic() + seconds
        while not self.is_over:
            self.on_tick()
            self._tend_controller()
            self._look()
            if (value := condition()) or time.monotonic() > deadline:
                return value
            time.sleep(_TICK_SECONDS)
        return None

    def raise_time_limit(self):
        """In the manifest. It is never reached."""
        limit = self._manifest["spec"]["maxDuration"] = f"{len(self.answers) + 5}h"
        self.file.write_text(json.dumps(self._manifest))
        return limit

    def has_stored_its_manifest(self):
        """Until `tunery run` has, it would rightly replace a later edit with the manifest that it read."""
        folder = Home.at(self.home).folder(self.name)
        if not (self.controller and holder(folder.lock) == str(self.controller.pid)):
            return False
        return folder.heartbeat.exists() and folder.heartbeat.stat().st_mtime > folder.lock.stat().st_mtime

    def trial_names(self, *, only_ended=False):
        trials = asyncio.run(self._client.trials(self.name))
        return {
            trial.name
            for trial in trials
            if (trial.status.outcome and not trial.status.is_interrupted) or not only_ended
        }

    def end_controller(self, number):
        self.controller.send_signal(number)
        self.controller.send_signal(signal.SIGCONT)
        while self.controller.poll() is None and not self.is_over:
            self.on_tick()
            time.sleep(_TICK_SECONDS)
        if self.controller.poll() is not None:
            self.controller = None

    def _tend_controller(self):
        is_full = bool(self._disk and self._disk.is_full)
        self._met_full_disk |= is_full
        if self.controller and (status := self.controller.poll()) is not None:
            self.controller = None
            self.has_ended = status == 0 or not self._met_full_disk
            if status and self.has_ended and not self.stored()["status"].get("completionTime"):
                self._crashes.append(f"tunery run exited with {status}: {self._output.read_text()[-500:]}")
        if not (self.controller or self.has_ended) and self.may_restart:
            self._met_full_disk = is_full
            env = {name: value for name, value in os.environ.items() if not name.startswith("TUNERY_")}
            command = [*TUNERY, "run", self.file, "--home", self.home, "--db", self.database.url]
            with self._output.open("a") as output:
                self.controller = subprocess.Popen(
                    command, stdin=subprocess.DEVNULL, stdout=output, stderr=output, env=env
                )

    def _look(self):
        """At what `tunery show` would say."""
        if time.monotonic() - self._looked < _LOOK_SECONDS:
            return
        self._looked = time.monotonic()
        try:
            reason = waiting(self.stored())
        except (NotFound, TemporaryError) as error:
            reason = str(error)
        self.silence.observe(self.lines(), reason)

    def stored(self):
        return asyncio.run(self._client.experiment(self.name)).to_dict()

    def evidence(self):
        """To be called once every fault is fixed. Kills what is left."""
        deadline = time.monotonic() + _LEAVING_SECONDS
        while (left := self._processes()) and time.monotonic() < deadline:
            time.sleep(0.2)
        status = self.stored()["status"]
        self.close()
        trials = [trial.to_dict() for trial in asyncio.run(self._client.trials(self.name))]
        with serving("db-manager", "--db", self.database.url, stderr=subprocess.DEVNULL) as manager:
            stored = stored_points(manager.address, trials)
        logs = [self._output, *self.home.glob("experiments/*/*.log")]
        traces = [f"{log.name} has a traceback" for log in logs if b"Traceback" in log.read_bytes()]
        return Evidence(
            self._manifest["spec"],
            self.runs(),
            status,
            trials,
            stored,
            cuts=self.cuts,
            answers=self.answers,
            stopped=self.stopped,
            left_running=[shorten(line, 100) for line in left.values()],
            longest_silence=self.silence.longest,
            crashes=self._crashes + traces,
        )

    def close(self):
        while left := self._processes():
            family.send(left, signal.SIGKILL)
        if self.controller:
            self.controller.wait()
        family.bury_orphans(keep={self.database.server.process.pid})

    def _processes(self):
        server = self.database.server.process.pid
        return {pid: line for pid, line in family.descendants().items() if pid != server}
