"""Points from a trial's Prometheus endpoint: one each time a value is seen to change."""

import asyncio
import secrets
import threading
import weakref
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import NamedTuple

from tunery.errors import TemporaryError
from tunery.metrics.formats.line_format import quote
from tunery.metrics.formats.prometheus import Page, PageReader, Value, names_on
from tunery.metrics.source import Batch, CollectionIssues, Point
from tunery.metrics.sources.cursors import Cursor, digest
from tunery.metrics.sources.scraping import Endpoint
from tunery.timestamps import format_time, now
from tunery_algorithms.text import finite_number

SCRAPE_SECONDS = 0.5
MAX_BUFFERED_POINTS = 50_000
_BATCH_POINTS = 2000
_MAX_REMEMBERED_NAMES = 1500
_MAX_AMBIGUOUS_NAMES = 4
_LINGER = "keep it served for a second after the last value is set"


@dataclass(slots=True)
class _Cursor(Cursor):
    scraper: str = ""
    """Whose numbering `taken` is in. Each process has its own."""
    taken: int = 0
    faults: int = 0
    last: dict[str, str] = field(default_factory=dict)
    """Digests of each metric's last value, so that a restart does not store it again."""
    revision: int = 0
    """Grows with every change, so that no cursor comes twice."""
    ended: bool = False
    seen_since_gap: bool = False
    """Said of the objective."""
    ambiguous: dict[str, list[str]] = field(default_factory=dict)
    broken: dict[str, bool] = field(default_factory=dict)
    """Names whose line could not be read, and whether that was the last that was seen of them."""

    def lose(self, gap: str) -> None:
        self.gap, self.seen_since_gap = gap, False


class _Change(NamedTuple):
    number: int
    point: Point
    digest: str


class _Scraper:
    """Runs in a thread of its own, so that no value goes by unseen while the DB manager is down."""

    def __init__(self, endpoint: Endpoint, metric_names: Sequence[str], step_name: str | None) -> None:
        self.id = secrets.token_hex(8)
        self.stopped = threading.Event()
        self.lock = threading.Lock()
        self.changes: deque[_Change] = deque(maxlen=MAX_BUFFERED_POINTS)
        self.faults: dict[str, None] = {}
        self.ambiguous: dict[str, list[str]] = {}
        self.broken: dict[str, bool] = {}
        self.page: str | None = None
        self.failure = ""
        self.objective = metric_names[0]
        self.is_unsettled = False
        """The objective was new on the last page, so it may well have changed again."""
        self.unset: dict[str, Value] = {}
        self._endpoint = endpoint
        self._names = set(metric_names)
        self._step_name = step_name
        self._reader = PageReader([*metric_names, *filter(None, [step_name])])
        self._scraping = threading.Lock()
        self._count = 0
        self._last: dict[str, Value] = {}

    def run(self) -> None:
        while not self.stopped.is_set():
            self.scrape()
            # Sooner after a change, so that a last value that is served for a second is seen twice.
            self.stopped.wait(SCRAPE_SECONDS / 2 if self.is_unsettled else SCRAPE_SECONDS)

    def scrape(self) -> bool:
        """Whether a page came."""
        with self._scraping:
            try:
                self.page = self._endpoint.fetch()
            except TemporaryError as error:
                self.failure = str(error)
                return False
            page = self._reader.read(self.page)
            with self.lock:
                self._note_faults(page)
                self._record_changes(page.values)
            return True

    def finish(self) -> None:
        self.stopped.set()
        # A page that outlives the program shows its last value.
        if self.scrape():
            self.is_unsettled = False

    def record_zero_counters(self, stored: Sequence[str]) -> None:
        """A counter that never left 0 counted nothing. A gauge that never did may just not have been set."""
        with self.lock:
            for name, value in list(self.unset.items()):
                if value.is_counter and digest(name) not in stored:
                    self._record(name, value, format_time(now()), None)

    def _note_faults(self, page: Page) -> None:
        if len(self.faults) < 1000:
            self.faults |= dict.fromkeys(page.faults)
        self.ambiguous |= page.series
        self.broken |= dict.fromkeys(page.values.keys() & self.broken, False)
        self.broken |= dict.fromkeys(page.unreadable, True)

    def _record_changes(self, values: dict[str, Value]) -> None:
        before, time = self._last.get(self.objective), format_time(now())
        step = finite_number(values[self._step_name].text) if self._step_name in values else None
        for name, value in values.items():
            if name not in self._names:
                continue
            # A gauge shows 0 until it is first set, and that would be every trial's best loss.
            if name not in self._last and value.time is None and value.text in ("0", "0.0"):
                self.unset[name] = value
            elif value != self._last.get(name):
                self._record(name, value, time, step)
        if self.objective in values and (after := self._last.get(self.objective)):
            self.is_unsettled = before is None or before.text != after.text

    def _record(self, name: str, value: Value, time: str, step: float | None) -> None:
        self.unset.pop(name, None)
        self._last[name] = value
        self._count += 1
        point = Point(format_time(value.time) if value.time else time, name, value.text, step)
        self.changes.append(_Change(self._count, point, digest(f"{value.text} {value.time}")))


