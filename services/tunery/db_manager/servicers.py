"""Katib's DBManager and our Observations: the wire, checked and handed to the store."""

import asyncio
from collections.abc import AsyncGenerator, Iterator, Sequence
from functools import partial

from google.protobuf.internal.containers import RepeatedCompositeFieldContainer

from tunery.db_manager.admission import POINT_OVERHEAD, Admission
from tunery.db_manager.databases.interface import Rows
from tunery.db_manager.points import (
    COLLECTED,
    MAX_CURSOR_BYTES,
    check_name,
    check_text,
    read_log,
    read_point_columns,
    read_points,
    stored_time,
    wire_time,
)
from tunery.db_manager.repeats import fingerprint
from tunery.db_manager.resumed import Curve
from tunery.db_manager.scan import Selection, page_characters
from tunery.db_manager.store import BadPoint, Store
from tunery.db_manager.writes import Outcome, StreamKey, Write
from tunery.errors import InvalidInput, Overloaded
from tunery.metrics.wire import COLUMN_POINTS, Columns, write_columns
from tunery.rpc.channel import MAX_MESSAGE_BYTES
from tunery.rpc.status import InvalidRequest
from tunery_proto import api_pb2 as api
from tunery_proto import observations_pb2 as own

# Checking more points than this would hold up the event loop for a noticeable time.
_POINTS_ON_THE_LOOP = 20_000
# At four bytes a character, still well below the 4 MiB that clients accept by default.
_REPLY_CHARACTERS = 500_000
_CURVE_POINTS = range(4, 10_001)
_DEFAULT_CURVE_POINTS = 500
_MAX_SENDER_BYTES = 64
_MAX_APPENDS = 64


class _Servicer:
    def __init__(self, store: Store, admission: Admission) -> None:
        self._store = store
        self._admission = admission

    async def _write(
        self,
        write: Write,
        field: str,
        given: Sequence[api.MetricLog] | api.ObservationLog | own.PointColumns,
        size: int,
    ) -> Outcome:
        origin = COLLECTED if write.stream else None
        if isinstance(given, api.ObservationLog):
            count, read = len(given.metric_logs), partial(read_log, field, given, origin)
        elif isinstance(given, own.PointColumns):
            count, read = (
                min(given.count, COLUMN_POINTS.stop),
                partial(read_point_columns, field, given, origin),
            )
        else:
            count, read = len(given), partial(read_points, field, given, origin)
        # A call that has neither a cursor nor a sender.
        unnumbered = given if isinstance(given, api.ObservationLog) and not write.serial else None
        held = 2 * size + POINT_OVERHEAD * count
        if unnumbered is not None:
            await self._admission.wait_for_room(held, size)
        with self._admission.admit(held):
            points = await asyncio.to_thread(read) if count > _POINTS_ON_THE_LOOP else read()
            call = None if unnumbered is None else fingerprint(unnumbered, points)
            try:
                return await self._store.write(write._replace(points=points, fingerprint=call))
            except BadPoint as error:
                name, value = points[error.position][1:3]
                point = f"{name!r} = {value[:40]!r} of trial {write.trial!r}"
                message = f"{field}[{error.position}]: cannot store {point}: {error}"
                raise InvalidRequest(message, error.position) from None


