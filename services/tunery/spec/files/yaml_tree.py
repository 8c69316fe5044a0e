"""Mappings and lists that remember the line of each entry."""

import re
from typing import Any

_INDEX = re.compile(r"\[(\d+)\]")


class LinedMapping(dict[str, Any]):
    def __init__(self, line: int) -> None:
        self.line = line
        self.lines: dict[str, int] = {}


class LinedList(list[Any]):
    def __init__(self, line: int) -> None:
        self.line = line
        self.lines: list[int] = []


def line_of(node: object, path: str) -> int:
    """The line of a field such as `spec.parameters[0].name`, or else of the nearest one around it."""
    line: int = getattr(node, "line", 0)
    while path:
        if isinstance(node, LinedList) and (index := _INDEX.match(path)) and int(index[1]) < len(node):
            node, line, path = node[int(index[1])], node.lines[int(index[1])], path[index.end() :]
        elif isinstance(node, LinedMapping) and (key := _leading_key(node, path)):
            node, line, path = node[key], node.lines[key], path[len(key) :]
        else:
            break
        path = path.removeprefix(".")
    return line


def _leading_key(node: LinedMapping, path: str) -> str | None:
    """The longest, since a label's key may hold dots."""
    ends = [found.start() for found in re.finditer(r"[.\[]|\Z", path[:2000])]
    return next((path[:end] for end in reversed(ends) if path[:end] in node), None)
