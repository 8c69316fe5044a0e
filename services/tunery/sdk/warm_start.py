"""What `warm_start=` takes, from Python values to a manifest's fields and the results in them."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from tunery.errors import InvalidInput
from tunery.sdk import other_tools
from tunery.sdk.declared_space import DeclaredSpace
from tunery.sdk.extensions import Params, expect
from tunery.sdk.results import Result
from tunery.spec.files.results_csv import read_file, with_csv_results
from tunery.spec.files.results_table.rows import MARKS, why_no_result
from tunery.spec.model.experiment import Experiment
from tunery.spec.search.selection import Selection, select
from tunery.spec.search.selector import Selector
from tunery.spec.search.warm_start import selectors_by_source
from tunery.trial.nesting import flattened

WarmStart = Any
"""A name, a path, a Result, `(params, metrics)` pairs, a study, a ResultGrid, a frame, or a list of those.

Other tools' classes are no dependencies, so it cannot be a union."""

_EXAMPLE = (
    'a name, a CSV file, a Result, a study, a data frame, [({"lr": 0.01}, {"loss": 0.3})], or a list of those'
)


def _is_pair(item: object) -> bool:
    return isinstance(item, tuple | list) and [isinstance(each, Mapping) for each in item] == [True, True]


def _is_name(source: object) -> bool:
    return isinstance(source, str) and "." not in source and os.sep not in source


def _sources(warm_start: WarmStart) -> list[Any]:
    if isinstance(warm_start, list | tuple) and warm_start and not any(map(_is_pair, warm_start)):
        return list(warm_start)
    return [] if warm_start is None else [warm_start]


def warm_start_field(warm_start: WarmStart, keep: Params | None) -> dict[str, Any] | None:
    """Results that are at hand are put in by `read_results`, once the search has been checked."""
    expect(isinstance(keep, Mapping | None), "warm_start_keep", '{"batch_size": 32}', keep)
    if not (sources := _sources(warm_start)):
        if keep:
            raise InvalidInput("warm_start_keep: selects among earlier results, so give warm_start too")
        return None
    stated = (keep or {}).items()
    names = list(filter(_is_name, sources))
    to_read = [f"warm_start[{at}]" for at, each in enumerate(sources) if not _is_name(each)]
    return {
        "experiment": names[0] if len(names) == 1 else names or None,
        "csv": to_read or None,
        "keep": {name: _earlier_text(value) for name, value in stated if value is not ...} or None,
        "ignore": [name for name, value in stated if value is ...] or None,
    }


def _earlier_text(value: object) -> str:
    """As `tune` spelt the value of a parameter that this space lacks."""
    return getattr(value, "__name__", str(value))


def read_results(experiment: Experiment, space: DeclaredSpace, warm_start: WarmStart) -> Selection:
    if not (sources := [each for each in _sources(warm_start) if not _is_name(each)]):
        return with_csv_results(experiment, Path())[1]
    selectors = [_read(experiment, space, each) for each in sources]
    for result in (each for each in sources if isinstance(each, Result)):
        selectors += selectors_by_source(experiment, result._inheritance.results)
    are_files = all(isinstance(each, str | os.PathLike) for each in sources)
    return select(experiment, selectors, "csv" if are_files else "results")


def _read(experiment: Experiment, space: DeclaredSpace, source: Any) -> Selector:
    # `tune` puts what is maximized first, whatever order the caller had in mind.
    has_order = len({term.type for term in experiment.spec.objective.terms}) == 1
    if isinstance(source, str | os.PathLike):
        return read_file(experiment, Path(), os.fspath(source), has_order=has_order)
    if other_tools.is_frame(source):
        return other_tools.read_frame(experiment, space, source, has_order=has_order)
    if found := other_tools.runs_of(experiment, source):
        selector, runs = Selector(experiment, found[0], is_other_tools=True), found[1]
    elif isinstance(source, Result):
        selector, runs = Selector(experiment, source.name), _runs_of_result(experiment, source)
    else:
        expect(isinstance(source, Iterable), "warm_start", _EXAMPLE, source)
        selector, runs = Selector(experiment, "warm_start"), map(_run_of_pair, source)
    searched = {each.name for each in experiment.spec.parameters}
    candidates = []
    for params, metrics, why_not in runs:
        if why_not:
            selector.left_out[why_not] += 1
            continue
        texts = {
            name: space.text(name, value) if name in searched else _earlier_text(value)
            for name, value in flattened(params, space.paths).items()
        }
        candidates.append((texts, {name: str(value) for name, value in metrics.items()}))
    return selector.offer(candidates)


def _run_of_pair(pair: Any) -> other_tools.Run:
    expect(_is_pair(pair), "warm_start", _EXAMPLE, pair)
    return other_tools.Run(*pair)


def _runs_of_result(experiment: Experiment, result: Result) -> Iterable[other_tools.Run]:
    for trial in result.trials:
        # Whether a stopped trial's value is final is known here, and need not be told from the objective.
        reason = (
            "" if trial.state == "EarlyStopped" else why_no_result(trial.state, experiment.spec.objective)
        )
        reason = reason or next((why for mark, why in MARKS.items() if getattr(trial, mark, False)), "")
        yield other_tools.Run(dict(result._inheritance.fixed) | trial.params, trial.metrics, reason)
