"""How a tuned function takes its parameters."""

import inspect
from collections.abc import Callable, Collection

from tunery.errors import InvalidInput

_NAMES_OF_A_DICT = {
    "config",
    "cfg",
    "conf",
    "params",
    "parameters",
    "hparams",
    "hp",
    "args",
    "kwargs",
    "options",
}


def takes_config(
    function: Callable[..., object], names: Collection[str], conditional: Collection[str]
) -> bool:
    """Whether it takes one dict in place of keywords. Raises InvalidInput if it can take neither."""
    if (
        not callable(function)
        or inspect.iscoroutinefunction(function)
        or inspect.isgeneratorfunction(function)
    ):
        raise InvalidInput(f"tune takes a plain function first, got {function!r:.80}")
    try:
        signature = inspect.signature(function)
    except ValueError:
        return False  # A built-in may not tell its signature.
    try:
        signature.bind(**dict.fromkeys(names))
    except TypeError as error:
        if _wants_a_dict(function, signature, names):
            return True
        raise InvalidInput(
            f"the function cannot be called with {', '.join(names)}: {error}. Name its parameters as the "
            "space does, or give it the one parameter config, for a dict of them all"
        ) from None
    for name, parameter in signature.parameters.items():
        if name in conditional and parameter.default is parameter.empty:
            raise InvalidInput(
                f"{name} is not passed while it is inactive: give it a default, as in {name}=None"
            )
    return False


def _wants_a_dict(function: object, signature: inspect.Signature, names: Collection[str]) -> bool:
    """A lone parameter may instead be a misspelling of the space's only one."""
    try:
        [first] = signature.bind({}).arguments
    except TypeError:
        return False
    if any(name in names for name in signature.parameters):
        return False
    annotation = str(signature.parameters[first].annotation).lower()
    constants = getattr(getattr(function, "__code__", None), "co_consts", ())
    return (
        len(names) > 1
        or first in _NAMES_OF_A_DICT
        or any(word in annotation for word in ("dict", "mapping"))
        or any(name in constants for name in names)
    )
