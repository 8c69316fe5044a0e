"""Tells whether a function is still the one that an experiment began with."""

import argparse
import dataclasses
import enum
import functools
import hashlib
import inspect
import pathlib
import sys
import types
from collections.abc import Collection, Iterable, Mapping

from tunery.sdk.function.public_names import public_call
from tunery.sdk.function.references import attribute_names, is_installed, outer_values
from tunery.sdk.function.syntax import SourceFiles
from tunery.sdk.space import Choice, Range

_MAX_SETTINGS = 100
"""A collection with more items is taken for data."""
_MAX_DEPTH = 50


def fingerprint(function: object) -> str:
    """Differs when the function's code does, or the user's own code and the settings that it uses.

    Comments and line numbers do not count, nor does data: that may be large, and may be loaded afresh.
    It is stored, so it must stay the same under another version of Python or Tunery.
    """
    return Reducer().digest(function)


class Reducer:
    """Reduces a function to plain values."""

    # Which characters `repr` escapes depends on the version of Python.
    _text = staticmethod(ascii)

    def __init__(self) -> None:
        # The objects are held so that none of their ids can be used again.
        self._seen: dict[int, object] = {}
        self._depth = 0
        self._sources = SourceFiles()

    def digest(self, function: object) -> str:
        return hashlib.sha256(self._text(self.essence(function)).encode()).hexdigest()[:16]

    def essence(self, value: object) -> object:
        if value is None or isinstance(value, int | float | str | bytes | range | pathlib.PurePath):
            return value
        if isinstance(value, enum.Enum):
            return str(value)
        if self._depth > _MAX_DEPTH:
            return None
        self._depth += 1
        try:
            return self._of_compound(value)
        finally:
            self._depth -= 1

    def _of_compound(self, value: object) -> object:
        if isinstance(value, types.CodeType):
            return self._of_code(value)
        if isinstance(value, Range | Choice):
            return self._of_dimension(value)
        if isinstance(value, tuple | list | set | frozenset | Mapping):
            return self._of_collection(value)
        if isinstance(value, functools.partial):
            return self._each((value.func, value.args, value.keywords))
        if isinstance(value, types.MethodType):
            return self._each((value.__func__, value.__self__))
        if isinstance(value, staticmethod | classmethod | property):
            return self.essence(value.fget if isinstance(value, property) else value.__func__)
        if isinstance(value, types.FunctionType | type) and not is_installed(value.__module__ or ""):
            return self._once(value) and self._of_definition(value)
        # What has a name of its own is a library's, though it may be a decorator around the user's function.
        if inspect.isroutine(value) or isinstance(value, type | types.ModuleType):
            return getattr(value, "__name__", ""), self.essence(getattr(value, "__wrapped__", None))
        if _holds_settings(value):
            return self._once(value) and self._each((type(value), _fields(value)))
        return type(value).__qualname__

    def _of_code(self, code: types.CodeType) -> object:
        return self._sources.describe(code)

    def _of_dimension(self, value: Range | Choice) -> object:
        name, arguments = public_call(value)
        return name, self._each(self._in_order(arguments))

    def _of_collection(self, value: Collection[object]) -> object:
        if len(value) > _MAX_SETTINGS:
            return "data"
        if isinstance(value, list | Mapping) and not self._once(value):
            return None
        if isinstance(value, Mapping):
            return [self._each(item) for item in value.items()]
        return (
            self._each(value)
            if isinstance(value, tuple | list)
            else sorted(map(self._text, self._each(value)))
        )

    def _of_definition(self, value: types.FunctionType | type) -> object:
        if isinstance(value, type):
            return self._each((value.__bases__, *self._members(value)))
        used = outer_values(value)
        for name, module in list(used.items()):
            if isinstance(module, types.ModuleType) and not is_installed(module.__name__):
                names = sorted(attribute_names(value.__code__) & vars(module).keys())
                used[name] = {each: vars(module)[each] for each in names}
        return self._each((value.__code__, value.__defaults__, value.__kwdefaults__, *self._in_order(used)))

    def _members(self, value: type) -> list[tuple[str, object]]:
        """What the user wrote. The methods that Python generates from fields differ between its versions."""
        members = [(name, each) for name, each in vars(value).items() if _is_written(name, each)]
        for field in dataclasses.fields(value) if dataclasses.is_dataclass(value) else ():
            defaults = (field.default, field.default_factory)
            members.append((field.name, [each for each in defaults if each is not dataclasses.MISSING]))
        return members + list(vars(value).get("_field_defaults", {}).items())

    def _in_order(self, used: dict[str, object]) -> list[tuple[str, object]]:
        return [(name, used[name]) for name in sorted(used)]

    def _each(self, values: Iterable[object]) -> list[object]:
        return [self.essence(each) for each in values]

    def _once(self, value: object) -> bool:
        is_new = id(value) not in self._seen
        self._seen[id(value)] = value
        return is_new


def _is_written(name: str, member: object) -> bool:
    if not name.startswith("_"):
        return True
    if not callable(member) or not name.endswith("_"):
        return callable(member)
    function = inspect.unwrap(member)
    return (
        isinstance(function, types.FunctionType)
        and function.__module__ in sys.modules
        and not is_installed(function.__module__)
        and not function.__code__.co_qualname.startswith("__create_fn__")
        and not name.startswith("__annotate")
    )


def _holds_settings(value: object) -> bool:
    is_record = dataclasses.is_dataclass(value) or isinstance(
        value, argparse.Namespace | types.SimpleNamespace
    )
    return is_record or not is_installed(type(value).__module__)


def _fields(value: object) -> object:
    if dataclasses.is_dataclass(value):
        return {each.name: getattr(value, each.name, None) for each in dataclasses.fields(value)}
    return getattr(value, "__dict__", None)
