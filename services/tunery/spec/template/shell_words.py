"""Which items of an argument list Katib's shell would have changed, and how."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from tunery.spec.template.placeholders import PLACEHOLDER


class Change(NamedTuple):
    pattern: re.Pattern[str]
    would_have: str
    way_out: str
    is_evident: bool
    """Hardly any program expects such an item as it is written."""


_USE_A_SHELL = "use `sh -c`"
_SPLIT = ("split it at the spaces", "make each word an item")
_UNQUOTE = ("removed the quotes", "remove them")
_CHANGES = [
    Change(re.compile(pattern), *words, is_evident)
    for pattern, words, is_evident in (
        (
            r"(?<!\$)\$([A-Za-z_]|\{[A-Za-z_]\w*(\}|:?[-=+?]))",
            ("expanded the variable", f"write $(NAME) for one from env, or {_USE_A_SHELL}"),
            True,
        ),
        (r"`[^`]{1,999}`|(?<!\$)\$\(\w+\s", ("run the command in it", _USE_A_SHELL), True),
        (r"^--?[A-Za-z][\w.-]*\s+\S|^-\S*\s+--[A-Za-z]", _SPLIT, True),
        (r"""^--?[\w.-]+=(["']).*\1$""", _UNQUOTE, True),
        (r"^\S+;$|&&", ("ended the command there", "make the operator an item of its own"), True),
        (r"\S\s+\S", _SPLIT, False),
        (r"""["']""", _UNQUOTE, False),
        (r"\*|^~", ("expanded it to paths", _USE_A_SHELL), False),
    )
]
_QUOTED_OR_EXPANDED = re.compile(r"""\\.|'[^']*'|"(?:[^"\\]|\\.)*"|\$\([^()]*\)|\$\{[^{}]*\}""", re.DOTALL)


def changed_words(words: Sequence[str]) -> Iterator[tuple[int, Change]]:
    """Each with its position. Program text, JSON and what no shell could read are meant to stay whole."""
    for index, word in enumerate(words):
        if index and words[index - 1] in ("-c", "-e"):
            continue
        bare = PLACEHOLDER.sub("x", word).rstrip("\n")
        is_whole = not is_shell_text(word)
        for change in _CHANGES:
            if (change.is_evident or not is_whole) and change.pattern.search(bare):
                yield index, change
                break


def is_shell_text(word: str) -> bool:
    """Whether a shell could read it as plain words: it has no open quote, and no bracket outside quotes."""
    bare = PLACEHOLDER.sub("x", word).rstrip("\n")
    # Each open quote or bracket is searched to the end, which in a long text would take quadratic time.
    if len(bare) > 4096:
        return False
    outside = _QUOTED_OR_EXPANDED.sub("", bare)
    is_json = re.search(r"""\[\s*["']""", bare) and "[" in outside
    return not is_json and not re.search(r"""["'(){}<>|#\n]""", outside) and outside.count("`") % 2 == 0
