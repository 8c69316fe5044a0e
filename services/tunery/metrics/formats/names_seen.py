"""The names that have a value in some output, wanted or not: for a trial whose objective never came."""

import re

from tunery.metrics.formats.line_format import MAX_NAMES_SEEN, LineFormat, storable_names
from tunery.metrics.formats.prefilter import MAX_LINE_BYTES, plain
from tunery.metrics.formats.reports import split_reports
from tunery.metrics.formats.tables import titles_in
from tunery.metrics.formats.text import DefaultFormat
from tunery.metrics.formats.wrapping import wrapped_name

_NUMBERS = re.compile(r"[0-9](?<![\w@-][0-9])[0-9]*+")


def names_in(lines: bytes, line_format: LineFormat) -> list[str]:
    names: dict[str, None] = {}
    below: list[str] = []
    seen = set()
    for line in reversed(plain(lines).splitlines(keepends=True)):
        text, reports = split_reports(line[:MAX_LINE_BYTES].decode(errors="replace").rstrip("\r\n"), ())
        if isinstance(line_format, DefaultFormat) and not line.endswith(b"\r"):
            names |= dict.fromkeys([*titles_in(text, below), *wrapped_name(text, below[:1])])
            below = [text, *below[:2]]
        names |= dict.fromkeys(series.name for report in reports for series, _ in report.values)
        # Most lines differ from another only in their numbers.
        if (shape := _NUMBERS.sub("0", text)) not in seen:
            seen.add(shape)
            names |= dict.fromkeys(line_format.names(text))
        if len(names) >= MAX_NAMES_SEEN:
            break
    return storable_names(list(names))[:MAX_NAMES_SEEN]
