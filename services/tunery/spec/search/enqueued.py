"""A point that the user enqueues, checked against the experiment's search."""

from collections.abc import Mapping
from contextlib import suppress

from tunery.errors import InvalidInput
from tunery.spec.model.experiment import Experiment
from tunery.spec.search.definition import search_definition
from tunery_algorithms.faults import InvalidSearch
from tunery_algorithms.search import parse_search
from tunery_algorithms.stated import StatedPoint


def enqueued_point(experiment: Experiment, values: Mapping[str, str]) -> StatedPoint:
    """Raises InvalidInput."""
    algorithm = experiment.spec.algorithm.algorithm_name
    if experiment.checkpoint_dir:
        raise InvalidInput(
            f"{algorithm} trains each trial on from another's checkpoint, so it takes no point"
        )
    if experiment.spec.nas_config:
        raise InvalidInput(f"{algorithm} searches architectures, so it takes no point")
    definition, search = search_definition(experiment), None
    with suppress(InvalidSearch):
        search = parse_search(definition)
    try:
        return StatedPoint(search or parse_search(definition, foreign=True), values)
    except InvalidSearch as invalid:
        raise InvalidInput("; ".join(fault.message for fault in invalid.faults)) from None
