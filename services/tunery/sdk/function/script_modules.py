"""The modules that a function finds loaded when the script calls it, and what was set in the user's own."""

import argparse
import dataclasses
import dis
import importlib.util
import inspect
import itertools
import pathlib
import sys
import types
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any

from tunery.sdk.function.public_names import is_ours
from tunery.sdk.function.references import is_installed, nested_code
from tunery.spec.search.values import is_plain

_BEFORE_ANY_WORK = ("RESUME", "NOP", "COPY", "MAKE_CELL", "SWAP", "POP_TOP", "EXTENDED_ARG", "IMPORT_")
_BINDING = ("LOAD_CONST", "LOAD_SMALL_INT", "STORE_FAST", "STORE_DEREF")
_MOST_ITEMS = 10_000


def needed_imports(functions: Iterable[types.FunctionType]) -> list[str]:
    """For the functions that are packed, of which the first is the tuned one.

    These are the modules that their script imports and never names again, so for the effect alone, and those
    that they import themselves. One that the script has not loaded counts only in the first lines, since
    other code may come before it to set a variable for it, or may never reach it.
    """
    named = _operands(itertools.chain(*map(nested_code, _calling_code())), "LOAD_NAME", "LOAD_GLOBAL")
    names: list[str] = []
    for number, function in enumerate(functions):
        unnamed = (
            each for name, each in function.__globals__.items() if name not in named and name[0] != "_"
        )
        names += [each.__name__ for each in unnamed if type(each) is types.ModuleType]
        for code in nested_code(function.__code__):
            names += [each for each in _imported(dis.get_instructions(code)) if each in sys.modules]
        if number == 0:
            first_lines = itertools.takewhile(
                lambda each: each.opname.startswith(_BEFORE_ANY_WORK + _BINDING),
                dis.get_instructions(function),
            )
            names += filter(_is_library, _imported(first_lines))
    return [name for name in dict.fromkeys(names) if name != "__main__" and not is_ours(name)]


def loaded_submodules() -> list[str]:
    """A library imports some only on first use, which each trial would pay for again."""
    return [name for name in list(sys.modules) if "." in name and not is_ours(name) and is_installed(name)]


def _imported(instructions: Iterable[dis.Instruction]) -> Iterator[str]:
    module = ""
    for each in instructions:
        if each.opname == "IMPORT_NAME" and each.argval:
            yield (module := each.argval)
        elif each.opname == "IMPORT_FROM" and module:
            yield f"{module}.{each.argval}"


def _is_library(name: str) -> bool:
    package = name.partition(".")[0]
    if package in sys.modules or package in sys.stdlib_module_names:
        return is_installed(package)
    with suppress(ImportError, ValueError):
        return "-packages" in str(importlib.util.find_spec(package))
    return False


def own_variables(roots: Iterable[object]) -> Iterator[tuple[str, dict[str, object], dict[str, object]]]:
    """For each module of the user's that these lead to: its name, its settings, and what code has assigned.

    Importing it again would lose a change to either kind.
    """
    assigned_by_script = _operands(_calling_code(), "STORE_ATTR")
    for module in _own_modules(roots):
        variables = {name: each for name, each in vars(module).items() if not name.startswith("__")}
        code = [each.__code__ for each in _functions(module)]
        assigned = assigned_by_script | _operands(itertools.chain(*map(nested_code, code)), "STORE_GLOBAL")
        yield (
            module.__name__,
            {name: each for name, each in variables.items() if name not in assigned and _is_setting(each)},
            {name: each for name, each in variables.items() if name in assigned},
        )


def _own_modules(roots: Iterable[object]) -> list[types.ModuleType]:
    found: dict[str, types.ModuleType | None] = {"__main__": None}
    waiting = list(roots)
    while waiting:
        value = waiting.pop()
        if issubclass(kind := type(value), types.ModuleType):
            name = vars(value).get("__name__")
        else:
            name = value.__module__ if issubclass(kind, types.FunctionType | type) else kind.__module__
        if isinstance(name, str) and name not in found:
            module = found[name] = None if is_installed(name) else sys.modules.get(name)
            waiting += vars(module).values() if module else ()
    return [each for each in found.values() if each]


def _functions(module: types.ModuleType) -> Iterator[types.FunctionType]:
    for value in vars(module).values():
        for each in vars(value).values() if issubclass(type(value), type) else [value]:
            if type(each) is types.FunctionType and each.__globals__ is vars(module):
                yield each


def _calling_code() -> Iterator[types.CodeType]:
    """The user's code that is running now; in a notebook also the cells that ran before."""
    frame = inspect.currentframe()
    while frame := frame and frame.f_back:
        if not is_installed(frame.f_globals.get("__name__", "")):
            yield frame.f_code
    for cell in vars(sys.modules["__main__"]).get("_ih", ()):
        with suppress(SyntaxError, ValueError):
            yield compile(cell, "cell", "exec")


def _operands(code: Iterable[types.CodeType], *operations: str) -> set[str]:
    instructions = itertools.chain.from_iterable(map(dis.get_instructions, code))
    return {each.argval for each in instructions if each.opname in operations}


def _is_setting(value: object) -> bool:
    kind = type(value)
    if dataclasses.is_dataclass(kind) or issubclass(kind, argparse.Namespace | types.SimpleNamespace):
        value = getattr(value, "__dict__", ...)
    return issubclass(kind, pathlib.PurePath) or (_is_small(value) and is_plain(value))


def _is_small(value: Any) -> bool:
    """Anything larger is data, which its module loads again."""
    items = [value]
    for each in items:
        if type(each) in (tuple, list, dict):
            if len(items) + len(each) > _MOST_ITEMS:
                return False
            items += each.values() if type(each) is dict else each
    return True
