"""The folder that a trial with `outputs` runs in: its outputs, and a link to each other entry of the user's.

    .workdirs/root/home/me/              a link to each entry of /home/me, so that `../data` is found
    .workdirs/root/home/me/.trial-TRIAL/ stands for /home/me/project
    .workdirs/TRIAL                      says which folder it stands for, until it has been closed

While the trial runs, its outputs are real entries of its working folder, since programs create, rename and
remove them. Its own folder links to them. Closing swaps the two, so that paths that it recorded still work.
"""

import errno
import json
import os
import shutil
import tempfile
import threading
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from tunery.backends.local.store.home import ExperimentFolder
from tunery.spec.template.outputs import WORK, Output, kept_at

_OWN = ".trial-"


@dataclass
class _Linked:
    users: Path
    changed_at: int
    names: set[str]


class Workdirs:
    """Those of one experiment. Opening and closing may be repeated after a crash, and run in threads."""

    def __init__(self, folder: ExperimentFolder) -> None:
        self._folder = folder
        self._root = folder.workdirs / "root"
        self._lock = threading.Lock()
        self._linked: dict[str, _Linked] = {}

    def open(self, trial_name: str, users: Path, outputs: Sequence[Output]) -> Path:
        """The folder for the trial to run in. It gets the outputs that its own folder holds."""
        users = users.resolve()
        own = self._own(trial_name, users)
        with self._lock:
            self._root.mkdir(parents=True, exist_ok=True)
            partial = self._folder.workdirs / ".partial"
            partial.write_text(json.dumps([str(users), [str(each.path) for each in outputs]]))
            partial.replace(self._note(trial_name))
            for parent in reversed(users.parents):
                _link_entries(self._stand_in(parent), parent, skipped=())
            paths = {each.path for each in outputs}
            linked = _Linked(
                users, users.stat().st_mtime_ns, {*os.listdir(users), *(p.parts[0] for p in paths)}
            )
            for holder in _holders(paths):
                _link_entries(own / holder, users / holder, {p.name for p in paths if p.parent == holder})
            for path, is_folder in outputs:
                _swap(self._folder.trial(trial_name) / kept_at(path), own / path, dangling=True)
                if (is_folder or (users / path).is_dir()) and not os.path.lexists(own / path):
                    (own / path).mkdir()
            self._linked[trial_name] = linked
        return own

    def refresh(self, trial_name: str) -> None:
        """Link what has appeared in the user's folder while the trial runs."""
        with suppress(OSError):
            linked = self._linked.get(trial_name)
            if linked and (changed_at := linked.users.stat().st_mtime_ns) != linked.changed_at:
                linked.changed_at = changed_at
                linked.names |= _link_entries(self._own(trial_name, linked.users), linked.users, linked.names)

    def is_open(self, trial_name: str) -> bool:
        return os.path.exists(self._note(trial_name))

    def close(self, trial_name: str) -> list[PurePosixPath]:
        """Move its outputs to its own folder, and whatever else it made to the user's.

        Nothing of the user's is replaced. Returns the paths that are kept under `work` for that reason.
        """
        with self._lock:
            if not self.is_open(trial_name):
                return []
            self._linked.pop(trial_name, None)
            text, listed = json.loads(self._note(trial_name).read_text())
            users, paths, kept = Path(text), set(map(PurePosixPath, listed)), []
            own, files = self._own(trial_name, users), self._folder.trial(trial_name)
            # A folder that the trial has replaced by a link may lead to the user's files.
            holders = [each for each in _holders(paths) if _is_real_folder(own / each, within=self._root)]
            for holder in holders:
                for path in {holder / name for name in os.listdir(own / holder)} - {*holders}:
                    if path not in paths:
                        if not _hand_over(own / path, users / path, keep_link=False):
                            kept.append(path)
                            _move_beside(own / path, files / WORK / path)
                    elif _is_taken(files / kept_at(path), own / path):
                        _move_beside(own / path, files / WORK / path)
                    else:
                        _swap(own / path, files / kept_at(path), dangling=False)
            for path in paths:
                if _leads_to(files / kept_at(path), own / path):
                    (files / kept_at(path)).unlink()
            if set(os.listdir(self._folder.workdirs)) <= {"root", ".partial", trial_name}:
                self._hand_over_from_above(users)
            self._note(trial_name).unlink()
            return kept

    def _hand_over_from_above(self, users: Path) -> None:
        """What trials made at paths such as `../cache`. They share those, so this waits until none runs."""
        for parent in users.parents:
            if not _is_real_folder(self._stand_in(parent), within=self._root):
                continue
            for entry in list(os.scandir(self._stand_in(parent))):
                if not entry.is_symlink() and not entry.name.startswith(_OWN):
                    _hand_over(Path(entry.path), parent / entry.name, keep_link=True)

    def _note(self, trial_name: str) -> Path:
        return self._folder.workdirs / trial_name

    def _stand_in(self, users: Path) -> Path:
        return self._root / users.relative_to("/")

    def _own(self, trial_name: str, users: Path) -> Path:
        return self._stand_in(users.parent) / f"{_OWN}{trial_name}"


