"""Tells a record such as `step 3: val loss 0.4, time 9ms` from a sentence that has a name before a number.

A record is a list of short names with their numbers, under a title at most.
"""

import re
from enum import Enum, auto
from functools import lru_cache

from tunery.metrics.formats.labels import SPLIT
from tunery.metrics.formats.values import BARS

COUNTER = r"(?:epochs?|ep|e|steps?|iter(?:ation)?s?|it|round|batch|episodes?|updates?|gen(?:eration)?)"
LOG_PREFIX = re.compile(
    r"""(?: [^=]{0,80}? \b(?:INFO|DEBUG|NOTICE)\b (?: :[\w.]+(?=:) | \ *\|\ [\w.:<>]+:\d+(?=\ -) )?
          | \[? (?:I?[\d/-]{4,10}[T\ ])? \d\d:\d\d:\d\d[\d.,+Z]*+ (?:[^\[\]]{0,60}+(?=\]))? )
        \]? (?: : | \ *[-|](?=\ ) )? \ ?""",
    re.VERBOSE,
)
"""What a logger puts before its message."""

_FUNCTION_WORDS = """the to and in is for by on with at from as was a an this that which its are were be been
has have had do does did not will would can could should must may or but if when while then than because
so into without after before above below over under between we you vs exceeds means gives got
expected requires"""
FUNCTION_WORDS = _FUNCTION_WORDS.split()
"""No metric's name has them. The commonest come first."""

_REACH = 300
_MAX_WORDS = 4
_WORD = r"[^\W\d][\w/@.'+-]*+"
_NUMBER = rf"(?:[-+\u2212]?(?:\.?\d[^\s,;()\[\]{{}}{BARS}]*+|(?i:nan|inf)\b))"
_FIELD = re.compile(
    rf"""{_NUMBER}
      | (?P<words>{_WORD}(?:\ (?!{_NUMBER}){_WORD})*+)
        (?: (?:\ ?\([^()]{{1,30}}\))? (?P<number>[\s:=\#\[({BARS}]++{_NUMBER}) | (?P<setting>=[^\s,]*+) )?
      | (?P<quote>["`])""",
    re.VERBOSE,
)
_CELL = re.compile(rf"(?<![^\t{BARS}])[^\t{BARS}\d]*[^\W\d][^\t{BARS}\d]*(?=[\t{BARS}])")
_KNOWN = (
    rf"(?:{SPLIT}(?:'s)?|{COUNTER}|avg\.?|average|mean|overall|total|running|final|cv|fold|set|results?"
    r"|metrics|stats|summary)"
)
_KNOWN_TITLE = re.compile(rf"(?:(?:{_KNOWN}|end|of|on|done|finished|completed?)\b\.*\ ?)++", re.IGNORECASE)
_OWN_WORDS = re.compile(rf"(?<![\w/@.'+=-])(?:{_WORD}\ )+\Z")
_KNOWN_OWN_WORDS = re.compile(rf"(?:(?:m?s|secs?|[KMG]i?B|\w+/\w+|nan|inf)\ )?(?:{_KNOWN}\ )*", re.IGNORECASE)
_FUNCTION_WORD = re.compile(rf"(?<![^ ])(?:{'|'.join(FUNCTION_WORDS)}|e\.g\.|i\.e\.)(?![^ ])", re.IGNORECASE)
_VERB_FIRST = re.compile(
    r"(?!elapsed|learning|weighted|masked|balanced)[a-z]{3,}(?:ed|ing)\b|(?:use|set|try|see|found|new)\ ",
    re.IGNORECASE,
)
_NO_MEASUREMENT = re.compile(
    r"warn(?:ing)?|\w*error|note|hint|usage|example|default|target|goal|baseline|best|previous|assert",
    re.IGNORECASE,
)
_PROGRAM = re.compile(r"[a-z]\w*: +")
_LEVEL = re.compile(r"\b(?:WARN|WARNING|ERROR|CRITICAL|FATAL)\b")
_REMARK = re.compile(rf"\s*+(?:[(\[<*!\u2190-\u27bf{BARS}]|-+>|- \w+\W*\Z)")
_FRACTION = re.compile(r"[^\s,]*(?:\.\d|\de|%)|-?(?i:nan|inf)")
_SIGN_OF_TRAINING = re.compile(rf"\b{COUNTER}\W{{1,3}}\d|[ =]-?\d+\.\d+(?![\w.])", re.IGNORECASE)
_DIGITS_ALIKE = str.maketrans("123456789", "0" * 9)


