"""Points from every file that a path with a `*` matches."""

import asyncio
import glob
import json
import os
import re
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path

from tunery.metrics.source import Batch, CollectionIssues, Point, PointSource

_MAX_CURSOR_BYTES = 40_000
"""Leaves room for one more file's cursor in what the DB manager stores."""
_NUMBERS = re.compile(r"(\d+)")


@dataclass(slots=True)
class _Cursor:
    rewrites: int = 0
    """So that no cursor comes twice."""
    files: dict[str, str] = field(default_factory=dict)
    """Each file's own cursor, by its path in the folder, in the order in which they were found."""
    holders: dict[str, list[str]] = field(default_factory=dict)
    """By a metric's number, up to two files that hold it and are not numbered runs of one series."""
    is_full: bool = False
    settled: list[str] = field(default_factory=list)
    """The files of an interrupted attempt, whose points stay when the next one writes a file anew."""

    @classmethod
    def decode(cls, text: str) -> "_Cursor":
        return cls(**json.loads(text)) if text else cls()

    def encode(self) -> str:
        return "" if self == _Cursor() else json.dumps(asdict(self), separators=(",", ":"))


class MatchingFiles:
    """Files whose paths differ only in numbers, as `version_0` and `version_1` do, continue one curve."""

    def __init__(
        self,
        name: str,
        folder: Path,
        pattern: str,
        open_file: Callable[[Path], PointSource],
        metric_names: Sequence[str],
    ) -> None:
        self.name = name
        self._folder = folder
        self._pattern = pattern
        self._open_file = open_file
        self._metric_names = metric_names
        self._sources: dict[str, PointSource] = {}

    async def read(self, cursor: str, *, final: bool, succeeded: bool = False) -> Batch:
        at = _Cursor.decode(cursor)
        for file in dict.fromkeys([*at.files, *await asyncio.to_thread(self._matches)]):
            if file not in at.files and len(at.encode()) > _MAX_CURSOR_BYTES:
                at.is_full = True
                break
            batch = await self._source(file).read(at.files.get(file, ""), final=final, succeeded=succeeded)
            if batch.replaces:
                kept = {each: at.files[each] for each in at.settled if each != file}
                anew = _Cursor(at.rewrites + 1, kept, settled=list(kept))
                return Batch([], anew.encode(), caught_up=False, replaces=True)
            if batch.points and file in at.settled:
                at.settled.remove(file)
            if batch.cursor:
                at.files[file] = batch.cursor
            self._note_holder(at, file, batch.points)
            if batch.points or not batch.caught_up:
                return Batch(batch.points, at.encode(), caught_up=False)
        if final:
            at.settled = list(at.files)
        return Batch([], at.encode(), caught_up=True)

    def issues(self, cursor: str) -> CollectionIssues:
        at, path = _Cursor.decode(cursor), self._folder / self._pattern
        found = [self._source(file).issues(own) for file, own in at.files.items()]
        if at.is_full:
            found.append(CollectionIssues(gap=f"{path} matches too many files; make it match fewer"))
        issues = CollectionIssues.together(found or [CollectionIssues(note=f"the trial never wrote {path}")])
        series = [
            (self._metric_names[int(at)], tuple(files)) for at, files in at.holders.items() if files[1:]
        ]
        return replace(issues, series=(*issues.series, *series))

    async def names_seen(self) -> list[str]:
        files = [await source.names_seen() for source in list(self._sources.values())]
        return list(dict.fromkeys(name for names in files for name in names))

    def _source(self, file: str) -> PointSource:
        if file not in self._sources:
            self._sources[file] = self._open_file(self._folder / file)
        return self._sources[file]

    def _matches(self) -> list[str]:
        """In the order of their numbers. They are real paths, since a link such as `latest` matches too."""
        pattern = glob.escape(self._pattern).replace("[*]", "*")
        folder = os.path.realpath(self._folder)
        paths = (os.path.join(folder, each) for each in glob.glob(pattern, root_dir=folder, recursive=True))
        files = {os.path.relpath(os.path.realpath(path), folder) for path in paths if os.path.isfile(path)}
        return sorted(files, key=lambda file: _NUMBERS.sub(lambda found: found[0].zfill(20), file))

    def _note_holder(self, at: _Cursor, file: str, points: list[Point]) -> None:
        names = {point.name for point in points if not point.reported}
        for number, name in enumerate(self._metric_names):
            if name in names:
                files = at.holders.setdefault(str(number), [file])
                if len(files) == 1 and _without_numbers(files[0]) != _without_numbers(file):
                    files.append(file)


def _without_numbers(file: str) -> str:
    return re.sub(r"[-_.]?\d+", "", file)
