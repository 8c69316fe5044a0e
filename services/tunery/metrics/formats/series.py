"""Tells apart the series that one name may match in text, as in `train loss: 0.1 val loss: 0.4`.

A series is a label and the name. Its full name, which selects it alone, has one of three forms: `val loss`
for words just before the name, `[val] loss` for a tag elsewhere on the line, and `bare loss` for neither.
A qualifier in brackets stays behind the name, as in `acc (top-5)`.
"""

import re
from collections.abc import Collection, Sequence
from functools import lru_cache
from itertools import permutations
from typing import NamedTuple

from tunery.metrics.formats.labels import (
    TAG_WORD,
    is_matched_with,
    label_of,
    may_have_label,
    may_have_tag_after,
    tag_label,
    word_before,
)
from tunery.metrics.formats.notations import ASSIGNED, ROW, SPACED, TABLE

BARE = "bare "
NAME_START = r"(?:(?<![\w@-])|(?<=---))(?<![\w)\]][/.])"
"""`loss` is not a name of its own in `val_loss`, `val/loss`, `val.loss` or `--loss`."""
_TAGGED_NAME = re.compile(rf"\[({TAG_WORD})\] (.+)", re.IGNORECASE)
_COUNTS = re.compile(r"[0-9](?<!\w[0-9])[0-9.]*+")
_TAG_REACH = 300


class Series(NamedTuple):
    name: str
    """The metric's, as the manifest has it."""
    label: str = ""
    is_inferred: bool = False
    """The label is only a hint, as for `acc` in `val loss: 0.4 acc: 0.9`."""
    notation: int = ASSIGNED


class MetricNames:
    """Finds the metric, and its series, that a name on a line stands for."""

    def __init__(self, metric_names: Sequence[str]) -> None:
        self._any = {name: Series(name) for name in metric_names}
        self._exact: dict[tuple[str, str], Series] = {}
        for name in metric_names:
            if tagged := _TAGGED_NAME.fullmatch(name):
                self._exact[f"[{tagged[1].lower()}] ", tagged[2]] = Series(name)
            elif name.startswith(BARE) and name != BARE:
                self._exact["", name.removeprefix(BARE)] = Series(name)
        self.written = list(dict.fromkeys([*metric_names, *(written for _, written in self._exact)]))
        """The names as lines have them."""
        self._between = lru_cache(maxsize=256)(self._series_between)
        self.in_table = lru_cache(maxsize=1024)(self._in_table)

    def on_line(
        self, line: str, lower_case: str, found: list[tuple[str, int]], heading: str
    ) -> list[Series | None]:
        """One for each name that was found, with its start."""
        own_words = _own_words(line, found) if len(found) > 1 else {}
        if not (own_words or heading or may_have_label(lower_case)):
            return [self.unlabelled(written) for written, _ in found]
        mention = f"{heading}, " if heading else ""
        # With its numbers made alike, the text around a name is seldom new.
        return [
            self._between(
                written,
                mention + _COUNTS.sub("0", line[max(start - _TAG_REACH, 0) : start]),
                _text_after(line, start + len(written)),
                own_words.get(start, ""),
            )
            for written, start in found
        ]

    def written_as(self, written: str) -> list[str]:
        """The metrics that the name may stand for, whatever its label."""
        exact = (series.name for (_, each), series in self._exact.items() if each == written)
        return [*exact, *([written] if written in self._any else [])]

    def ending_in(self, title: str) -> list[str]:
        """The metrics that a column may hold. A row's name may come before its title, as in `cat AP`."""
        return [*self.written_as(title), *(name for name in self._any if name.endswith(f" {title}"))]

    def in_group(self, group: str, written: str) -> Series | None:
        """For a name that is listed below `rollout/`."""
        if group + written in self._any:
            return Series(group + written, notation=SPACED)
        return Series(written, group, notation=SPACED) if written in self._any else None

    def _in_table(
        self, title: str, suffix: str, caption: str, split: str, row: str, group: str
    ) -> list[Series]:
        """A metric's name may have any of the words before its title. The others are its label."""
        words = list(dict.fromkeys(filter(None, (caption, split, row, group))))
        found = []
        for size in range(len(words) + 1):
            for named in permutations(words, size):
                if (name := " ".join([*named, title])) in self._any:
                    rest = [word for word in words if word not in named]
                    label = suffix if suffix.endswith((")", "]")) else "".join(f"{word} " for word in rest)
                    found.append(Series(name, label, rest == [caption], ROW if row in rest else TABLE))
        tag = tag_label(split or caption)
        if exact := self._exact.get((tag, title)):
            found.append(exact._replace(notation=ROW if row else TABLE))
        return found

    def unlabelled(self, written: str) -> Series | None:
        return self._exact.get(("", written)) or self._any.get(written)

    def _series_between(self, written: str, before: str, after: str, own_word: str) -> Series | None:
        label, is_inferred = label_of(written, before, after, own_word)
        return self.labelled(written, label, is_inferred=is_inferred)

    def labelled(self, written: str, label: str, *, is_inferred: bool = False) -> Series | None:
        if exact := self._exact.get((label, written)):
            return exact
        if not label:
            return self._any.get(written)
        return Series(written, label, is_inferred) if written in self._any else None


def full_names(name: str, labels: Collection[str]) -> tuple[str, ...]:
    """`val loss` would match `best val loss` too, so beside that it is bare as well."""
    return tuple(
        name + label
        if label.endswith((")", "]"))
        else BARE * any(is_matched_with(label, other) for other in labels) + label + name
        for label in labels
    )


def names_for(written: str, line: str, start: int) -> list[str]:
    """The names to suggest for the value at `start`: as it is written, and in full."""
    if start > _TAG_REACH or not may_have_label(line[: 2 * _TAG_REACH].lower()):
        return [written]
    label = label_of(written, line[:start], _text_after(line, start + len(written)))
    return [written] if label.is_inferred or not label.text else [written, label.text + written]


def _text_after(line: str, end: int) -> str:
    """Empty where it cannot matter."""
    text = line[end : end + _TAG_REACH]
    return _COUNTS.sub("0", text) if may_have_tag_after(text) else ""


def _own_words(line: str, found: list[tuple[str, int]]) -> dict[int, str]:
    """By start, for a name that the line has with different words before it, as in `D loss: 1 G loss: 2`."""
    if len(dict(found)) == len(found):
        return {}
    words: dict[str, dict[int, str]] = {}
    for written, start in found:
        words.setdefault(written, {})[start] = word_before(line, start)
    return {
        start: word
        for each in words.values()
        if len({word.strip().lower() for word in each.values()}) > 1
        for start, word in each.items()
    }
