"""A warm start's sources that are stored documents: other experiments, and the results in the spec."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from tunery.spec.model.experiment import Experiment
from tunery.spec.model.limits import MAX_EARLIER_BYTES
from tunery.spec.model.problems import InvalidDocument
from tunery.spec.model.search_options import EarlierResult, WarmStart
from tunery.spec.model.trial import Trial
from tunery.spec.search.definition import learnt_results, search_space
from tunery.spec.search.selection import PATH, Selection, select, stored_size
from tunery.spec.search.selector import Candidate, Selector
from tunery_algorithms.faults import Fault, InvalidSearch
from tunery_algorithms.space import Space
from tunery_algorithms.space.conditions import axis_of, not_a_value

INCOMPLETE = "WarmStartIncomplete"
"""The condition in which a controller says which of another experiment's results it left out."""
WRITTEN = "the list"
"""The source of a result that is written in a manifest and names none."""


class Inheritance(NamedTuple):
    """What an experiment passes on beside its trials."""

    results: tuple[EarlierResult, ...] = ()
    """Its own warm start's."""
    fixed: tuple[tuple[str, str], ...] = ()
    """The values that all of its results ran with, for parameters that it did not search."""


def inheritance(experiment: Experiment) -> Inheritance:
    warm_start = experiment.spec.warm_start or WarmStart()
    fixed, searched = warm_start.keep or {}, {each.name for each in experiment.spec.parameters}
    results = (
        EarlierResult(
            parameters=fixed | {name: text for name, text in each.parameters.items() if name in searched},
            metrics=each.metrics,
            source=each.source or f"the list in {experiment.metadata.name}",
        )
        for each in learnt_results(experiment)
    )
    return Inheritance(tuple(results), tuple(fixed.items()))


def selectors_by_source(experiment: Experiment, results: Iterable[EarlierResult]) -> list[Selector]:
    by_source: defaultdict[str, list[Candidate]] = defaultdict(list)
    for each in results:
        by_source[each.source or WRITTEN].append((each.parameters, each.metrics))
    return [Selector(experiment, source).offer(candidates) for source, candidates in by_source.items()]


def sources_to_copy(experiment: Experiment) -> list[str]:
    """The experiments to start from, until their results have been copied."""
    warm_start = experiment.spec.warm_start
    return warm_start.experiments if warm_start and experiment.status.warm_start_results is None else []


def with_copied_results(
    experiment: Experiment, sources: Iterable[tuple[Experiment, Iterable[Trial]]]
) -> tuple[Experiment, str]:
    """The experiment with all that it learns from in its status, and a note of what was left out."""
    named, inherited = [], []
    for source, trials in sources:
        passed_on = inheritance(source)
        ordered = sorted(trials, key=lambda trial: (trial.index, trial.name))
        selector = Selector(experiment, source.metadata.name).offer(
            (dict(passed_on.fixed) | trial.parameters, trial.metrics)
            for trial in ordered
            if trial.is_evidence
        )
        if others := sum(not trial.is_evidence for trial in ordered):
            selector.left_out["without a result that counts"] += others
        named.append(selector)
        inherited += selectors_by_source(experiment, passed_on.results)
    stated = selectors_by_source(experiment, (experiment.spec.warm_start or WarmStart()).results or ())
    results, note, faults = select(experiment, [*named, *stated, *inherited], "experiment")
    if faults:
        raise InvalidDocument(faults)
    status = experiment.status.model_copy(update={"warm_start_results": results})
    return experiment.model_copy(update={"status": status}), note


def stated_selection(experiment: Experiment) -> Selection:
    """Of the results that are written in the spec."""
    warm_start = experiment.spec.warm_start
    if not warm_start or warm_start.results is None or not search_space(experiment).dimensions:
        return Selection([], "")
    selectors = selectors_by_source(experiment, warm_start.results) or [Selector(experiment, WRITTEN)]
    return select(experiment, selectors, "results")


def warm_start_faults(experiment: Experiment) -> Iterator[Fault]:
    if (warm_start := experiment.spec.warm_start) is None:
        return
    if not warm_start.experiments and not warm_start.files and warm_start.results is None:
        yield Fault(PATH, "give at least one of experiment, csv and results")
    if experiment.metadata.name in warm_start.experiments:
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
    if stored_size((each.parameters, each.metrics) for each in warm_start.results or ()) > MAX_EARLIER_BYTES:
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
