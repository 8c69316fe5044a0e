"""YAML or JSON text to trees that keep each unquoted scalar as typed, and each entry's line.

libyaml supplies the syntax, which is therefore kubectl's. The tree is built here from its events, so that
a limit is enforced before the work that it guards against.
"""

import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

import yaml

from tunery.spec.files.yaml_errors import FORBIDDEN_CHARACTER, explain_syntax
from tunery.spec.files.yaml_tree import LinedList, LinedMapping
from tunery.spec.model.limits import MAX_BYTES, MAX_DEPTH, MAX_PROBLEMS, MAX_VALUES
from tunery.spec.model.problems import Problem, Unreadable
from tunery.spec.model.scalars import Plain, is_null, shown

_LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
_STANDARD_TAG = re.compile(r"!|tag:yaml\.org,2002:(str|int|float|bool|null|map|seq|merge)")
# A placeholder's braces would end an item of `[a, b]`, so private characters stand in for them.
_BRACED = re.compile(r"\$\{(trial(?:Parameters|Spec)\.[\w./-]{1,255})\}")
_MASKED = re.compile("\\$\ue000(trial(?:Parameters|Spec)\\.[\\w./-]{1,255})\ue001")
_CURLY_QUOTES = "\u2018\u2019\u201c\u201d\u201e"
_JSON_ONLY = re.compile(r"\\\\|\\u[dD][89abAB]\w\w\\u[dD][c-fC-F]\w\w|[\x7f-\x9f\u2028\u2029]")
_DECIMAL_COMMAS = re.compile(r"\[\s*-?\d+,\d+(,\s+-?\d+,\d+)+\s*\]|\[(?:[^\]]*,\s+|\s*)-?0,0\d[^\]]*\]")


class Reading(NamedTuple):
    documents: list[tuple[int, Any]]
    """Each one that is not empty, with its first line."""
    problems: list[Problem]
    """Those that reading could go on after."""


class _Anchored(NamedTuple):
    value: Any
    values: int
    characters: int
    height: int


def read_documents(text: str) -> Reading:
    """Raises Unreadable for broken syntax and for a limit that is passed."""
    text = _prepared(text)
    if forbidden := FORBIDDEN_CHARACTER.search(text):
        message = f"the character U+{ord(forbidden[0]):04X} is not allowed in YAML: remove it"
        raise Unreadable(Problem(message, line=text.count("\n", 0, forbidden.start()) + 1))
    builder = _Builder(text)
    try:
        return Reading(list(builder.documents()), builder.problems)
    except yaml.MarkedYAMLError as error:
        raise Unreadable(*builder.problems, *explain_syntax(error, text)) from None
    except UnicodeDecodeError:
        # libyaml lets through a tag whose %-escapes are not UTF-8, and does not say where.
        escaped = re.search(r"(?m)(?:!|^%TAG)[^\n%]{0,255}%[89a-fA-F]", text)
        line = text.count("\n", 0, escaped.start()) + 1 if escaped else 0
        raise Unreadable(
            Problem("a tag has broken escapes: remove it, or quote the value", line=line)
        ) from None
    except Unreadable as stop:
        raise Unreadable(*builder.problems, *stop.problems) from None


def _prepared(text: str) -> str:
    """The same lines, without what is harmless but would trip the parser."""
    text = text.removesuffix("\x1a").replace("\r\n", "\n").replace("\r", "\n")
    text = re.sub(r"(?m)^\t[ \t]*+$", "", text)
    # Files that were joined have a byte order mark each, and web pages indent with no-break spaces.
    text = re.sub(r"(?m)^\ufeff+", "", text)
    text = re.sub(r"(?m)^[ \xa0]+", lambda indent: " " * len(indent[0]), text) if "\xa0" in text else text
    if text.lstrip().startswith(("{", "[")):
        text = _JSON_ONLY.sub(_as_yaml_escape, text).lstrip("\t").rstrip()
    return _BRACED.sub("$\ue000\\1\ue001", text)


def _as_yaml_escape(found: re.Match[str]) -> str:
    try:
        char = json.loads(f'"{found[0]}"')
    except ValueError:
        return found[0]
    return found[0] if char == "\\" else f"\\U{ord(char):08x}"


