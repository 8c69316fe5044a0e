"""Points from the TensorBoard event files under a folder. It is polled."""

import asyncio
import os
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from tunery.metrics.formats.line_format import MAX_NAMES_SEEN, quote, storable_names
from tunery.metrics.formats.tfevent import decode_event
from tunery.metrics.source import Batch, CollectionIssues, Point
from tunery.metrics.sources.cursors import Cursor, digest
from tunery.metrics.sources.event_series import Series
from tunery.metrics.sources.open_files import OpenFile, is_lasting, unreadable
from tunery.metrics.sources.tfrecord import Record, read_record
from tunery.timestamps import format_time, now

MAX_FILES = 1500
"""With points in them. Each takes room in the cursor."""
_BATCH_POINTS = 2000
_BATCH_SECONDS = 0.25
_SURVEY_SECONDS = 10.0
_MAX_SURVEYED_TAGS = 10_000
_MAX_STAND_INS = 200
_MAX_SERIES_OF_A_NAME = 6
_MAX_SERIES_CHARACTERS = 10_000
_MAX_DAMAGED_FILES = 10
_FIRST_RECORD_BYTES = 25
"""The header, and the first event as far as its time."""


@dataclass(slots=True)
class _Cursor(Cursor):
    step: int = 0
    """Grows with every change, so that no cursor comes twice."""
    offsets: dict[str, int] = field(default_factory=dict)
    matched: str = "0"
    """A bit, in hexadecimal, for each name that has had a point."""
    stand_ins: dict[str, int] | None = None
    """For digests of tags that a name only begins: the name's index. Chosen once, at the end."""
    found_in: dict[str, list[list[str]]] = field(default_factory=dict)
    """For each name: the folders and tags that its points came from."""
    damage: dict[str, tuple[str, int, str]] = field(default_factory=dict)
    """For a file: its folder's digest, where its last damage ends, and a bit for each name read after it."""

    def add_series(self, name: str, series: Series, *, is_objective: bool) -> None:
        known = self.found_in.get(name, [])
        if list(series) in known or len(known) >= _MAX_SERIES_OF_A_NAME:
            return
        if is_objective or len(ascii(self.found_in)) < _MAX_SERIES_CHARACTERS:
            self.found_in[name] = [*known, list(series)]

    def add_damage(self, file: "_EventFile", end: int) -> None:
        if file.key in self.damage or len(self.damage) < _MAX_DAMAGED_FILES:
            self.damage[file.key] = (digest(file.folder), end, "0")
        else:
            self.gap = f"more than {_MAX_DAMAGED_FILES} event files are damaged"


class _EventFile(NamedTuple):
    file: OpenFile
    size: int
    relative: PurePosixPath
    folder: str
    key: str
    """Changes if another file takes this one's name."""