class DbManagerServicer(_Servicer):
    async def ReportObservationLog(
        self, request: api.ReportObservationLogRequest, _: object
    ) -> api.ReportObservationLogReply:
        write = Write(check_name("trial_name", request.trial_name))
        if request.sender:
            sender = check_text("sender", request.sender, _MAX_SENDER_BYTES)
            if not request.sequence:
                raise InvalidInput(
                    "sequence: a call with a sender needs one, from 1 up and rising with each call"
                )
            write = write._replace(serial=(sender, request.sequence))
        if (log := request.observation_log).metric_logs:
            await self._write(write, "observation_log.metric_logs", log, request.ByteSize())
        elif not request.HasField("observation_log"):
            raise InvalidInput("observation_log: is missing; put the points in its metric_logs")
        return api.ReportObservationLogReply()

    async def GetObservationLog(
        self, request: api.GetObservationLogRequest, _: object
    ) -> api.GetObservationLogReply:
        selection = Selection(
            check_name("trial_name", request.trial_name),
            request.metric_name and check_name("metric_name", request.metric_name),
            request.start_time and stored_time("start_time", request.start_time),
            request.end_time and stored_time("end_time", request.end_time),
        )
        reply = api.GetObservationLogReply(observation_log=api.ObservationLog())
        logs, size = reply.observation_log.metric_logs, 0
        with self._admission.admit() as claim:
            async for rows in self._store.pages(self._store.scan(selection)):
                size += page_characters(rows)
                if size > MAX_MESSAGE_BYTES:
                    raise Overloaded(
                        f"trial {selection.trial!r} has too many points for one reply: give a metric_name "
                        "or a range of time, or call tunery.v1.Observations/ReadPoints"
                    )
                claim.resize(2 * size + POINT_OVERHEAD // 3 * len(logs))
                _add_logs(logs, rows)
        return reply

    async def DeleteObservationLog(
        self, request: api.DeleteObservationLogRequest, _: object
    ) -> api.DeleteObservationLogReply:
        with self._admission.admit():
            await self._store.remove([check_name("trial_name", request.trial_name)], purge=False)
        return api.DeleteObservationLogReply()


class ObservationsServicer(_Servicer):
    async def OpenStream(self, request: own.OpenStreamRequest, _: object) -> own.OpenStreamReply:
        stream = _stream_key(request.stream)
        curve = None
        if request.HasField("curve"):
            kept = request.curve.kept_source and check_name("curve.kept_source", request.curve.kept_source)
            curve = Curve(request.curve.first_attempt, kept)
        with self._admission.admit():
            outcome = await self._store.write(Write(stream.trial, stream=stream, curve=curve))
        return own.OpenStreamReply(cursor=outcome.cursor)

    async def AppendPoints(self, request: own.AppendPointsRequest, _: object) -> own.AppendPointsReply:
        stream = _stream_key(request.stream)
        cursor = check_text("next_cursor", request.next_cursor, MAX_CURSOR_BYTES)
        if cursor in ("", request.expected_cursor):
            raise InvalidInput(
                "next_cursor: must be new and not empty, or a retry would store the points twice"
            )
        write = Write(
            stream.trial,
            stream=stream,
            move=(request.expected_cursor, cursor),
            replaces=request.replaces,
            superseded={log.metric.name: index for index, log in enumerate(request.points) if log.supersedes},
        )
        if not request.HasField("columns"):
            outcome = await self._write(write, "points", request.points, request.ByteSize())
        elif request.points:
            raise InvalidInput("columns: takes the place of points; give one of the two")
        else:
            outcome = await self._write(write, "columns", request.columns, request.ByteSize())
        return own.AppendPointsReply(applied=outcome.applied, cursor=outcome.cursor)

    AppendColumns = AppendPoints

    async def ReadPoints(
        self, request: own.ReadPointsRequest, _: object
    ) -> AsyncGenerator[own.ReadPointsReply, None]:
        with self._admission.admit() as claim:
            scan, first = self._store.scan(_selection(request)), True
            async for rows in self._store.pages(scan):
                size = page_characters(rows)
                claim.resize(2 * size + POINT_OVERHEAD * len(rows))
                # An empty reply tells a caller that times each page that the read is going on.
                for part in [rows] if size <= _REPLY_CHARACTERS else _small_parts(rows):
                    reply = own.ReadPointsReply(reported_names=sorted(scan.reported_names) if first else ())
                    _add_page(reply, part, request.takes_columns)
                    if part or reply.reported_names or not scan.done:
                        yield reply
                    first = False

    async def ReadFirstPage(self, request: own.ReadPointsRequest, _: object) -> own.ReadPointsReply:
        with self._admission.admit() as claim:
            scan = self._store.scan(_selection(request))
            rows = await self._store.next_page(scan)
            claim.resize(2 * page_characters(rows) + POINT_OVERHEAD * len(rows))
            part = next(_small_parts(rows))
            is_whole = scan.done and len(part) == len(rows)
            reply = own.ReadPointsReply(reported_names=sorted(scan.reported_names), is_whole=is_whole)
            _add_page(reply, part, request.takes_columns)
            return reply

    async def AppendAndRead(self, request: own.AppendAndReadRequest, _: object) -> own.AppendAndReadReply:
        if (count := len(request.appends)) > _MAX_APPENDS:
            raise InvalidInput(
                f"appends: a call takes at most {_MAX_APPENDS}, got {count}; send several calls"
            )
        appended = await asyncio.gather(*(self.AppendPoints(each, None) for each in request.appends))
        scans = [self._store.scan(Selection(each.stream.trial_name)) for each in request.appends]
        reply = own.AppendAndReadReply()
        with self._admission.admit():
            pages = await self._store.read_short(scans, _REPLY_CHARACTERS // _MAX_APPENDS)
        for outcome, scan, rows in zip(appended, scans, pages, strict=True):
            result = reply.results.add(appended=outcome)
            if rows is not None:
                result.read.is_whole = True
                result.read.reported_names.extend(sorted(scan.reported_names))
                _add_logs(result.read.points, rows)
        return reply

    async def SummarizePoints(
        self, request: own.SummarizePointsRequest, _: object
    ) -> own.SummarizePointsReply:
        with self._admission.admit():
            metrics = await self._store.summarize(check_name("trial_name", request.trial_name))
        return own.SummarizePointsReply(
            metrics=[
                own.MetricSummary(name=name, count=each.count, min=each.min, max=each.max, latest=each.latest)
                for name, each in sorted(metrics.items())
            ]
        )

    async def SampleCurve(self, request: own.SampleCurveRequest, _: object) -> own.SampleCurveReply:
        trial = check_name("trial_name", request.trial_name)
        metric = check_name("metric_name", request.metric_name)
        max_points = request.max_points or _DEFAULT_CURVE_POINTS
        if max_points not in _CURVE_POINTS:
            bounds = f"from {_CURVE_POINTS[0]} to {_CURVE_POINTS[-1]}"
            raise InvalidInput(f"max_points: must be {bounds}, got {max_points}")
        with self._admission.admit(POINT_OVERHEAD * max_points):
            count, samples = await self._store.sample(trial, metric, max_points)
        points = [
            own.CurvePoint(index=at, time_stamp=wire_time(time), value=value, step=step)
            for at, time, value, step in samples
        ]
        return own.SampleCurveReply(count=count, points=points)

    async def SaveOutput(self, request: own.SaveOutputRequest, _: object) -> own.SaveOutputReply:
        with self._admission.admit(2 * request.ByteSize()):
            await self._store.save_output(check_name("trial_name", request.trial_name), request.output)
        return own.SaveOutputReply()

    async def ReadOutput(self, request: own.ReadOutputRequest, _: object) -> own.ReadOutputReply:
        with self._admission.admit():
            output = await self._store.read_output(check_name("trial_name", request.trial_name))
        return own.ReadOutputReply(output=output)

    async def PurgeTrials(self, request: own.PurgeTrialsRequest, _: object) -> own.PurgeTrialsReply:
        with self._admission.admit(2 * request.ByteSize()):
            names = [check_name(f"trial_names[{at}]", name) for at, name in enumerate(request.trial_names)]
            await self._store.remove(names, purge=True)
        return own.PurgeTrialsReply()


def _stream_key(stream: own.Stream) -> StreamKey:
    source = stream.source and check_name("stream.source", stream.source)
    return StreamKey(check_name("stream.trial_name", stream.trial_name), stream.attempt, source)


def _add_page(reply: own.ReadPointsReply, rows: Rows, takes_columns: bool) -> None:
    if takes_columns and len(rows) in COLUMN_POINTS:
        times, names, values, steps = ([row[place] for row in rows] for place in (0, 1, 2, 4))
        on_the_wire = {time: wire_time(time) for time in set(times)}
        # A value that Katib's DB manager stored may hold a NUL.
        if columns := write_columns(Columns([on_the_wire[time] for time in times], names, values, steps)):
            reply.columns.CopyFrom(columns)
            return
    _add_logs(reply.points, rows)


def _add_logs(logs: RepeatedCompositeFieldContainer[api.MetricLog], rows: Rows) -> None:
    for time, name, value, _, step, _ in rows:
        metric = logs.add(time_stamp=wire_time(time), step=step).metric
        metric.name, metric.value = name, value


def _selection(request: own.ReadPointsRequest) -> Selection:
    return Selection(
        check_name("trial_name", request.trial_name),
        request.metric_name and check_name("metric_name", request.metric_name),
        offset=request.offset,
        limit=request.limit,
    )


def _small_parts(rows: Rows) -> Iterator[Rows]:
    if len(rows) == 1 or page_characters(rows) <= _REPLY_CHARACTERS:
        yield rows
    else:
        yield from _small_parts(rows[: len(rows) // 2])
        yield from _small_parts(rows[len(rows) // 2 :])
