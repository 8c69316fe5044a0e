"""Runs, edits and deletes experiments on a cluster. What that takes is imported on first use."""

import asyncio
from typing import TYPE_CHECKING

from tunery.backends.client import DesiredState, Edit, Observer, Rights, refuse_if_deleted
from tunery.backends.kubernetes.api.http import Api
from tunery.backends.kubernetes.api.resources import EXPERIMENTS, Object
from tunery.backends.kubernetes.client import lookup
from tunery.backends.kubernetes.client.deletion import delete_experiment
from tunery.backends.kubernetes.client.editing import until_no_conflict, write_edit
from tunery.backends.kubernetes.client.reader import KubernetesReader
from tunery.backends.kubernetes.client.rights import rights_to
from tunery.hints import command, option
from tunery.spec.model.experiment import Experiment

if TYPE_CHECKING:
    from tunery.spec.submission import Revise, Submission


class KubernetesClient(KubernetesReader):
    """Unless it is given a namespace, an experiment that names one runs there."""

    async def _destination(self, experiment: Experiment, observer: Observer) -> tuple[Api, str]:
        api, usual = await self._where()
        written = experiment.metadata.namespace
        if not written or written == usual:
            return api, usual
        if self._namespace:
            observer.notice(f"running in the namespace {usual}, not in the manifest's {written}")
            return api, usual
        observer.notice(
            f"the manifest names the namespace {written}: give other commands {option('namespace', written)}"
        )
        return api, written

    async def start(self, submission: "Submission", observer: Observer) -> Experiment:
        from tunery.backends.kubernetes.client.submission import submit

        api, namespace = await self._destination(submission.experiment, observer)
        return lookup.as_experiment(await submit(api, namespace, submission, observer))

    async def run(self, submission: "Submission", observer: Observer) -> Experiment:
        from tunery.backends.kubernetes.client.following import follow
        from tunery.backends.kubernetes.client.submission import submit

        api, namespace = await self._destination(submission.experiment, observer)
        name = submission.experiment.metadata.name
        before = await api.find(EXPERIMENTS, namespace, name)
        trials = await lookup.trials_of(api, namespace, name) if before else []
        submitted = await submit(api, namespace, submission, observer)
        if before and before["metadata"]["uid"] != submitted["metadata"]["uid"]:
            before, trials = None, []
        try:
            return await follow(api, before, submitted, trials, observer)
        except asyncio.CancelledError:
            observer.notice(
                f"{name} runs on; {command('delete', name, kube=True, namespace=namespace)} ends it"
            )
            raise

    async def rights(self, name: str) -> Rights:
        return await rights_to(*await self._where(), name)

    async def edit(self, name: str, change: Edit) -> Experiment:
        api, namespace = await self._where()

        async def attempt() -> Object:
            stored = await lookup.stored_experiment(api, namespace, name)
            refuse_if_deleted(lookup.as_experiment(stored))
            return await write_edit(api, stored, change)

        return lookup.as_experiment(await until_no_conflict(attempt))

    async def check_files(self, name: str, revise: "Revise | None" = None) -> None:
        """A trial's files are in its image, whose name is part of the spec."""

    async def take_up_wishes(self, name: str, *, run_trials: bool) -> None:
        """The operator watches every experiment."""

    async def set_desired_state(self, name: str, state: DesiredState) -> Experiment:
        from tunery.backends.kubernetes.client.following import follow

        api, namespace = await self._where()
        before = await lookup.stored_experiment(api, namespace, name)
        patch = {"spec": {"desiredState": None if state == "Running" else state}}
        edited = await api.patch(EXPERIMENTS, namespace, name, patch)
        if state == "Stopped":
            return await follow(api, before, edited, [], Observer())
        return lookup.as_experiment(edited)

    async def delete(self, name: str) -> None:
        api, namespace = await self._where()
        await delete_experiment(api, await lookup.stored_experiment(api, namespace, name))
