"""Recognizes a function that release 0.1.0 stored.

Its fingerprint was a hash of bytecode, from which no other can be derived. So it is computed once more, in
the old way, when `tune` is first called again; that call then stores the new one.
"""

import types

from tunery.sdk.function.fingerprint import Reducer
from tunery.sdk.space import Choice, Range

_FIELDS = {Range: ("parameter_type", "distribution", "low", "high", "step"), Choice: ("values", "ordered")}


def bytecode_fingerprint(function: object) -> str:
    return _BytecodeReducer().digest(function)


class _BytecodeReducer(Reducer):
    _text = staticmethod(repr)

    def _of_code(self, code: types.CodeType) -> object:
        return code.co_code, code.co_names, self._each(code.co_consts)

    def _of_dimension(self, value: Range | Choice) -> object:
        kind = Range if isinstance(value, Range) else Choice
        fields = {name: getattr(value, name) for name in _FIELDS[kind]}
        return self._once(value) and [("Range" if kind is Range else "Choice", None), self.essence(fields)]

    def _members(self, value: type) -> list[tuple[str, object]]:
        return [(name, each) for name, each in vars(value).items() if name[0] != "_" or callable(each)]

    def _in_order(self, used: dict[str, object]) -> list[tuple[str, object]]:
        return list(used.items())
