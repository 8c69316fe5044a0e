"""Some of an experiment's trials, in some order."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from tunery.errors import InvalidInput
from tunery.hints import option
from tunery.results.filters import Column, Columns, Filter, exact_number, state_named
from tunery.results.status import summary_in
from tunery.spec.model.experiment import Experiment
from tunery.spec.model.trial import Trial
from tunery_algorithms.scoring.score import loss_of


@dataclass(frozen=True, slots=True)
class Query:
    filters: Sequence[str] = ()
    """All must hold."""
    states: Sequence[str] = ()
    """One must hold."""
    sort: str | None = None
    """An objective sorts best first, and anything else lowest first. Trials that lack the value go last."""
    reverse: bool = False
    top: int | None = None
    """The first so many. Without `sort`, the best of the trials that can win."""

    def apply(
        self, experiment: Experiment, trials: Iterable[Trial], among: list[Trial] | None = None
    ) -> Iterable[Trial]:
        """Raises InvalidInput. Unless it asks for something, the trials are not held in memory.

        `among` narrows the answer, while all of `trials` still tell which names and choices exist.
        """
        if self == Query():
            return trials if among is None else among
        if self.top is not None and (not isinstance(self.top, int) or self.top < 1):
            raise InvalidInput(f"{option('top')} takes a whole number from 1, got {self.top!r:.80}")
        states = set(map(state_named, self.states))
        every = list(trials)
        columns = Columns(experiment, every)
        filters = [Filter.parse(each, columns) for each in self.filters]
        found = [
            trial
            for trial in (every if among is None else among)
            if (not states or trial.status.state in states) and all(each.matches(trial) for each in filters)
        ]
        if self.sort is not None:
            ordered, others = _sorted(experiment, found, columns.named(self.sort))
        elif self.top:
            ordered, others = _by_rank(experiment, found, 0)[0], []
        else:
            ordered, others = found, []
        return [*(ordered[::-1] if self.reverse else ordered), *others][: self.top]


def _sorted(experiment: Experiment, trials: list[Trial], column: Column) -> tuple[list[Trial], list[Trial]]:
    """Those that have a place in the order, and the others."""
    objectives = [Column("metric", term.metric_name) for term in experiment.spec.objective.terms]
    if column in objectives:
        return _by_rank(experiment, trials, objectives.index(column))
    keyed, others = [], []
    for trial in trials:
        if (text := column.text(trial)) is None or (column.kind == "metric" and text.lower() == "nan"):
            others.append(trial)
        else:
            number = exact_number(text)
            keyed.append(((number is None, number or 0, text * (number is None)), trial))
    return [trial for _, trial in sorted(keyed, key=lambda each: each[0])], others


def _by_rank(experiment: Experiment, trials: list[Trial], axis: int) -> tuple[list[Trial], list[Trial]]:
    """A trial that cannot win never comes before one that can, whatever its value."""
    term = experiment.spec.objective.terms[axis]
    ranked, others = [], []
    for trial in trials:
        if rank := summary_in(experiment, trial).rank:
            ranked.append(((rank.tier, rank.losses[axis], rank), trial))
        else:
            others.append(trial)

    def by_value(trial: Trial) -> tuple[bool, float]:
        loss = loss_of(trial.metrics.get(term.metric_name, ""), term.type)
        return loss is None, loss or 0

    return [trial for _, trial in sorted(ranked, key=lambda each: each[0])], sorted(others, key=by_value)
