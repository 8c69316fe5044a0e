"""Names what keeps a function from being pickled, and says what to do about it."""

import functools
import types
from collections.abc import Callable, Iterator, Mapping
from itertools import islice

from tunery.errors import InvalidInput
from tunery.sdk.function.references import is_installed, outer_values

_MOST_PARTS = 1000
_MADE_FROM_ARRAYS = ("lightgbm", "xgboost", "catboost")


def refusal(
    function: object,
    choices: Mapping[str, Mapping[str, object]],
    error: Exception,
    can_pickle: Callable[[object], bool],
) -> InvalidInput:
    parts = [
        ("", function),
        *((f"a choice of {name}", each) for name in choices for each in choices[name].values()),
    ]
    name, culprit = "", function
    seen: dict[int, object] = {}
    while found := next(
        (each for each in parts if id(each[1]) not in seen and not can_pickle(each[1])), None
    ):
        name, culprit = found
        seen[id(culprit)] = culprit
        # What refers back to the function fails too, and so is tried last.
        parts = sorted(islice(_parts(name, culprit), _MOST_PARTS), key=lambda each: _is_code(each[1]))
    kind = type(culprit)
    package = kind.__module__.partition(".")[0]
    what = f"{name or 'it'} is a {'' if package == 'builtins' else f'{package}.'}{kind.__name__}"
    way_out = "Create it inside the function"
    if package in _MADE_FROM_ARRAYS:
        way_out += ", from arrays or data frames, which may stay outside"
    return InvalidInput(
        f"the function cannot be sent to a trial's process: {what}, which cannot be pickled "
        f"({error}). {way_out}"
    )


def _is_code(value: object) -> bool:
    return isinstance(value, types.FunctionType | types.MethodType | type)


def _parts(name: str, value: object) -> Iterator[tuple[str, object]]:
    """Each under the name by which the user's code reaches it. A library's object is not taken apart."""
    if isinstance(value, types.FunctionType):
        yield from outer_values(value).items()
        positional = reversed(value.__code__.co_varnames[: value.__code__.co_argcount])
        yield from zip(positional, reversed(value.__defaults__ or ()), strict=False)
        yield from (value.__kwdefaults__ or {}).items()
    elif isinstance(value, types.MethodType):
        yield from (("self", value.__self__), (name, value.__func__))
    elif isinstance(value, functools.partial):
        yield from ((name, value.func), *value.keywords.items())
        yield from ((f"argument {index + 1} of the partial", each) for index, each in enumerate(value.args))
    elif isinstance(value, Mapping):
        yield from ((f"{name}[{key!r}]", each) for key, each in value.items())
    elif isinstance(value, list | tuple):
        yield from ((f"{name}[{index}]", each) for index, each in enumerate(value))
    elif isinstance(value, type):
        yield from ((f"{name}.{key}", each) for key, each in vars(value).items() if _is_member(key, each))
    elif isinstance(value, types.SimpleNamespace) or not is_installed(type(value).__module__):
        yield from ((f"{name or 'self'}.{key}", each) for key, each in getattr(value, "__dict__", {}).items())
        yield type(value).__name__, type(value)


def _is_member(name: str, value: object) -> bool:
    return isinstance(value, types.FunctionType) or not name.startswith("_")
