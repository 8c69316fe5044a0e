"""Reports: a marker and a JSON object, in any source of lines. Every key is a point, declared or not."""

import json
from collections.abc import Sequence
from itertools import islice

from tunery.metrics.formats.json_lines import DECODER, add_value
from tunery.metrics.formats.line_format import MAX_NAME_LENGTH, Reading, quote, storable_names
from tunery.metrics.formats.prefilter import REPORT_MARKER, REPORT_OPENING
from tunery.metrics.formats.series import Series
from tunery.metrics.formats.steps import step_of_record

MAX_REPORT_KEYS = 100
RETURNED = "returned:"
"""Before a metric's name, it marks the value that stands for the trial, whatever its other points are."""


def split_reports(line: str, step_names: Sequence[str]) -> tuple[str, list[Reading]]:
    """What is left of the line for its ordinary format, and what it reports."""
    if REPORT_OPENING not in line:
        return line, []
    before, _, rest = line.partition(REPORT_OPENING)
    readings, others, position = [], [before], 0
    text = "{" + rest
    # Threads that print at once can put two reports on one line.
    while True:
        reading = Reading()
        readings.append(reading)
        try:
            entry, end = DECODER.raw_decode(text, position)
        except (ValueError, RecursionError):
            reading.refuse_all(text[position:], f"the report {quote(text[position:])} is not a JSON object")
            break
        reading.step = step_of_record(entry, step_names)
        for name, value in islice(entry.items(), MAX_REPORT_KEYS):
            if series := _series_of(name):
                add_value(reading, series, value)
            else:
                reading.refuse_all(
                    "", f"the name {quote(name)} must be 1 to {MAX_NAME_LENGTH} characters on one line"
                )
        if len(entry) > MAX_REPORT_KEYS:
            left_out = json.dumps(dict.fromkeys(islice(entry, MAX_REPORT_KEYS, None)), ensure_ascii=False)
            reading.refuse_all(left_out, f"a report has more than {MAX_REPORT_KEYS} keys")
        following = text.find(REPORT_OPENING, end)
        others.append(" " + (text[end:following] if following >= 0 else text[end:]))
        if following < 0:
            break
        position = following + len(REPORT_MARKER)
    return "".join(others).rstrip(), readings


def _series_of(name: str) -> Series | None:
    is_ordinary = 0 < len(name) <= MAX_NAME_LENGTH and name.isprintable()
    return Series(name) if is_ordinary or storable_names([name]) else None
