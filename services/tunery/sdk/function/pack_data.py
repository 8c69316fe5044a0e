"""The large values among what a function uses, each as a file that is named after its content."""

import hashlib
import pickle
import sys
from collections.abc import Collection
from typing import Any

from tunery.trial.data_files import PREFIX, Reference

LARGE_BYTES = 1 << 20
_MANY_ITEMS = 1000
_CONTAINERS = {list, tuple, dict, set, frozenset}
# Nothing else can refer to a part of a container of these, so it may be pickled by itself.
_ATOMS = {str, bytes, int, float, bool, type(None)}


class DataFiles:
    def __init__(self) -> None:
        self.files: dict[str, bytes | memoryview] = {}
        """An array's entry is a view of it, and no copy."""
        # The objects are held so that none of their ids can be used again.
        self._seen: dict[int, tuple[object, Reference | None]] = {}

    def add(self, content: bytes | memoryview) -> str:
        name = f"{PREFIX}{hashlib.sha256(content).hexdigest()[:32]}"
        self.files[name] = content
        return name

    def reference(self, value: Any) -> Reference | None:
        """A pickler's `persistent_id`."""
        kind = type(value)
        if kind is pickle.PickleBuffer:
            if (content := value.raw()).nbytes < LARGE_BYTES:
                return None
            return ("read-only" if content.readonly else "writable", self.add(content), 0)
        if kind in (bytes, str):
            could_be_large = len(value) >= LARGE_BYTES
        else:
            could_be_large = kind in _CONTAINERS and len(value) >= _MANY_ITEMS
        if not could_be_large:
            return None
        if id(value) not in self._seen:
            self._seen[id(value)] = value, self._pickled(value)
        return self._seen[id(value)][1]

    def _pickled(self, value: Collection[object]) -> Reference | None:
        parts = [value, value.values()] if isinstance(value, dict) else [value]
        if type(value) in _CONTAINERS and not all(_ATOMS.issuperset(map(type, each)) for each in parts):
            return None
        content = pickle.dumps(value, protocol=5)
        return ("pickle", self.add(content), len(self._seen)) if len(content) >= LARGE_BYTES else None


def tensor_as_array(value: Any) -> tuple[object, ...] | None:
    """How to pickle a large tensor, whose own pickle is a copy that holds its address in memory."""
    torch = sys.modules.get("torch")
    if torch is None or type(value) is not getattr(torch, "Tensor", None) or vars(value):
        return None
    try:
        array = value.numpy()
    except (TypeError, RuntimeError):
        return None  # It is on a GPU, has a gradient, or is of a kind that NumPy lacks.
    return (torch.from_numpy, (array,)) if array.nbytes >= LARGE_BYTES else None
