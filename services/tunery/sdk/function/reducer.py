"""Walks through all that a function uses, and reduces it to plain values."""

import argparse
import dataclasses
import enum
import functools
import inspect
import pathlib
import types
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Mapping

from tunery.sdk.function.references import is_installed
from tunery.sdk.space import Choice, Range

_MAX_DEPTH = 50


class Reducer(ABC):
    def __init__(self) -> None:
        # The objects are held so that none of their ids can be used again.
        self._seen: dict[int, object] = {}
        self._depth = 0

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
            return self._of_definition(value)
        # What has a name of its own is a library's, though it may be a decorator around the user's function.
        if inspect.isroutine(value) or isinstance(value, type | types.ModuleType):
            return getattr(value, "__name__", ""), self.essence(getattr(value, "__wrapped__", None))
        if _holds_settings(value):
            return self._once(value) and self._each((type(value), _fields(value)))
        return self._of_library_object(value)

    @abstractmethod
    def _of_dimension(self, value: Range | Choice) -> object: ...

    @abstractmethod
    def _of_definition(self, value: types.FunctionType | type) -> object: ...

    @abstractmethod
    def _of_library_object(self, value: object) -> object: ...

    @abstractmethod
    def _of_collection(self, value: Collection[object]) -> object: ...

    def _each(self, values: Iterable[object]) -> list[object]:
        return [self.essence(each) for each in values]

    def _once(self, value: object) -> bool:
        is_new = id(value) not in self._seen
        self._seen[id(value)] = value
        return is_new


def _holds_settings(value: object) -> bool:
    is_record = dataclasses.is_dataclass(value) or isinstance(
        value, argparse.Namespace | types.SimpleNamespace
    )
    return is_record or not is_installed(type(value).__module__)


def _fields(value: object) -> object:
    if dataclasses.is_dataclass(value):
        return {each.name: getattr(value, each.name, None) for each in dataclasses.fields(value)}
    return getattr(value, "__dict__", None)
