"""A function's data, from the script to an experiment's folder and back into a trial."""

import errno
import functools
import os
import sys
import threading
import types

import numpy
import pandas
import pytest

import tunery
from tunery.backends.local.store.function_files import write_files
from tunery.backends.local.store.home import Home
from tunery.sdk.function.pack_data import LARGE_BYTES
from tunery.sdk.function.pack_pickle import pack
from tunery.trial import function_file

NUMBERS = numpy.arange(400_000.0)
FILE = function_file.file_name("0")


@pytest.fixture
def home(tmp_path):
    return Home(tmp_path)


def store(home, name, function):
    content, data = pack(function, {}, "loss", "0", {})
    write_files(home.folder(name), {FILE: content, **data})


@pytest.fixture
def load(home, monkeypatch):
    monkeypatch.setitem(sys.modules, "__main__", sys.modules["__main__"])
    monkeypatch.setattr(sys, "path", list(sys.path))
    return lambda name: function_file.load(str(home.folder(name).path / FILE))[0]


def used_bytes(home):
    """Of the large files. A function's own grows with the modules that this process has loaded."""
    sizes = {each.stat().st_ino: each.stat().st_size for each in home.path.glob("*/*/*")}
    return sum(size for size in sizes.values() if size >= LARGE_BYTES)


@pytest.mark.parametrize(
    "value",
    [
        NUMBERS,
        numpy.asfortranarray(NUMBERS.reshape(-1, 4)),
        NUMBERS[::2],
        NUMBERS.astype("datetime64[s]"),
        pandas.DataFrame({"number": NUMBERS[:200_000], "text": list(map(str, range(200_000)))}),
        [f"text number {number}" for number in range(100_000)],
        NUMBERS.tobytes(),
    ],
    ids=["array", "fortran", "strided", "times", "frame", "texts", "bytes"],
)
def test_data_is_stored_once_whatever_function_uses_it_and_comes_back_equal(home, load, value):
    store(home, "first", lambda: value)
    once = used_bytes(home)
    store(home, "second", lambda: [value, value])
    home.folder("first").remove()
    store(home, "third", lambda: (value,))

    assert once > 1e6
    assert used_bytes(home) < once * 1.05
    one, other = load("second")()
    assert one is other
    assert numpy.array_equal(one, value)


def test_many_small_values_are_stored_once_for_one_function(home, load):
    rows = [{"id": number} for number in range(200_000)]
    for name in ("first", "second"):
        store(home, name, lambda: rows)

    assert used_bytes(home) < 1.05 * max(each.stat().st_size for each in home.path.glob("*/*/*"))
    assert load("second")() == rows


def test_a_write_reaches_neither_an_equal_array_nor_the_file(home, load):
    one, other, frozen = NUMBERS.copy(), NUMBERS.copy(), NUMBERS.copy()
    frozen.flags.writeable = False
    store(home, "demo", lambda: (one, other, frozen))

    one, other, frozen = load("demo")()
    one[0] = 7

    assert (other[0], load("demo")()[0][0], frozen.flags.writeable) == (0, 0, False)


def test_data_that_is_replaced_goes_and_a_file_that_was_cut_short_is_written_again(home, load):
    for values in (NUMBERS + 1, NUMBERS):
        store(home, "demo", functools.partial(sum, values))
    [file] = home.path.glob("*/demo/data-*")
    os.truncate(file, 10)

    for name in ("other", "demo"):
        store(home, name, functools.partial(numpy.sum, NUMBERS))
        assert load(name)() == NUMBERS.sum()


def test_a_full_disk_changes_and_leaves_nothing(home, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    store(home, "demo", functools.partial(sum, NUMBERS))
    before = {each: each.stat().st_mtime_ns for each in home.path.glob("*/*/*")}
    monkeypatch.setattr(os, "fsync", full)

    for name in ("demo", "new"):
        with pytest.raises(tunery.TemporaryError, match=r"3 MB, cannot be stored .* No space left"):
            store(home, name, functools.partial(sum, NUMBERS + 1))

    assert {each: each.stat().st_mtime_ns for each in home.path.glob("*/*/*")} == before
    assert not home.folder("new").path.exists()


def unpicklable_cases():
    lock = threading.Lock()
    settings = {"a": 1, "locks": [None, lock]}
    options = types.SimpleNamespace(guard=lock)

    class Model:
        def __init__(self):
            self.guard = lock

        def fit(self): ...

    def ping():
        return pong()

    def pong():
        return ping(), lock

    yield "lock", ping, {}
    yield "settings['locks'][1]", lambda: settings, {}
    yield "options.guard", lambda: options, {}
    yield "self.guard", Model().fit, {}
    yield "held", lambda x, held=lock: x, {}
    yield "end", functools.partial(print, end=lock), {}
    yield "a choice of x", abs, {"x": {"one": lock}}


@pytest.mark.parametrize(("name", "function", "choices"), list(unpicklable_cases()))
def test_what_cannot_be_pickled_is_named(name, function, choices):
    with pytest.raises(tunery.InvalidInput, match="Create it inside the function") as refusal:
        pack(function, choices, "loss", "0", {})

    assert f"process: {name} is a _thread.lock" in str(refusal.value)
