"""A point that the user enqueues, checked against the experiment's search."""

from collections.abc import Mapping
from contextlib import suppress

from tunery.errors import InvalidInput
from tunery.spec.model.experiment import Experiment
from tunery.spec.model.problems import InvalidField
from tunery.spec.search.definition import search_definition
from tunery_algorithms.faults import InvalidSearch
from tunery_algorithms.search import parse_search
from tunery_algorithms.stated import StatedPoint


def why_no_point(experiment: Experiment) -> str:
    """Empty if its algorithm takes points."""
    algorithm = experiment.spec.algorithm.algorithm_name
    if experiment.checkpoint_dir:
        return f"{algorithm} trains each trial on from another's checkpoint, so it takes no point"
    return f"{algorithm} searches architectures, so it takes no point" if experiment.spec.nas_config else ""


def enqueued_point(experiment: Experiment, values: Mapping[str, str]) -> StatedPoint:
    """Raises InvalidInput."""
    if cause := why_no_point(experiment):
        raise InvalidInput(cause)
    definition, search = search_definition(experiment), None
    with suppress(InvalidSearch):
        search = parse_search(definition)
    try:
        return StatedPoint(search or parse_search(definition, foreign=True), values)
    except InvalidSearch as invalid:
        parameter = invalid.faults[0].path.removeprefix("spec.initialPoints[0].")
        raise InvalidField("; ".join(fault.message for fault in invalid.faults), parameter) from None
