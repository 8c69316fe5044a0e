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
from typing import NamedTuple

import cloudpickle

import tunery
from tunery.sdk.function import script_modules, unpicklable
from tunery.sdk.function.pack_data import LARGE_BYTES, DataFiles, tensor_as_array
from tunery.sdk.function.public_names import is_ours, public_call, public_name
from tunery.sdk.function.references import is_installed, outer_values
from tunery.sdk.space import Choice, Range
from tunery.trial import function_file, library_settings
from tunery.trial.worker import Options


class _Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    def __init__(self, file: io.BytesIO) -> None:
        self.data = DataFiles()
        super().__init__(file, protocol=5)
        self.from_main: dict[str, object] = {}
        """The script's own functions and classes among what has been packed."""
        self.own_code: list[types.FunctionType | type] = []
        """Those of any module of the user's."""
        self._used: set[int] = set()
        """The ids of what the packed functions refer to."""

    def persistent_id(self, value: object) -> object:
        return self.data.reference(value)

    def reducer_override(self, value: object) -> object:
        script = vars(sys.modules["__main__"])
        if isinstance(value, types.FunctionType | type) and script.get(name := value.__qualname__) is value:
            self.from_main[name] = value
        if isinstance(value, types.FunctionType | type) and not is_installed(value.__module__ or ""):
            self.own_code.append(value)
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
        return tensor_as_array(value) or super().reducer_override(value)


def _is_inner_module(module: types.ModuleType) -> bool:
    names = module.__name__.split(".")
    return is_ours(module.__name__) and len(names) > 1 and ".".join(names[1:]) not in tunery.__all__


class Packed(NamedTuple):
    content: bytes
    """What `function_file` reads."""
    data: dict[str, bytes | memoryview]
    """The files that it refers to, by name."""


def pack(
    function: Callable[..., object],
    choices: Mapping[str, Mapping[str, object]],
    objective: str,
    fingerprint: str,
    options: Options,
) -> Packed:
    pickler = _Pickler(body := io.BytesIO())
    try:
        pickler.dump((function, choices, objective))
        pickler.dump(dict(pickler.from_main))
    except Exception as error:
        raise unpicklable.refusal(function, choices, error, _can_pickle) from None
    functions = [each for each in pickler.own_code if isinstance(each, types.FunctionType)]
    imports = script_modules.needed_imports(functions)
    used = [value for each in functions for value in outer_values(each).values()]
    pickler.dump(_script_state([*pickler.own_code, *used, *map(sys.modules.get, imports)]))
    cells = {name: entry for name, entry in linecache.cache.items() if len(entry) == 4 and entry[1] is None}
    path = [os.path.abspath(each) for each in sys.path]
    header = function_file.Header(
        python=function_file.PYTHON,
        fingerprint=fingerprint,
        path=path,
        cells=cells,
        options=options,
        imports=imports,
        submodules=script_modules.loaded_submodules(),
    )
    if is_large := body.tell() >= LARGE_BYTES:
        header["body"] = pickler.data.add(body.getvalue())
    header["data"] = list(pickler.data.files)
    return Packed(pickle.dumps(header) + (b"" if is_large else body.getvalue()), pickler.data.files)


def _script_state(roots: list[object]) -> tuple[object, object]:
    """The fields of a `ScriptState`. What cannot be pickled is left to the import of its module."""
    settings = {key: each for key, each in library_settings.current_settings().items() if _can_pickle(each)}
    # One variable may say that another has been set, so it is all of them or none.
    variables = [
        (name, *(each if _can_pickle(each) else {} for each in kinds))
        for name, *kinds in script_modules.own_variables(roots)
    ]
    return settings, variables


def _can_pickle(value: object) -> bool:
    try:
        cloudpickle.dumps(value, protocol=5, buffer_callback=lambda _: None)
    except Exception:
        return False
    return True
