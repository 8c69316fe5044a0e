from pathlib import Path

import pytest

from tunery.backends.local.trials.relocation import file_moves, port_pattern, relocate


@pytest.mark.parametrize(
    ("text", "moved"),
    [
        ("--log=/katib/m.log", "--log=/own/m.log"),
        ("mkdir -p /katib && train > '/katib/m.log'", "mkdir -p /own && train > '/own/m.log'"),
        ("/katib/", "/own/"),
        ("/katib/model.pt", "/own/model.pt"),
        ("/katib2/m.log /opt/katib/m.log ./katib", "/katib2/m.log /opt/katib/m.log ./katib"),
    ],
)
def test_only_whole_paths_move(text, moved):
    moves = file_moves("/katib/m.log", Path("/own"), [text])

    assert relocate([text], moves) == [moved]


def test_a_real_folder_that_holds_the_metric_file_stays_where_it_is(tmp_path):
    texts = [f"{tmp_path}/train.py", f"--log={tmp_path}/m.log"]
    moves = file_moves(f"{tmp_path}/m.log", Path("/own"), texts)

    assert relocate(texts, moves) == [f"{tmp_path}/train.py", "--log=/own/m.log"]


def test_a_port_is_not_found_inside_another_number():
    assert (
        port_pattern(8080).sub("N", "--port=8080 :8080 18080 0.8080 8080.5")
        == "--port=N :N 18080 0.8080 8080.5"
    )