class Verdict(Enum):
    PROSE = auto()
    DOUBTFUL = auto()
    """A word and a whole number, as in `error 404`, on a line with no step and no other measurement."""
    RECORD = auto()


def judge(line: str, start: int, value_start: int, *, is_spread: bool) -> Verdict:
    """For the name at `start`. `is_spread` says that more than one space stands before its value."""
    before = line[:start]
    if start > 2 * _REACH:
        before = f"{line[:_REACH].rpartition(' ')[0]} 0, {before[-_REACH:].partition(' ')[2]}"
    # With its digits made alike, a line is seldom new.
    after = line[value_start : value_start + _REACH]
    return _judge(before.translate(_DIGITS_ALIKE), after.translate(_DIGITS_ALIKE), is_spread)


@lru_cache(maxsize=512)
def _judge(before: str, after: str, is_spread: bool) -> Verdict:
    if _LEVEL.search(before) or before.endswith("' "):
        return Verdict.PROSE
    prefix = LOG_PREFIX.match(before)
    before = before[prefix.end() :] if prefix else before
    # `packet loss 0.5` is another metric than `loss`.
    if own := _OWN_WORDS.search(before):
        if not _KNOWN_OWN_WORDS.fullmatch(own[0]):
            return Verdict.PROSE
        before = before[: own.start()]
    earlier = _fields(_CELL.sub(_without_text, before), is_first=True)
    value = _FIELD.match(after)
    rest = after[value.end() :] if value else after
    later = _fields(rest, is_first=False)
    following = _FIELD.match(rest, 1) if rest.startswith(" ") else None
    word = (following and following["words"]) or ""
    if earlier is None or _FUNCTION_WORD.match(word.rstrip(".")) or word.startswith("of "):
        return Verdict.PROSE
    is_sure = is_spread or _FRACTION.match(after) or _SIGN_OF_TRAINING.search(f"{before} {rest}")
    verdict = Verdict.RECORD if is_sure else Verdict.DOUBTFUL
    # Among other pairs any remark may follow, since one like `(new best)` is on the lines that matter most.
    if earlier[0] or (later and later[0]):
        return verdict
    has_odd_title = earlier[1] > bool(prefix or is_spread or _PROGRAM.fullmatch(before))
    has_remark = (later is None or later[1]) and (is_spread or not _REMARK.match(rest))
    return Verdict.PROSE if has_odd_title or has_remark else verdict


def _without_text(cell: re.Match[str]) -> str:
    """A cell of a few words is a title, whatever they are."""
    return "results" if len(cell[0].split()) <= _MAX_WORDS else cell[0]


def _fields(text: str, *, is_first: bool) -> tuple[int, int] | None:
    """The number of names with a number, and of other single words. None if the text is a sentence."""
    pairs = others = 0
    for field in _FIELD.finditer(text):
        if field["quote"]:
            return None
        if not (words := field["words"]):
            continue
        has_value = bool(field["number"] or field["setting"])
        if _KNOWN_TITLE.fullmatch(words):
            pairs += has_value
        elif (field["number"] and field["number"][0] in "[(") or (
            _FUNCTION_WORD.search(words)
            or words.count(" ") >= (_MAX_WORDS if has_value else 1)
            or (is_first and not pairs and (_VERB_FIRST.match(words) or _NO_MEASUREMENT.fullmatch(words)))
        ):
            return None
        else:
            pairs += has_value
            others += not has_value
    return pairs, others
