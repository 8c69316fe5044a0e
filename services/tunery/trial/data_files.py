"""Reads the files that hold a tuned function's large values, beside the function's own file."""

import ctypes
import mmap
import os
import pickle
from typing import Any, BinaryIO, Literal

PREFIX = "data-"

Reference = tuple[Literal["writable", "read-only", "pickle"], str, int]
"""What the file holds, its name, and a number that tells two equal objects apart."""


class Unpickler(pickle.Unpickler):
    def __init__(self, file: BinaryIO, folder: str) -> None:
        super().__init__(file)
        self._folder = folder
        self._loaded: dict[Reference, object] = {}

    def persistent_load(self, reference: Any) -> object:
        kind, name, _ = reference
        with open(os.path.join(self._folder, name), "rb") as file:
            if kind != "pickle":
                return _mapped(file).toreadonly() if kind == "read-only" else _mapped(file)
            if reference not in self._loaded:
                self._loaded[reference] = pickle.load(file)
            return self._loaded[reference]


def _mapped(file: BinaryIO) -> memoryview:
    """All processes share its pages, and each gets its own copy of one that it writes to.

    `mmap.mmap` would keep a descriptor open for each array.
    """
    call = ctypes.CDLL(None, use_errno=True).mmap
    call.restype = ctypes.c_ssize_t
    call.argtypes = [ctypes.c_void_p, ctypes.c_size_t, *[ctypes.c_int] * 3, ctypes.c_int64]
    size = os.fstat(file.fileno()).st_size
    address = call(None, size, mmap.PROT_READ | mmap.PROT_WRITE, mmap.MAP_PRIVATE, file.fileno(), 0)
    if address == -1:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()), file.name)
    return memoryview((ctypes.c_ubyte * size).from_address(address)).cast("B")
