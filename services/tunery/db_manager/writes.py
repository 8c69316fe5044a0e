"""What a group of writes does in its one transaction.

Whoever changes a trial first locks its row in `tunery_trials`. Ids in general can commit out of order, but
under that lock those of one trial cannot, even across replicas. So id order is the trial's arrival order, an
attempt can begin after an id, and a purge cannot miss a point that is on its way.
"""

import time
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from hashlib import blake2b
from typing import NamedTuple

from tunery.db_manager.databases.interface import Condition, Session, one_of
from tunery.db_manager.points import COLLECTED, REPORTED, Point
from tunery.db_manager.repeats import Fingerprint, remember
from tunery.db_manager.reported import forget_reported_names, name_row, reported_names
from tunery.db_manager.resumed import CURVE, JOINED, Curve, first_steps, joined_source, remove_repeated
from tunery.db_manager.scan import current_attempt
from tunery.errors import Refused

_NO_SENDER = "sender:"


class StreamKey(NamedTuple):
    trial: str
    attempt: int
    source: str


class Write(NamedTuple):
    """A plain report has no stream. With a stream and no `move`, it opens that stream."""

    trial: str
    points: Sequence[Point] = ()
    stream: StreamKey | None = None
    move: tuple[str, str] | None = None
    """The cursor expected, and the next."""
    serial: tuple[str, int] | None = None
    """The sender of a plain report, and its number there."""
    fingerprint: Fingerprint | None = None
    """Of a plain report that has no sender."""
    replaces: bool = False
    """The points that were appended earlier in this attempt go."""
    curve: Curve | None = None
    """That of the attempt which the stream opens."""
    superseded: Mapping[str, int] = {}
    """By metric, the index of a point before which its collected points go, those of earlier writes too."""


class Outcome(NamedTuple):
    applied: bool
    cursor: str = ""


async def lock_trials(session: Session, names: Iterable[str]) -> None:
    touched = int(time.time())
    # In one order everywhere, so that replicas do not deadlock.
    await session.execute_many(session.LOCK_TRIAL, [(name, touched) for name in sorted(set(names))])


async def apply_untracked(session: Session, writes: Sequence[Write]) -> list[Outcome | Refused]:
    """Store plain reports in a database that has only Katib's table."""
    await session.insert_points([(write.trial, *point) for write in writes for point in write.points])
    return [Outcome(True) for _ in writes]


async def apply_writes(session: Session, writes: Sequence[Write]) -> list[Outcome | Refused]:
    """Apply the writes in order. One that is refused changes nothing, and does not hinder the rest."""
    group = _Group(session)
    await group.load(writes)
    outcomes: list[Outcome | Refused] = []
    for write in writes:
        try:
            outcomes.append(await group.apply(write))
        except Refused as refusal:
            outcomes.append(refusal)
    await group.flush()
    return outcomes


def _sender_sources(sender: str) -> tuple[str, str]:
    return f"sender:{sender}", f"call:{sender}"


def _streams_used(writes: Sequence[Write]) -> Condition:
    """Of the first attempt, which also has two rows for each sender that the trial has ever had."""
    by_trial: dict[str, set[str]] = defaultdict(set)
    for write in writes:
        if write.stream:
            by_trial[write.trial].update((write.stream.source, CURVE))
        else:
            by_trial[write.trial].update(_sender_sources(write.serial[0]) if write.serial else [_NO_SENDER])
    by_sources: dict[frozenset[str], list[str]] = defaultdict(list)
    for trial, sources in by_trial.items():
        by_sources[frozenset(sources)].append(trial)
    terms, values = [], list[object]()
    for used, trials in by_sources.items():
        terms.append(
            f"({one_of('trial_name', trials)[0]} AND attempt = 0 AND {one_of('source', [*used])[0]})"
        )
        values += (*trials, *used)
    return " OR ".join(terms), values


