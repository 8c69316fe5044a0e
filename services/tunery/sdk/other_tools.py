"""Earlier results in the objects of Optuna, Ray Tune and pandas. None of those is imported here."""

import numbers
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple

from tunery.errors import InvalidInput
from tunery.sdk.declared_space import DeclaredSpace
from tunery.spec.files.results_table.columns import PARAMETER_PREFIX
from tunery.spec.files.results_table.reader import read_table
from tunery.spec.files.results_table.rows import FAILED, UNFINISHED, why_no_result
from tunery.spec.model.experiment import Experiment
from tunery.spec.model.objective import Objective
from tunery.spec.search.selector import Selector


class Run(NamedTuple):
    params: Mapping[str, Any]
    metrics: Mapping[str, Any]
    why_not: str = ""
    """Why its metrics do not count, if they do not."""


def is_frame(source: object) -> bool:
    return hasattr(source, "to_csv") and hasattr(source, "columns")


def read_frame(experiment: Experiment, space: DeclaredSpace, frame: Any, *, has_order: bool) -> Selector:
    """As its CSV would be read, except that a choice is known by the object itself."""
    titles = ["_".join(filter(None, map(str, each))) if isinstance(each, tuple) else each for each in frame]
    frame = frame.set_axis(titles, axis="columns")
    for title in titles:
        if (name := PARAMETER_PREFIX.sub("", str(title))) in space.choices and titles.count(title) == 1:
            frame[title] = [
                each if isinstance(each, str | numbers.Number | None) else space.text(name, each)
                for each in frame[title]
            ]
    content = frame.to_csv(index=frame.index.name is not None).encode(errors="replace")
    try:
        return read_table(experiment, content, "the data frame", has_order=has_order)
    except InvalidInput as error:
        raise InvalidInput(f"warm_start: the data frame {error}") from None


def runs_of(experiment: Experiment, source: Any) -> tuple[str, Iterable[Run]] | None:
    """What to call an Optuna study or Ray Tune's ResultGrid, and its runs. None for any other object."""
    if hasattr(source, "trials_dataframe") and hasattr(source, "directions"):
        is_named = not source.study_name.startswith("no-name-")
        name = f"the study {source.study_name}" if is_named else "the study"
        return name, _study_runs(experiment.spec.objective, source)
    if hasattr(source, "get_dataframe") and hasattr(source, "errors"):
        return "the ResultGrid", _grid_runs(experiment, source)
    return None


def _study_runs(objective: Objective, study: Any) -> Iterator[Run]:
    trials = study.get_trials(deepcopy=False)
    names = _value_names(objective, study, {name for trial in trials for name in trial.user_attrs})
    for trial in trials:
        metrics = trial.user_attrs | dict(zip(names, trial.values or (), strict=False))
        yield Run(trial.params, metrics, why_no_result(trial.state.name, objective))


def _value_names(objective: Objective, study: Any, attributes: set[str]) -> list[str]:
    """Values without names are matched to the objectives by their directions, and then in order."""
    wanted = [term.metric_name for term in objective.terms]
    names = list(study.metric_names or ())
    if set(wanted) <= attributes.union(names):
        return names
    directions = [each.name.lower() for each in study.directions]
    types = [term.type for term in objective.terms]
    if sorted(directions) == sorted(types) and (not names or len(names) == 1):
        left = {kind: [each.metric_name for each in objective.terms if each.type == kind] for kind in types}
        return [left[direction].pop(0) for direction in directions]
    theirs = ", ".join(map(" ".join, zip(directions, names or ["a value"] * len(directions), strict=True)))
    ours = ", ".join(map(" ".join, zip(types, wanted, strict=True)))
    raise InvalidInput(
        f"warm_start: the study was to {theirs}, and this search is to {ours}: say which value is which "
        "metric with study.set_metric_names([...]), or pass (params, metrics) pairs"
    )


def _grid_runs(experiment: Experiment, grid: Any) -> Iterator[Run]:
    searched = {each.name for each in experiment.spec.parameters}
    for result in grid:
        params = dict(_flat(result.config or {}, ".", searched))
        # Ray Train nests a trainer's parameters, which a function here takes by their own names.
        for name in searched - params.keys():
            paths = [each for each in params if each.endswith(f".{name}") and each not in searched]
            if len(paths) == 1:
                params[name] = params.pop(paths[0])
        metrics = dict(_flat(result.metrics or {}, "/", set()))
        yield Run(params, metrics, FAILED if result.error else "" if metrics.get("done") else UNFINISHED)


def _flat(
    mapping: Mapping[str, Any], separator: str, whole: set[str], prefix: str = ""
) -> Iterator[tuple[str, Any]]:
    for key, value in mapping.items():
        name = f"{prefix}{key}"
        if isinstance(value, Mapping) and name not in whole:
            yield from _flat(value, separator, whole, name + separator)
        else:
            yield name, value
