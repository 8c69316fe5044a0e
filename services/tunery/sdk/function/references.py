"""What a function reaches outside itself."""

import dis
import sys
import sysconfig
import types
from collections.abc import Iterator
from contextlib import suppress
from typing import Any


def nested_code(code: types.CodeType) -> Iterator[types.CodeType]:
    """It, and then the code of everything that is defined in it."""
    yield code
    for constant in code.co_consts:
        if isinstance(constant, types.CodeType):
            yield from nested_code(constant)


def _global_names(code: types.CodeType) -> Iterator[str]:
    instructions = (each for inner in nested_code(code) for each in dis.get_instructions(inner))
    return (each.argval for each in instructions if each.opname in ("LOAD_GLOBAL", "LOAD_NAME"))


def outer_values(function: types.FunctionType) -> dict[str, Any]:
    """The globals and closure variables that it uses, also in the functions nested in it."""
    names = _global_names(function.__code__)
    values = {name: function.__globals__[name] for name in names if name in function.__globals__}
    for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
        with suppress(ValueError):
            values[name] = cell.cell_contents
    return values


def attribute_names(code: types.CodeType) -> set[str]:
    """Every name that the code looks up, on a module or elsewhere."""
    return {name for each in nested_code(code) for name in each.co_names}


def is_installed(module_name: str) -> bool:
    """Whether it is a library, and not a file of the user's."""
    package = module_name.partition(".")[0]
    if package == "tunery" or package in sys.stdlib_module_names:
        return True
    file = getattr(sys.modules.get(package), "__file__", None) or ""
    # What the user types in a notebook is in `__main__`, whatever file started it.
    return package != "__main__" and (
        "site-packages" in file or "dist-packages" in file or file.startswith(sysconfig.get_path("purelib"))
    )
