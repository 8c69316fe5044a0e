"""What a function reaches outside itself."""

import dis
import hashlib
import types
from collections.abc import Iterator
from contextlib import suppress
from typing import Any


def _global_names(code: types.CodeType) -> Iterator[str]:
    yield from (
        each.argval for each in dis.get_instructions(code) if each.opname in ("LOAD_GLOBAL", "LOAD_NAME")
    )
    for constant in code.co_consts:
        if isinstance(constant, types.CodeType):
            yield from _global_names(constant)


def outer_values(function: types.FunctionType) -> dict[str, Any]:
    """The globals and closure variables that it uses, also in the functions nested in it."""
    names = _global_names(function.__code__)
    values = {name: function.__globals__[name] for name in names if name in function.__globals__}
    for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
        with suppress(ValueError):
            values[name] = cell.cell_contents
    return values


def fingerprint(function: object) -> str:
    """Differs when the function's code does, or a plain constant or a neighbouring function that it uses.

    Comments and line numbers do not count, nor does data: that may be large, and may be loaded afresh.
    """
    return hashlib.sha256(repr(_essence(function, set())).encode()).hexdigest()[:16]


def _essence(value: object, seen: set[int]) -> object:
    if value is None or isinstance(value, bool | int | float | str | bytes):
        return value
    if isinstance(value, tuple):
        return [_essence(each, seen) for each in value]
    if isinstance(value, frozenset):
        return sorted(repr(_essence(each, seen)) for each in value)
    if isinstance(value, types.CodeType):
        return value.co_code, value.co_names, _essence(value.co_consts, seen)
    if isinstance(value, types.FunctionType) and id(value) not in seen:
        seen.add(id(value))
        used = {
            name: _essence(each, seen)
            for name, each in outer_values(value).items()
            if not isinstance(each, types.FunctionType) or each.__module__ == value.__module__
        }
        defaults = (*(value.__defaults__ or ()), *(value.__kwdefaults__ or {}).values())
        return _essence(value.__code__, seen), _essence(defaults, seen), used
    if hasattr(value, "func") and hasattr(value, "keywords") and hasattr(value, "args"):
        return _essence((value.func, value.args, *value.keywords.items()), seen)
    return type(value).__qualname__
