"""Keeps a change to the user's files from reaching a trial unnoticed.

A command names the files that its trials write as well as those that they read. So a file other than code
counts only once it is settled: some trial has run to a successful end and left it untouched.
"""

import json
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from tunery.backends.local.store.home import ExperimentFolder
from tunery.backends.revisions import InputsChanged
from tunery.errors import TemporaryError
from tunery.inputs import command, digests
from tunery.inputs.files import Stamp, file_digest, stamp
from tunery.spec.model.experiment import Experiment

_SECONDS_BETWEEN_LOOKS = 1.0


def _settled(folder: ExperimentFolder) -> set[str]:
    with suppress(OSError, ValueError, TypeError):
        return set(json.loads(folder.settled_inputs.read_bytes()))
    return set()


def recorded_files(experiment: Experiment) -> dict[str, str]:
    return {
        name: digest
        for name, digest in (digests.recorded(experiment) or {}).items()
        if name.startswith(digests.FILE) and not command.is_ignored(experiment, name)
    }


def unsettled(experiment: Experiment, folder: ExperimentFolder, workdir: Path) -> frozenset[str]:
    names = recorded_files(experiment).keys() - _settled(folder)
    return frozenset(name for name in names if not command.is_surely_read(experiment, name, workdir))


def with_file_digests(
    experiment: Experiment, stored: Experiment | None, workdir: Path, modules: Iterable[Path]
) -> Experiment:
    """A file that the stored experiment knew and that is gone has a digest that says so."""
    files = command.input_files(experiment, workdir, modules)
    found = {**(digests.recorded(experiment) or {}), **command.included_lists(experiment, workdir)}
    if stored and (recorded := digests.recorded(stored)) is not None:
        # What its command named before it existed, its trials have made.
        for name in command.named_files(stored, workdir).keys() - recorded.keys():
            if name in files and not command.is_surely_read(experiment, name, workdir):
                del files[name]
        gone = (name for name in recorded_files(stored) if not stamp(command.path_of(name, workdir)))
        found |= {name: digests.MISSING for name in gone if not command.is_ignored(experiment, name)}
    return digests.with_digests(experiment, found | {name: file_digest(path) for name, path in files.items()})


@dataclass
class _Attempt:
    stamps: dict[str, Stamp | None]
    """Of the unsettled files, when it started."""
    changed: set[str] = field(default_factory=set)
    has_ended: bool = False


class InputWatch:
    """Each look costs one `stat` for each file. A file is read again only once it has been touched."""

    def __init__(
        self,
        folder: ExperimentFolder,
        workdir: Path,
        experiment: Callable[[], Experiment | None],
        notice: Callable[[str], None],
    ) -> None:
        self._folder = folder
        self._workdir = workdir
        self._experiment = experiment
        self._notice = notice
        self._version: object = None
        self._watched: dict[str, tuple[Path, str]] = {}
        self._unsettled: dict[str, Path] = {}
        self._attempts: dict[str, _Attempt] = {}
        self._told: set[str] = set()
        self._last_look = 0.0

    def changed(self) -> list[str]:
        self._load()
        self._last_look = time.monotonic()
        names = [name for name, (path, digest) in self._watched.items() if file_digest(path) != digest]
        running = [each for each in self._attempts.values() if not each.has_ended]
        for attempt in running:
            attempt.changed.update(names)
        if names and running:
            self._tell_once(
                f"{' and '.join(names)} changed in mid-run. No trial starts on that, and the results of "
                "those that are running now are excluded until you say that they compete"
            )
        return names

    def starting(self, experiment: Experiment, trial_name: str) -> None:
        self.forget(trial_name)
        if names := self.changed():
            raise TemporaryError(str(InputsChanged(experiment, names)), reason=InputsChanged.reason)
        self._attempts[trial_name] = _Attempt({name: stamp(path) for name, path in self._unsettled.items()})

    def running(self, trial_name: str) -> None:
        if trial_name not in self._attempts:
            self._attempts[trial_name] = _Attempt({})
        if time.monotonic() - self._last_look > _SECONDS_BETWEEN_LOOKS:
            self.changed()

    def ended(self, trial_name: str, *, succeeded: bool) -> list[str]:
        """What changed while it ran."""
        attempt = self._attempts.setdefault(trial_name, _Attempt({}))
        if attempt.has_ended:
            return sorted(attempt.changed)
        if succeeded and (
            stamps := {name: attempt.stamps[name] for name in self._unsettled.keys() & attempt.stamps}
        ):
            untouched = {name for name, before in stamps.items() if stamp(self._unsettled[name]) == before}
            for name in sorted(stamps.keys() - untouched):
                self._tell_once(f"{name} changed while a trial ran, so it is taken for the trials' output")
            if untouched:
                self._settle(untouched)
        self.changed()
        attempt.has_ended = True
        return sorted(attempt.changed)

    def forget(self, trial_name: str) -> None:
        self._attempts.pop(trial_name, None)

    def _settle(self, names: set[str]) -> None:
        path = self._folder.settled_inputs
        # On a full disk, a later trial settles them.
        with suppress(OSError):
            path.with_suffix(".partial").write_text(json.dumps(sorted(_settled(self._folder) | names)))
            path.with_suffix(".partial").replace(path)
        self._version = None

    def _load(self) -> None:
        if (experiment := self._experiment()) is None:
            return
        version = experiment.metadata.annotations.get(digests.ANNOTATION), experiment.spec.inputs
        if version == self._version:
            return
        self._version, workdir = version, self._workdir
        self._unsettled = {
            name: command.path_of(name, workdir) for name in unsettled(experiment, self._folder, workdir)
        }
        self._watched = {
            name: (command.path_of(name, workdir), digest)
            for name, digest in recorded_files(experiment).items()
            if name not in self._unsettled
        }

    def _tell_once(self, text: str) -> None:
        if text not in self._told:
            self._told.add(text)
            self._notice(text)
