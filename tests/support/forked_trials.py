"""Runs a function's trials as the local backend launches them, with no controller and no services."""

import asyncio
import itertools
import json
import os
import sys
import textwrap
import types
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import pytest

from tunery.backends.local.store.function_files import write_files
from tunery.backends.local.store.home import Home
from tunery.backends.local.trials import function
from tunery.backends.local.trials.attempt import Attempt, Command
from tunery.backends.local.trials.launchers import Launchers
from tunery.errors import TemporaryError
from tunery.sdk.function.pack_pickle import pack
from tunery.trial import function_file
from tunery.trial.reporting import MARKER


class Trial:
    def __init__(self, record: Path, output: Path):
        self.attempt, self._output = Attempt(record, output), output

    @property
    def output(self):
        return self._output.read_text()

    @property
    def result(self):
        assert self.attempt.read().exit_status == 0, self.output
        return json.loads(self.output.rpartition(MARKER)[2].splitlines()[0])


class ForkedTrials:
    def __init__(self, path: Path):
        self.path, self.notices = path, []
        self._folder = Home(path / "home").folder("demo")
        self._env = {**os.environ, "PYTHONUNBUFFERED": "1", "TUNERY_COLLECTOR": "StdOut"}
        self.launchers = Launchers(self._env, path, path / "function.log", self.notices.append)
        self._numbers = itertools.count()
        self.started = []

    def define(self, script, **options):
        """The script's `train` is the function."""
        scope = vars(types.ModuleType("__main__"))
        exec(textwrap.dedent(script), scope)
        content, data = pack(scope["train"], {}, "loss", "0", options)
        write_files(self._folder, {function_file.file_name("0"): content, **data})

    async def start(self, env=None, gpus=None, **params):
        number = next(self._numbers)
        own = {"TUNERY_PARAMS": json.dumps(params), "KATIB_TRIAL_NAME": f"trial-{number}"}
        argv = function.resolved([function_file.COMMAND, "0"], self._folder)
        command = Command(argv, self._env | own | (env or {}), self.path, grace_seconds=30)
        launcher = None
        while launcher is None:
            with suppress(TemporaryError):
                launcher = await self.launchers.of(command, gpus or {})
        trial = Trial(self.path / f"record.{number}", self.path / f"output.{number}")
        command = replace(command, env=command.env | (gpus or {}))
        trial.ended = trial.attempt.start(command, launcher, db_manager="none", port=None, lifeline=None)
        trial.launcher = launcher
        self.started.append(trial)
        return trial

    async def end_of(self, trial):
        readable, loop = asyncio.Event(), asyncio.get_running_loop()
        loop.add_reader(trial.ended, readable.set)
        await readable.wait()
        loop.remove_reader(trial.ended)
        trial.launcher.take_back(trial.ended)
        return trial

    async def run(self, env=None, gpus=None, **params):
        return await self.end_of(await self.start(env, gpus, **params))


@pytest.fixture
async def trials(tmp_path, monkeypatch):
    """A script may import a file that is written to `trials.path`."""
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.chdir(tmp_path)
    made = ForkedTrials(tmp_path)
    yield made
    for each in made.started:
        each.attempt.kill()
        each.ended.close()
    made.launchers.close()
    for file in tmp_path.glob("*.py"):
        sys.modules.pop(file.stem, None)
