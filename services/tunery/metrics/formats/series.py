"""Tells apart the series that one name may match in text, as in `train loss: 0.1 val loss: 0.4`.

A series is a label and the name. Its full name, which selects it alone, has one of three forms: `val loss`
for words just before the name, `[val] loss` for a tag earlier on the line, and `bare loss` for neither.
"""

import re
from collections.abc import Collection, Sequence
from functools import lru_cache
from typing import NamedTuple

_BARE = "bare "
_SPLIT = r"(?:train(?:ing)?|val(?:id(?:ation|ating)?)?|eval(?:uation|uating)?|test(?:ing)?|dev)(?:_\d{1,2})?"
_QUALIFIER = rf"(?:{_SPLIT}(?:'s)?|best|(?<=\t)\w{{1,20}}'s)"
_FILLER = r"(?:avg\.?|average|mean|total|running|epoch|batch|set)"
_WORD_START = r"(?<![\w/.@-])"

_MAY_HAVE_LABEL = re.compile(r"(?:train|val|test|dev|best)(?!_[a-z])|'s ")
_HAS_SPLIT = re.compile(rf"{_WORD_START}{_SPLIT}(?:'s)? ", re.IGNORECASE)
_WORDS = re.compile(
    rf"{_WORD_START}{_QUALIFIER} {{1,4}}(?:(?:{_QUALIFIER}|{_FILLER}) {{1,4}}){{0,3}}\Z",
    re.IGNORECASE | re.ASCII,
)
_TAG = re.compile(
    rf"""\b(?:phase|split|mode|stage)["']?\ ?[=:]\ ?["']?(?P<stated>{_SPLIT})\b
      | {_WORD_START} (?!(?-i:(?<=[a-z]\ ))(?:train|test)ing\b) (?P<word>{_SPLIT})
        (?: (?:\ set|\ results?|\ metrics|\ dataloader\ \d+)? ["']? (?: :[\s{{] | \ +-\  | \ *[|\])] | \ +\[ )
          | [:,]?\ +(?:epoch|step|iter|batch)\W{{1,3}}\d
          | \ +(?:{_FILLER}\ +)? (?!size|time|samples|examples|steps)
            (?P<neighbour>[\w@-]+) \ *[:=]\ *[-.\d] )""",
    re.IGNORECASE | re.VERBOSE | re.ASCII,
)
_TAGGED_NAME = re.compile(rf"\[({_SPLIT})\] (.+)", re.IGNORECASE)
_COUNTS = re.compile(r"[0-9](?<!\w[0-9])[0-9.]*+")
_WORDS_REACH = 60
_TAG_REACH = 300


class Series(NamedTuple):
    name: str
    """The metric's, as the manifest has it."""
    label: str = ""
    is_inferred: bool = False
    """The label is that of a neighbour, as for `acc` in `val loss: 0.4 acc: 0.9`."""


class MetricNames:
    """Finds the metric, and its series, that a name on a line stands for."""

    def __init__(self, metric_names: Sequence[str]) -> None:
        self._any = {name: Series(name) for name in metric_names}
        self._exact: dict[tuple[str, str], Series] = {}
        for name in metric_names:
            if tagged := _TAGGED_NAME.fullmatch(name):
                self._exact[f"[{tagged[1].lower()}] ", tagged[2]] = Series(name)
            elif name.startswith(_BARE) and name != _BARE:
                self._exact["", name.removeprefix(_BARE)] = Series(name)
        self.written = list(dict.fromkeys([*metric_names, *(written for _, written in self._exact)]))
        """The names as lines have them."""
        self._after = lru_cache(maxsize=256)(self._series_after)

    def unlabelled(self, written: str) -> Series | None:
        return self._exact.get(("", written)) or self._any.get(written)

    def at(self, written: str, line: str, start: int) -> Series | None:
        """For the name at `start` of a line that `may_have_label`."""
        # With its numbers made alike, the text before a name is seldom new.
        return self._after(written, _COUNTS.sub("0", line[max(start - _TAG_REACH, 0) : start]))

    def _series_after(self, written: str, before: str) -> Series | None:
        label, is_inferred = _label(written, before)
        return self.labelled(written, label, is_inferred=is_inferred)

    def labelled(self, written: str, label: str, *, is_inferred: bool = False) -> Series | None:
        if exact := self._exact.get((label, written)):
            return exact
        if not label:
            return self._any.get(written)
        return Series(written, label, is_inferred) if written in self._any else None


def may_have_label(lower_case_line: str) -> bool:
    return _MAY_HAVE_LABEL.search(lower_case_line) is not None


def words_before(line: str, start: int) -> str:
    """Those that qualify the name at `start`, with their last space."""
    found = line[start - 1 : start] == " " and _WORDS.search(line, max(start - _WORDS_REACH, 0), start)
    return found[0] if found else ""


def tag_label(word: str) -> str:
    """The label that a record's `split` gives its metrics; empty if the word names no part of the data."""
    return f"[{word.lower()}] " if _HAS_SPLIT.fullmatch(word + " ") and "'" not in word else ""


def full_names(name: str, labels: Collection[str]) -> tuple[str, ...]:
    """`val loss` would match `best val loss` too, so beside that it is bare as well."""
    return tuple(
        _BARE + label + name
        if any(other != label and f" {other}".endswith(f" {label}") for other in labels)
        else label + name
        for label in labels
    )


def _label(written: str, before: str) -> tuple[str, bool]:
    """And whether it is inferred."""
    words = words_before(before, len(before))
    tags = [] if _HAS_SPLIT.search(words + written) else list(_TAG.finditer(before))
    # In `val loss: 0.4 loss: 0.1`, the second is plainly another series than its neighbour.
    if not tags or tags[-1]["neighbour"] == written:
        return words, False
    return tag_label(tags[-1]["stated"] or tags[-1]["word"]) + words, bool(tags[-1]["neighbour"])
