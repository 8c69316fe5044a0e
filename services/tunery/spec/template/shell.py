"""Puts values into a POSIX shell script so that the shell reads each as literal text.

How a value must be escaped depends on what surrounds its placeholder, so the script is scanned for
quotes, command substitutions, comments and here-documents.
"""

import re
import shlex
from collections.abc import Callable
from functools import lru_cache

Surroundings = tuple[str, ...]
"""What is open at a place in a script, outermost first: ' " ` ( # or one of the two below."""
_DOCUMENT = "<<"
_LITERAL_DOCUMENT = "<<'"

_DOCUMENT_START = re.compile(r"""<<(-?)[ \t]*(?:'([^'\n]+)'|"([^"\n]+)"|(\\?)([A-Za-z_][\w.-]*))""")
_DEEPEST = 64


class _Scanner:
    def __init__(self, script: str) -> None:
        self._script = script
        self._open: list[str] = []
        self._announced: list[tuple[str, str, bool]] = []
        """Here-documents whose text is still to end: the kind, the last line, and whether tabs are cut."""

    def surroundings(self, pattern: re.Pattern[str]) -> list[Surroundings]:
        found = []
        at = 0
        for placeholder in pattern.finditer(self._script):
            while at < placeholder.start():
                at += self._step(at)
            found.append(tuple(self._open[-_DEEPEST:]))
            at = placeholder.end()
        return found

    def _step(self, at: int) -> int:
        """Takes in what begins here, and returns its length."""
        script, opened = self._script, self._open
        char = script[at]
        inside = opened[-1] if opened else ""
        if char == "\n":
            return self._end_of_line(at, inside)
        if inside == "'" and char == "'":
            opened.pop()
        elif inside in ("'", "#", _LITERAL_DOCUMENT):
            pass
        elif char == "\\":
            return 2
        elif char in '`"' and inside == char:
            opened.pop()
        elif char == "`":
            opened.append(char)
        elif script.startswith("$(", at):
            opened.append("(")
            return 2
        elif inside not in ('"', _DOCUMENT):
            return self._unquoted(at, inside)
        return 1

    def _unquoted(self, at: int, inside: str) -> int:
        script = self._script
        char = script[at]
        if char in "'\"(" or (char == "#" and (at == 0 or script[at - 1] in " \t\n;&|")):
            self._open.append(char)
        elif char == ")" and inside == "(":
            self._open.pop()
        elif script.startswith("<<<", at):
            return 3
        elif self._open[-2:] != ["(", "("] and (start := _DOCUMENT_START.match(script, at)):
            kind = _DOCUMENT if start[5] and not start[4] else _LITERAL_DOCUMENT
            self._announced.append((kind, start[2] or start[3] or start[5], bool(start[1])))
            return len(start[0])
        return 1

    def _end_of_line(self, at: int, inside: str) -> int:
        if inside == "#":
            self._open.pop()
        if not self._announced or inside in ("'", '"'):
            return 1
        kind, last_line, cut_tabs = self._announced[0]
        if inside not in (_DOCUMENT, _LITERAL_DOCUMENT):
            self._open.append(kind)
        end = self._script.find("\n", at + 1)
        line = self._script[at + 1 : end if end >= 0 else None]
        if (line.lstrip("\t") if cut_tabs else line) != last_line:
            return 1
        self._open.pop()
        del self._announced[0]
        return 1 + len(line)


@lru_cache(maxsize=256)
def _surroundings(script: str, pattern: re.Pattern[str]) -> tuple[Surroundings, ...]:
    return tuple(_Scanner(script).surroundings(pattern))


def bare_matches(script: str, pattern: re.Pattern[str]) -> list[re.Match[str]]:
    """Those that are a word of their own, outside any quotes, comment or here-document."""
    return [
        found
        for found, around in zip(pattern.finditer(script), _surroundings(script, pattern), strict=True)
        if not around
        and not script[max(found.start() - 1, 0) : found.start()].strip()
        and not script[found.end() : found.end() + 1].strip().strip(";|&")
    ]


def _escaped(value: str, around: Surroundings) -> str:
    inside = around[-1] if around else ""
    if inside == "'":
        value = value.replace("'", "'\\''")
    elif inside == '"':
        value = re.sub(r'[\\"$`]', r"\\\g<0>", value)
    elif inside == _DOCUMENT:
        value = re.sub(r"[\\$`]", r"\\\g<0>", value)
    elif inside == "#":
        value = value.replace("\n", " ")
    elif inside != _LITERAL_DOCUMENT:
        value = shlex.quote(value)
    # The shell takes one layer of backslashes off the text between backquotes before it reads it.
    return re.sub(r"[\\`]", r"\\\g<0>", value) if "`" in around else value


def fill_script(
    script: str,
    pattern: re.Pattern[str],
    value_for: Callable[[re.Match[str]], str],
    finish: Callable[[str], str] = str,
) -> str:
    """Replaces each match of the pattern. `finish` has the last word on each escaped value."""
    places = iter(_surroundings(script, pattern))
    return pattern.sub(lambda found: finish(_escaped(value_for(found), next(places))), script)
