import re
import sys
import types

import numpy as np
import pytest

from tunery.sdk.function.fingerprint import fingerprint

USE = "\ndef f(x): return used"


@pytest.fixture
def of(monkeypatch):
    """The fingerprint of `f` in a script, beside a module `own` of the user's."""

    def fingerprinted(script, own=""):
        for name, text in (("own", own), ("script", script)):
            module = types.ModuleType(name)
            monkeypatch.setitem(sys.modules, name, module)
            exec(f"import argparse, dataclasses, enum, functools, pathlib, numpy\n{text}", vars(module))
        return fingerprint(module.f)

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


@pytest.mark.parametrize("data", ["numpy.random.rand(3)", "numpy.random.rand(500).tolist()"])
def test_data_that_is_loaded_afresh_does_not_count(of, data):
    assert of(f"used = {data}{USE}") == of(f"used = {data}{USE}")


def test_a_librarys_function_is_known_by_its_name():
    def using(function):
        return lambda x: function(x)

    assert fingerprint(using(np.mean)) == fingerprint(using(np.mean)) != fingerprint(using(np.median))
