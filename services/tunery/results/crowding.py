"""Whether the best trials crowd at the end of a range, beyond which better ones may lie."""

import heapq
import statistics
from collections.abc import Iterable, Iterator, Sequence
from decimal import Decimal
from typing import NamedTuple

from tunery.results.scoring import TrialSummary
from tunery.spec.model.experiment import Experiment, Parameter
from tunery.spec.model.scalars import as_bound, as_decimal
from tunery.spec.search.definition import search_space
from tunery_algorithms.space.dimensions import Dimension

_FEWEST_RESULTS = 8
_NEAR = 0.15
"""The share of a range, by its own distribution, that counts as its end."""


class Crowding(NamedTuple):
    parameter: str
    end: str
    """min or max."""
    bound: str
    suggestion: str
    """A new bound; for a list, a value to add."""
    crowded: int
    """Of the best trials, how many lie at that end."""
    among: int


class _End(NamedTuple):
    parameter: Parameter
    dimension: Dimension
    is_upper: bool

    def distance(self, text: str | None) -> float | None:
        """None for a value that is inactive, or that only an earlier revision had."""
        if text is None or (coordinate := self.dimension.parse(text)) is None:
            return None
        low, high = self.dimension.cell(coordinate)
        return 1 - high if self.is_upper else low


def _ends(experiment: Experiment) -> Iterator[_End]:
    """Those that the best trial is near. With several objectives, the ends of a range are trade-offs."""
    best = experiment.status.current_optimal_trial
    if best is None or experiment.spec.objective.additional_objectives:
        return
    values = {each.name: each.value for each in best.parameter_assignments}
    parameters = {each.name: each for each in experiment.spec.parameters}
    for dimension in search_space(experiment).dimensions:
        if dimension.ordered and (dimension.size or 3) >= 3 and dimension.name in parameters:
            for end in (_End(parameters[dimension.name], dimension, each) for each in (False, True)):
                distance = end.distance(values.get(dimension.name))
                if distance is not None and distance < _NEAR and _widened(end):
                    yield end


def may_crowd(experiment: Experiment) -> bool:
    """If not, its trials need not be read."""
    return experiment.status.trials >= _FEWEST_RESULTS and any(_ends(experiment))


def crowding(experiment: Experiment, trials: Iterable[TrialSummary]) -> list[Crowding]:
    ranked = {each.rank: each for each in trials if each.rank and each.is_evidence}
    if len(ranked) < _FEWEST_RESULTS:
        return []
    ranks = heapq.nsmallest(min(max(3, len(ranked) // 8), 10), ranked)
    # Where most results are equal, the first few are no better than the rest.
    if statistics.median_low(ranked)[:2] == ranks[0][:2]:
        return []
    found = []
    for end in _ends(experiment):
        name = end.dimension.name
        best = [end.distance(ranked[rank].parameters.get(name)) for rank in ranks]
        near = [each for each in best if each is not None and each < _NEAR]
        every = [end.distance(each.parameters.get(name)) for each in ranked.values()]
        if 3 * len(near) >= 2 * len(best) and not _is_passed(near, every) and (widened := _widened(end)):
            found.append(Crowding(name, "max" if end.is_upper else "min", *widened, len(near), len(best)))
    return found


def _is_passed(best: Sequence[float], every: Sequence[float | None]) -> bool:
    """Whether several trials went further than all of the best, and did worse."""
    return sum(each is not None and each < min(best) for each in every) >= 3


def _widened(end: _End) -> tuple[str, str] | None:
    """The bound and the one to try. None at 0, a count of 1 and a share of 1, which are usually limits."""
    space, is_whole = end.parameter.feasible_space, end.parameter.parameter_type == "int"
    numbers = [as_decimal(each) for each in space.values or (space.min or "", space.max or "")]
    values = sorted({each for each in numbers if each is not None}, reverse=end.is_upper)
    if None in numbers or len(values) < 2:
        return None
    bound, inner = values[:2]
    is_whole = is_whole or (bool(space.values) and all(each == int(each) for each in values))
    is_log = "log" in (space.distribution or "")
    is_share = not is_whole and min(values) >= 0 and max(values) <= 1
    if bound == 0 or (bound == 1 and (is_whole or (is_share and not is_log))):
        return None
    if space.values and min(values) > 0 and bound - inner != inner - values[:3][-1]:
        new = bound * bound / inner
    elif is_log:
        new = bound * Decimal(4 if is_whole else 10) ** (1 if end.is_upper else -1)
    else:
        new = 2 * bound - inner
    if bound > 0 >= new:
        new = bound / (2 if space.values else 10)
    if is_share and new >= 1 > bound and not is_log:
        new = 1 - (1 - bound) / 10
    # The values that there are stay values of the wider range.
    if step := Decimal(space.step or is_whole):
        new = bound + int((new - bound) / step) * step
    else:
        new = Decimal(f"{new:.6g}")
    return (as_bound(str(bound)), as_bound(str(new))) if new != bound else None
