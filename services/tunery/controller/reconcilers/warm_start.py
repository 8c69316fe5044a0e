"""Copies the results that an experiment starts from, once: their sources are then free to change or go."""

from tunery.controller.backend import Documents, ExperimentKey, WaitReason
from tunery.controller.rules import conditions
from tunery.errors import InvalidInput
from tunery.spec.model.experiment import Experiment
from tunery.spec.model.status import ExperimentStatus
from tunery.spec.search.selection import PATH
from tunery.spec.search.warm_start import INCOMPLETE, sources_to_copy, with_copied_results


async def warm_started_status(experiment: Experiment, documents: Documents, now: str) -> ExperimentStatus:
    """The status with the copy in it. Raises InvalidInput if there is nothing to start from."""
    if not (names := sources_to_copy(experiment)):
        return experiment.status
    key, sources = ExperimentKey.of(experiment), []
    for name in names:
        if (source := await documents.experiment(key._replace(name=name))) is None:
            raise InvalidInput(
                f"{PATH}.experiment: there is no experiment {name} in the namespace {key.namespace}"
            )
        sources.append((source, [trial async for trial in documents.trials(source)]))
    experiment, note = with_copied_results(experiment, sources)
    left_out = WaitReason("ResultsLeftOut", note) if note else None
    return conditions.set_side_condition(experiment.status, INCOMPLETE, left_out, now)
