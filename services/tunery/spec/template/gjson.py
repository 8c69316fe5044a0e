"""The part of GJSON's path syntax that success and failure conditions use. The rest is refused.

It is written here because the one Python package for GJSON, `gjson`, is under the GPL.
"""

import json
import operator
import re
from collections.abc import Callable
from fnmatch import fnmatchcase
from functools import lru_cache
from typing import Any, NamedTuple

from tunery.errors import InvalidInput
from tunery.spec.model.scalars import as_decimal, shown

MAX_LENGTH = 1000
MAX_NESTING = 8
_MAX_LISTS = 8
"""Each `[a,b]` can double the work of what follows it."""

_ABSENT: Any = object()
_KEY = re.compile(r"""(?:\\.|[^\\.|#@()\[\]{}=!<>%"'*?,&~\s])+""")
_OPERATOR = re.compile(r"\s*(==|!=|<=|>=|!%|[=<>%])\s*")
_OPERAND = re.compile(r'"(?:[^"\\]|\\.)*"|[\w.+-]+')
_EXAMPLE = 'status.conditions.#(type=="Complete")#|#(status=="True")#'
_COMPARISONS: dict[str, Callable[[Any, Any], bool]] = {
    "=": operator.eq,
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
_MODIFIERS: dict[str, Callable[[Any], Any]] = {
    "this": lambda value: value,
    "reverse": lambda value: value[::-1] if isinstance(value, list) else value,
    "values": lambda value: (
        list(value.values()) if isinstance(value, dict) else value if isinstance(value, list) else [value]
    ),
}


class InvalidPath(InvalidInput):
    """The path is malformed, or uses syntax that is not supported."""

    reason = "InvalidPath"


class _Key(NamedTuple):
    name: str


class _Modifier(NamedTuple):
    name: str


class _Listing(NamedTuple):
    paths: "tuple[_Path, ...]"


class _Query(NamedTuple):
    path: "_Path"
    comparison: str
    """Empty if the path need only exist."""
    operand: str
    every: bool


class _Count(NamedTuple):
    """`#`: a list's length, or else each of its items."""


_Step = _Key | _Modifier | _Listing | _Query | _Count
_Path = tuple[tuple[_Step, ...], ...]
"""Stages, joined by `|`, of steps, joined by `.`. After `#`, the rest of a stage applies to each item."""


def check(path: str) -> None:
    """Raises InvalidPath."""
    _parse(path)


def last_field(path: str) -> str | None:
    """The key whose value the path finds, or `#` for a count. None if it makes a list, or finds an item."""
    keeps_type = (_Modifier("this"), _Modifier("reverse"))
    stages = [
        [step for step in stage if not (isinstance(step, _Modifier) and step in keeps_type)]
        for stage in _parse(path)
    ]
    *before, last = next(filter(None, reversed(stages)), [_Listing(())])
    if any(isinstance(step, _Count) or (isinstance(step, _Query) and step.every) for step in before):
        return None
    if isinstance(last, _Key) and not last.name.isdigit():
        return last.name
    return "#" if isinstance(last, _Count) else None


def matches(path: str, document: Any) -> bool:
    """Whether the path finds an object, or a list that is not empty."""
    found = find(path, document)
    return isinstance(found, dict) or (isinstance(found, list) and bool(found))


def find(path: str, document: Any) -> Any:
    """What the path finds; None if nothing."""
    found = _follow(_parse(path), document)
    return None if found is _ABSENT else found


@lru_cache(maxsize=256)
def _parse(text: str) -> _Path:
    if len(text) > MAX_LENGTH:
        raise InvalidPath(f"has {len(text):,} characters; the limit is {MAX_LENGTH:,}")
    return _Parser(text.strip()).whole()


class _Parser:
    def __init__(self, text: str) -> None:
        self._text = text
        self._at = 0
        self._lists = 0

    def whole(self) -> _Path:
        path = self._path(0)
        if _OPERATOR.match(self._text, self._at):
            raise self._refusal('a comparison belongs in a query, as in status.[@this].#(phase=="Done")#')
        if self._at < len(self._text):
            raise self._refusal()
        return path

    def _refusal(self, way_out: str = f"a condition looks like {_EXAMPLE}") -> InvalidPath:
        rest = self._text[self._at :].strip()
        found = f"cannot read {shown(rest)}" if rest else "the path ends too soon"
        return InvalidPath(f"{found}, in the GJSON syntax that is supported: {way_out}")

    def _take(self, *options: str) -> str:
        taken = next((option for option in options if self._text.startswith(option, self._at)), "")
        self._at += len(taken)
        return taken

    def _read(self, pattern: re.Pattern[str]) -> str:
        found = pattern.match(self._text, self._at)
        self._at = found.end() if found else self._at
        return found[0] if found else ""

    def _skip_spaces(self) -> None:
        while self._take(" "):
            pass

    def _path(self, depth: int) -> _Path:
        if depth > MAX_NESTING:
            raise self._refusal(f"brackets nest at most {MAX_NESTING} deep")
        stages = [[self._step(depth)]]
        while separator := self._take(".", "|"):
            if separator == "|":
                stages.append([])
            stages[-1].append(self._step(depth))
        return tuple(map(tuple, stages))

    def _step(self, depth: int) -> _Step:
        if opening := self._take("#(", "#["):
            return self._query(")" if opening == "#(" else "]", depth)
        if self._take("#"):
            return _Count()
        if self._take("["):
            return self._listing(depth)
        if self._text.startswith("@", self._at):
            if modifier := self._take(*(f"@{name}" for name in _MODIFIERS)):
                return _Modifier(modifier[1:])
            raise self._refusal(f"the modifiers are @{', @'.join(_MODIFIERS)}")
        if key := self._read(_KEY):
            return _Key(re.sub(r"\\(.)", r"\1", key))
        raise self._refusal()

    def _listing(self, depth: int) -> _Listing:
        paths = [self._path(depth + 1)]
        while self._take(","):
            paths.append(self._path(depth + 1))
            self._lists += 1
        if self._lists > _MAX_LISTS:
            raise self._refusal(f"a path may hold at most {_MAX_LISTS} commas")
        if not self._take("]"):
            raise self._refusal("close the list with ]")
        return _Listing(tuple(paths))

    def _query(self, closing: str, depth: int) -> _Query:
        self._skip_spaces()
        path = () if _OPERATOR.match(self._text, self._at) else self._path(depth + 1)
        comparison = self._read(_OPERATOR).strip()
        operand = self._operand() if comparison else ""
        self._skip_spaces()
        if not self._take(closing):
            raise self._refusal(f"a query holds one comparison and ends with {closing}; chain two with #|#")
        return _Query(path, comparison, operand, every=bool(self._take("#")))

    def _operand(self) -> str:
        if not (operand := self._read(_OPERAND)):
            raise self._refusal("compare with a number, true, false, or text in double quotes")
        try:
            return str(json.loads(operand, strict=False)) if operand.startswith('"') else operand
        except ValueError:
            self._at -= len(operand)
            raise self._refusal("text takes JSON's escapes only") from None


def _follow(path: _Path, value: Any) -> Any:
    for stage in path:
        value = _follow_stage(stage, value)
    return value


def _follow_stage(steps: tuple[_Step, ...], value: Any) -> Any:
    for position, step in enumerate(steps):
        rest = steps[position + 1 :]
        if value is _ABSENT:
            break
        if isinstance(step, _Key):
            value = _member(value, step.name)
        elif isinstance(step, _Modifier):
            value = _MODIFIERS[step.name](value)
        elif isinstance(step, _Listing):
            value = _present([_follow(path, value) for path in step.paths])
        elif not isinstance(value, list):
            return _ABSENT
        elif isinstance(step, _Count):
            return _present([_follow_stage(rest, item) for item in value]) if rest else len(value)
        elif step.every:
            return _present([_follow_stage(rest, item) for item in value if _holds(step, item)])
        else:
            value = next((item for item in value if _holds(step, item)), _ABSENT)
    return value


def _present(values: list[Any]) -> list[Any]:
    return [value for value in values if value is not _ABSENT]


def _member(value: Any, name: str) -> Any:
    if isinstance(value, list) and name.isascii() and name.isdigit() and int(name) < len(value):
        return value[int(name)]
    return value.get(name, _ABSENT) if isinstance(value, dict) else _ABSENT


def _holds(query: _Query, item: Any) -> bool:
    if query.path and not isinstance(item, dict | list):
        return False
    value = _follow(query.path, item)
    if value is _ABSENT or not query.comparison:
        return value is not _ABSENT
    if query.comparison in ("%", "!%"):
        like = isinstance(value, str) and fnmatchcase(value, query.operand.replace("[", "[[]"))
        return isinstance(value, str) and like == (query.comparison == "%")
    compare = _COMPARISONS[query.comparison]
    if isinstance(value, bool):
        return query.operand in ("true", "false") and compare(value, query.operand == "true")
    if isinstance(value, int | float):
        return compare(value, float(as_decimal(query.operand) or 0))
    return isinstance(value, str) and compare(value, query.operand)
