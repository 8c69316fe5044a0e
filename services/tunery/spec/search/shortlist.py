"""Of any number of results, the few thousand among which a warm start chooses: the best, and a sample."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Generic, TypeVar

from tunery.spec.model.limits import MAX_EARLIER_RESULTS
from tunery_algorithms.definition import ConstraintDefinition, ObjectiveTermDefinition
from tunery_algorithms.scoring.score import as_loss

T = TypeVar("T")

_BEST = MAX_EARLIER_RESULTS // 2
_MOST_SAMPLED = 4 * MAX_EARLIER_RESULTS


class Shortlist(Generic[T]):
    """With several objectives, the best are those in each one, and by the sum of their standard scores."""

    def __init__(
        self, terms: Sequence[ObjectiveTermDefinition], constraints: Sequence[ConstraintDefinition]
    ) -> None:
        self._terms = terms
        self._constraints = constraints
        self.count = 0
        self._stride = 1
        self._sample: dict[int, T] = {}
        self._best: dict[int, T] = {}
        self._best_metrics: dict[str, list[float]] = {}

    def extend(self, metrics: Mapping[str, Sequence[float]], result_at: Callable[[int], T]) -> None:
        """`metrics` has a column of finite numbers for each name. Few of the results are asked for."""
        start, size = self.count, len(next(iter(metrics.values())))
        self.count += size
        places: Sequence[int] = range(size)
        while self.count > self._stride * _MOST_SAMPLED:
            self._stride *= 2
            self._sample = {place: each for place, each in self._sample.items() if not place % self._stride}
        for at in range(-start % self._stride, size, self._stride):
            self._sample[start + at] = result_at(at)

        if self.count - size > _MOST_SAMPLED and len(metrics) == 1 and not self._constraints:
            # The usual case, in which nearly all can be told at a glance not to be among the best.
            [(name, column)], sign = metrics.items(), as_loss(1, self._terms[0].type)
            bar = max(sign * each for each in self._best_metrics[name])
            places = [at for at, value in enumerate(column) if sign * value < bar]
            metrics = {name: [column[at] for at in places]}
        columns = {name: [*self._best_metrics.get(name, ()), *column] for name, column in metrics.items()}
        earlier, chosen = list(self._best.items()), sorted(set(self._best_positions(columns)))
        self._best = dict(
            earlier[at] if at < len(earlier) else (start + (new := places[at - len(earlier)]), result_at(new))
            for at in chosen
        )
        self._best_metrics = {name: [column[at] for at in chosen] for name, column in columns.items()}

    def results(self) -> list[T]:
        """In the order given."""
        kept = self._sample | self._best
        return [kept[place] for place in sorted(kept)]

    def _best_positions(self, columns: Mapping[str, Sequence[float]]) -> Iterator[int]:
        size = len(next(iter(columns.values())))
        if self.count <= _MOST_SAMPLED:
            yield from range(size)
            return
        import numpy as np

        with np.errstate(all="ignore"):
            violation = np.zeros(size)
            for each in self._constraints:
                for sign, limit in ((-1, each.min), (1, each.max)):
                    if limit is not None:
                        excess = sign * (np.array(columns[each.metric]) - limit) / (abs(limit) or 1)
                        violation += np.maximum(excess, 0)
            orders = [as_loss(1, term.type) * np.array(columns[term.metric]) for term in self._terms]
            if len(orders) > 1:
                orders.append(np.sum([losses / (losses.std() or 1) for losses in orders], axis=0))
        for losses in orders:
            yield from np.lexsort((losses, violation))[:_BEST].tolist()
