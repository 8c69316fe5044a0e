"""Points from a trial's Prometheus endpoint: one each time a value is seen to change."""

import asyncio
import secrets
import threading
import weakref
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import NamedTuple

from tunery.errors import TemporaryError
from tunery.metrics.formats.prometheus import PageReader, Value, names_on
from tunery.metrics.source import Batch, CollectionIssues, Point
from tunery.metrics.sources.cursors import Cursor, digest
from tunery.metrics.sources.scraping import Endpoint
from tunery.timestamps import format_time, now

SCRAPE_SECONDS = 0.5
MAX_BUFFERED_POINTS = 50_000
_BATCH_POINTS = 2000
_MAX_REMEMBERED_NAMES = 1500


@dataclass(slots=True)
class _Cursor(Cursor):
    scraper: str = ""
    """Whose numbering `taken` is in. Each process has its own."""
    taken: int = 0
    faults: int = 0
    last: dict[str, str] = field(default_factory=dict)
    """Digests of each metric's last value, so that a restart does not store it again."""


class _Change(NamedTuple):
    number: int
    point: Point
    digest: str


class _Scraper:
    """Runs in a thread of its own, so that no value goes by unseen while the DB manager is down."""

    def __init__(self, endpoint: Endpoint, metric_names: Sequence[str]) -> None:
        self.id = secrets.token_hex(8)
        self.stopped = threading.Event()
        self.lock = threading.Lock()
        self.changes: deque[_Change] = deque(maxlen=MAX_BUFFERED_POINTS)
        self.faults: dict[str, None] = {}
        self.page: str | None = None
        self.failure = ""
        self._endpoint = endpoint
        self._reader = PageReader(metric_names)
        self._scraping = threading.Lock()
        self._count = 0
        self._last: dict[str, Value] = {}
        self._unset: dict[str, Value] = {}

    def run(self) -> None:
        while not self.stopped.is_set():
            self.scrape()
            self.stopped.wait(SCRAPE_SECONDS)

    def scrape(self) -> None:
        with self._scraping:
            try:
                self.page = self._endpoint.fetch()
            except TemporaryError as error:
                self.failure = str(error)
                return
            values, faults = self._reader.read(self.page)
            with self.lock:
                if len(self.faults) < 1000:
                    self.faults |= dict.fromkeys(faults)
                for name, value in values.items():
                    # A gauge shows 0 until it is first set, and that would be every trial's best loss.
                    if name not in self._last and value.time is None and value.text in ("0", "0.0"):
                        self._unset[name] = value
                    elif value != self._last.get(name):
                        self._record(name, value)

    def finish(self) -> None:
        self.stopped.set()
        self.scrape()

    def record_zeros(self, stored: Sequence[str]) -> None:
        """A value that never left 0 is a real 0."""
        with self.lock:
            for name, value in self._unset.items():
                if name not in self._last and digest(name) not in stored:
                    self._record(name, value)

    def _record(self, name: str, value: Value) -> None:
        self._last[name] = value
        self._count += 1
        point = Point(format_time(value.time or now()), name, value.text)
        self.changes.append(_Change(self._count, point, digest(f"{value.text} {value.time}")))


class PrometheusSource:
    """Scrapes from its creation until the first final read, or until nothing refers to it."""

    name = "PrometheusMetric"

    def __init__(self, endpoint: Endpoint, metric_names: Sequence[str]) -> None:
        self._url = endpoint.url
        self._scraper = _Scraper(endpoint, metric_names)
        weakref.finalize(self, self._scraper.stopped.set)
        threading.Thread(target=self._scraper.run, name="scraper", daemon=True).start()

    async def read(self, cursor: str, *, final: bool, succeeded: bool = False) -> Batch:
        scraper = self._scraper
        at = _Cursor.decode(cursor)
        if at.scraper != scraper.id:
            at.scraper, at.taken, at.faults = scraper.id, 0, 0
        before = at.encode()
        if final:
            if not scraper.stopped.is_set():
                await asyncio.to_thread(scraper.finish)
            scraper.record_zeros(list(at.last))
        with scraper.lock:
            # What was read stays in the buffer: it may not have been stored.
            start = max(at.taken + 1 - scraper.changes[0].number, 0) if scraper.changes else 0
            changes = list(islice(scraper.changes, start, start + _BATCH_POINTS))
            caught_up = start + len(changes) == len(scraper.changes)
            faults = list(scraper.faults)[at.faults :]
        at.faults += len(faults)
        for fault in faults:
            at.skip(fault)
        points = _take(at, changes)
        return Batch(points, cursor if at.encode() == before else at.encode(), caught_up)

    def issues(self, cursor: str) -> CollectionIssues:
        linger = "keep it served for a second after the last value is set"
        if self._scraper.page is None:
            note = f"{self._scraper.failure or f'nothing answered at {self._url}'}; {linger}"
        else:
            note = f"export it at {self._url}, and {linger}"
        return _Cursor.decode(cursor).issues(note)

    async def names_seen(self) -> list[str]:
        return await asyncio.to_thread(names_on, self._scraper.page or "")


def _take(at: _Cursor, changes: list[_Change]) -> list[Point]:
    points = []
    for number, point, value in changes:
        if number > at.taken + 1:
            at.gap = (
                f"more than {MAX_BUFFERED_POINTS:,} points waited to be stored, and the oldest were dropped"
            )
        at.taken = number
        key = digest(point.name)
        if at.last.get(key) != value:
            points.append(point)
        if key in at.last or len(at.last) < _MAX_REMEMBERED_NAMES:
            at.last[key] = value
    return points
