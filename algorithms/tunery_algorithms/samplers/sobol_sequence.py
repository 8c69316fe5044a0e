"""The points of `scipy.stats.qmc.Sobol`, by position. Importing that class would take 60 MiB."""

from functools import lru_cache
from importlib.resources import files

import numpy as np
from numpy.typing import NDArray

_BITS = 30
_PLACES = np.arange(_BITS - 1, -1, -1)
"""Of each binary digit of a fraction, in the whole number that stands for it."""


class SobolSequence:
    """Scrambled by a random triangular matrix and a digital shift for each dimension."""

    def __init__(self, dimensions: int, seed: int) -> None:
        generator = np.random.default_rng(seed)
        shift = generator.integers(2, size=(dimensions, _BITS), dtype=np.uint32)
        self._shift = shift @ (1 << _PLACES[::-1])
        matrices = generator.integers(2, size=(dimensions, _BITS, _BITS), dtype=np.uint32)
        columns = (1 << _PLACES) @ np.tril(matrices, -1) + (1 << _PLACES)
        plain = _directions(dimensions)
        self._directions = np.zeros_like(plain)
        for column, place in zip(columns.T, _PLACES, strict=True):
            self._directions ^= (plain >> place & 1) * column[:, None]

    def point(self, position: int) -> NDArray[np.float64]:
        gray_code = position ^ position >> 1
        used = self._directions[:, [bit for bit in range(_BITS) if gray_code >> bit & 1]]
        return np.asarray((self._shift ^ np.bitwise_xor.reduce(used, axis=1)) / 2**_BITS)


@lru_cache(maxsize=8)
def _directions(dimensions: int) -> NDArray[np.int64]:
    """From the polynomials and the first numbers that Joe and Kuo found, which SciPy ships."""
    with (
        (files("scipy") / "stats" / "_sobol_direction_numbers.npz").open("rb") as file,
        np.load(file) as table,
    ):
        polynomials, starts = table["poly"][1:dimensions].tolist(), table["vinit"][1:dimensions].tolist()
    rows = [[1] * _BITS]
    for polynomial, start in zip(polynomials, starts, strict=True):
        degree = polynomial.bit_length() - 1
        row = start[:degree]
        while len(row) < _BITS:
            number = row[-degree]
            for back in range(1, degree + 1):
                number ^= (polynomial >> degree - back & 1) * row[-back] << back
            row.append(number)
        rows.append(row)
    return np.asarray(np.array(rows) << _PLACES)
