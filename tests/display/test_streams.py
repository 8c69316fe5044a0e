import json

import pytest

from tunery.display.streams import print_json_items, print_json_log, print_long_table
from tunery.display.text import table


async def each(items):
    for item in items:
        yield item


@pytest.mark.parametrize("log", [b"", 'a "é"\n😀\x1b'.encode() + b"\xff\xf0\x9f"])
async def test_a_log_is_the_same_json_wherever_its_chunks_are_cut(capsys, log):
    await print_json_log("t", each(bytes([byte]) for byte in log))
    expected = json.dumps({"trial": "t", "log": log.decode(errors="replace")}, indent=2)
    assert capsys.readouterr().out == expected + "\n"


@pytest.mark.parametrize("count", [0, 3, 1001, 2500])
async def test_a_list_and_a_table_are_whole_at_any_length(capsys, count):
    await print_json_items(each(range(count)))
    assert json.loads(capsys.readouterr().out) == list(range(count))
    rows = [(f"{number:05}", "\x1b") for number in range(count)]
    await print_long_table(("A", "B"), each(rows))
    assert capsys.readouterr().out == table([("A", "B"), *rows]) + "\n"
