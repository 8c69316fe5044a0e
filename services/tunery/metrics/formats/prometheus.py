"""Values from a page in Prometheus's text format."""

import re
from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import NamedTuple

from prometheus_client.parser import text_string_to_metric_families
from prometheus_client.samples import Sample

from tunery.metrics.formats.line_format import (
    MAX_NAME_LENGTH,
    MAX_NAMES_SEEN,
    quote,
    storable_names,
    unix_time,
)

_MAX_LINE_LENGTH = 16 * 1024
_MAX_SERIES_OF_A_NAME = 6
_ESCAPES = str.maketrans({"\\": r"\\", '"': r"\"", "\n": r"\n"})
_NAME = re.compile(r"^[ \t]*([a-zA-Z_:][\w:]*)[ \t{]", re.MULTILINE | re.ASCII)
# What client libraries export about the process by themselves.
_BUILT_IN = re.compile(r"(python|process|go|promhttp|jvm)_.*|.*_(created|bucket)")


class Value(NamedTuple):
    text: str
    time: datetime | None
    is_counter: bool


class Page(NamedTuple):
    values: dict[str, Value]
    faults: list[str]
    series: dict[str, list[str]]
    """For a name that matches several: a full name of each."""
    unreadable: list[str]
    """The names that have no value, and a line that could not be read."""


class PageReader:
    """A name may leave out a counter's `_total`, and may choose labels: `loss{split="val"}`."""

    def __init__(self, metric_names: Sequence[str]) -> None:
        self._selectors = {name: _selector(name) for name in storable_names(metric_names)}

    def read(self, text: str) -> Page:
        broken: list[str] = []
        samples = list(self._samples(text, broken))
        page = Page({}, [f"{quote(line)} is not in Prometheus's text format" for line in broken], {}, [])
        broken_families = set(_NAME.findall("\n".join(broken)))
        for name, (family, labels) in self._selectors.items():
            chosen = [each for each in samples if labels.items() <= each.labels.items()]
            series = [each for each in chosen if each.name == family]
            series = series or [each for each in chosen if each.name == f"{family}_total"]
            # Of several, the one with no further labels is meant.
            series = [each for each in series if each.labels == labels] or series
            if len(series) == 1:
                [sample] = series
                time = unix_time(float(sample.timestamp or 0))
                page.values[name] = Value(repr(sample.value), time, sample.name.endswith("_total"))
            elif series:
                page.series[name] = _full_names(family, series, labels)
                page.faults.append(
                    f"{name} has several series; name one, as in {quote(page.series[name][0])}"
                )
            elif broken_families & {family, f"{family}_total"}:
                page.unreadable.append(name)
        return page

    def _samples(self, text: str, broken: list[str]) -> Iterator[Sample]:
        """Line by line: a broken line then costs only itself, and without `# TYPE` no counter is renamed."""
        families = {family for family, _ in self._selectors.values()}
        for line in text.split("\n"):
            line = line.strip()
            if line.startswith("#") or not any(family in line for family in families):
                continue
            if sample := _parse(line):
                yield sample
            else:
                broken.append(line)


def names_on(text: str) -> list[str]:
    names = dict.fromkeys(match[1] for match in _NAME.finditer(text))
    return storable_names([name for name in names if not _BUILT_IN.fullmatch(name)])[:MAX_NAMES_SEEN]


def _full_names(family: str, series: list[Sample], chosen: dict[str, str]) -> list[str]:
    """Without the labels that all of them share, such as a pod's name, which may differ in the next trial."""
    shared = set.intersection(*(set(each.labels.items()) for each in series)) - chosen.items()
    labels = (
        ",".join(
            f'{key}="{value.translate(_ESCAPES)}"'
            for key, value in each.labels.items()
            if (key, value) not in shared
        )
        for each in series[:_MAX_SERIES_OF_A_NAME]
    )
    return [f"{family}{{{each}}}"[:MAX_NAME_LENGTH] for each in labels]


def _selector(name: str) -> tuple[str, dict[str, str]]:
    sample = _parse(f"{name} 0") if "{" in name else None
    return (sample.name, sample.labels) if sample else (name, {})


def _parse(line: str) -> Sample | None:
    if len(line) > _MAX_LINE_LENGTH:
        return None
    try:
        return next(iter(text_string_to_metric_families(line))).samples[0]
    except (ValueError, IndexError, StopIteration, OverflowError):
        return None
