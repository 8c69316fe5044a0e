"""Notices that parallel trials write into the user's folder, where they may overwrite each other's files."""

import json
import os
import re
import time
from collections import deque
from collections.abc import Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path

from tunery.backends.local.store.home import ExperimentFolder
from tunery.spec.checks.template import template_texts
from tunery.spec.model.experiment import Experiment
from tunery.spec.template.outputs import outputs
from tunery.trial import function_file

_LOOKS = 3
_ENTRIES_PER_FOLDER = 2000
_ENTRIES_PER_LOOK = 20_000
_FILE_CLOCK_LAG = 0.01
_EDITED_BY_HAND = re.compile(r"\..*|__pycache__|.*(~|\.(py|pyc|ipynb|sh|md|lock))")
_MODEL = re.compile(r".+\.(pt|pth|ckpt|h5|hdf5|keras|safetensors|onnx|joblib|pkl|model|cbm|ubj)")


class SharedWrites:
    """A file's time does not say who wrote it, so only the files of a few trials' lifetimes are looked at."""

    def __init__(self, folder: ExperimentFolder) -> None:
        self._home = folder.home.path.resolve()
        self._running: dict[str, tuple[Experiment, Path, float]] = {}
        self._telling: set[str] = set()
        self._has_one_ended = self._have_overlapped = False
        self._looks = _LOOKS

    def started(self, experiment: Experiment, trial_name: str, users: Path) -> None:
        if not self._looks:
            return
        self._running[trial_name] = experiment, users, time.time() - _FILE_CLOCK_LAG
        self._have_overlapped |= len(self._running) > 1
        # What only the first trials write, such as a download, is meant to be shared.
        budget = experiment.spec.max_trial_count
        if self._has_one_ended or (budget and budget <= experiment.spec.parallel_trial_count):
            self._telling.add(trial_name)

    def ended(self, trial_name: str) -> tuple[Experiment, Path, float] | None:
        """The arguments for `look`, if this trial is worth one."""
        if (started := self._running.pop(trial_name, None)) is None:
            return None
        self._has_one_ended = True
        if not (self._looks and trial_name in self._telling and self._have_overlapped):
            return None
        self._looks -= 1
        return started

    def look(self, experiment: Experiment, users: Path, since: float) -> str:
        """The notice, if there is cause for one."""
        names = self._written(experiment, users, since)
        if not names:
            return ""
        self._looks = 0
        return _notice(experiment, names)

    def _written(self, experiment: Experiment, users: Path, since: float) -> list[str]:
        texts = " ".join(text for _, text in template_texts(experiment.spec.trial_template))
        of_one_trial = re.compile(rf"{re.escape(experiment.metadata.name)}-[a-z0-9]{{8}}")
        found, room = [], _ENTRIES_PER_LOOK
        with suppress(OSError), os.scandir(users) as entries:
            for entry in entries:
                if (room := room - 1) < 0:
                    break
                if entry.is_dir():
                    is_named_per_trial = re.search(rf"(?<![\w.-]){re.escape(entry.name)}/\S*\$\{{", texts)
                    is_written, seen = self._holds_newer(entry, since, of_one_trial)
                    found += [entry.name] * (is_written and not is_named_per_trial)
                    room -= seen
                elif _MODEL.fullmatch(entry.name) and not of_one_trial.search(entry.name):
                    found += [entry.name] * _is_newer(entry, since)
        return sorted(found)[:10]

    def _holds_newer(self, top: os.DirEntry[str], since: float, skipped: re.Pattern[str]) -> tuple[bool, int]:
        """And how many entries it took to find out. The folders that changed last are searched first."""
        queue, seen = deque([top]), 0
        while queue and seen < _ENTRIES_PER_FOLDER:
            entry = queue.popleft()
            if _EDITED_BY_HAND.fullmatch(entry.name) or skipped.search(entry.name):
                continue
            with suppress(OSError):
                if not entry.is_dir(follow_symlinks=entry is top):
                    if _is_newer(entry, since):
                        return True, seen
                elif Path(entry).resolve() != self._home:
                    with os.scandir(entry) as entries:
                        inner = list(islice(entries, _ENTRIES_PER_FOLDER))
                    seen += len(inner)
                    queue.extendleft(
                        sorted(inner, key=lambda each: each.stat(follow_symlinks=False).st_mtime)
                    )
        return False, seen


def _is_newer(entry: os.DirEntry[str], since: float) -> bool:
    """Tunery's own output, which the user may have sent to a file, does not count."""
    with suppress(OSError):
        status = entry.stat(follow_symlinks=False)
        is_newer = since <= status.st_mtime <= time.time()
        return is_newer and not any(os.path.samestat(status, os.fstat(each)) for each in (1, 2))
    return False


def _notice(experiment: Experiment, names: Sequence[str]) -> str:
    start = f"parallel trials write into {', '.join(names)}, and may overwrite each other's files"
    listed = {str(each.path) for each in outputs(experiment.spec)}
    if new := [name for name in names if name not in listed]:
        return f"{start}. {how_to_add_outputs(experiment, new)}"
    return (
        f"{start}, although that is an output: the program does not reach it by a relative path. "
        "Pass it a path in $(TUNERY_TRIAL_DIR)"
    )


def how_to_add_outputs(experiment: Experiment, names: Sequence[str]) -> str:
    template = experiment.spec.trial_template
    paths = [*(template.outputs or ()), *names]
    if (template.command or [])[:1] == [function_file.COMMAND]:
        return f"To give each trial its own, call tune with outputs={paths!r}"
    items = (path if re.fullmatch(r"\w[\w./-]*", path) else json.dumps(path) for path in paths)
    return f"To give each trial its own, put this line under trialTemplate: `outputs: [{', '.join(items)}]`"
