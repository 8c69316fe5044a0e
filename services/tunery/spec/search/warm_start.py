"""Which earlier results a search can learn from."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice
from typing import NamedTuple, cast

from tunery.spec.model.experiment import Experiment
from tunery.spec.model.limits import MAX_EARLIER_BYTES, MAX_EARLIER_RESULTS
from tunery.spec.model.problems import InvalidDocument
from tunery.spec.model.scalars import shown
from tunery.spec.model.search_options import EarlierResult, WarmStart
from tunery.spec.model.trial import Trial
from tunery.spec.search.definition import other_setting, search_definition, search_space, setting
from tunery.spec.search.shortlist import Shortlist
from tunery_algorithms.faults import Fault, InvalidSearch
from tunery_algorithms.scoring.ranking import ranks
from tunery_algorithms.scoring.score import score_of
from tunery_algorithms.space import Space
from tunery_algorithms.space.conditions import axis_of, not_a_value
from tunery_algorithms.text import finite_number

PATH = "spec.warmStart"
INCOMPLETE = "WarmStartIncomplete"
"""The condition in which a controller says which of another experiment's results it left out."""

Candidate = tuple[Mapping[str, str], Mapping[str, str]]
"""A result's parameters and its metrics."""
Column = Sequence[str | None]
"""One parameter or metric of several results, with None where one lacks it."""

_BATCH = 2000
_VALUES_NAMED = 5


class Selection(NamedTuple):
    results: list[EarlierResult]
    note: str
    """What was left out, and why; empty if nothing was."""
    faults: Sequence[Fault] = ()
    """Why no new search may learn from these results: they ran under different settings."""


class Selector:
    """Takes any number of results, a batch at a time, and holds only a few thousand."""

    def __init__(self, experiment: Experiment) -> None:
        self._experiment = experiment
        self._space, self._warm_start = search_space(experiment), experiment.spec.warm_start or WarmStart()
        self._known = {each.name for each in experiment.spec.parameters}.union(self._warm_start.ignore or ())
        self._metric_names = experiment.spec.objective.judged_metric_names
        self._dropped: defaultdict[str, dict[float | str, str]] = defaultdict(dict)
        definition = search_definition(experiment)
        self._shortlist: Shortlist[Candidate] = Shortlist(definition.terms, definition.constraints)
        self.left_out: Counter[str] = Counter()
        """How many did not fit, by `why_not`."""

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

    def take(self, parameters: Mapping[str, Column], metrics: Mapping[str, Column]) -> None:
        """Results that fit, as columns of one length."""
        for name in parameters.keys() - self._known:
            for text in dict.fromkeys(parameters[name]):
                if len(self._dropped[name]) > _VALUES_NAMED:
                    break
                if text is not None:
                    self._dropped[name].setdefault(setting(text), text)
        texts = {name: cast(Sequence[str], metrics[name]) for name in self._metric_names}
        self._shortlist.extend(
            {name: list(map(float, column)) for name, column in texts.items()},
            lambda at: (row_of(parameters, at), row_of(texts, at)),
        )

    def selection(self, field: str, source: str) -> Selection:
        """As many as may be stored. Raises InvalidDocument if none fits."""
        left_out = [f"{count} {reason}" for reason, count in self.left_out.most_common(5)]
        if not self._shortlist.count:
            found = f"no result that fits this search: {', '.join(left_out)}" if left_out else "no results"
            raise InvalidDocument([Fault(f"{PATH}.{field}", f"{source} has {found}")])
        kept = _within_limits(self._experiment, list(map(self._as_assigned, self._shortlist.results())))
        if len(kept) < self._shortlist.count:
            left_out.append(f"{self._shortlist.count - len(kept)} of the worse ones, for room")
        note = f"the warm start takes {len(kept)} from {source}, and leaves out {', '.join(left_out)}"
        results = [EarlierResult(parameters=dict(values), metrics=dict(metrics)) for values, metrics in kept]
        dropped = sorted(self._dropped.items())
        faults = [_varied(name, values, source) for name, values in dropped if len(values) > 1]
        return Selection(results, note if left_out else "", faults)

    def _as_assigned(self, candidate: Candidate) -> Candidate:
        point = self._space.parse((self._warm_start.defaults or {}) | dict(candidate[0]))
        assert point is not None
        return self._space.assignments(point), candidate[1]


def row_of(columns: Mapping[str, Column], at: int) -> dict[str, str]:
    return {name: text for name, column in columns.items() if (text := column[at]) is not None}


def _columns(rows: Sequence[Mapping[str, str]]) -> dict[str, Column]:
    return {name: [row.get(name) for row in rows] for name in set().union(*rows)}


def select(experiment: Experiment, candidates: Iterable[Candidate], field: str, source: str) -> Selection:
    """The results that fit the search, as many as may be stored. Raises InvalidDocument if none does."""
    selector, candidates = Selector(experiment), iter(candidates)
    while batch := list(islice(candidates, _BATCH)):
        reasons = list(map(selector.why_not, batch))
        selector.left_out.update(filter(None, reasons))
        if fitting := [each for each, reason in zip(batch, reasons, strict=True) if not reason]:
            selector.take(_columns([each[0] for each in fitting]), _columns([each[1] for each in fitting]))
    return selector.selection(field, source)