def _holders(paths: Collection[PurePosixPath]) -> list[PurePosixPath]:
    """The working folder, and the folders between it and the outputs, outermost first."""
    return sorted({parent for path in paths for parent in path.parents}, key=lambda each: each.parts)


def _is_real_folder(path: Path, within: Path) -> bool:
    return path.is_dir() and path.resolve() == within.resolve() / path.relative_to(within)


def _link_entries(stand_in: Path, users: Path, skipped: Collection[str]) -> set[str]:
    if stand_in.is_symlink():
        stand_in.unlink()
    stand_in.mkdir(exist_ok=True)
    try:
        names = set(os.listdir(users))
    except (FileNotFoundError, NotADirectoryError, PermissionError):
        names = set()
    present = set(os.listdir(stand_in))
    for name in present - names:
        if (stand_in / name).is_symlink() and (stand_in / name).readlink() == users / name:
            (stand_in / name).unlink()
    for name in names.difference(present, skipped):
        with suppress(FileExistsError):
            (stand_in / name).symlink_to(users / name)
    return names


def _leads_to(link: Path, target: Path) -> bool:
    return link.is_symlink() and os.readlink(link) == os.path.relpath(target, link.parent)


def _is_taken(place: Path, output: Path) -> bool:
    """The trial has written both the output and, through TUNERY_TRIAL_DIR, the place that it belongs at."""
    return os.path.lexists(place) and not _leads_to(place, output) and not _leads_to(output, place)


def _swap(source: Path, target: Path, *, dangling: bool) -> None:
    """Move `source` to `target`, and leave a link. With `dangling`, the link is made even to nothing."""
    if _leads_to(target, source):
        target.unlink()
    if os.path.lexists(source) and not _leads_to(source, target):
        target.parent.mkdir(parents=True, exist_ok=True)
        source.rename(target)
    if not os.path.lexists(source) and (dangling or os.path.lexists(target)):
        source.parent.mkdir(parents=True, exist_ok=True)
        source.symlink_to(os.path.relpath(target, source.parent))


def _move_beside(source: Path, target: Path) -> None:
    """Under another name, if an earlier attempt has left one there."""
    target.parent.mkdir(parents=True, exist_ok=True)
    while os.path.lexists(target):
        target = target.with_name(f"{target.name}~")
    source.rename(target)


def _hand_over(made: Path, users: Path, *, keep_link: bool) -> bool:
    """Put an entry where it would be without `outputs`. False if that name is taken, or cannot be written."""
    if made.is_symlink() and made.readlink() == users:
        made.unlink()
        return True
    if os.path.lexists(users):
        return False
    try:
        users.parent.mkdir(parents=True, exist_ok=True)
        _move_whole(made, users)
    except OSError:
        return False
    if keep_link:
        made.symlink_to(users)
    return True


def _move_whole(source: Path, target: Path) -> None:
    """Across file systems too, the target appears whole or not at all."""
    try:
        source.rename(target)
    except OSError as error:
        if error.errno != errno.EXDEV:
            raise
        with tempfile.TemporaryDirectory(dir=target.parent, prefix=".tunery-") as staging:
            copy = Path(staging, target.name)
            if is_folder := source.is_dir() and not source.is_symlink():
                shutil.copytree(source, copy, symlinks=True)
            else:
                shutil.copy2(source, copy, follow_symlinks=False)
            copy.rename(target)
        if is_folder:
            shutil.rmtree(source)
        else:
            source.unlink()
