"""The space that holds the trials of all of an experiment's revisions."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

from tunery.spec.model.experiment import Experiment
from tunery.spec.search.definition import search_definition
from tunery_algorithms.definition import ParameterDefinition
from tunery_algorithms.search import searched_space
from tunery_algorithms.space import Space
from tunery_algorithms.text import finite_number, number_text


def covering_space(experiment: Experiment, points: Sequence[Mapping[str, str]]) -> Space:
    """The present one, with each range and list grown to hold these points' values."""
    definition = search_definition(experiment)
    space = searched_space(definition)
    if experiment.revision == 1:
        return space
    outside = {
        each.name: {text for point in points if (text := point.get(each.name)) and each.parse(text) is None}
        for each in space.dimensions
    }
    grown = tuple(_grown(each, outside.get(each.name, ())) for each in definition.parameters)
    covering = searched_space(replace(definition, parameters=grown))
    return covering if covering.dimensions else space


def _grown(parameter: ParameterDefinition, texts: Collection[str]) -> ParameterDefinition:
    if not texts:
        return parameter
    numbers = {text: number for text in texts if (number := finite_number(text)) is not None}
    if parameter.values:
        more = texts if parameter.type == "categorical" else numbers
        return replace(parameter, values=(*parameter.values, *sorted(more)))
    ends = [float(parameter.min), float(parameter.max), *numbers.values()]
    is_logarithmic = parameter.distribution.startswith("log") and min(ends) > 0
    low, high = number_text(min(ends)), number_text(max(ends))
    spread = "logUniform" if is_logarithmic else "uniform"
    return ParameterDefinition(parameter.name, "double", low, high, distribution=spread)
