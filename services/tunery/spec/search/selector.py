"""Which of one source's earlier results fit a search."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import islice
from typing import Self, cast

from tunery.spec.model.experiment import Experiment
from tunery.spec.model.search_options import WarmStart
from tunery.spec.search.definition import other_setting, search_definition, search_space, setting
from tunery.spec.search.shortlist import Shortlist
from tunery_algorithms.text import finite_number

Candidate = tuple[Mapping[str, str], Mapping[str, str]]
"""A result's parameters and its metrics."""
Column = Sequence[str | None]
"""One parameter or metric of several results, with None where one lacks it."""

_BATCH = 2000
VALUES_NAMED = 5


class Selector:
    """Takes any number of one source's results, a batch at a time, and holds only a few thousand."""

    def __init__(self, experiment: Experiment, source: str, *, is_other_tools: bool = False) -> None:
        """Another tool's record of a run has much that is no parameter, so what varies there only warns."""
        self._space, self._warm_start = search_space(experiment), experiment.spec.warm_start or WarmStart()
        self._known = {each.name for each in experiment.spec.parameters}.union(self._warm_start.ignore or ())
        self._metric_names = experiment.spec.objective.judged_metric_names
        definition = search_definition(experiment)
        self._shortlist: Shortlist[Candidate] = Shortlist(definition.terms, definition.constraints)
        self.source, self.is_other_tools = source, is_other_tools
        self.dropped: defaultdict[str, dict[float | str, str]] = defaultdict(dict)
        """The first few values of each parameter that this search lacks."""
        self.left_out: Counter[str] = Counter()
        """How many, by a reason that can follow the number."""
        self.remarks: list[str] = []
        """What else the user should know of how the source was read."""

    @property
    def count(self) -> int:
        """How many fit."""
        return self._shortlist.count

    def why_not(self, candidate: Candidate) -> str:
        """Why the result does not fit the search; empty if it does."""
        parameters, metrics = candidate
        values = (self._warm_start.defaults or {}) | dict(parameters)
        for metric in self._metric_names:
            if finite_number(metrics.get(metric, "")) is None:
                return f"without a number for {metric}"
        if name := other_setting(self._warm_start, values):
            return f"with another {name} than the one under warmStart.keep"
        if self._space.parse(values) is not None:
            return ""
        if (name := self._space.outside(values)) in values:
            return f"with {name} outside the search space"
        return f"without a value for {name} (state the one that was used under warmStart.defaults)"

    def offer(self, candidates: Iterable[Candidate]) -> Self:
        candidates = iter(candidates)
        while batch := list(islice(candidates, _BATCH)):
            reasons = list(map(self.why_not, batch))
            self.left_out.update(filter(None, reasons))
            if fitting := [each for each, reason in zip(batch, reasons, strict=True) if not reason]:
                parameters, metrics = map(_columns, zip(*fitting, strict=True))
                self.take(parameters, metrics, range(len(fitting)))
        return self

    def take(
        self, parameters: Mapping[str, Column], metrics: Mapping[str, Column], rows: Sequence[int]
    ) -> None:
        """Results as columns of one length, of which these rows fit."""
        for name in parameters.keys() - self._known:
            for text in dict.fromkeys(map(parameters[name].__getitem__, rows)):
                if len(self.dropped[name]) > VALUES_NAMED:
                    break
                if text is not None:
                    self.dropped[name].setdefault(setting(text), text)
        texts = {name: cast(Sequence[str], metrics[name]) for name in self._metric_names}
        self._shortlist.extend(
            {name: [float(column[at]) for at in rows] for name, column in texts.items()},
            lambda at: (row_of(parameters, rows[at]), row_of(texts, rows[at])),
        )

    def shortlisted(self) -> list[Candidate]:
        """With their parameters as a trial would get them."""
        results: list[Candidate] = []
        for parameters, metrics in self._shortlist.results():
            point = self._space.parse((self._warm_start.defaults or {}) | dict(parameters))
            assert point is not None
            results.append((self._space.assignments(point), metrics))
        return results


def row_of(columns: Mapping[str, Column], at: int) -> dict[str, str]:
    return {name: text for name, column in columns.items() if (text := column[at]) is not None}


def _columns(rows: Sequence[Mapping[str, str]]) -> dict[str, Column]:
    return {name: [row.get(name) for row in rows] for name in set().union(*rows)}
