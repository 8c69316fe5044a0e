"""A function, packed to run in another process of this machine."""

import linecache
import os
import pickle
import sys
from collections.abc import Callable, Mapping
from pathlib import Path

import cloudpickle

from tunery.errors import InvalidInput


def pack(
    function: Callable[..., object], choices: Mapping[str, Mapping[str, object]], objective: str
) -> bytes:
    """What `worker` reads. A notebook's cells go along, so that a traceback can quote them."""
    cells = {name: entry for name, entry in linecache.cache.items() if len(entry) == 4 and entry[1] is None}
    try:
        call = cloudpickle.dumps((function, choices, objective))
    except Exception as error:
        raise InvalidInput(
            f"the function cannot be sent to a trial's process: {error}. Create what cannot be pickled, "
            "such as a lock, a connection or an open file, inside the function"
        ) from None
    return pickle.dumps(([os.path.abspath(each) for each in sys.path], cells)) + bytes(call)


def write_whole(path: Path, content: bytes) -> None:
    """A trial may be reading the old file."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_suffix(f".{os.getpid()}")
    partial.write_bytes(content)
    partial.replace(path)
