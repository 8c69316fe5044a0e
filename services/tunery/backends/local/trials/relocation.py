"""Moves the paths and the port that a manifest names to ones of the trial's own.

In a cluster each trial has a file system and a network to itself. Here, parallel trials would collide.
Only what the template says is moved: a parameter's value is masked until the moves are made.
"""

import os
import re
import string
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from tunery.spec.model.collector import split_file_path
from tunery.spec.template.command import replace_in_words

# No valid text holds a lone surrogate, and those for a file name's stray bytes begin at U+DC80.
_MASKS = {ord(each): 0xDC00 + ord(each) for each in f"{string.ascii_letters}{string.digits}/"}
_UNMASKS = {mask: plain for plain, mask in _MASKS.items()}
_MASKED = "\udc2f-\udc7a"
_PATH_CHARACTER = rf"[\w./~+@%{_MASKED}-]"


def masked(value: str) -> str:
    """The value in characters that match no path or port. Its quotes and spaces keep their meaning."""
    return value.translate(_MASKS)


def unmasked(text: str) -> str:
    return text.translate(_UNMASKS)


def _whole(text: str) -> str:
    """Matches a path, alone or with more below it, but not as a part of another name."""
    return rf"(?<!{_PATH_CHARACTER}){re.escape(text)}(?=[/\udc2f]|(?!{_PATH_CHARACTER}))"


def port_pattern(port: int) -> re.Pattern[str]:
    return re.compile(rf"(?<![\w.{_MASKED}-]){port}(?![\w.\udc30-\udc7a])")


def mentions(texts: Iterable[str], path: str) -> bool:
    pattern = re.compile(_whole(path.rstrip("/")))
    return any(pattern.search(text) for text in texts)


def file_moves(path: str, folder: Path, texts: Iterable[str]) -> dict[str, Path]:
    """Where a metric file goes; and its folder too, unless that is a real one which the command may need."""
    parent, rest = split_file_path(path)
    moves = {path: folder / rest}
    if parent not in ("/", ".") and not (os.path.isdir(parent) and mentions(texts, path)):
        moves[parent] = folder
    return moves


def relocate(words: Sequence[str], moves: Mapping[str, Path]) -> list[str]:
    """Replace each path in a command, the longest first and in one pass."""
    targets = {path.rstrip("/"): str(target) for path, target in moves.items() if path.rstrip("/")}
    if not targets:
        return list(words)
    pattern = re.compile("|".join(map(_whole, sorted(targets, key=len, reverse=True))))
    return replace_in_words(words, pattern, lambda found: targets[found[0]])
