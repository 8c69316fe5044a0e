"""The words on a line that say which series a value belongs to.

A label is a tag such as `[val] `, for a word anywhere on the line, and then the words just before the name.
"""

import re
from collections.abc import Mapping
from functools import lru_cache
from typing import NamedTuple

SPLIT = (
    r"(?:train(?:ing)?|val(?:id(?:ation|ating)?)?|eval(?:uation|uating)?|test(?:ing)?|dev|holdout|trn|tst)"
    r"(?:_\d{1,2})?"
)
SPLIT_KEYS = frozenset(["split", "phase", "mode", "stage"])
TAG_WORD = rf"(?:{SPLIT}|fold|batch)"
_QUALIFIER = rf"(?:{SPLIT}(?:'s)?|best|(?<=\t)\w{{1,20}}'s)"
_FILLER = r"(?:avg\.?|average|mean|total|running|epoch|batch|set)"
_WHOLE = r"(?:avg\.?|average|mean|overall|epoch|cv)"
_PART = r"(?:batch|running|fold)"
_WORD_START = r"(?<![\w/.@-])"
_FLAGS = re.IGNORECASE | re.VERBOSE | re.ASCII

_MAY_HAVE_LABEL = re.compile(
    r"(?:train|val|test|dev|best|holdout|trn|tst)(?!_[a-z])|'s "
    r"|avg[. ]|average |mean |overall |epoch +[^\d ]|cv |batch[: ]|running |fold"
)
_HAS_SPLIT = re.compile(rf"{_WORD_START}{SPLIT}(?:'s)?\ ", _FLAGS)
_ANY_SPLIT = re.compile(rf"\b{SPLIT}\b", _FLAGS)
_ANY_PART = re.compile(rf"\b{_PART}\b", _FLAGS)
_WORDS = re.compile(
    rf"{_WORD_START}(?<!\w=){_QUALIFIER}\ {{1,4}}(?:(?:{_QUALIFIER}|{_FILLER})\ {{1,4}}){{0,3}}\Z", _FLAGS
)
_SCOPE = re.compile(rf"{_WORD_START}(?:(?P<whole>{_WHOLE})|{_PART})\ {{1,4}}\Z", _FLAGS)
_ANY_WORD = re.compile(r"(?<![\w/.@=-])[^\W\d][\w.'-]{0,30} {1,4}\Z")
_STATED = rf"""\b(?:phase|split|mode|stage)["']?\ ?[=:]\ ?["']?(?P<stated>{SPLIT})\b"""
_TAG = re.compile(
    rf"""{_STATED}
      | {_WORD_START} (?!(?-i:(?<=[a-z]\ ))(?:train|test)ing\b) (?P<word>{SPLIT})
        (?: (?:\ set|\ results?|\ metrics|\ dataloader\ \d+)? ["']? (?: :[\s{{] | \ +-\  | \ *[|\])] | \ +\[ )
          | [:,]?\ +(?:epoch|step|iter|batch)\W{{1,3}}\d
          | \ +(?:{_FILLER}\ +)? (?!size|time|samples|examples|steps)
            (?P<neighbour>[\w@-]+) \ *[:=]\ *[-.\d]
          # Any other mention, unless it is part of a sentence, a path, a longer name or a setting.
          | (?P<mention> \ (?:set|data|dataset|split)\b
                       | (?<![a-z]\ validation)(?<![a-z]\ evaluation)
                         (?![\w/@'] | [.-]\w | \ +[a-z] | \ ?=(?![=>]) | :\d) ) )""",
    _FLAGS,
)
_NUMBERED_PART = re.compile(rf"{_WORD_START}(?:(fold)\W{{1,3}}|(batch):?\ [\[\#]?\ *)\d", _FLAGS)
_STATED_TAG = re.compile(_STATED, _FLAGS)
_BRACKETED = re.compile(rf"[(\[]({SPLIT})(?:\ set)?[)\]]", _FLAGS)
_ENDS_IN_A_VALUE = re.compile(
    r"""(?<!epoch)(?<!step)(?<!iter)(?<!batch)(?<!fold)(?<!\b\d)(?<!\d\d)
        \ ?[=:]\ *(?:[-+]?[\d.]+(?:e[-+]?\d+)?|nan|-?inf)%?\ *\Z""",
    _FLAGS,
)
_MAY_TRAIL = re.compile(rf"""[(\[=:]\ ?["']?{SPLIT}\b""", _FLAGS)
_TAGGED = re.compile(r"(?:\[(\w+)\] )?(.*)", re.DOTALL)
_WORDS_REACH = 60
_MAX_CACHED_LENGTH = 1000
_DIGITS_ALIKE = bytes.maketrans(b"123456789", b"0" * 9)


class Label(NamedTuple):
    text: str
    is_inferred: bool = False
    """It tells this series from one with another label, but not from a name that has none."""


def may_have_label(lower_case_line: str) -> bool:
    if len(lower_case_line) > _MAX_CACHED_LENGTH:
        return _MAY_HAVE_LABEL.search(lower_case_line) is not None
    # With its digits made alike, a line is seldom new.
    return _has_label_word(lower_case_line.encode(errors="replace").translate(_DIGITS_ALIKE))


@lru_cache(maxsize=256)
def _has_label_word(line: bytes) -> bool:
    return _MAY_HAVE_LABEL.search(line.decode()) is not None


