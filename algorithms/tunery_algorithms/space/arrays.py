"""`Space.canonical` for many rows of the unit cube at once."""

import numpy as np
from numpy.typing import NDArray

from tunery_algorithms.space import Space


def canonical_rows(space: Space, rows: NDArray[np.float64]) -> NDArray[np.float64]:
    if not space.activations:
        return rows
    rows = rows.copy()
    columns = dict(zip(space.free, rows.T, strict=True))
    active: dict[int, NDArray[np.bool_]] = {}
    for activation in space.activations:
        parent, child = space.dimensions[activation.parent], space.dimensions[activation.child]
        values = columns.get(parent, np.full(len(rows), 0.5))
        inside = np.zeros(len(rows), dtype=np.bool_)
        for low, high in activation.spans:
            inside |= (parent.cell(low)[0] <= values) & (values <= parent.cell(high)[1])
        active[activation.child] = inside & active.get(activation.parent, True)
        if child in columns:
            columns[child][~active[activation.child]] = child.to_unit(child.from_unit(0.5))
    return rows