class PrometheusSource:
    """Scrapes from its creation until the first final read, or until nothing refers to it."""

    name = "PrometheusMetric"

    def __init__(self, endpoint: Endpoint, metric_names: Sequence[str], step_name: str | None) -> None:
        """There is a step only if it is named: a page's count may have moved on since a value was set."""
        self._url = endpoint.url
        self._scraper = _Scraper(endpoint, metric_names, step_name)
        weakref.finalize(self, self._scraper.stopped.set)
        threading.Thread(target=self._scraper.run, name="scraper", daemon=True).start()

    async def read(self, cursor: str, *, final: bool, succeeded: bool = False) -> Batch:
        scraper = self._scraper
        at = _Cursor.decode(cursor)
        restarted = at.scraper not in ("", scraper.id) and not (at.ended and final)
        if at.scraper != scraper.id:
            at.scraper, at.taken, at.faults = scraper.id, 0, 0
        before = at.encode()
        if restarted:
            at.lose(f"nothing read {self._url} while the collector was restarted")
        if final:
            if not scraper.stopped.is_set():
                await asyncio.to_thread(scraper.finish)
            scraper.record_zero_counters(list(at.last))
        with scraper.lock:
            # What was read stays in the buffer: it may not have been stored.
            start = max(at.taken + 1 - scraper.changes[0].number, 0) if scraper.changes else 0
            changes = list(islice(scraper.changes, start, start + _BATCH_POINTS))
            caught_up = start + len(changes) == len(scraper.changes)
            faults = list(scraper.faults)[at.faults :]
            at.ambiguous = dict(islice((at.ambiguous | scraper.ambiguous).items(), _MAX_AMBIGUOUS_NAMES))
            at.broken |= scraper.broken
        at.faults += len(faults)
        for fault in faults:
            at.skip(fault)
        points = _take(at, changes, scraper.objective)
        at.ended = final and caught_up and bool(at.last)
        if at.ended and succeeded and scraper.is_unsettled:
            at.lose(
                f"{quote(scraper.objective)} was still changing when {self._url} was last read, so its last "
                f"value may have been missed; {_LINGER}"
            )
        if at.encode() == before:
            return Batch([], cursor, caught_up)
        at.revision += 1
        return Batch(points, at.encode(), caught_up)

    def issues(self, cursor: str) -> CollectionIssues:
        scraper, at = self._scraper, _Cursor.decode(cursor)
        if scraper.page is None:
            note = f"{scraper.failure or f'nothing answered at {self._url}'}; {_LINGER}"
        elif scraper.objective in scraper.unset:
            note = (
                f"it only ever showed 0, as a gauge does until it is set; {_LINGER}, "
                "or give a true 0 to `tunery.report`"
            )
        else:
            note = f"export it at {self._url}, and {_LINGER}"
        return replace(
            at.issues(note),
            gap_is_past=bool(at.gap) and at.seen_since_gap,
            unreadable=tuple(at.broken),
            ends_unreadable=tuple(name for name, is_last in at.broken.items() if is_last),
            series=tuple((name, tuple(full_names)) for name, full_names in at.ambiguous.items()),
        )

    async def names_seen(self) -> list[str]:
        return await asyncio.to_thread(names_on, self._scraper.page or "")


def _take(at: _Cursor, changes: list[_Change], objective: str) -> list[Point]:
    points = []
    for number, point, value in changes:
        if number > at.taken + 1:
            at.lose(
                f"more than {MAX_BUFFERED_POINTS:,} points waited to be stored, and the oldest were dropped"
            )
        at.taken = number
        at.seen_since_gap = at.seen_since_gap or point.name == objective
        key = digest(point.name)
        if at.last.get(key) != value:
            points.append(point)
        if key in at.last or len(at.last) < _MAX_REMEMBERED_NAMES:
            at.last[key] = value
    return points