class _Group:
    """Decides in memory, so that the number of statements does not grow with the number of calls."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._attempts: dict[str, int] = {}
        self._purged: set[str] = set()
        self._cursors: dict[StreamKey, str] = {}
        self._moved: set[StreamKey] = set()
        self._reported: set[tuple[str, int, str, str]] = set()
        self._rows: list[tuple[str, *Point]] = []

    async def load(self, writes: Sequence[Write]) -> None:
        names = list({write.trial for write in writes})
        await lock_trials(self._session, names)
        where, values = one_of("trial_name", names)
        used, keys = _streams_used(writes)
        # One statement, since a round trip costs more than its rows.
        streams_and_unusual_trials = (
            "SELECT trial_name, attempt, source, stands_at, -1 "
            f"FROM tunery_streams WHERE ({where} AND attempt > 0) OR {used} UNION ALL "
            "SELECT trial_name, attempt, '', '', purged "
            f"FROM tunery_trials WHERE {where} AND attempt + purged > 0"
        )
        rows = await self._session.fetch(streams_and_unusual_trials, *values, *keys, *values)
        for name, attempt, source, cursor, purged in rows:
            if purged < 0:
                self._cursors[StreamKey(name, attempt, source)] = cursor
            else:
                self._attempts[name] = attempt
                if purged:
                    self._purged.add(name)

    async def apply(self, write: Write) -> Outcome:
        trial, stream = write.trial, write.stream
        if trial in self._purged:
            raise Refused(f"trial {trial!r} was deleted, and takes no more points", reason="TrialPurged")
        if write.fingerprint:
            outcome = self._recognize(trial, write.fingerprint)
        elif stream is None:
            outcome = self._count(write, *write.serial) if write.serial else Outcome(True)
        elif write.move is None:
            outcome = await self._open(stream, write.curve)
        else:
            if not write.move[0]:
                await self._open(stream)
            outcome = self._advance(stream, *write.move)
            if outcome.applied and write.replaces:
                await self._discard_appended(stream)
            if outcome.applied and write.superseded:
                write = await self._without_superseded(write)
        if outcome.applied:
            await self._join_curve(write)
            self._rows += [(trial, *point) for point in write.points]
            for metric in {point[1] for point in write.points if point[4] == REPORTED}:
                self._reported.add(name_row(trial, self._attempts.get(trial, 0), metric))
        return outcome

    async def flush(self) -> None:
        if self._rows:
            await self._session.insert_points(self._rows)
        if saved := [*((*stream, self._cursors[stream]) for stream in self._moved), *self._reported]:
            await self._session.execute_many(self._session.SAVE_STREAM, saved)
        self._rows, self._moved, self._reported = [], set(), set()

    async def _open(self, stream: StreamKey, curve: Curve | None = None) -> Outcome:
        if stream in self._cursors:
            return Outcome(False, self._cursors[stream])
        self._require_current(stream)
        if stream.attempt > self._attempts.get(stream.trial, 0):
            inherited = None if stream.source == "start" else self._curve(stream.trial)
            await self._begin_attempt(stream.trial, stream.attempt, curve or inherited)
        elif curve and not stream.attempt:
            self._move(stream._replace(source=CURVE), curve.encode())
        return self._move(stream, self._cursors.get(stream, ""))

    def _curve(self, trial: str) -> Curve | None:
        return Curve.decode(self._cursors.get(StreamKey(trial, self._attempts.get(trial, 0), CURVE)))

    async def _join_curve(self, write: Write) -> None:
        trial = write.trial
        if not ((curve := self._curve(trial)) and curve.last_earlier_id):
            return
        for series, step in first_steps(write.points).items():
            joined = StreamKey(trial, self._attempts[trial], joined_source(series))
            if not self._cursors.get(joined):
                _, after_id = await current_attempt(self._session, trial)
                earlier = range(after_id + 1, curve.last_earlier_id + 1)
                await remove_repeated(self._session, trial, earlier, series, step)
                self._move(joined, repr(step))

    def _advance(self, stream: StreamKey, expected: str, cursor: str) -> Outcome:
        self._require_current(stream)
        if stream not in self._cursors:
            raise Refused(
                f"trial {stream.trial!r} has no stream {stream.source!r} in attempt {stream.attempt}: "
                "call OpenStream first, or leave expected_cursor empty",
                reason="StreamNotOpen",
            )
        if self._cursors[stream] != expected:
            return Outcome(False, self._cursors[stream])
        return self._move(stream, cursor)

    def _count(self, write: Write, sender: str, sequence: int) -> Outcome:
        """Only a repeat of a sender's last call is answered with OK and not stored.

        Its last number is a cursor of the first attempt, where Tunery 0.1 looks for it. A second cursor says
        in which attempt that call came and what it held, unless 0.1 has stored one since.
        """
        counter, details = (StreamKey(write.trial, 0, source) for source in _sender_sources(sender))
        attempt = self._attempts.get(write.trial, 0)
        content = blake2b(repr([point[1:4] for point in write.points]).encode(), digest_size=8).hexdigest()
        last, known = self._cursors.get(counter, ""), self._cursors.get(details, "").split(",")
        last_attempt, last_content = known[1:] if known[0] == last and len(known) == 3 else ("0", content)
        if last.isdecimal() and sequence <= int(last) and last_attempt == str(attempt):
            if (sequence, content) == (int(last), last_content):
                return Outcome(False)
            raise Refused(
                f"sequence: sender {sender!r} has reached {last} in trial {write.trial!r}, and this other "
                f"call has {sequence}; raise it with each call, and give each process a sender of its own",
                reason="SequenceUsed",
            )
        self._move(details, f"{sequence},{attempt},{content}")
        return self._move(counter, str(sequence))

    def _recognize(self, trial: str, call: Fingerprint) -> Outcome:
        stream = StreamKey(trial, self._attempts.get(trial, 0), _NO_SENDER)
        history = remember(self._cursors.get(stream, ""), call)
        return Outcome(False) if history is None else self._move(stream, history)

    def _move(self, stream: StreamKey, cursor: str) -> Outcome:
        self._cursors[stream] = cursor
        self._moved.add(stream)
        return Outcome(True, cursor)

    def _require_current(self, stream: StreamKey) -> None:
        if stream.attempt < (current := self._attempts.get(stream.trial, 0)):
            raise Refused(
                f"attempt {stream.attempt} of trial {stream.trial!r} is over: attempt {current} has begun",
                reason="AttemptOver",
            )

    async def _discard_appended(self, stream: StreamKey) -> None:
        """Points of Katib's call have no origin, and stay."""
        await self._delete_in_attempt(stream.trial, "origin IS NOT NULL")
        if not ((curve := self._curve(stream.trial)) and curve.last_earlier_id):
            await forget_reported_names(self._session, stream.trial, stream.attempt)
        for each in [
            each for each in self._cursors if each[:2] == stream[:2] and each.source.startswith(JOINED)
        ]:
            self._move(each, "")

    async def _without_superseded(self, write: Write) -> Write:
        named, names = self._session.named("metric_name", list(write.superseded))
        await self._delete_in_attempt(write.trial, f"{named} AND origin = {COLLECTED}", *names)
        for name in write.superseded:
            joined = StreamKey(
                write.trial, self._attempts.get(write.trial, 0), joined_source((name, COLLECTED))
            )
            if joined in self._cursors:
                self._move(joined, "")
        kept = [
            point
            for index, point in enumerate(write.points)
            if point[4] != COLLECTED or index >= write.superseded.get(point[1], 0)
        ]
        return write._replace(points=kept)

    async def _delete_in_attempt(self, trial: str, condition: str, *values: object) -> None:
        await self.flush()
        _, after_id = await current_attempt(self._session, trial)
        earlier = curve.last_earlier_id if (curve := self._curve(trial)) else 0
        named, names = self._session.named("trial_name", [trial])
        delete = f"DELETE FROM observation_logs WHERE {named} AND {condition} AND id + 0 > ?"
        await self._session.execute(delete, *names, *values, max(after_id, earlier))

    async def _keep_cursor(self, stream: StreamKey, attempt: int) -> None:
        stored = "SELECT stands_at FROM tunery_streams WHERE trial_name = ? AND attempt = ? AND source = ?"
        for (cursor,) in await self._session.fetch(stored, *stream):
            if cursor:
                self._move(stream._replace(attempt=attempt), cursor)

    async def _begin_attempt(self, trial: str, attempt: int, curve: Curve | None) -> None:
        await self.flush()
        where, values = self._session.named("trial_name", [trial])
        # With a bare MAX(id), a planner may walk the whole table backwards by its key.
        last = await self._session.fetch(f"SELECT MAX(id + 0) FROM observation_logs WHERE {where}", *values)
        previous, after_id = await current_attempt(self._session, trial)
        if curve and curve.first_attempt <= previous:
            curve = curve._replace(last_earlier_id=last[0][0] or 0)
            names = await reported_names(self._session, trial, previous)
            self._reported.update(name_row(trial, attempt, name) for name in names)
            if curve.kept_source:
                await self._keep_cursor(StreamKey(trial, previous, curve.kept_source), attempt)
        else:
            after_id = last[0][0] or 0
        if curve:
            self._move(StreamKey(trial, attempt, CURVE), curve.encode())
        begin = "UPDATE tunery_trials SET attempt = ?, after_id = ? WHERE trial_name = ?"
        await self._session.execute(begin, attempt, after_id, trial)
        self._attempts[trial] = attempt