class _Builder:
    def __init__(self, text: str) -> None:
        self.problems: list[Problem] = []
        self._text = text
        self._events: Iterator[Any] = yaml.parse(text, Loader=_LOADER)
        self._anchors: dict[str, _Anchored] = {}
        self._path: list[str] = []
        self._values = self._characters = self._deepest = 0

    def documents(self) -> Iterator[tuple[int, Any]]:
        for event in self._events:
            if isinstance(event, yaml.DocumentStartEvent):
                self._anchors.clear()
                root = next(self._events)
                if not is_null(document := self._node(root)):
                    yield _line(root), document

    def _problem(self, message: str, event: Any) -> Problem:
        return Problem(message, "".join(self._path).removeprefix("."), _line(event))

    def _note(self, message: str, event: Any) -> None:
        if len(self.problems) <= MAX_PROBLEMS:
            self.problems.append(self._problem(message, event))

    def _grow(self, event: Any, values: int, characters: int, height: int) -> None:
        self._values += values
        self._characters += characters
        self._deepest = max(self._deepest, len(self._path) + height)
        if self._deepest > MAX_DEPTH:
            passed = f"is nested more than {MAX_DEPTH} levels deep"
        elif self._values > MAX_VALUES:
            passed = f"holds more than {MAX_VALUES:,} values, with its aliases expanded"
        elif self._characters > MAX_BYTES:
            passed = f"holds more than {MAX_BYTES >> 20} MiB of text, with its aliases expanded"
        else:
            return
        raise Unreadable(Problem(f"the manifest {passed}, which is the limit", line=_line(event)))

    def _node(self, event: Any) -> Any:
        if isinstance(event, yaml.AliasEvent):
            return self._alias(event)
        if event.tag and not _STANDARD_TAG.fullmatch(event.tag):
            tag = shown(event.tag.replace("tag:yaml.org,2002:", "!!"))
            self._note(f"the tag {tag} has no meaning here: remove it, or quote the value", event)
        if not event.anchor:
            return self._content(event)
        self._anchors.pop(event.anchor, None)
        values, characters, deepest = self._values, self._characters, self._deepest
        self._deepest = 0
        value = self._content(event)
        self._anchors[event.anchor] = _Anchored(
            value, self._values - values, self._characters - characters, self._deepest - len(self._path)
        )
        self._deepest = max(self._deepest, deepest)
        return value

    def _alias(self, event: Any) -> Any:
        if (anchored := self._anchors.get(event.anchor)) is None:
            message = f"*{event.anchor} needs a finished &{event.anchor} above it; if it is text, quote it"
            raise Unreadable(self._problem(message, event))
        self._grow(event, anchored.values, anchored.characters, anchored.height)
        return anchored.value

    def _content(self, event: Any) -> Any:
        if isinstance(event, yaml.ScalarEvent):
            self._grow(event, 1, len(event.value), 0)
            text = _MASKED.sub(r"${\1}", event.value) if "\ue000" in event.value else event.value
            untyped = not event.style if event.tag is None else not event.tag.endswith(("!", ":str"))
            if untyped and text[:1] in _CURLY_QUOTES and text[-1:] in _CURLY_QUOTES and text[1:]:
                self._note(f"{text[:80]} has curly quotes, which YAML keeps: type straight ones", event)
            return Plain(text) if untyped else text
        self._grow(event, 1, 0, 1)
        return self._mapping(event) if isinstance(event, yaml.MappingStartEvent) else self._list(event)

    def _list(self, start: Any) -> LinedList:
        items = LinedList(_line(start))
        while not isinstance(event := next(self._events), yaml.SequenceEndEvent):
            self._path.append(f"[{len(items)}]")
            items.append(self._node(event))
            items.lines.append(_line(event))
            self._path.pop()
        if start.flow_style and self._path[-1:] == [".list"]:
            written = self._source(start, event)
            if len(written) < 2000 and _DECIMAL_COMMAS.fullmatch(written):
                way_out = "write decimals with a point, and put a space after each comma between values"
                self._note(f"{shown(written)} seems to have decimal commas: {way_out}", start)
        return items

    def _source(self, first: Any, last: Any) -> str:
        return self._text[first.start_mark.index : last.end_mark.index]

    def _mapping(self, start: Any) -> LinedMapping:
        mapping = LinedMapping(_line(start))
        merged: list[LinedMapping] = []
        while not isinstance(event := next(self._events), yaml.MappingEndEvent):
            if isinstance(event, yaml.CollectionStartEvent) or not isinstance(key := self._node(event), str):
                way_out = "quote a value that begins with {{, or run the file through its template engine"
                raise Unreadable(self._problem(f"a key must be text: {way_out}", event))
            self._path.append(f".{key[:255]}")
            value = self._node(next(self._events))
            if key == "<<" and isinstance(key, Plain):
                sources = value if isinstance(value, list) else [value]
                merged += [source for source in sources if isinstance(source, LinedMapping)]
                if not all(isinstance(source, LinedMapping) for source in sources):
                    self._note("only a mapping, or a list of them, can be merged", event)
            elif key in mapping:
                way_out = "remove one, or begin a new list item with `-` or a new document with `---`"
                self._note(f"is set twice, first on line {mapping.lines[key]}: {way_out}", event)
            else:
                mapping[str(key)], mapping.lines[str(key)] = value, _line(event)
            self._path.pop()
        for source in merged:
            for key in [key for key in source if key not in mapping]:
                mapping[key], mapping.lines[key] = source[key], source.lines[key]
        return mapping


def _line(event: Any) -> int:
    return int(event.start_mark.line) + 1
