"""Moves the paths and the port that a manifest names to ones of the trial's own.

In a cluster each trial has a file system and a network to itself. Here, parallel trials would collide.
"""

import os
import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path, PurePosixPath

from tunery.spec.template.command import replace_in_words

_PATH_CHARACTER = r"[\w./~+@%-]"


def _whole(text: str) -> str:
    """Matches a path, alone or with more below it, but not as a part of another name."""
    return rf"(?<!{_PATH_CHARACTER}){re.escape(text)}(?=/|(?!{_PATH_CHARACTER}))"


def port_pattern(port: int) -> re.Pattern[str]:
    return re.compile(rf"(?<![\w.-]){port}(?![\w.])")


def mentions(texts: Iterable[str], path: str) -> bool:
    pattern = re.compile(_whole(path.rstrip("/")))
    return any(pattern.search(text) for text in texts)


def file_moves(path: str, folder: Path, texts: Iterable[str]) -> dict[str, Path]:
    """Where a metric file goes; and its folder too, unless that is a real one which the command may need."""
    file = PurePosixPath(path)
    moves = {path: folder / file.name}
    parent = str(file.parent)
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