def may_have_tag_after(text: str) -> bool:
    return _MAY_TRAIL.search(text) is not None


def word_before(line: str, start: int) -> str:
    """With the spaces after it. Empty if there is none."""
    found = _ANY_WORD.search(line, max(start - _WORDS_REACH, 0), start)
    return found[0] if found else ""


def tag_label(word: str) -> str:
    """The label that a record's `split` gives its metrics; empty if the word names no part of the data."""
    return f"[{word.lower()}] " if _HAS_SPLIT.fullmatch(word + " ") and "'" not in word else ""


def names_a_split(label: str) -> bool:
    return _ANY_SPLIT.search(label) is not None


def label_of(name: str, before: str, after: str, own_word: str = "") -> Label:
    """For the name between `before` and `after`. `own_word` ends `before`, and is part of the label."""
    words = _ending(_WORDS, before)
    if own_word and not words:
        return Label(label_of(own_word + name, before.removesuffix(own_word), after).text + own_word)
    tag = Label("") if _HAS_SPLIT.search(words + name) else _split_tag(name, before, after)
    scope = "" if words else _ending(_SCOPE, before)
    if tag.text and not tag.is_inferred:
        # `Test set: Average loss` is the test loss, which one batch's is not.
        return Label(tag.text + (words or ("" if _is_whole(scope) else scope)))
    if not tag.text and not words and (part := _NUMBERED_PART.search(before)):
        tag = Label(f"[{(part[1] or part[2]).lower()}] ", is_inferred=True)
    text = tag.text + words + scope
    return Label(text, is_inferred=bool(tag.text or scope))


def are_several_series(labels: Mapping[str, bool]) -> bool:
    """Given whether each was only inferred. `acc` alone, and after `val loss`, may well be one series."""
    stated = [label for label, is_inferred in labels.items() if label and not is_inferred]
    if stated or ("" in labels and any(map(_ANY_PART.search, labels))):
        return len(labels) > 1
    return len({_meaning(label) for label in labels if label}) > 1


def is_matched_with(label: str, other: str) -> bool:
    """Whether the words of `label`, as part of a metric's name, would match the series `other` as well."""
    if other == label:
        return False
    return f" {other}".endswith(f" {label}") or (
        _is_whole(label) and bool(_BRACKETED.fullmatch(other.strip()))
    )


def _meaning(label: str) -> tuple[str, str]:
    """The same for `[train]` and `[training]`, and for `avg` and `mean`."""
    found = _TAGGED.match(label)
    tag, words = (found[1] or "", found[2]) if found else ("", label)
    stem = re.sub(r"(?:id|u)?(?:ation|ating)|ing|id", "", tag)
    if not stem:
        return "whole" if _is_whole(words) else words.strip().lower(), ""
    return stem, "" if _is_whole(words) else words.strip().lower()


def _is_whole(words: str) -> bool:
    return bool((found := _SCOPE.match(words)) and found["whole"])


def _ending(pattern: re.Pattern[str], text: str) -> str:
    found = text.endswith(" ") and pattern.search(text, max(len(text) - _WORDS_REACH, 0))
    return found[0] if found else ""


def _split_tag(name: str, before: str, after: str) -> Label:
    line = before + name + after
    if _brackets_follow_values(name, line, len(before)):
        own = _BRACKETED.search(after)
        if own and _is_value_of(name, name + after[: own.start()], 0):
            return Label(tag_label(own[1]))
        before = _BRACKETED.sub("", before)
    # Where the first `split=` comes after the name's first value, each closes its record.
    if (stated := _STATED_TAG.search(after)) and not _STATED_TAG.search(line, 0, _first(name, before)):
        return Label(tag_label(stated["stated"]))
    tags = list(_TAG.finditer(before + name[:1]))
    # In `val loss: 0.4 loss: 0.1`, the second is plainly another series than its neighbour.
    if not tags or tags[-1]["neighbour"] == name:
        return Label("")
    text = tag_label(tags[-1]["stated"] or tags[-1]["word"])
    return Label(
        text,
        is_inferred=all(
            tag["neighbour"] or tag["mention"] is not None
            for tag in tags
            if tag_label(tag["stated"] or tag["word"]) == text
        ),
    )


def _brackets_follow_values(name: str, line: str, start: int) -> bool:
    """As in `loss: 1 (train) loss: 2 (val)`, and not in `lr=1 [train] loss=1 [val] loss=2`."""
    heads = [line[: found.start()] for found in _BRACKETED.finditer(line)]
    if not heads or not _ENDS_IN_A_VALUE.search(heads[0]):
        return False
    last = max((found.start() for found in re.finditer(_whole_name(name), line)), default=start)
    first = _first(name, line[:start])
    return _is_value_of(name, heads[0], first) or any(_is_value_of(name, head, last) for head in heads)


def _is_value_of(name: str, text: str, start: int) -> bool:
    """Whether nothing but a value follows the name at `start`."""
    end = start + len(name)
    return bool(_ENDS_IN_A_VALUE.match(text, end + text.startswith(("'", '"'), end)))


def _first(name: str, before: str) -> int:
    """Where the line first has the name."""
    found = re.search(_whole_name(name), before)
    return found.start() if found else len(before)


def _whole_name(name: str) -> str:
    return rf"{_WORD_START}{re.escape(name)}(?!\w)"
