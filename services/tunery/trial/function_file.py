"""The file that holds a tuned function, in the folder of a local experiment.

It is four pickles: the header, the arguments of `worker.call`, the script's own functions and classes by
name, and the script's state, which a migrated file lacks. The last three share their objects, and refer to
`data_files` for the large ones.
"""

import linecache
import os
import pickle
import re
import sys
import types
from collections.abc import Callable, Mapping
from contextlib import ExitStack
from typing import Any, NamedTuple, NotRequired, TypedDict

from . import library_settings, script_state, worker
from .data_files import Unpickler

COMMAND = "tunery-function"
"""A trial's command is this word and the function's id. The backend resolves both as the trial starts."""

VARIABLE = "TUNERY_FUNCTION"
"""On a cluster there is no file, and this variable holds the function's source."""

PYTHON = f"{sys.version_info.major}.{sys.version_info.minor}"

_STANDARD_LIBRARY = re.compile(r"/python3(\d+t?\.zip|\.\d+t?(/lib-dynload)?)$")


class Header(TypedDict):
    python: str
    """The version whose bytecode the file holds."""
    fingerprint: str | None
    """None in a file that was migrated, until `tune` writes it again."""
    path: list[str]
    cells: dict[str, Any]
    """A notebook's cells as `linecache` holds them, so that a traceback can quote them."""
    data: NotRequired[list[str]]
    """The data files that it needs."""
    body: NotRequired[str]
    """The one among them that holds the other pickles, if those are large."""
    options: NotRequired[worker.Options]
    imports: NotRequired[list[str]]
    """The modules that the function is to find loaded."""
    submodules: NotRequired[list[str]]
    """Those of libraries that the script had loaded."""


class Call(NamedTuple):
    function: Callable[..., object]
    choices: Mapping[str, Mapping[str, object]]
    objective: str
    options: worker.Options
    state: script_state.ScriptState

    def run(self) -> None:
        """In the trial's own process."""
        library_settings.restore_threads(self.state.settings)
        worker.call(self.function, self.choices, self.objective, self.options)


def file_name(function_id: str) -> str:
    return f"tuned-{function_id}.pickle"


def import_path(stored: list[str], own: list[str]) -> list[str]:
    """The script's path with this interpreter's standard library in it, and then the rest of its own."""
    library = [each for each in own if _STANDARD_LIBRARY.search(each)]
    folders = [new for each in stored for new in (library if _STANDARD_LIBRARY.search(each) else [each])]
    return list(dict.fromkeys([*folders, *own]))


def load(path: str, *, warm_up: bool = False) -> Call:
    """Make this process stand in for the script. `warm_up` also imports what only saves its forks time."""
    folder = os.path.dirname(path)
    with ExitStack() as files:
        file = files.enter_context(open(path, "rb"))
        header: Header = pickle.load(file)
        # Another version's bytecode would crash the interpreter, or compute something else.
        if header["python"] != PYTHON:
            sys.exit(f"the function was stored by Python {header['python']}, and this is Python {PYTHON}")
        sys.path[:] = import_path(header["path"], sys.path)
        linecache.cache.update(header["cells"])
        script_state.import_all(header.get("imports", ()))
        if "body" in header:
            file = files.enter_context(open(os.path.join(folder, header["body"]), "rb"))
        unpickler = Unpickler(file, folder)
        arguments, from_main = unpickler.load(), unpickler.load()
        state = script_state.ScriptState(*unpickler.load() if "options" in header else ())
    # Saving a model, or handing work to a pool, looks the script's classes and functions up there.
    script = sys.modules["__main__"] = types.ModuleType("__main__")
    vars(script).update(from_main)
    if warm_up:
        script_state.warm_up(header.get("submodules", ()))
    state.restore()
    function, choices, objective = arguments
    return Call(function, choices, objective, header.get("options", {}), state)
