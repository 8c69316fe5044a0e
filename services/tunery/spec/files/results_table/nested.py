"""The table that the export script of Weights & Biases writes: two of its columns hold whole mappings."""

import ast
import csv
import io
import warnings
from collections.abc import Iterator

from tunery.errors import InvalidInput
from tunery.spec.files.spreadsheet import Sheet

_NESTED = ("summary", "config")


def is_nested(sheet: Sheet) -> bool:
    return all(title in sheet.header for title in _NESTED)


def flattened(sheet: Sheet, names: set[str]) -> bytes:
    """The table with a column for each key of `config`, and for each of the names in `summary`."""
    rows = []
    for lines, columns in sheet.blocks():
        for line, *cells in zip(lines, *columns, strict=True):
            row = dict(zip(sheet.header, cells, strict=True))
            for title in _NESTED:
                entries = _entries(row.pop(title), line, title)
                row |= {f"{title}.{key}": text for key, text in entries if title == "config" or key in names}
            rows.append(row)
    titles = list({title: None for row in rows for title in row})
    if len(titles) * len(rows) > 1 << 24:
        raise InvalidInput(f"has {len(titles)} keys in {len(rows)} runs: export only those of one sweep")
    file = io.StringIO()
    writer = csv.DictWriter(file, titles)
    writer.writeheader()
    writer.writerows(rows)
    return file.getvalue().encode(errors="replace")


def _entries(cell: str, line: int, title: str) -> list[tuple[str, str]]:
    """Nothing is evaluated, so `nan` and JSON's `null` can be read too."""
    try:
        with warnings.catch_warnings(action="ignore"):
            mapping = ast.parse(cell or "{}", mode="eval").body
        if isinstance(mapping, ast.Dict):
            return list(_flat(mapping, ""))
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        pass
    raise InvalidInput(f"line {line}, {title}: expected a mapping such as {{'lr': 0.1}}")


def _flat(mapping: ast.Dict, prefix: str) -> Iterator[tuple[str, str]]:
    for key, value in zip(mapping.keys, mapping.values, strict=True):
        if not isinstance(key, ast.Constant):
            continue
        name = f"{prefix}{key.value!s}"
        if isinstance(value, ast.Dict):
            yield from _flat(value, f"{name}.")
        else:
            yield name, str(value.value) if isinstance(value, ast.Constant) else ast.unparse(value)
