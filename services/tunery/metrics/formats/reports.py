"""Reports: a marker and a JSON object, in any source of lines. Every key is a point, declared or not."""

from itertools import islice

from tunery.metrics.formats.json_lines import DECODER, add_value
from tunery.metrics.formats.line_format import MAX_NAME_LENGTH, Reading, quote, storable_names
from tunery.metrics.formats.prefilter import REPORT_MARKER, REPORT_OPENING

MAX_REPORT_KEYS = 100
RETURNED = "returned:"
"""Before a metric's name, it marks the value that stands for the trial, whatever its other points are."""


def split_reports(line: str) -> tuple[str, Reading | None]:
    """What is left of the line for its ordinary format, and what it reports."""
    before, opening, rest = line.partition(REPORT_OPENING)
    if not opening:
        return line, None
    reading, others, position = Reading(), [before], 0
    text = "{" + rest
    # Threads that print at once can put two reports on one line.
    while True:
        try:
            entry, end = DECODER.raw_decode(text, position)
        except (ValueError, RecursionError):
            reading.fault = reading.fault or f"the report {quote(text[position:])} is not a JSON object"
            break
        for name, value in islice(entry.items(), MAX_REPORT_KEYS):
            if storable_names([name]):
                add_value(reading, name, value)
            else:
                why = f"the name {quote(name)} must be 1 to {MAX_NAME_LENGTH} characters on one line"
                reading.fault = reading.fault or why
        if len(entry) > MAX_REPORT_KEYS:
            reading.fault = reading.fault or f"a report has more than {MAX_REPORT_KEYS} keys"
        following = text.find(REPORT_OPENING, end)
        others.append(" " + (text[end:following] if following >= 0 else text[end:]))
        if following < 0:
            break
        position = following + len(REPORT_MARKER)
    return "".join(others).rstrip(), reading
