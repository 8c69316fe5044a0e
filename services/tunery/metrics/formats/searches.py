"""The patterns that find metrics' names in a block of output.

RE2 searches faster than `re` or `bytes.find`, but each call costs more. So it is the screen that rules names
out of a whole block, and `re` finds the lines of those that remain.
"""

import re
from collections.abc import Collection, Sequence
from typing import Any

import re2

from tunery.metrics.formats.prose import FUNCTION_WORDS
from tunery.metrics.formats.values import BARS, SEPARATORS

_LAST_WORD = re.compile(rb"[\w\x80-\xff]+\Z")
# A search for any of several names takes as long as about this many searches for one.
_MAX_SEPARATE_SEARCHES = 9
_COMMONEST_FIRST = b" e0tarinos1lc2dp.3-45m/u6789hg_fbwkvyxzjq"
_MIN_SCREEN_BYTES = 4
_WORD_BYTE = rb"[\w/@-]"
_SENTENCE_WORDS = [word.encode() for word in ["of", *FUNCTION_WORDS[:20]]]


def _any_word_but(words: Collection[bytes], no_start: bytes = b"") -> bytes:
    """RE2 has no look-ahead, so this spells out each place at which a word may part from all of them."""
    initials = sorted({word[:1] for word in words if word})
    ways = [rb"[^\W%b]%b*" % (no_start + b"".join(initials), _WORD_BYTE), *[b""] * (b"" not in words)]
    ways += [each + _any_word_but([word[1:] for word in words if word[:1] == each]) for each in initials]
    return b"(?:%b)" % b"|".join(ways)


BAR = "|".join(map(re.escape, BARS)).encode()
_THEN_A_VALUE = rb"""["' \t]*(?:%b)|(?: |\t|%b)+(?:[-+.]*[0-9]|\xe2\x88\x92|-?(?i:nan|inf)|%b)""" % (
    "|".join(SEPARATORS).encode(),
    BAR,
    rb"(?:\w+\.)?(?:[tT]ensor|[aA]rray|float\d\d)\(",
)
# The end of a cell, a qualifier, or one space and other titles.
_AFTER_A_TITLE = rb"(?:\)?(?: ?(?:  |[\t\r\n\x08(\[%%]|%b|\xe2\x86|$))|\):|,[A-Za-z]|%b)" % (
    BAR,
    rb"(?: %b)+(?: ?[\r\n]|  | ?$)" % _any_word_but([b"", *_SENTENCE_WORDS], no_start=rb"\d"),
)
_AFTER_A_NAME = b"(?:%b|%b)" % (_THEN_A_VALUE, _AFTER_A_TITLE)
_AFTER_A_COLOURED_NAME = rb"""(?:%b|(?:["' \t)]|%b)*\x1b)""" % (_AFTER_A_NAME, BAR)
# It spares `re` from trying all of the above.
_NO_SENTENCE = b"(?! (?:%b) )" % b"|".join(_SENTENCE_WORDS)


def searches_for(names: Sequence[str], text: str, *, assigned: bool) -> list[tuple[Any, re.Pattern[bytes]]]:
    """Screens, each with the search that it guards. They find the names, and `text` wherever it is."""
    opening = text.encode()
    searches = {_from_rarest_byte(opening): re.escape(opening)}
    by_word: dict[bytes, list[bytes]] = {}
    for name in (each.encode() for each in names):
        by_word.setdefault(_last_word(_last_part(name) if assigned else name), []).append(name)
    for word, group in by_word.items():
        screen = _from_rarest_byte(word) + (_AFTER_A_COLOURED_NAME if assigned else b"")
        search = _name_pattern(word, group) if assigned else b"|".join(map(re.escape, group))
        searches[screen] = b"|".join(filter(None, [searches.get(screen), search]))
    if len(searches) > _MAX_SEPARATE_SEARCHES:
        searches = {b"|".join(searches): b"|".join(searches.values())}
    return [(screen_for(screen), re.compile(search)) for screen, search in searches.items()]


def screen_for(pattern: bytes) -> Any:
    options = re2.Options()
    options.encoding = re2.Options.Encoding.LATIN1
    return re2.compile(pattern, options)


def _last_part(name: bytes) -> bytes:
    """What a table shows of `cat AP` or `rollout/reward` where the rest is the name of a row or a group."""
    return re.split(rb"[ /]", name)[-1] or name


def _last_word(name: bytes) -> bytes:
    """Rich colours the parts of `val/loss` apart. And `val_loss` can share a screen with `train_loss`."""
    word = match[0] if (match := _LAST_WORD.search(name)) else name
    ending = word.rpartition(b"_")[2]
    return ending if len(ending) > 1 and not ending.isdigit() else word


def _from_rarest_byte(name: bytes) -> bytes:
    """RE2 skips ahead to a pattern's first byte, so the rarer that is, the faster it goes."""
    starts = range(max(len(name) - _MIN_SCREEN_BYTES, 0) + 1)
    start = max(starts, key=lambda index: _COMMONEST_FIRST.find(name[index]) % 256)
    return b"".join(b"\\x%02x" % byte for byte in name[start:])


def _name_pattern(word: bytes, names: list[bytes]) -> bytes:
    """Their last word comes first, since `re` is fast only with a literal start."""

    def whole(name: bytes) -> bytes:
        """Not in `val_loss` or `val/loss`."""
        return rb"(?<=%b)(?<!_.{%d})(?<!\w/.{%d})" % (re.escape(name), len(name), len(name))

    endings = [b"(?:%b)%b%b" % (b"|".join(map(whole, names)), _NO_SENTENCE, _AFTER_A_NAME)]
    for name in names:
        if (part := _last_part(name)) != name:
            is_in_group = name.endswith(b"/" + part)
            endings.append(whole(part) + (rb" +\|" if is_in_group else _AFTER_A_TITLE))
    return b"%b(?:%b)" % (re.escape(word), b"|".join(dict.fromkeys(endings)))
