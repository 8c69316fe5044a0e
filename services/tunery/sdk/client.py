"""All that the command line does, from Python."""

import functools
import json
import os
from collections.abc import Awaitable, Callable, Iterable, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal, TypeVar

from tunery.backends import steering
from tunery.backends.client import ExperimentClient, Observer, numbered_points
from tunery.backends.factory import open_client
from tunery.backends.local.trials.command_line import command_line
from tunery.display.comparison import comparison
from tunery.display.experiments import listed_documents
from tunery.display.progress import Progress
from tunery.errors import InvalidInput
from tunery.results.crowding import crowding
from tunery.results.query import Query
from tunery.results.status import summary_in
from tunery.results.winner import best_of
from tunery.sdk.background import Errands, wait_for
from tunery.sdk.confirmation import Confirmation, confirmation_of
from tunery.sdk.extensions import expect
from tunery.sdk.results import Result, TrialResult, number_or_text, result_of, trial_result
from tunery.sdk.trial_callbacks import Callback, CallbackCalls
from tunery.spec.manifest import Manifest, load_manifest, parse_manifest
from tunery.spec.model.limits import DEFAULT_FINALISTS, DEFAULT_REPEATS
from tunery.spec.search.values import Choices, stored_choices, value_texts
from tunery.spec.submission import Submission, wish_to_revise

T = TypeVar("T")

ManifestSource = str | os.PathLike[str] | Mapping[str, Any]
"""A file, or an Experiment as a dict, whose trials then run in the working directory."""


def _manifest(source: ManifestSource, *, may_resume: bool = False) -> Manifest:
    if isinstance(source, Mapping):
        return parse_manifest(json.dumps(source, indent=1).encode(), "manifest", may_resume=may_resume)
    return load_manifest(Path(source), may_resume=may_resume)


def _several(given: str | Sequence[str] | None) -> tuple[str, ...]:
    return (given,) if isinstance(given, str) else tuple(map(str, given or ()))


def _expect_trial_name(given: object) -> None:
    expect(isinstance(given, str), "trial", "result.best.name", given)


def _expect_name(given: object) -> None:
    expect(isinstance(given, str), "name", "result.name", given)


