"""Digests of a function, of the code that it reaches and of the data that goes with it, each by its name.

They are stored, so they must stay the same under another version of Python or Tunery.
"""

import dataclasses
import dis
import inspect
import os
import sys
import types
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from tunery.inputs.digests import FUNCTION, code_digest, digest_of
from tunery.inputs.imports import module_files, with_imports
from tunery.sdk.function import data_digest
from tunery.sdk.function.public_names import public_call
from tunery.sdk.function.reducer import Reducer
from tunery.sdk.function.references import attribute_names, is_installed, nested_code, outer_values
from tunery.sdk.function.syntax import SourceFiles
from tunery.sdk.space import Choice, Range
from tunery.spec.search.values import Choices, is_plain

_ATOMS = {type(None), bool, int, float, str, bytes}


class Fingerprint(NamedTuple):
    digests: dict[str, str]
    modules: set[Path]
    """The user's files that a trial imports."""


def fingerprint(function: object, choices: Choices) -> Fingerprint:
    reducer = _Parts(function)
    reducer.add(f"the arguments of {FUNCTION}", function)
    digests, modules = reducer.digests(), reducer.modules
    for name, values in choices.items():
        for text, value in values.items():
            if not is_plain(value):
                (own := _Parts(None)).add("", value)
                digests[f"the choice {name}={text}"] = digest_of(own.digests())
                modules |= own.modules
    folders = [Path(each).absolute() for each in sys.path]
    files = (file for name in modules for file in module_files(name, folders))
    return Fingerprint(digests, with_imports(files, folders))


class _Parts(Reducer):
    def __init__(self, tuned: object) -> None:
        super().__init__()
        self.modules: set[str] = set()
        self._tuned = tuned
        self._sources = SourceFiles()
        self._code: defaultdict[str, list[tuple[object, object]]] = defaultdict(list)
        self._data: defaultdict[str, list[str]] = defaultdict(list)
        self._known: dict[int, str] = {}
        self._is_sent = True
        """False among the globals of a module, which each trial makes for itself."""

    def add(self, name: str, value: object) -> None:
        digest = digest_of(self.essence(value))
        self._data[name].append(digest)

    def digests(self) -> dict[str, str]:
        code = {name: code_digest(*zip(*forms, strict=True)) for name, forms in self._code.items()}
        return dict(sorted((code | {name: digest_of(each) for name, each in self._data.items()}).items()))

    def essence(self, value: Any) -> object:
        # Records, of which a data set may hold millions.
        if type(value) is dict and _ATOMS.issuperset(map(type, (*value, *value.values()))):
            return digest_of(sorted(map(ascii, value.items())))
        if type(value) in (tuple, list) and _ATOMS.issuperset(map(type, value)):
            return digest_of(list(value))
        if isinstance(value, types.ModuleType) and not is_installed(value.__name__):
            self.modules.add(value.__name__)
        return super().essence(data_digest.as_builtin(value))

    def _of_definition(self, value: types.FunctionType | type) -> object:
        kind = "the class" if isinstance(value, type) else FUNCTION
        name = FUNCTION if value is self._tuned else f"{kind} {value.__qualname__.rpartition('>.')[2]}"
        if not self._once(value):
            return name
        module = sys.modules.get(value.__module__)
        is_imported = value.__module__ != "__main__" and "<" not in value.__qualname__
        # A trial imports it from its file, whatever this process has loaded.
        is_in_file = is_imported and getattr(module, "__file__", None)
        if is_in_file:
            self.modules.add(value.__module__)
        was_sent, self._is_sent = self._is_sent, not is_in_file
        forms = self._of_class(value) if isinstance(value, type) else self._of_function(value)
        self._is_sent = was_sent
        if not is_in_file:
            self._code[name].append(forms)
        return name

    def _of_function(self, function: types.FunctionType) -> tuple[object, object]:
        self.modules.update(_imported_names(function.__code__))
        attributes = sorted(attribute_names(function.__code__))
        for name, value in sorted(outer_values(function).items()):
            self._add_used(name, value, attributes, ())
        defaults = self._each((function.__defaults__, function.__kwdefaults__))
        whole, without_printing = self._sources.describe(function.__code__) if self._is_sent else ((), ())
        return (whole, defaults), (without_printing, defaults)

    def _add_used(self, name: str, value: object, attributes: list[str], within: tuple[object, ...]) -> None:
        self.add(f"the value of {name}", value)
        if isinstance(value, types.ModuleType) and not is_installed(value.__name__) and value not in within:
            was_sent, self._is_sent = self._is_sent, False
            for each in filter(vars(value).__contains__, attributes):
                self._add_used(f"{name}.{each}", vars(value)[each], attributes, (*within, value))
            self._is_sent = was_sent

    def _of_class(self, value: type) -> tuple[object, object]:
        """What the user wrote. The methods that Python generates from fields differ between its versions."""
        members = [(name, each) for name, each in vars(value).items() if _is_written(name, each)]
        for field in dataclasses.fields(value) if dataclasses.is_dataclass(value) else ():
            defaults = (field.default, field.default_factory)
            members.append((field.name, [each for each in defaults if each is not dataclasses.MISSING]))
        form = self._each((value.__bases__, *members, *vars(value).get("_field_defaults", {}).items()))
        return form, form

    def _of_dimension(self, value: Range | Choice) -> object:
        name, arguments = public_call(value)
        return name, self.essence(arguments)

    def _of_collection(self, value: Collection[object]) -> object:
        if value is os.environ:
            return None
        # Which equal values are one object may differ between runs, so each use gives the same digest.
        if self._once(value):
            items = self._each(value.items() if isinstance(value, Mapping) else value)
            ordered = items if isinstance(value, tuple | list) else sorted(map(ascii, items))
            self._known[id(value)] = digest_of(ordered)
        return self._known.get(id(value))

    def _of_library_object(self, value: object) -> object:
        if self._once(value):
            if (parts := data_digest.of_array(value)) is None and self._is_sent:
                parts = data_digest.of_state(value)
            self._known[id(value)] = digest_of((type(value).__qualname__, self.essence(parts)))
        return self._known.get(id(value))


def _imported_names(code: types.CodeType) -> Iterator[str]:
    module = ""
    for instruction in (each for inner in nested_code(code) for each in dis.get_instructions(inner)):
        if instruction.opname == "IMPORT_NAME":
            yield (module := instruction.argval)
        elif instruction.opname == "IMPORT_FROM":
            yield f"{module}.{instruction.argval}"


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
