"""A function, packed to run in another process of this machine."""

import io
import linecache
import marshal
import os
import pickle
import sys
import types
from collections.abc import Callable, Mapping
from pathlib import Path

import cloudpickle

from tunery.errors import InvalidInput


class _Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    def __init__(self, file: io.BytesIO) -> None:
        super().__init__(file)
        self.from_main: dict[str, object] = {}
        """The script's own functions and classes among what has been packed."""

    def reducer_override(self, value: object) -> object:
        script = vars(sys.modules["__main__"])
        if isinstance(value, types.FunctionType | type) and script.get(name := value.__qualname__) is value:
            self.from_main[name] = value
        # cloudpickle would drop the code's file name, which a traceback needs.
        if isinstance(value, types.CodeType):
            return marshal.loads, (marshal.dumps(value),)
        return super().reducer_override(value)


def pack(
    function: Callable[..., object], choices: Mapping[str, Mapping[str, object]], objective: str
) -> bytes:
    """What `worker` reads. A notebook's cells go along, so that a traceback can quote them."""
    cells = {name: entry for name, entry in linecache.cache.items() if len(entry) == 4 and entry[1] is None}
    packed = io.BytesIO()
    pickle.dump(([os.path.abspath(each) for each in sys.path], cells), packed)
    try:
        pickler = _Pickler(packed)
        pickler.dump((function, choices, objective))
        pickler.dump(dict(pickler.from_main))
    except Exception as error:
        raise InvalidInput(
            f"the function cannot be sent to a trial's process: {error}. Create what cannot be pickled, "
            "such as a lock, a connection or an open file, inside the function"
        ) from None
    return packed.getvalue()


def write_whole(path: Path, content: bytes) -> None:
    """A trial may be reading the old file."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_suffix(f".{os.getpid()}")
    partial.write_bytes(content)
    partial.replace(path)
