"""Recognizes one redraw of a progress bar, and the lines around bars that say when their values are final."""

import re
from functools import lru_cache
from typing import NamedTuple

EPOCH_HEADING = rb"Epoch (?<![^\r\n]Epoch )\d{1,9}/\d+(?=\r*\n)"
"""The line above Keras's bar."""
BAR_EVENTS = (rb"  0%\|", rb"0it \[(?<!\d0it \[)", rb"Validat[^\r\n]{0,40}100%\|")
"""A bar begins, or a validation ends. Such a redraw matters even if it shows no metric."""

_TQDM = re.compile(
    r"""(?: (?P<percent>\d{1,3})%\|[^|A-Za-z]{0,500}+\| | \|\ ++\|
          | (?P<count>\d{1,12})[a-z]{1,10}(?=\ \[\d\d:) )
        (?:\ ?(?P<done>\d{1,12})/(?P<total>\d{1,12}|\?)(?=\ |$) | \ [\d.]+\w?/[\d.]+\w?)?
        (?:\ \[ (?:[^\[\]]++|\[[^\]]*+\])*+ \])?""",
    re.VERBOSE,
)
_KERAS = re.compile(
    r"""\ *+(?:(?P<done>\d{1,12})/(?P<total>\d{1,12}|Unknown)\ )?
        (?: (?P<summary>-\ \d+s(?=\ -)) | (?(done)(?:\[[=>.]+\]|\u2501+|(?:-\ )?\d+s(?=\ ))|(?!)) )
        (?P<time>.*?(?=\ -\ (?!ETA)[^\s:]+:\ |$))
        (?:\ -\ [^\s:]+:\ (?:nan|-?inf|-?[\d.]+(?:e[-+]\d+)?))*+""",
    re.VERBOSE,
)
_RICH = re.compile(
    r"[\u2501\u2578\u257a]{5,}+ ++(?:(?P<done>\d{1,12})/(?P<total>\d{1,12}|--)|(?P<percent>\d{1,3})%)"
)
_FIRST_WORD = re.compile(r"[\s\[]*+([A-Za-z]{0,12})")
_NO_TIME_LEFT = re.compile(r" 0s |ETA")
# `Training epoch` is as often the label of a bar over one epoch's batches.
_EPOCHS_LABEL = re.compile(r"\W*+epoch\W*+|\D*?\bepochs\b\D*+", re.IGNORECASE)
_EPOCHS_UNIT = re.compile(r"[\d?] ?(?:epochs?/s|s/epochs?)\b", re.IGNORECASE)
_BAR_REACH = 10_000
_LABEL_REACH = 100

KERAS = "-"
"""In place of a label's first word."""


class Redraw(NamedTuple):
    title: str
    """The first word of its label. With the total, it tells bars apart that are drawn in turn."""
    total: str
    progress: int
    is_last: bool
    """If a newline follows it, the bar's values are final."""
    label: str
    end: int
    """Where on the line it ends. What a program prints while a bar is shown comes after that."""
    counts_epochs: bool = False


def find_redraw(line: str) -> Redraw | None:
    if " - " in line and (found := _KERAS.match(line)):
        total = found["total"] if found["total"] != "Unknown" else ""
        # Keras draws a full bar before it validates too, with no time left, and a callback may end that line.
        is_full = found["done"] == total and (" - val_" in line or not _NO_TIME_LEFT.search(found["time"]))
        return Redraw(
            KERAS, total or "", int(found["done"] or 0), is_full or bool(found["summary"]), "", found.end()
        )
    start = line.find("%|", 0, _BAR_REACH)
    if (start >= 0 or " [0" in line) and (found := _TQDM.search(line, max(start - 3, 0), _BAR_REACH)):
        return _counted(line, found, found["count"], found.end())
    if "\u2501" in line and (found := _RICH.search(line, 0, _BAR_REACH)):
        return _counted(line, found, None, len(line))
    return None


def _counted(line: str, found: re.Match[str], count: str | None, end: int) -> Redraw:
    done, total, percent = found.group("done", "total", "percent")
    word = _FIRST_WORD.match(line)
    is_full = done == total if total else percent == "100"
    label = line[: found.start()]
    in_epochs = _names_epochs(label) or ("poch" in found[0] and bool(_EPOCHS_UNIT.search(found[0])))
    return Redraw(
        word[1] if word else "",
        total or "",
        int(done or percent or count or 0),
        is_full,
        label,
        end,
        in_epochs and bool(done or count),
    )


@lru_cache(maxsize=64)
def _names_epochs(label: str) -> bool:
    return len(label) <= _LABEL_REACH and bool(_EPOCHS_LABEL.fullmatch(label))
