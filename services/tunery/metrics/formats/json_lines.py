"""JSON lines: objects whose keys are metrics' names, with an optional `timestamp`."""

import json
import re
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from typing import Any

from tunery.metrics.formats.labels import SPLIT_KEYS, tag_label
from tunery.metrics.formats.line_format import Reading, quote, read_time
from tunery.metrics.formats.series import MetricNames, Series
from tunery.metrics.formats.steps import step_of_record
from tunery.metrics.formats.values import Unreadable

# Numbers stay text, so that they keep the digits they were written with.
DECODER = json.JSONDecoder(parse_float=str, parse_int=str, parse_constant=str, strict=False)
_BETWEEN_OBJECTS = re.compile(r"[\s,\ufeff]*+")
_UNIX_TIME = re.compile(r"[0-9]{1,20}(\.[0-9]{0,30})?([eE]\+?[0-9]{1,2})?")
_EPOCH = datetime.fromtimestamp(0, UTC)
_YEAR_5138 = 10**11
_NAME_DEPTH = 4


class JsonFormat:
    # A broken line is counted whether or not it names a metric, and a key may be written in escapes.
    prefilter = None
    assigns = True

    def __init__(self, metric_names: Sequence[str], step_names: Sequence[str]) -> None:
        self._names = MetricNames(metric_names)
        self._step_names = step_names

    def read(self, line: str, heading: str = "") -> list[Reading]:
        readings = []
        try:
            for entry in _objects(line):
                reading = Reading(time=_time(entry.get("timestamp")))
                label = "" if SPLIT_KEYS.isdisjoint(entry) else _label(entry)
                for name in self._names.written:
                    for value in _look_up(entry, name):
                        if (
                            series := self._names.labelled(name, label)
                            if label
                            else self._names.unlabelled(name)
                        ):
                            add_value(reading, series, value)
                reading.step = step_of_record(entry, self._step_names)
                readings.append(reading)
        except (ValueError, RecursionError):
            readings.append(Reading())
            readings[-1].refuse_all(
                line, f"{quote(line.strip())} is not a JSON object; write one object on each line"
            )
        return readings

    def names(self, line: str) -> list[str]:
        try:
            return [name for entry in _objects(line) for name in _paths(entry) if name != "timestamp"]
        except (ValueError, RecursionError):
            return []


def _objects(line: str) -> Iterator[dict[str, Any]]:
    """Usually one. But `json.dump` writes no newline, so several may share a line."""
    position = 0
    while (gap := _BETWEEN_OBJECTS.match(line, position)) and gap.end() < len(line):
        document, position = DECODER.raw_decode(line, gap.end())
        for entry in document if isinstance(document, list) else [document]:
            if not isinstance(entry, dict):
                raise ValueError
            yield entry


def _look_up(entry: dict[str, Any], name: str) -> list[Any]:
    """The value, if any, of that key; or else of that path, as `val/loss` or `val.loss`."""
    if name in entry:
        return [entry[name]]
    for mark in "/.":
        outer, found, inner = name.partition(mark)
        if found and isinstance(entry.get(outer), dict):
            return _look_up(entry[outer], inner)
    return []


def _paths(entry: dict[str, Any], depth: int = 0) -> Iterator[str]:
    for key, value in entry.items():
        if isinstance(value, str):
            yield key
        elif isinstance(value, dict) and depth < _NAME_DEPTH:
            yield from (f"{key}/{path}" for path in _paths(value, depth + 1))


def _label(entry: dict[str, Any]) -> str:
    words = (value for key, value in entry.items() if key in SPLIT_KEYS and isinstance(value, str))
    return next(filter(None, map(tag_label, words)), "")


def add_value(reading: Reading, series: Series, value: Any) -> None:
    if isinstance(value, list) and len(value) == 1:
        value = value[0]
    if isinstance(value, str):
        reading.add_text(series, value)
    else:
        is_numbers = isinstance(value, list) and bool(value)
        reading.refuse(
            series.name, json.dumps(value), Unreadable("is neither a number nor text", is_number=is_numbers)
        )


def _time(stamp: Any) -> datetime | None:
    if not isinstance(stamp, str):
        return None
    if not _UNIX_TIME.fullmatch(stamp):
        return read_time(stamp)
    seconds = Decimal(stamp)
    for _unit in ("s", "ms", "us", "ns"):
        if seconds < _YEAR_5138:
            return _EPOCH + timedelta(microseconds=round(seconds * 1_000_000))
        seconds /= 1000
    return None
