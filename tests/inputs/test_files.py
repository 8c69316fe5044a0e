import os

import pytest

from tunery.inputs import files
from tunery.inputs.digests import MISSING, differs_only_in_printing

SCRIPT = 'import sys\n\ndef loss(x):\n    return f"{x:>5} " + "#"\n\nprint(loss(sys.argv[1]))\n'


@pytest.fixture
def of(tmp_path):
    def digest(name, text):
        # Two writes within one tick of the clock would have the same times.
        (folder := tmp_path / str(len(os.listdir(tmp_path)))).mkdir()
        (folder / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        return files.file_digest(folder / name)

    return digest


def test_it_is_the_same_under_every_python_and_every_release(of):
    """Users' experiments hold such values: another one here needs a migration."""
    assert of("train.py", SCRIPT) == "450833e770c0833f/450833e770c0833f"


@pytest.mark.parametrize(
    ("name", "one", "other"),
    [
        ("a.py", SCRIPT, f'"""Trains."""\n# A comment.\n{SCRIPT}\n\n'),
        ("a.py", SCRIPT, SCRIPT.replace("(x):", "(x: str):  # Why.\n    'What.'")),
        ("a.py", SCRIPT, b"\xef\xbb\xbf" + SCRIPT.replace("\n", "\r\n").encode()),
        ("train", "#!/usr/bin/env python3\nx = 1", "#!/usr/bin/env python3\nx = 1  # Why."),
        ("a.py", "tunery.tune(f, s, max_trials=1)", "tunery.tune(f, s, max_trials=2)"),
        ("a.sh", "echo 1\n", "# Why.\n\n  # And how.\necho 1\r\n"),
        ("a.R", "x <- 1\n", "# Why.\nx <- 1\n"),
        ("a.yaml", "lr: !path x\n", "# Why.\nlr:   !path x  # And how.\n"),
        ("a.toml", "lr = 1\n", "lr = 1  # Why.\n"),
    ],
)
def test_a_comment_or_the_layout_is_no_change(of, name, one, other):
    assert of(name, one) == of(name, other)


@pytest.mark.parametrize(
    ("name", "one", "other"),
    [
        ("a.py", SCRIPT, SCRIPT.replace('"#"', '"##"')),
        ("a.py", '"""--lr [default: 1]"""\ndocopt(__doc__)', '"""--lr [default: 2]"""\ndocopt(__doc__)'),
        ("a.py", "not python (", "not python ["),
        ("a.sh", "#!/bin/sh\necho 1", "#!/bin/bash\necho 1"),
        ("a.yaml", "lr: 1", "lr: '1'"),
        ("a.yaml", "a: [", "b: ["),
        ("a.csv", "# 1\n", "# 2\n"),
    ],
)
def test_anything_else_is(of, name, one, other):
    assert of(name, one) != of(name, other)


@pytest.mark.parametrize(
    ("statement", "only_prints"),
    [
        ("print('at', x, flush=True)", True),
        ("logger.info(f'{x}')", True),
        ("print(model.fit())", False),
        ("print(x, file=results)", False),
    ],
)
def test_a_statement_that_only_prints_is_told_apart(of, statement, only_prints):
    one, other = of("a.py", SCRIPT), of("a.py", SCRIPT.replace("    return", f"    {statement}\n    return"))

    assert (one != other, differs_only_in_printing(one, other)) == (True, only_prints)


def test_a_pipe_is_not_read_and_a_huge_file_goes_by_its_size_and_time(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with (huge := tmp_path / "huge.bin").open("wb") as file:
        file.truncate(1 << 40)
    before = files.file_digest(huge)
    os.utime(huge, (1, 1))

    assert files.file_digest(tmp_path / "pipe") == MISSING
    assert files.file_digest(huge) != before
