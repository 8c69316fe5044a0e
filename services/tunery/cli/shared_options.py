"""Gives several commands the same options. Typer reads options from a signature, so two are joined."""

import inspect
from collections.abc import Callable, Mapping
from typing import Any


def with_shared_options(
    function: Callable[..., Any],
    shared: Mapping[str, inspect.Parameter],
    run: Callable[[dict[str, Any], dict[str, Any]], None],
) -> Callable[..., None]:
    """A command with `function`'s parameters after its first, and the shared ones.

    `run` gets the values of the shared options, and then those of the command's own.
    """

    def command(**values: Any) -> None:
        run({name: values.pop(name) for name in shared}, values)

    own = list(inspect.signature(function).parameters.values())[1:]
    parameters = [each.replace(kind=each.KEYWORD_ONLY) for each in (*own, *shared.values())]
    command.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    command.__annotations__ = {each.name: each.annotation for each in parameters}
    command.__doc__ = function.__doc__
    return command
