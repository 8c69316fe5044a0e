"""The classes that other packages add through an entry point: search algorithms and stoppers alike."""

import importlib
from contextlib import suppress
from functools import cache

from tunery_algorithms.faults import Fault, InvalidSearch

ENTRY_POINT_GROUP = "tunery.algorithms"


@cache
def added() -> dict[str, str]:
    """Each name's `module:attribute`. This reads every installed package's metadata, which is slow."""
    from importlib.metadata import entry_points

    found = sorted(entry_points(group=ENTRY_POINT_GROUP), key=lambda entry: entry.name)
    return {entry.name: f"{entry.module}:{entry.attr}" for entry in found}


def load_class(name: str, target: str, base: type, path: str) -> type:
    """Raises InvalidSearch, for the field at `path`, unless the target is a subclass of `base`."""
    module, _, attribute = target.partition(":")
    try:
        found = getattr(importlib.import_module(module), attribute)
    except Exception as error:
        message = f"{name} cannot be loaded from {target} ({type(error).__name__}: {error}); fix its package"
        raise InvalidSearch([Fault(path, message)]) from error
    if not (isinstance(found, type) and issubclass(found, base)):
        message = f"{name} names {target}, which is not a subclass of {base.__name__}; fix its entry point"
        raise InvalidSearch([Fault(path, message)])
    return found


def added_subclasses(base: type) -> list[str]:
    """The names of those that can be loaded."""
    names = []
    for name, target in added().items():
        with suppress(InvalidSearch):
            load_class(name, target, base, "")
            names.append(name)
    return names
