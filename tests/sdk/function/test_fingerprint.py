import re
import sys
import types

import numpy as np
import pytest

from tunery.inputs.digests import changed
from tunery.sdk.function.fingerprint import fingerprint

USE = "\ndef f(x): return used"


@pytest.fixture
def of(monkeypatch):
    """The fingerprint of `f` in a script, beside a module `own` of the user's."""

    def fingerprinted(script, own=""):
        for name, text in (("own", own), ("script", script)):
            module = types.ModuleType(name)
            monkeypatch.setitem(sys.modules, name, module)
            exec(
                f"import argparse, dataclasses, enum, functools, pathlib, random, numpy\n{text}", vars(module)
            )
        return fingerprint(module.f, {}).digests

    return fingerprinted


@pytest.mark.parametrize(
    "setting",
    [
        "used = N",
        "used = {'layers': [64, N]}",
        "used = {N, 'a'}",
        "used = range(N)",
        "used = pathlib.Path('data/N')",
        "used = argparse.Namespace(epochs=N)",
        "used = dataclasses.make_dataclass('Config', ['epochs'], slots=True)(N)",
        "used = enum.Enum('Kind', 'K1 K2').KN",
        "used = functools.partial(max, N)",
        "def used(epochs=N): pass",
        "@functools.cache\ndef used(): return N",
        "class used:\n  width = N",
        "class Base:\n  def __init__(self): self.width = N\nclass used(Base): pass",
        "class Model:\n  @property\n  def width(self): return N\nused = Model()",
        "used = [N]; used.append(used)",
    ],
)
def test_a_changed_setting_or_definition_counts(of, setting):
    one, again, two = (of(re.sub(r"N\b", number, setting) + USE) for number in "112")

    assert one == again != two


@pytest.mark.parametrize("script", ["import own\nf = lambda x: own.build()", "from own import build as f"])
def test_of_the_users_own_module_what_is_used_counts(of, script):
    first = of(script, "def build(): return 1\ndef other(): return 1")

    assert first == of(script, "# a comment\ndef build(): return 1\ndef other(): return 2")
    assert first != of(script, "def build(): return 2\ndef other(): return 1")


@pytest.mark.parametrize(
    "data",
    [
        "used = numpy.arange(2_000_000).clip(max=1_999_990 + N)",
        "used = numpy.asfortranarray(numpy.eye(4) * N)[:, ::2]",
        "used = numpy.array(['a', None, N], dtype=object)",
        "used = [0.5] * 500 + [N]",
        "used = {str(each): [each, N] for each in range(500)}",
        "import pandas; used = pandas.DataFrame({'a': [1.5], 'b': ['text']}).iloc[:, :N]",
        "import pandas; used = pandas.Series(pandas.to_datetime([N], unit='D', utc=True))",
        "import scipy.sparse; used = scipy.sparse.csr_matrix([[0, N]])",
        "import collections; used = collections.deque([N])",
        "import fractions; used = fractions.Fraction(N, 3)",
    ],
)
def test_changed_data_is_named(of, data):
    one, again, two = (of(re.sub(r"N\b", number, data) + USE) for number in "112")

    assert (changed(one, again), changed(one, two)) == ([], ["the value of used"])


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("used = numpy.random.default_rng(), random.Random()",) * 2,
        ("used = numpy.eye(3)", "used = numpy.asfortranarray(numpy.eye(3))"),
        tuple(f"used = numpy.frombuffer(b'1{pad}22', numpy.dtype('i1, i2', align=True))" for pad in "ab"),
        ("used = numpy.float64(0.5)", "used = 0.5"),
        ("row = [[1]]; used = [row, row]", "used = [[[1]], [[1]]]"),
        ("used = {'a': 1, 'b': 2}", "used = {'b': 2, 'a': 1}"),
    ],
)
def test_what_is_the_same_to_a_trial_is_no_change(of, one, other):
    assert of(one + USE) == of(other + USE)


def test_a_changed_helper_is_named(of):
    one, two = (of(f"def helper(): return {number}\ndef f(x): return helper()") for number in "12")

    assert changed(one, two) == ["the function helper"]


def test_a_librarys_function_is_known_by_its_name():
    def using(function):
        return fingerprint(lambda x: function(x), {})

    assert using(np.mean) == using(np.mean) != using(np.median)


def test_a_changed_choice_counts_and_a_new_one_does_not():
    def of_choices(**choices):
        return fingerprint(max, {"model": choices}).digests

    first = of_choices(a=np.ones(2))

    assert changed(first, of_choices(a=np.ones(2), b=np.ones(3))) == []
    assert changed(first, of_choices(a=np.zeros(2))) == ["the choice model=a"]


def test_the_modules_are_those_that_a_trial_would_import(tmp_path, monkeypatch):
    sources = {"at_top": "import deeper\ndef build(): pass", "deeper": "", "inside": "", "unused": ""}
    for name, source in sources.items():
        (tmp_path / f"{name}.py").write_text(source)
    monkeypatch.syspath_prepend(tmp_path)
    script = {"__name__": "__main__"}
    exec("import at_top, unused\ndef f():\n  import inside, json\n  return at_top.build()", script)

    assert {each.stem for each in fingerprint(script["f"], {}).modules} == {"at_top", "deeper", "inside"}
