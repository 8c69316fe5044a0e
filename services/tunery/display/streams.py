"""Output of any length, printed as it comes. Nothing is printed before the first part has arrived."""

import codecs
import json
import sys
from collections.abc import AsyncIterator, Sequence
from typing import TypeVar

from tunery.display.text import MAX_INDENTED, aligned, print_json, printable

T = TypeVar("T")


async def _page(items: AsyncIterator[T]) -> list[T]:
    page: list[T] = []
    async for item in items:
        page.append(item)
        if len(page) > MAX_INDENTED:
            break
    return page


async def print_json_items(items: AsyncIterator[object]) -> None:
    """As `print_json_list`."""
    page, opening = await _page(items), "[\n"
    if len(page) <= MAX_INDENTED:
        print_json(page)
        return
    while page:
        sys.stdout.write(opening + ",\n".join(map(json.dumps, page)))
        page, opening = await _page(items), ",\n"
    print("\n]")


async def print_long_table(header: Sequence[str], rows: AsyncIterator[Sequence[str]]) -> None:
    """A column widens from the page on in which a longer cell comes."""
    page, widths = [header, *await _page(rows)], [0] * len(header)
    while page:
        columns = zip(widths, zip(*page, strict=True), strict=True)
        widths = [max(width, *map(len, column)) for width, column in columns]
        print(printable(aligned(page, widths)))
        page = await _page(rows)


async def print_json_log(trial_name: str, chunks: AsyncIterator[bytes]) -> None:
    """The same text as `print_json` gives for the whole log."""
    decoder = codecs.getincrementaldecoder("utf-8")("replace")
    opening = f'{{\n  "trial": {json.dumps(trial_name)},\n  "log": "'
    async for chunk in chunks:
        sys.stdout.write(opening + json.dumps(decoder.decode(chunk))[1:-1])
        opening = ""
    print(opening + json.dumps(decoder.decode(b"", final=True))[1:] + "\n}")
