"""Which plots a search gets."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import islice
from xml.etree.ElementTree import Element

from tunery.display.notebook.plots import Axis, bars, category_axis, number_axis, objective_axis, scatter
from tunery.errors import InvalidInput
from tunery.results.importance import parameter_importance
from tunery.results.progress import records
from tunery.results.scoring import TrialSummary
from tunery.spec.model.experiment import Experiment, Parameter
from tunery_algorithms.text import finite_number

_MOST_SLICES = 6
_MOST_BARS = 8


def figures(
    experiment: Experiment, trials: Sequence[TrialSummary], best: str | None, front: Collection[str]
) -> Iterator[Element]:
    """They show the trials that may be the best, and have a number for the objective."""
    first, *others = experiment.spec.objective.terms
    metric = first.metric_name
    values = _numbers([each for each in trials if each.rank], metric)
    if not values:
        return
    y = objective_axis(metric, list(values.values()), first.type)
    places = {each.name: place for place, each in enumerate(trials, 1)}
    x = number_axis("trial", [1, len(trials)], whole=True)
    history = {name: (places[name], value) for name, value in values.items()}
    steps = _chosen(history, [each.name for each in records(each.rank for each in trials if each.rank)])
    yield scatter(f"Best {metric} so far", x, y, history.values(), _chosen(history, [best]), steps)

    if others and (seconds := _numbers([each for each in trials if each.rank], others[0].metric_name)):
        pairs = {name: (second, values[name]) for name, second in seconds.items() if name in values}
        x = number_axis(others[0].metric_name, list(seconds.values()))
        whole = number_axis(metric, list(values.values()))
        yield scatter(
            f"Pareto front: {metric} against {x.name}", x, whole, pairs.values(), _chosen(pairs, front)
        )

    shares: dict[str, float] = {}
    with suppress(InvalidInput):
        shares = parameter_importance(experiment, trials).shares
    if any(shares.values()):
        yield bars(f"Importance for {metric}", dict(islice(shares.items(), _MOST_BARS)))

    plotted = [each for each in trials if each.name in values]
    parameters = sorted(experiment.spec.parameters, key=lambda each: -shares.get(each.name, 0))
    for x, across in islice(
        filter(None, (_parameter_axis(each, plotted) for each in parameters)), _MOST_SLICES
    ):
        pairs = {name: (place, values[name]) for name, place in across.items()}
        yield scatter(f"{metric} against {x.name}", x, y, pairs.values(), _chosen(pairs, [best]))


def _numbers(trials: Sequence[TrialSummary], metric: str) -> dict[str, float]:
    numbers = ((each.name, finite_number(each.metrics.get(metric, ""))) for each in trials)
    return {name: number for name, number in numbers if number is not None}


def _chosen(
    points: Mapping[str, tuple[float, float]], names: Collection[str | None]
) -> list[tuple[float, float]]:
    return [points[name] for name in names if name and name in points]


def _parameter_axis(
    parameter: Parameter, trials: Sequence[TrialSummary]
) -> tuple[Axis, dict[str, float]] | None:
    """With each trial's value on it. None if they all have the same."""
    name, space = parameter.name, parameter.feasible_space
    texts = {each.name: each.parameters[name] for each in trials if name in each.parameters}
    if len(seen := dict.fromkeys(texts.values())) < 2:
        return None
    numbers = {trial: number for trial, text in texts.items() if (number := finite_number(text)) is not None}
    if not space.values and len(numbers) == len(texts):
        log = space.distribution in ("logUniform", "logNormal")
        axis = number_axis(name, list(numbers.values()), log=log, whole=parameter.parameter_type == "int")
        return axis, numbers
    categories = dict.fromkeys([*(each for each in space.values or () if each in seen), *seen])
    places = {text: place for place, text in enumerate(categories)}
    return category_axis(name, list(places)), {trial: places[text] for trial, text in texts.items()}
