"""From a trial's points to its result: one evaluation, with its step and the other metrics there."""

import math
from collections.abc import AsyncIterator, Callable, Sequence
from typing import NamedTuple

from tunery.results.curves import WINDOW_POINTS, Point, Window, Windows
from tunery.results.observation import Summary, shortened
from tunery.spec.model.objective import Objective
from tunery.spec.model.status import UNAVAILABLE, NamedValue, Observation, Result
from tunery.trial.reporting import RETURNED
from tunery_algorithms.scoring.score import is_feasible, loss_of
from tunery_algorithms.text import finite_number, number_or_nan

Pages = Callable[[], AsyncIterator[Sequence[Point]]]
"""Reads all of a trial's points, in their order. It may be called again for a trial that has very many."""


class Scored(NamedTuple):
    observation: Observation
    result: Result
    summary: Summary


async def score_trial(objective: Objective, pages: Pages, window_points: int = WINDOW_POINTS) -> Scored:
    """Memory does not grow with the number of points."""
    summary = Summary(objective)
    selection = _Selection(objective, summary, window_points)
    kept: list[Point] = []
    is_long = False
    async for page in pages():
        summary.add(page)
        kept += page
        if is_long := is_long or len(kept) > 2 * window_points:
            if not selection.needs_all_summed_up:
                selection.add(kept)
            kept = []
    if is_long and selection.needs_all_summed_up:
        selection = _Selection(objective, summary, window_points)
        async for page in pages():
            selection.add(page)
    selection.add(kept)
    observation = summary.observation()
    return Scored(observation, selection.result(observation), summary)


class _Selection:
    """Keeps the evaluation with the lowest key so far, and the window that it is in."""

    def __init__(self, objective: Objective, summary: Summary, window_points: int) -> None:
        self._objective = objective
        self._summary = summary
        self._windows = Windows(summary, window_points)
        self._name = objective.objective_metric_name
        self._constraints = objective.constraint_definitions
        self._key: tuple[float, ...] = (math.inf,)
        self._chosen: tuple[Window, int] | None = None

    @property
    def needs_all_summed_up(self) -> bool:
        """Otherwise the objective's own values decide, and points can be added as they are first read."""
        others = self._constraints or self._objective.additional_objectives
        return bool(others or self._summary.returned(self._name))

    def add(self, points: Sequence[Point]) -> None:
        for window in self._windows.add(points):
            self._consider(window)

    def _consider(self, window: Window) -> None:
        positions, strategy = window.evaluations(self._name), self._objective.strategy(self._name)
        if returned := self._summary.returned(self._name):
            found = self._matching(window, positions, returned.latest)
        elif self._objective.additional_objectives:
            found = self._last_complete(window, positions)
        elif strategy == "latest":
            found = [((-window.number(each),), each) for each in positions[-1:]]
        else:
            found = self._best(window, positions, "minimize" if strategy == "min" else "maximize")
        if found and (chosen := min(found))[0] < self._key:
            self._key, self._chosen = chosen[0], (window, chosen[1])

    def _best(self, window: Window, positions: list[int], direction: str) -> "_Keyed":
        """The best feasible evaluation; else the best; else, where none is a finite number, the last."""
        if not self._constraints and (found := _quickly_best(window, positions, direction)):
            return found
        losses = ((loss_of(window.points[each][2], direction), each) for each in positions)
        ranked = [(loss, each) for loss, each in losses if loss is not None]
        if not ranked:
            return [((2, -window.number(each)), each) for each in positions[-1:]]
        # Under the opposite strategy the worst value is asked for, and no constraint may improve on it.
        if self._constraints and direction == self._objective.type:
            for loss, each in sorted(ranked):
                if (0, loss) >= self._key:
                    return []
                if self._is_feasible(window, each):
                    return [((0, loss), each)]
        loss, each = min(ranked)
        return [((1, loss), each)]

    def _is_feasible(self, window: Window, position: int) -> bool:
        names = (each.metric for each in self._constraints)
        values = {name: self._fixed_value(name) or window.value_at(position, name) or "" for name in names}
        return is_feasible(values, self._constraints)

    def _last_complete(self, window: Window, positions: list[int]) -> "_Keyed":
        """The last evaluation that has the most objectives. One that came on its own belongs to none."""
        names = [term.metric_name for term in self._objective.terms]
        found: _Keyed = []
        for each in reversed(positions):
            not_finite = any(finite_number(window.value_at(each, name) or "") is None for name in names)
            lacking = sum(window.companion(each, name) is None for name in names)
            found.append(((not_finite, lacking, -window.number(each)), each))
            if not (not_finite or lacking):
                break
        return found

    def _matching(self, window: Window, positions: list[int], returned: str) -> "_Keyed":
        """The last evaluation that gave the returned value, which may be the best one or the last."""
        value, marker = number_or_nan(returned), RETURNED + self._name
        return [
            ((-window.number(each),), each)
            for each in positions
            # One of the two may have been rounded to 32 bits.
            if math.isclose(number_or_nan(window.points[each][2]), value, rel_tol=2**-23)
            and window.in_record(each, marker) is None
        ]

    def _step_at(self, window: Window, position: int) -> float:
        """A client that sends no steps may still send the step metric. Otherwise, evaluations are counted."""
        if (step := window.points[position][3]) is not None:
            return step
        for name in self._objective.step_metric_names:
            found = window.companion(position, name)
            if found is not None and (step := finite_number(window.points[found][2])) is not None:
                return step
        return window.number(position)

    def _fixed_value(self, name: str) -> str | None:
        """A metric's value where it does not depend on the evaluation: returned, or by a stated strategy."""
        if returned := self._summary.returned(name):
            return returned.latest
        strategy = self._objective.stated_strategy(name)
        if strategy is None or (name == self._name and not self._objective.additional_objectives):
            return None
        metric = self._summary.metrics.get(name)
        if metric is None or not metric.count:
            return None
        value: str = getattr(metric, strategy)
        return metric.latest if value == UNAVAILABLE else value

    def result(self, observation: Observation) -> Result:
        self._consider(self._windows.last())
        step, there = None, {}
        if self._chosen:
            window, position = self._chosen
            there = {each.name: window.value_at(position, each.name) for each in observation.metrics}
            step = self._step_at(window, position)
        values = {
            each.name: self._fixed_value(each.name) or there.get(each.name) or each.latest
            for each in observation.metrics
            if each.latest != UNAVAILABLE
        }
        return Result(
            step=step if step is None or step % 1 or abs(step) >= 2**53 else int(step),
            evaluations=self._summary.metrics[self._name].count,
            metrics=[NamedValue(name=name, value=shortened(value)) for name, value in values.items()],
        )


def _quickly_best(window: Window, positions: list[int], direction: str) -> "_Keyed":
    """Nothing unless Python reads every value as a float, and the best of them is a finite number."""
    try:
        numbers = [float(window.points[each][2]) for each in positions]
        best = positions[numbers.index(min(numbers) if direction == "minimize" else max(numbers))]
    except ValueError:
        return []
    loss = loss_of(window.points[best][2], direction)
    return [] if loss is None else [((1, loss), best)]


_Keyed = list[tuple[tuple[float, ...], int]]
"""Positions of evaluations, each behind a key by which the lowest is the result."""
