import json

import pytest

from tunery.display.text import print_json_list, table


@pytest.mark.parametrize("length", [0, 1000, 1001, 1002])
def test_a_list_of_any_length_is_one_json_document(capsys, length):
    items = [{"number": number} for number in range(length)]
    print_json_list(iter(items))
    assert json.loads(capsys.readouterr().out) == items


def test_a_cell_cannot_add_a_row():
    assert table([("NAME", "VALUE"), ("loss", "1\nloss  0")]) == "NAME  VALUE\nloss  1\n      loss  0"
