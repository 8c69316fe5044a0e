"""The patterns that find metrics' names in a block of output.

RE2 searches faster than `re` or `bytes.find`, but each call costs more. So it is the screen that rules names
out of a whole block, and `re` finds the lines of those that remain.
"""

import re
from collections.abc import Collection, Sequence
from string import ascii_letters, digits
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
_WORD_BYTES = f"{ascii_letters}{digits}_/@-".encode()
_SENTENCE_WORDS = [word.encode() for word in ["of", *FUNCTION_WORDS[:20]]]


def _any_word_but(words: Collection[bytes], others: bytes) -> bytes:
    """RE2 has no look-ahead, so this spells out each place at which a word may part from all of them."""
    initials = sorted({word[:1] for word in words if word})
    parting = bytes(each for each in others if each not in b"".join(initials))
    ways = [b"[%b]%b*" % (re.escape(parting), _WORD_BYTE), *[b""] * (b"" not in words)]
    for initial in initials:
        ways.append(initial + _any_word_but([word[1:] for word in words if word[:1] == initial], _WORD_BYTES))
    return b"(?:%b)" % b"|".join(ways)


BAR = "|".join(map(re.escape, BARS)).encode()
_THEN_A_VALUE = rb"""["' \t]*(?:%b)|(?: |\t|%b)+(?:[-+.]*[0-9]|\xe2\x88\x92|-?(?i:nan|inf)|%b)""" % (
    "|".join(SEPARATORS).encode(),
    BAR,
    rb"(?:\w+\.)?(?:[tT]ensor|[aA]rray|float\d\d)\(",
)
# The end of a cell, a qualifier, or one space and other titles.
_CELL_END = rb"\)? ?(?:  |[\t\r\n\x08(\[%%]|%b|\xe2\x86|$)|\):|,[A-Za-z]" % BAR
_MORE_TITLES = rb"(?: %b)+(?: ?[\r\n\x08]|  | ?$)"
_SENTENCE = b" (?:%b)(?!%b)" % (b"|".join(_SENTENCE_WORDS), _WORD_BYTE)
_AFTER_A_TITLE = b"%b|%b" % (_CELL_END, _MORE_TITLES % (b"(?!%b)[A-Za-z]%b*+" % (_SENTENCE[1:], _WORD_BYTE)))
_AFTER_A_NAME = b"(?!%b)(?:%b|%b)" % (_SENTENCE, _THEN_A_VALUE, _AFTER_A_TITLE)
_AFTER_A_NAME_ON_SCREEN = rb"""(?:%b|%b|(?:%b)|(?:["' \t)]|%b)*\x1b)""" % (
    _THEN_A_VALUE,
    _CELL_END,
    _MORE_TITLES % _any_word_but([b"", *_SENTENCE_WORDS], ascii_letters.encode()),
    BAR,
)


def searches_for(names: Sequence[str], text: str, *, assigned: bool) -> list[tuple[Any, re.Pattern[bytes]]]:
    """Screens, each with the search that it guards. They find the names, and `text` wherever it is."""
    by_screen: dict[bytes, list[bytes]] = {}
    for name in (each.encode() for each in names):
        word = _last_word(_last_part(name) if assigned else name)
        by_screen.setdefault(_from_rarest_byte(word), []).append(name)
    is_few = len(by_screen) < _MAX_SEPARATE_SEARCHES
    searches = [(_from_rarest_byte(text.encode()), re.escape(text.encode()))]
    for screens in [[screen] for screen in by_screen] if is_few else [list(by_screen)]:
        group = [name for screen in screens for name in by_screen[screen]]
        screen = b"(?:%b)%b" % (b"|".join(screens), _AFTER_A_NAME_ON_SCREEN * assigned)
        searches.append((screen, _names_pattern(group) if assigned else b"|".join(map(re.escape, group))))
    return [(screen_for(screen), re.compile(search)) for screen, search in searches]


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


def _names_pattern(names: list[bytes]) -> bytes:
    """Their last words come first, since `re` is fast only with a literal start."""

    def any_of(names: list[bytes], start: bytes) -> bytes:
        """Not in `val_loss` or `val/loss`."""
        ways = (
            rb"%b(?<=%b)(?<!_.{%d})(?<!\w/.{%d})"
            % (
                b"" if start else re.escape(_last_word(_last_part(name))),
                re.escape(name),
                len(name),
                len(name),
            )
            for name in dict.fromkeys(names)
        )
        return b"(?:%b)" % b"|".join(ways)

    titles = [part for name in names if name.endswith(b" " + (part := _last_part(name)))]
    members = [part for name in names if name.endswith(b"/" + (part := _last_part(name)))]
    endings = [(names, _AFTER_A_NAME), (titles, _AFTER_A_TITLE), (members, rb" +\|")]
    words = {_last_word(_last_part(name)) for name in names}
    start = re.escape(words.pop()) if len(words) == 1 else b""
    ways = (b"%b(?:%b)" % (any_of(each, start), ending) for each, ending in endings if each)
    return b"%b(?:%b)" % (start, b"|".join(ways))
