"""A trial's files, from before each attempt to after it."""

import asyncio
from collections.abc import Callable
from pathlib import Path

from tunery.backends.local.store.home import ExperimentFolder
from tunery.backends.local.trials import container
from tunery.backends.local.trials.shared_writes import SharedWrites, how_to_add_outputs
from tunery.backends.local.trials.workdir import Workdirs
from tunery.backends.trial_folder import set_aside
from tunery.spec.model.experiment import Experiment
from tunery.spec.model.trial import PARENT_LABEL, Trial
from tunery.spec.template.config import config_name, trial_config
from tunery.spec.template.outputs import WORK, kept_at, outputs
from tunery.suggestion.checkpoints import copy_checkpoint


class TrialFiles:
    def __init__(self, folder: ExperimentFolder, notice: Callable[[str], None]) -> None:
        self._folder = folder
        self._notice: Callable[[str], None] | None = notice
        self._workdirs = Workdirs(folder)
        self._shared_writes = SharedWrites(folder)
        self._experiment: Experiment | None = None

    async def prepare(self, experiment: Experiment, trial: Trial) -> None:
        """The trial's folder, with what it does not go on from set aside."""
        folder, name, attempt = self._folder, trial.name, trial.status.attempt
        own = folder.trial(name)
        folder.attempt_record(name, attempt).parent.mkdir(exist_ok=True)
        own.mkdir(parents=True, exist_ok=True)
        if attempt:
            await self._close_workdir(name)
            of_one_attempt = [folder.output(name).name, folder.metrics(name).name]
            saved = [
                folder.checkpoint(name).name,
                WORK,
                *(kept_at(each.path) for each in outputs(experiment.spec)),
            ]
            if first := trial.status.first_attempt:
                set_aside(own, first - 1, [*of_one_attempt, *map(str, saved)])
            set_aside(own, attempt - 1, of_one_attempt)
        if container.stated_metrics_path(trial.spec.metrics_collector):
            folder.metrics(name).mkdir(exist_ok=True)
        if (template := experiment.spec.trial_template).config:
            text = await asyncio.to_thread(trial_config, experiment.spec, trial.parameters)
            folder.config(name).mkdir(exist_ok=True)
            (folder.config(name) / config_name(template)).write_text(text, encoding="utf-8")
        if experiment.checkpoint_dir or template.resumable:
            if parent := (trial.spec.labels or {}).get(PARENT_LABEL):
                await asyncio.to_thread(copy_checkpoint, folder.checkpoint(parent), folder.checkpoint(name))
            folder.checkpoint(name).mkdir(exist_ok=True)

    async def workdir(self, experiment: Experiment, trial: Trial, users: Path) -> Path:
        """Where to run an attempt whose command asks for the folder `users`."""
        self._experiment = experiment
        self._shared_writes.started(experiment, trial.name, users)
        if (own := outputs(experiment.spec)) and users.is_dir():
            return await asyncio.to_thread(self._workdirs.open, trial.name, users, own)
        return users

    def while_running(self, trial_name: str) -> None:
        self._workdirs.refresh(trial_name)

    async def after_attempt(self, trial_name: str) -> None:
        if worth_a_look := self._shared_writes.ended(trial_name):
            self._tell_once(await asyncio.to_thread(self._shared_writes.look, *worth_a_look))
        await self._close_workdir(trial_name)

    async def _close_workdir(self, trial_name: str) -> None:
        if not self._workdirs.is_open(trial_name):
            return
        kept = await asyncio.to_thread(self._workdirs.close, trial_name)
        names = sorted(str(each) for each in kept if each.name != "__pycache__")[:10]
        if names and self._experiment:
            self._tell_once(
                f"{trial_name} made {', '.join(names)}, which your folder has already or cannot take, so "
                f"it is in {self._folder.trial(trial_name) / WORK}. "
                + how_to_add_outputs(self._experiment, names)
            )

    def _tell_once(self, text: str) -> None:
        if text and self._notice:
            self._notice(text)
            self._notice = None
