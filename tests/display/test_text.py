import json

import pytest

from tunery.display.text import print_json_list


@pytest.mark.parametrize("length", [0, 1000, 1001, 1002])
def test_a_list_of_any_length_is_one_json_document(capsys, length):
    items = [{"number": number} for number in range(length)]
    print_json_list(iter(items))
    assert json.loads(capsys.readouterr().out) == items
