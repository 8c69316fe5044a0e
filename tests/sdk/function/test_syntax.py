"""Fingerprints of functions whose source is in a file."""

import ast
import itertools
import sys
import types

import pytest

from tunery.inputs.digests import digest_of
from tunery.sdk.function.fingerprint import fingerprint as parts_of

SCRIPT = """
import collections, dataclasses, enum, functools, math, typing
import tunery

RATE = tunery.log_uniform(0.1, 1)
NAMES = {"a", "b", "\\U0001fae8"}
Pair = collections.namedtuple("Pair", "left right", defaults=[1])

class Kind(enum.Enum):
    WIDE = 1

class Shape(typing.NamedTuple):
    width: int = 2

@dataclasses.dataclass(frozen=True, order=True)
class Config:
    layers: list = dataclasses.field(default_factory=lambda: [64])

    def __call__(self, x):
        return super().__repr__() and x * 3

@functools.cache
def helper(n: int, *, scale=1.5) -> float:
    return math.sqrt(n) * scale

first, second = lambda x: x + 4, lambda x: (lambda y: x - y)(5)

def f(x):
    sizes = [helper(n) for n in Config().layers if n in {1, 2}]
    try:
        tunery.report(text=f"{x:>{RATE.high}} " f"and {NAMES!r}", kind=Kind, rest=(Pair(0), Shape()))
    except ValueError:
        pass
    return Config()(sum(sizes)) + first(x) + second(x)
"""


def fingerprint(function):
    return digest_of(parts_of(function, {}).digests)


@pytest.fixture
def load(tmp_path, monkeypatch):
    numbers = itertools.count()

    def loaded(text, *, by_statement=False):
        (file := tmp_path / f"script{next(numbers)}.py").write_text(text)
        monkeypatch.setitem(sys.modules, "script", script := types.ModuleType("script"))
        tree = ast.parse(text)
        for unit in [ast.Module([each], []) for each in tree.body] if by_statement else [tree]:
            exec(compile(unit, file, "exec"), vars(script))
        script.file = file
        return script

    return loaded


@pytest.mark.parametrize("by_statement", [False, True], ids=["script", "notebook"])
def test_it_is_the_same_under_every_python_and_every_release(load, by_statement):
    """Users' experiments hold such values: another one here needs a migration."""
    assert fingerprint(load(SCRIPT, by_statement=by_statement).f) == "d5074a789189a937"


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("x + 4", "x - 4"),
        ("x - y", "y - x"),
        ("x * 3", "x * 4"),
        ("[64]", "[65]"),
        ("scale=1.5", "scale=1.6"),
        ("int = 2", "int = 3"),
        ("defaults=[1]", "defaults=[2]"),
        ("log_uniform", "uniform"),
        ("first, second", "second, first"),
        (":>{", ":<{"),
        ("ValueError", "KeyError"),
    ],
)
def test_a_change_counts(load, old, new):
    assert fingerprint(load(SCRIPT).f) != fingerprint(load(SCRIPT.replace(old, new)).f)


def test_comments_and_layout_do_not_count(load):
    edited = SCRIPT.replace("    return Config()(", "    # A comment.\n\n    return Config()(\n")

    assert fingerprint(load(SCRIPT).f) == fingerprint(load(edited).f)


def test_an_edit_after_loading_is_not_taken_for_the_code_that_runs(load):
    edited = SCRIPT.replace("x * 3", "x + 3")
    before, after = fingerprint(load(SCRIPT).f), fingerprint(load(edited).f)
    running = load(SCRIPT)

    running.file.write_text(f"# A comment.\n{SCRIPT}")
    assert fingerprint(running.f) == before
    running.file.write_text(edited)
    assert fingerprint(running.f) != after
