"""What a script has set up by the time that it calls `tune`, made again in the process that loads it."""

import importlib
import sys
from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import partial
from types import MappingProxyType
from typing import NamedTuple

from . import library_settings
from .on_import import when_imported

# Nearly every trial that has the library goes on to import these.
_USED_LATE = ("numpy.random", "torch._dynamo")


class ScriptState(NamedTuple):
    """It is stored as a plain tuple."""

    settings: library_settings.Settings = MappingProxyType({})
    variables: Iterable[tuple[str, Mapping[str, object], Mapping[str, object]]] = ()
    """For each of the user's modules: its name, its plain settings, and what code has assigned to it."""

    def restore(self) -> None:
        for name, settings, assigned in self.variables:
            when_imported(name, partial(_set_variables, settings, assigned))
        library_settings.restore(self.settings)


def import_all(names: Iterable[str]) -> None:
    """If the function needs one that fails, it meets the error itself, and the trial's log shows it."""
    for name in names:
        with suppress(Exception):
            importlib.import_module(name)


def warm_up(submodules: Iterable[str]) -> None:
    import_all(name for name in (*submodules, *_USED_LATE) if name.partition(".")[0] in sys.modules)
    if utilities := sys.modules.get("sklearn.utils"):
        # Its first check of an array reads the entry points of every installed package.
        with suppress(Exception):
            utilities.check_array([[0.0]])


def _set_variables(settings: Mapping[str, object], assigned: Mapping[str, object], module: object) -> None:
    scope = vars(module)
    # One that has not changed stays the object that the module's functions have as a default.
    changed = {
        name: each for name, each in settings.items() if name not in scope or _differs(scope[name], each)
    }
    scope.update(changed, **assigned)


def _differs(one: object, other: object) -> bool:
    with suppress(ValueError, RuntimeError):  # An array has no one answer.
        return type(one) is not type(other) or one != other
    return True