def _varied(name: str, values: Mapping[float | str, str], source: str) -> Fault:
    texts = list(values.values())
    listed = ", ".join(map(shown, texts[:_VALUES_NAMED])) + ", ..." * (len(texts) > _VALUES_NAMED)
    return Fault(
        f"{PATH}.keep",
        f"{name} is not in this search, and varies in {source} ({listed}), so those results cannot be "
        f"compared: state the value that your trials run with, as in keep: {{{name}: {shown(texts[0])}}}. "
        "If it makes no difference, list it under warmStart.ignore. In Python, `warm_start_keep` takes "
        "the value, or `...` for any",
    )


def _size(results: Sequence[Candidate]) -> int:
    return len(json.dumps([{"parameters": values, "metrics": metrics} for values, metrics in results]))


def _within_limits(experiment: Experiment, results: list[Candidate]) -> list[Candidate]:
    """Half are the best ones, and half an even sample of the others, in the order given."""
    definition = search_definition(experiment)
    scores = (score_of(metrics, definition.terms, definition.constraints) for _, metrics in results)
    order = sorted(range(len(results)), key=ranks(list(filter(None, scores))).__getitem__)
    count = min(len(results), MAX_EARLIER_RESULTS)
    while True:
        best, others = order[: (count + 1) // 2], order[(count + 1) // 2 :]
        sample = [others[turn * len(others) // (count // 2)] for turn in range(count // 2)]
        kept = [results[position] for position in sorted(best + sample)]
        if count == 1 or _size(kept) <= MAX_EARLIER_BYTES:
            return kept
        count = count * 9 // 10


def source_to_copy(experiment: Experiment) -> str | None:
    """The experiment to start from, until its results have been copied."""
    warm_start = experiment.spec.warm_start
    return warm_start.experiment if warm_start and experiment.status.warm_start_results is None else None


def with_copied_results(experiment: Experiment, trials: Iterable[Trial]) -> tuple[Experiment, str]:
    """The experiment with results of its source's trials in its status, and a note of what was left out."""
    ordered = sorted(trials, key=lambda trial: (trial.index, trial.name))
    candidates = ((trial.parameters, trial.metrics) for trial in ordered if trial.is_evidence)
    results, note, faults = select(experiment, candidates, "experiment", source_to_copy(experiment) or "")
    if faults:
        raise InvalidDocument(faults)
    status = experiment.status.model_copy(update={"warm_start_results": results})
    return experiment.model_copy(update={"status": status}), note


def stated_selection(experiment: Experiment) -> Selection:
    """Of the results that are written in the spec."""
    warm_start = experiment.spec.warm_start
    if not warm_start or warm_start.results is None or not search_space(experiment).dimensions:
        return Selection([], "")
    candidates = ((each.parameters, each.metrics) for each in warm_start.results)
    return select(experiment, candidates, "results", "the list")


def warm_start_faults(experiment: Experiment) -> Iterator[Fault]:
    if (warm_start := experiment.spec.warm_start) is None:
        return
    # A stored experiment has both a file's name and the results that were read from it.
    if bool(warm_start.experiment) == bool(warm_start.csv or warm_start.results is not None):
        yield Fault(PATH, "give one of experiment, csv and results")
    if warm_start.experiment == experiment.metadata.name:
        message = (
            "is this experiment's own name: give the new one another. To go on with it, remove warmStart"
        )
        yield Fault(f"{PATH}.experiment", message)
    if (space := search_space(experiment)).dimensions:
        yield from _default_faults(space, warm_start.defaults or {})
    searched = {each.name for each in experiment.spec.parameters}
    for field, names in (("keep", warm_start.keep), ("ignore", warm_start.ignore)):
        for name in sorted(searched.intersection(names or ())):
            yield Fault(
                f"{PATH}.{field}", f"is for what this search lacks, and it has {name}: remove it here"
            )
    if _size([(each.parameters, each.metrics) for each in warm_start.results or ()]) > MAX_EARLIER_BYTES:
        message = f"take more than {MAX_EARLIER_BYTES >> 10} KiB: list fewer, or give a csv, which is thinned"
        yield Fault(f"{PATH}.results", message)
    try:
        stated_selection(experiment)
    except InvalidDocument as invalid:
        yield from invalid.faults


def _default_faults(space: Space, defaults: Mapping[str, str]) -> Iterator[Fault]:
    for name, text in defaults.items():
        path = f"{PATH}.defaults.{name}"
        try:
            dimension = space.dimensions[axis_of(space, name, path)]
        except InvalidSearch as invalid:
            yield from invalid.faults
            continue
        if dimension.parse(text) is None:
            yield Fault(path, not_a_value(dimension, text))
