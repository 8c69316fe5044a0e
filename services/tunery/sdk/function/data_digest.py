"""What a library's object holds, in a form that is the same in every process. A pickle of it is not."""

import hashlib
import sys
from collections.abc import Iterator
from typing import Any

_CHUNK = 1 << 20
_GENERATORS = ("Random", "SystemRandom", "RandomState", "Generator")


def _is(value: object, module: str, *classes: str) -> bool:
    """Without importing a library that the user has not."""
    found = (getattr(sys.modules.get(module), name, None) for name in classes)
    return isinstance(value, tuple(each for each in found if isinstance(each, type)))


def as_builtin(value: Any) -> object:
    """NumPy 2 spells its scalars otherwise than NumPy 1, and the text of long bytes is four times as long."""
    if isinstance(value, bytes | bytearray):
        return hashlib.sha256(value).digest()
    return value.item() if _is(value, "numpy", "number", "bool_", "str_") else value


def of_array(value: Any) -> Any:
    """The parts of an array, a tensor or a table; None for anything else."""
    if _is(value, "numpy", "ndarray"):
        # The padding between its fields may hold anything.
        if value.dtype.names:
            return [(name, value[name]) for name in value.dtype.names]
        if value.dtype.hasobject:
            return value.shape, value.ravel().tolist()
        flat, digest = value.reshape(-1) if value.flags.c_contiguous else value.flat, hashlib.sha256()
        for start in range(0, value.size, _CHUNK):
            digest.update(flat[start : start + _CHUNK].tobytes())
        return value.shape, value.dtype.str, digest.hexdigest()
    if _is(value, "torch", "Tensor") and not (value.is_meta or value.is_quantized):
        dense = value.detach().cpu().to_dense().resolve_conj().contiguous()
        return tuple(value.shape), str(value.dtype), dense.view(-1).view(sys.modules["torch"].uint8).numpy()
    if _is(value, "pandas", "DataFrame"):
        return value.index, [(name, column.to_numpy()) for name, column in value.items()]
    if _is(value, "pandas", "Series"):
        return value.index, value.name, value.to_numpy()
    if _is(value, "pandas", "Index"):
        return value.to_numpy()
    if _is(value, "scipy.sparse", "spmatrix", "sparray"):
        # Using a matrix may sort it in place.
        (rows := value.tocsr(copy=True)).sum_duplicates()
        return rows.shape, rows.data, rows.indices.astype("int64"), rows.indptr.astype("int64")
    return None


def of_state(value: Any) -> object | None:
    """What would be pickled. A random generator has none, since one without a seed differs in each run."""
    if type(value).__name__ in _GENERATORS:
        return None
    try:
        reduced = value.__reduce_ex__(4)
    except Exception:
        return None  # Packing the function says so, if it matters.
    return reduced if isinstance(reduced, str) else list(map(_part, reduced[1:]))


def _part(part: object) -> object:
    if isinstance(part, dict):
        return {name: each for name, each in part.items() if not _is_note(name, each)}
    return list(part) if isinstance(part, Iterator) else part


def _is_note(name: object, value: object) -> bool:
    """A library keeps its version, ids and the flags of its caches in private attributes."""
    return isinstance(name, str) and name.startswith("_") and isinstance(value, bool | str | None)
