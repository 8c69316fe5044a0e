"""Recognizes a function that release 0.1.0 stored.

Its fingerprint was a hash of bytecode, from which no other can be derived. So it is computed once more, in
the old way, when `tune` is first called again; that call then stores the new one.
"""

import hashlib
import types
from collections.abc import Collection, Mapping

from tunery.sdk.function.reducer import Reducer
from tunery.sdk.function.references import attribute_names, is_installed, outer_values
from tunery.sdk.space import Choice, Range

_FIELDS = {Range: ("parameter_type", "distribution", "low", "high", "step"), Choice: ("values", "ordered")}
_MAX_SETTINGS = 100


def bytecode_fingerprint(function: object) -> str:
    return hashlib.sha256(repr(_BytecodeReducer().essence(function)).encode()).hexdigest()[:16]


class _BytecodeReducer(Reducer):
    def _of_compound(self, value: object) -> object:
        if isinstance(value, types.CodeType):
            return value.co_code, value.co_names, self._each(value.co_consts)
        return super()._of_compound(value)

    def _of_dimension(self, value: Range | Choice) -> object:
        kind = Range if isinstance(value, Range) else Choice
        fields = {name: getattr(value, name) for name in _FIELDS[kind]}
        return self._once(value) and [("Range" if kind is Range else "Choice", None), self.essence(fields)]

    def _of_collection(self, value: Collection[object]) -> object:
        if len(value) > _MAX_SETTINGS:
            return "data"
        if isinstance(value, list | Mapping) and not self._once(value):
            return None
        if isinstance(value, Mapping):
            return [self._each(item) for item in value.items()]
        return self._each(value) if isinstance(value, tuple | list) else sorted(map(repr, self._each(value)))

    def _of_definition(self, value: types.FunctionType | type) -> object:
        if not self._once(value):
            return False
        if isinstance(value, type):
            members = [(name, each) for name, each in vars(value).items() if name[0] != "_" or callable(each)]
            return self._each((value.__bases__, *members))
        used = outer_values(value)
        for name, module in list(used.items()):
            if isinstance(module, types.ModuleType) and not is_installed(module.__name__):
                names = sorted(attribute_names(value.__code__) & vars(module).keys())
                used[name] = {each: vars(module)[each] for each in names}
        return self._each((value.__code__, value.__defaults__, value.__kwdefaults__, *used.items()))

    def _of_library_object(self, value: object) -> object:
        return type(value).__qualname__
