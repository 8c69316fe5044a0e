"""Copies the results that an experiment starts from, once: their source is then free to change or go."""

from tunery.controller.backend import Documents, ExperimentKey, WaitReason
from tunery.controller.rules import conditions
from tunery.errors import InvalidInput
from tunery.spec.model.experiment import Experiment
from tunery.spec.model.status import ExperimentStatus
from tunery.spec.search.warm_start import INCOMPLETE, PATH, source_to_copy, with_copied_results


async def warm_started_status(experiment: Experiment, documents: Documents, now: str) -> ExperimentStatus:
    """The status with the copy in it. Raises InvalidInput if there is nothing to start from."""
    if (name := source_to_copy(experiment)) is None:
        return experiment.status
    key = ExperimentKey.of(experiment)
    source = await documents.experiment(key._replace(name=name))
    if source is None:
        raise InvalidInput(
            f"{PATH}.experiment: there is no experiment {name} in the namespace {key.namespace}"
        )
    experiment, note = with_copied_results(experiment, [trial async for trial in documents.trials(source)])
    left_out = WaitReason("ResultsLeftOut", note) if note else None
    return conditions.set_side_condition(experiment.status, INCOMPLETE, left_out, now)
