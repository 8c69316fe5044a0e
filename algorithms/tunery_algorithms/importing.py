"""Search libraries are imported on first use, in whichever thread serves that request."""

import threading
from importlib.machinery import PathFinder
from importlib.util import find_spec, module_from_spec
from typing import Any

LIBRARY_IMPORT = threading.RLock()
"""Hold it for such an import. Two threads that enter scipy's modules from different sides can deadlock,
which Python resolves by handing one of them a module that is only half loaded."""


def without_its_package(name: str) -> Any:
    """A module that needs nothing of its package, whose `__init__` would take much memory."""
    package: Any = find_spec(name.rpartition(".")[0])
    spec: Any = PathFinder.find_spec(name, package.submodule_search_locations)
    module = module_from_spec(spec)
    spec.loader.exec_module(module)
    return module
