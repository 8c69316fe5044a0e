"""`Space.canonical` and `Space.inactive` for many rows of the unit cube at once."""

import numpy as np
from numpy.typing import NDArray

from tunery_algorithms.space import Space


def canonical_rows(space: Space, rows: NDArray[np.float64]) -> NDArray[np.float64]:
    if not space.activations:
        return rows
    medians = [each.to_unit(each.from_unit(0.5)) for each in space.free]
    return np.where(inactive_cells(space, rows), medians, rows)


def inactive_cells(space: Space, rows: NDArray[np.float64]) -> NDArray[np.bool_]:
    columns = {dimension: column for column, dimension in enumerate(space.free)}
    inactive = np.zeros(rows.shape, dtype=np.bool_)
    active: dict[int, NDArray[np.bool_]] = {}
    for activation in space.activations:
        parent, child = space.dimensions[activation.parent], space.dimensions[activation.child]
        values = rows[:, columns[parent]] if parent in columns else np.full(len(rows), 0.5)
        inside = np.zeros(len(rows), dtype=np.bool_)
        for low, high in activation.spans:
            inside |= (parent.cell(low)[0] <= values) & (values <= parent.cell(high)[1])
        active[activation.child] = inside & active.get(activation.parent, True)
        if child in columns:
            inactive[:, columns[child]] = ~active[activation.child]
    return inactive
