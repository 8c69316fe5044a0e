"""A function, packed to run in another process of this machine."""

import functools
import io
import linecache
import marshal
import operator
import os
import pickle
import sys
import types
from collections.abc import Callable, Mapping

import cloudpickle

import tunery
from tunery.errors import InvalidInput
from tunery.sdk.function.public_names import is_ours, public_call, public_name
from tunery.sdk.function.references import outer_values
from tunery.sdk.space import Choice, Range
from tunery.trial import function_file


class _Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    def __init__(self, file: io.BytesIO) -> None:
        super().__init__(file)
        self.from_main: dict[str, object] = {}
        """The script's own functions and classes among what has been packed."""
        self._used: set[int] = set()
        """The ids of what the packed functions refer to."""

    def reducer_override(self, value: object) -> object:
        script = vars(sys.modules["__main__"])
        if isinstance(value, types.FunctionType | type) and script.get(name := value.__qualname__) is value:
            self.from_main[name] = value
        # cloudpickle would drop the code's file name, which a traceback needs.
        if isinstance(value, types.CodeType):
            return marshal.loads, (marshal.dumps(value),)
        if isinstance(value, types.FunctionType | type) and (public := public_name(value)):
            return getattr, (tunery, public)
        if isinstance(value, Range | Choice):
            maker, arguments = public_call(value)
            return operator.call, (functools.partial(getattr(tunery, maker), **arguments),)
        if isinstance(value, types.FunctionType):
            self._used.update(map(id, outer_values(value).values()))
        # cloudpickle adds each of our modules whose name the function happens to use, as in `model.metrics`.
        if isinstance(value, types.ModuleType) and _is_inner_module(value) and id(value) not in self._used:
            return type(None), ()
        return super().reducer_override(value)


def _is_inner_module(module: types.ModuleType) -> bool:
    names = module.__name__.split(".")
    return is_ours(module.__name__) and len(names) > 1 and names[1] not in tunery.__all__


def pack(
    function: Callable[..., object],
    choices: Mapping[str, Mapping[str, object]],
    objective: str,
    fingerprint: str,
) -> bytes:
    """What `function_file` reads."""
    cells = {name: entry for name, entry in linecache.cache.items() if len(entry) == 4 and entry[1] is None}
    path = [os.path.abspath(each) for each in sys.path]
    packed = io.BytesIO()
    header = function_file.Header(
        python=function_file.PYTHON, fingerprint=fingerprint, path=path, cells=cells
    )
    pickle.dump(header, packed)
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