class Client:
    """Works on this machine, or with `kube=True` on a cluster. The arguments are the command line's options.

    Documents come as plain dicts, just as `--json` prints them. Errors are `tunery.TuneryError`s.
    """

    def __init__(
        self,
        *,
        home: str | os.PathLike[str] | None = None,
        db: str | None = None,
        kube: bool = False,
        namespace: str | None = None,
        context: str | None = None,
    ) -> None:
        expect(isinstance(home, str | os.PathLike | None), "home", '".tunery"', home)
        # Its value is not shown, since it may hold a password.
        expect(isinstance(db, str | None), "db", '"sqlite:///metrics.db"', type(db))
        self._open = functools.partial(
            open_client, home=home, db=db, kube=kube, namespace=namespace, context=context
        )

    def validate(self, manifest: ManifestSource) -> list[str]:
        """Raises an error that lists every problem. Returns the warnings."""
        return _manifest(manifest).warnings

    def run(
        self,
        manifest: ManifestSource,
        *,
        name: str | None = None,
        detach: bool = False,
        quiet: bool = False,
        revise: bool = False,
        earlier_results: Literal["compete", "exclude"] | None = None,
        ran_with: Mapping[str, object] | None = None,
    ) -> Result:
        """Run an experiment to its end, or resume it. One that fails is returned too: see its `state`."""
        loaded = _manifest(manifest, may_resume=True)
        expect(isinstance(ran_with, Mapping | None), "ran_with", '{"momentum": 0.9}', ran_with)
        submission = loaded.choose(name)
        texts = value_texts(submission.experiment, ran_with or {})
        submission = replace(submission, revise=wish_to_revise(revise, earlier_results, texts))
        self._submit(submission, loaded.warnings, detach=detach, quiet=quiet)
        return self.result(submission.experiment.metadata.name)

    def result(self, name: str) -> Result:
        """The trials so far, and the best of them."""
        _expect_name(name)
        return self._result(name, {})

    def best(self, name: str) -> TrialResult:
        """The best trial so far, without reading the others. Raises NotFound while there is none."""
        _expect_name(name)

        async def read(client: ExperimentClient) -> TrialResult:
            experiment = await client.experiment(name)
            trial = await client.trial(best_of(experiment).best_trial_name)
            return trial_result(experiment, trial, stored_choices(experiment), client.files_in)

        return self._do(read)

    def best_command(self, name: str) -> str:
        """The best trial's command line, quoted for a shell in the manifest's folder."""
        _expect_name(name)

        async def read(client: ExperimentClient) -> str:
            experiment = await client.experiment(name)
            return command_line(experiment, await client.trial(best_of(experiment).best_trial_name))

        return self._do(read)

    def experiments(self) -> list[dict[str, Any]]:
        """One whose state file is damaged has only its name, and the condition `Damaged`."""

        async def read(client: ExperimentClient) -> list[dict[str, Any]]:
            return listed_documents(await client.experiments(), await client.damaged())

        return self._do(read)

    def experiment(self, name: str) -> dict[str, Any]:
        """The stored document, with its spec and its status."""
        _expect_name(name)
        return self._do(lambda client: client.experiment(name)).to_dict()

    def trials(
        self,
        name: str,
        *,
        state: str | Sequence[str] = (),
        filter: str | Sequence[str] = (),
        sort: str | None = None,
        reverse: bool = False,
        top: int | None = None,
    ) -> list[dict[str, Any]]:
        """Oldest first, unless the options of `tunery trials` say otherwise, as in `filter="lr<0.001"`."""
        _expect_name(name)
        query = Query(_several(filter), _several(state), sort, reverse, top)

        async def read(client: ExperimentClient) -> list[dict[str, Any]]:
            experiment = await client.experiment(name)
            return [each.to_dict() for each in query.apply(experiment, await client.each_trial(name))]

        return self._do(read)

    def compare(self, *names: str) -> dict[str, Any]:
        """Each experiment's best trial, its best so far, and how its manifest differs from the first's."""
        expect(all(isinstance(each, str) for each in names), "names", 'compare("a", "b")', names)
        return self._do(lambda client: comparison(client, names))

    def crowding(self, name: str) -> list[dict[str, Any]]:
        """The ranges at whose end the best trials crowd, each with the bound to try, as `show` tells them."""
        _expect_name(name)

        async def read(client: ExperimentClient) -> list[dict[str, Any]]:
            experiment = await client.experiment(name)
            trials = (summary_in(experiment, each) for each in await client.each_trial(name))
            return [each._asdict() for each in crowding(experiment, trials)]

        return self._do(read)

    def logs(self, trial: str) -> str:
        """What the trial has printed so far."""
        _expect_trial_name(trial)

        async def read(client: ExperimentClient) -> bytes:
            return b"".join([chunk async for chunk in client.log(trial, follow=False)])

        return self._do(read).decode(errors="replace")

    def metrics(self, trial: str) -> list[dict[str, Any]]:
        """The trial's points, as `{"time", "name", "value", "step"}`. A value that is a number is a float."""
        _expect_trial_name(trial)

        async def read(client: ExperimentClient) -> list[dict[str, Any]]:
            return [
                {"time": each.time, "name": each.name, "value": number_or_text(each.value), "step": each.step}
                async for each in numbered_points(client, trial)
            ]

        return self._do(read)

    def files(self, trial: str) -> str | None:
        """Where the trial's files are: on this machine, its folder."""
        _expect_trial_name(trial)
        return self._do(lambda client: client.files(trial))

    def report(
        self, name: str | Sequence[str], path: str | os.PathLike[str] | None = None, *, logs: bool = False
    ) -> Path:
        """Write the dashboard's views to one self-contained HTML file, by default `NAME.html`.

        With several names, it begins with their comparison, and is by default `comparison.html`.
        `logs` includes trials' logs, messages and paths, which may hold secrets.
        """
        from tunery.dashboard.report import default_path, write_report

        file = Path(path or default_path(_several(name)))
        self._do(lambda client: write_report(client, _several(name), file, logs=logs))
        return file

    def pause(self, name: str) -> None:
        """As `tunery pause`."""
        _expect_name(name)
        self._do(lambda client: client.set_desired_state(name, "Paused"))

    def resume(self, name: str) -> None:
        """As `tunery resume`."""
        _expect_name(name)
        self._do(lambda client: client.set_desired_state(name, "Running"))

    def stop(self, name: str) -> None:
        """As `tunery stop`."""
        _expect_name(name)
        self._do(lambda client: client.set_desired_state(name, "Stopped"))

    def enqueue(self, name: str, params: Mapping[str, Any] | None = None, /, **more: Any) -> None:
        """Run this point next, on top of the budget. The algorithm chooses what is left out."""
        _expect_name(name)

        async def work(client: ExperimentClient) -> None:
            values = value_texts(await client.experiment(name), {**(params or {}), **more})
            await steering.enqueue(client, name, values)

        self._do(work)

    def rerun(
        self, *trials: str, failed: str | None = None, earlier_results: Literal["compete"] | None = None
    ) -> None:
        """Run the points of these trials again, or those that gave no result in the experiment `failed`."""
        if bool(trials) == bool(failed) or not all(isinstance(each, str) for each in trials):
            raise InvalidInput("give either trials' names, as in rerun(a, b), or failed=NAME")
        if failed:
            self._do(lambda client: steering.rerun_failed(client, failed, earlier_results))
        else:
            self._do(lambda client: steering.rerun(client, trials, earlier_results))

    def confirm(
        self, name: str, *, top: int = DEFAULT_FINALISTS, repeats: int = DEFAULT_REPEATS
    ) -> Confirmation:
        """Run the best trials again, each time with another TUNERY_SEED, and wait for their means."""
        _expect_name(name)
        self._do(lambda client: steering.confirm(client, name, top, repeats))
        experiment = self._do(lambda client: steering.wait_for_repeats(client, name))
        return confirmation_of(experiment.status.confirmation)

    def kill(self, trial: str) -> None:
        """End one trial for good. The search goes on."""
        _expect_trial_name(trial)
        self._do(lambda client: steering.kill(client, trial))

    def exclude(self, trial: str, *, undo: bool = False) -> None:
        """Keep a trial, but out of the best, the front and the model."""
        _expect_trial_name(trial)
        self._do(lambda client: steering.exclude(client, trial, undo=undo))

    def wait(self, name: str) -> Result:
        """Wait for the end of an experiment that runs in the background."""
        _expect_name(name)
        self._do(lambda client: steering.wait(client, name))
        return self.result(name)

    def delete(self, name: str) -> None:
        """Delete the experiment, with its trials and their metrics and files. It does not ask first."""
        _expect_name(name)
        self._do(lambda client: client.delete(name))

    def _submit(
        self,
        submission: Submission,
        warnings: Iterable[object],
        *,
        detach: bool,
        quiet: bool,
        callbacks: Sequence[Callback] = (),
        choices: Choices | None = None,
    ) -> None:
        progress = Progress(submission.experiment)
        observer = Observer() if quiet else progress
        for warning in warnings:
            observer.notice(f"warning: {warning}")
        name = submission.experiment.metadata.name
        calls = CallbackCalls(callbacks, choices or {}, stop=lambda: self.stop(name))

        def run(client: ExperimentClient) -> Awaitable[object]:
            told = calls.observer(observer, client.files_in) if callbacks else observer
            return (client.start if detach else client.run)(submission, told)

        with nullcontext() if quiet or detach else progress.shown():
            self._do(run, calls.errands)

    def _result(self, name: str, choices: Mapping[str, Mapping[str, Any]]) -> Result:
        async def read(client: ExperimentClient) -> Result:
            return result_of(
                await client.experiment(name), await client.trials(name), choices, client.files_in
            )

        return self._do(read)

    def _do(self, action: Callable[[ExperimentClient], Awaitable[T]], errands: Errands | None = None) -> T:
        async def work() -> T:
            client = self._open()
            try:
                return await action(client)
            finally:
                await client.close()

        return wait_for(work(), errands)
