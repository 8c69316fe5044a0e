"""Runs, edits and deletes the experiments of one home folder. What runs them is imported on first use."""

import os
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING

from tunery.backends.client import DesiredState, Observer
from tunery.backends.local.client.reader import LocalReader
from tunery.backends.local.store.home import ExperimentFolder
from tunery.backends.local.store.locks import acquire
from tunery.errors import Refused
from tunery.hints import command, option
from tunery.spec.model.experiment import Experiment
from tunery.timestamps import now_text

if TYPE_CHECKING:
    from tunery.spec.submission import Submission


class LocalClient(LocalReader):
    async def start(self, submission: "Submission", observer: Observer) -> Experiment:
        from tunery.backends.local.client.submission import admit, store
        from tunery.backends.local.detached import detach

        await self._check_database(submission.experiment.metadata.name)
        admitted = admit(submission, self._home, self._db)
        folder = admitted.folder
        if (lock := await acquire(folder.lock)) is None:
            return await self._send_budgets(admitted.submission, observer)
        with os.fdopen(lock, "w"), closing(store(admitted, observer)) as state:
            detach(folder, lock, self._database(folder, state))
        return await self.experiment(folder.name)

    async def run(self, submission: "Submission", observer: Observer) -> Experiment:
        from tunery.backends.local.client.submission import admit, store
        from tunery.backends.local.controller import LocalController

        await self._check_database(submission.experiment.metadata.name)
        admitted = admit(submission, self._home, self._db)
        folder = admitted.folder
        if (lock := await acquire(folder.lock)) is None:
            raise _already_running(folder)
        with os.fdopen(lock, "w"), closing(store(admitted, observer)) as state:
            return await LocalController(folder, state, self._database(folder, state), observer).run()

    async def _send_budgets(self, submission: "Submission", observer: Observer) -> Experiment:
        """Give new budgets to the process that runs the experiment."""
        from tunery.backends.resubmission import Action, decide, edited

        name = submission.experiment.metadata.name
        with self._opened(name) as (state, stored):
            is_edit = decide(stored, submission) is Action.EDIT
            experiment = edited(stored, submission)
            if not is_edit or experiment.spec == stored.spec:
                raise _already_running(self._home.folder(name))
            state.put_experiment(experiment)
        observer.notice(f"{name} is already running, and applies the new budgets")
        return await self.set_desired_state(name, experiment.spec.desired_state or "Running")

    async def set_desired_state(self, name: str, state: DesiredState) -> Experiment:
        from tunery.backends.local.controller import LocalController
        from tunery.backends.local.detached import detach
        from tunery.backends.local.trials.function import check_function_loads
        from tunery.controller.rules.experiment_rules import is_finished

        if state == "Running":
            await self._check_database(name)
        folder = self._home.folder(name)
        with self._opened(name) as (file, experiment):
            spec = experiment.spec.model_copy(update={"desired_state": None if state == "Running" else state})
            file.put_experiment(experiment.model_copy(update={"spec": spec}))
            # A run that holds the lock sees the edit. If there is none, or it exits first, we take over.
            while state != "Paused" and (current := file.experiment()) and not is_finished(current):
                if (lock := await acquire(folder.lock)) is not None:
                    with os.fdopen(lock, "w"):
                        if state == "Running":
                            file.migrate()
                            workdir = Path(file.placement().workdir)
                            check_function_loads(file.experiment() or current, folder, workdir)
                            detach(folder, lock, self._database(folder, file))
                        else:
                            await LocalController(
                                folder, file, self._database(folder, file), Observer()
                            ).run()
                    break
                if state == "Running" and not current.status.outcome:
                    break
        return await self.experiment(name)

    async def delete(self, name: str) -> None:
        from tunery.backends.local.controller import LocalController

        await self._check_database(name)
        folder = self._home.folder(name)
        with self._opened(name) as (state, experiment):
            db_url = self._database(folder, state)
            metadata = experiment.metadata.model_copy(update={"deletion_timestamp": now_text()})
            state.put_experiment(experiment.model_copy(update={"metadata": metadata}))
        # A run that holds the lock sees the mark, does the work and exits.
        self._home.create()
        while (lock := await acquire(folder.lock)) is None:
            pass
        with os.fdopen(lock, "w"):
            if folder.state.exists():
                with self._opened(name) as (state, remaining):
                    if remaining.metadata.deletion_timestamp:
                        await LocalController(folder, state, db_url, Observer()).delete()


def _already_running(folder: ExperimentFolder) -> Refused:
    return Refused(
        f"{folder.name} is already running, in process {folder.lock.read_text().strip()}; see how it goes "
        f"with {command('show', folder.name)}, or run it with {option('detach', True)} to give it new budgets"
    )
