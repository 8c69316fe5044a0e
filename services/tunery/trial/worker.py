"""Runs the function that `tune` was given, inside a trial.

This file's text is sent to clusters with that of `reporting`.
"""

from __future__ import annotations

import json
import os
import signal
import sys
import traceback
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, TypedDict

from .context import function_arguments
from .nesting import Paths, nested
from .returning import report_returned
from .seeding import seed_trial


class Options(TypedDict, total=False):
    paths: Paths
    takes_config: bool
    """It takes one dict, and no keyword arguments."""
    seeds: dict[str, str]


class Stopped(SystemExit):
    """Raised in the function when its trial is told to end. `except Exception` lets it pass."""


def call(
    function: Callable[..., object],
    choices: Mapping[str, Mapping[str, object]],
    objective: str,
    options: Options | None = None,
) -> None:
    """`choices` gives the Python object for each value that JSON cannot hold as it is."""
    options = options or {}
    values = json.loads(os.environ["TUNERY_PARAMS"])
    flat = {name: choices.get(name, {}).get(str(value), value) for name, value in values.items()}
    arguments = nested(flat, options.get("paths", {}))
    function_arguments.update(arguments)
    seed_trial(options.get("seeds", {}))
    try:
        with _unwinding_at_a_stop():
            result = function(arguments) if options.get("takes_config") else function(**arguments)
    except Stopped:
        sys.stdout.flush()
        # Without waiting for its threads. The first process of a container outlives its own signal.
        signal.raise_signal(signal.SIGTERM)
        raise
    except Exception as error:
        sys.stdout.flush()
        frames = error.__traceback__ and error.__traceback__.tb_next
        traceback.print_exception(type(error), error, frames or error.__traceback__)
        sys.exit(1)
    report_returned(result, objective)


@contextmanager
def _unwinding_at_a_stop() -> Iterator[None]:
    """So that `finally` blocks and context managers run. A handler of the user's own is left in place."""

    def stop(*_: Any) -> None:
        # A second signal, as from a batch system, must not cut the clean-up short.
        signal.signal(signal.SIGTERM, ignore)
        raise Stopped(128 + signal.SIGTERM)

    def ignore(*_: Any) -> None:
        """Unlike SIG_IGN, this is not inherited by the programs that the clean-up starts."""

    def withdraw() -> None:
        if signal.getsignal(signal.SIGTERM) in (stop, ignore):
            signal.signal(signal.SIGTERM, signal.SIG_DFL)

    if signal.getsignal(signal.SIGTERM) == signal.SIG_DFL:
        signal.signal(signal.SIGTERM, stop)
        # A pool or a data loader ends its workers with this signal.
        os.register_at_fork(after_in_child=withdraw)
    try:
        yield
    finally:
        withdraw()