class EventSource:
    """A name is a tag in any folder, or `folder/tag`. At the end it may also be the start of a single tag."""

    name = "TensorFlowEvent"

    def __init__(self, folder: Path, metric_names: Sequence[str], *, known_as: str = "") -> None:
        """`known_as` is the folder's path in the manifest, whose last parts a name may include."""
        self._folder = folder
        self._known_as = PurePosixPath("/", known_as or folder)
        self._names = tuple(storable_names(metric_names))
        self._needles = {name.rpartition("/")[2].encode() for name in self._names}
        self._passed: dict[str, int] = {}
        """How far files are known to hold nothing for us. These stay out of the cursor."""
        self._note = self._unopened = ""
        self._lock = threading.Lock()

    async def read(self, cursor: str, *, final: bool, succeeded: bool = False) -> Batch:
        return await asyncio.to_thread(self._read, cursor, final, succeeded)

    def issues(self, cursor: str) -> CollectionIssues:
        at = _Cursor.decode(cursor)
        ambiguous, unread, ends_unread = [], [], []
        for index, name in enumerate(self._names):
            series = [Series(*each) for each in at.found_in.get(name, ())]
            if len(series) > 1:
                ambiguous.append((name, tuple(each.full_name(series, self._known_as) for each in series)))
            # A damaged record may have held any metric of its folder.
            folders = {digest(each.folder) for each in series}
            read_since = [
                int(since, 16) >> index & 1
                for folder, _, since in at.damage.values()
                if folder in folders or not folders
            ]
            if read_since:
                unread.append(name)
            if not all(read_since):
                ends_unread.append(name)
        return replace(
            at.issues(self._note),
            unreadable=tuple(unread),
            ends_unreadable=tuple(ends_unread),
            series=tuple(ambiguous),
        )

    async def names_seen(self) -> list[str]:
        with suppress(OSError):
            tags = await asyncio.to_thread(self._survey)
            return storable_names([str(folder / tag) for folder, tag in tags])[:MAX_NAMES_SEEN]
        return []

    def _read(self, cursor: str, final: bool, succeeded: bool) -> Batch:
        with self._lock:
            at = _Cursor.decode(cursor)
            before = at.encode()
            points: list[Point] = []
            try:
                caught_up = self._scan(at, points, final=final, succeeded=succeeded, stand_ins=False)
                if caught_up and final and self._unopened:
                    at.gap = self._unopened
                if caught_up and final and at.stand_ins is None:
                    at.stand_ins = self._choose_stand_ins(int(at.matched, 16))
                if caught_up and at.stand_ins:
                    caught_up = self._scan(at, points, final=False, succeeded=False, stand_ins=True)
            except OSError as error:
                raise unreadable(self._folder, error) from error
            if at.encode() == before:
                return Batch([], cursor, caught_up)
            at.step += 1
            return Batch(points, at.encode(), caught_up)

    def _scan(
        self, at: _Cursor, points: list[Point], *, final: bool, succeeded: bool, stand_ins: bool
    ) -> bool:
        """Whether every file was read to its end. Prefix matches have their own pass and offsets."""
        deadline = None
        for each in self._files():
            key = f"{each.key}+" if stand_ins else each.key
            offset = at.offsets.get(key) or self._passed.get(key, 0)
            found = len(points), at.skipped
            more = False
            while not more and (record := read_record(each.file, offset, each.size)):
                deadline = deadline or time.monotonic() + _BATCH_SECONDS
                self._take(at, points, each, record, stand_ins=stand_ins)
                offset = record.end
                more = len(points) >= _BATCH_POINTS or time.monotonic() > deadline
            if final and not more and offset < each.size:
                self._count_unfinished(at, each, offset)
                # A program that was stopped had not finished that event. One that ended by itself had.
                if succeeded:
                    at.add_damage(each, each.size)
            if key not in at.offsets and found == (len(points), at.skipped):
                self._passed[key] = offset
            elif key in at.offsets or len(at.offsets) < MAX_FILES:
                at.offsets[key] = offset
            else:
                del points[found[0] :]
                at.skipped, self._passed[key] = found[1], offset
                at.gap = f"more than {MAX_FILES:,} event files hold metrics, and the rest were not read"
            if more:
                return False
        return True

    @staticmethod
    def _count_unfinished(at: _Cursor, each: _EventFile, offset: int) -> None:
        if at.offsets.get(f"{each.key}!") != offset and len(at.offsets) < MAX_FILES - 1:
            at.offsets[f"{each.key}!"] = offset
            at.skip(
                f"the last record of {quote(str(each.relative))} is incomplete; close the writer before exit"
            )

    def _take(
        self, at: _Cursor, points: list[Point], each: _EventFile, record: Record, *, stand_ins: bool
    ) -> None:
        if not record.fault and not any(needle in record.data for needle in self._needles):
            return
        try:
            if record.fault or not record.intact:
                raise ValueError
            event = decode_event(record.data)
        except ValueError:
            if not stand_ins:
                at.skip(f"a record of {quote(str(each.relative))} is damaged")
                at.add_damage(each, record.end)
            return
        folder, stamp = each.folder, ""
        for tag, value in event.values:
            series = Series(folder, tag)
            if stand_ins:
                index = (at.stand_ins or {}).get(digest(f"{folder}/{tag}"))
                indexes = [] if index is None else [index]
            else:
                indexes = _indexes_of(series, self._names, str(self._known_as))
            for index in indexes:
                if value is None:
                    at.skip(f"the summary {quote(tag)} is not a single number")
                    continue
                stamp = stamp or format_time(event.time or now())
                points.append(Point(stamp, self._names[index], value, float(event.step)))
                at.matched = _with_bit(at.matched, index)
                at.add_series(self._names[index], series, is_objective=index == 0)
                if (damage := at.damage.get(each.key)) and damage[1] < record.end:
                    at.damage[each.key] = (damage[0], damage[1], _with_bit(damage[2], index))

    def _choose_stand_ins(self, matched: int) -> dict[str, int]:
        unmatched = [(index, name) for index, name in enumerate(self._names) if not matched >> index & 1]
        tags = self._survey() if unmatched else []
        stand_ins = {}
        for index, name in unmatched[:_MAX_STAND_INS]:
            candidates = [
                f"{folder}/{tag}"
                for folder, tag in tags
                if any(
                    Series(str(folder), tag[:length]).has_name(name, self._known_as)
                    for length in range(1, min(len(tag), len(name) + 1))
                )
            ]
            if len(candidates) == 1:
                stand_ins[digest(candidates[0])] = index
        return stand_ins

    def _survey(self) -> list[tuple[PurePosixPath, str]]:
        """Each folder's tags that have numbers, as far as they can be found in bounded time."""
        tags: dict[tuple[PurePosixPath, str], None] = {}
        deadline = time.monotonic() + _SURVEY_SECONDS
        for each in self._files():
            offset, folder = 0, each.relative.parent
            while record := read_record(each.file, offset, each.size):
                offset = record.end
                with suppress(ValueError):
                    tags |= {(folder, tag): None for tag, value in decode_event(record.data).values if value}
                if len(tags) > _MAX_SURVEYED_TAGS or time.monotonic() > deadline:
                    return list(tags)
        return list(tags)

    def _files(self) -> Iterator[_EventFile]:
        paths = sorted(
            Path(folder, name)
            for folder, _, names in os.walk(self._folder)
            for name in names
            if _is_events(name)
        )
        self._note = (
            "write it with a SummaryWriter, and close that before exit"
            if paths
            else f"the trial wrote no event file under {self._folder}"
        )
        self._unopened = ""
        for path in paths:
            try:
                file = OpenFile(path)
            except OSError as error:
                if not isinstance(error, FileNotFoundError) and not is_lasting(error):
                    raise
                self._note = str(unreadable(path, error))
                if not isinstance(error, FileNotFoundError):
                    self._unopened = self._note
                continue
            relative = PurePosixPath(path.relative_to(self._folder))
            if size := file.status().st_size:
                yield _EventFile(
                    file,
                    size,
                    relative,
                    str(relative.parent),
                    digest(f"{relative} {file.read(0, _FIRST_RECORD_BYTES)!r}"),
                )


@lru_cache(maxsize=4096)
def _indexes_of(series: Series, names: tuple[str, ...], root: str) -> list[int]:
    return [index for index, name in enumerate(names) if series.has_name(name, PurePosixPath(root))]


def _with_bit(bits: str, index: int) -> str:
    return f"{int(bits, 16) | 1 << index:x}"


def _is_events(name: str) -> bool:
    return "tfevents" in name and not name.endswith((".profile-empty", ".sagemaker-uploaded"))
