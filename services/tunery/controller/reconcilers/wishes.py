"""Takes an experiment's new wishes into its status, and notes those that are over."""

from tunery.controller.backend import Documents, ExperimentKey, TrialKey
from tunery.controller.cache import ExperimentCache
from tunery.controller.rules import experiment_rules, wishes
from tunery.errors import InvalidInput, NotFound, Refused
from tunery.spec.model.experiment import Experiment
from tunery.spec.model.status import ExperimentStatus


async def steered_status(
    experiment: Experiment, cache: ExperimentCache, documents: Documents, now: str
) -> ExperimentStatus:
    key = ExperimentKey.of(experiment)
    for name, wish in wishes.new(experiment):
        named = [await documents.trial(TrialKey(key, each)) for each in wish.trial_names]
        try:
            wishes.check(wish, experiment, {trial.name: trial for trial in named if trial})
            refusal = None
        except (InvalidInput, NotFound, Refused) as error:
            refusal = str(error)
        index = experiment_rules.next_index(experiment.status, cache.ledger)
        experiment = experiment.with_status(wishes.taken(experiment, name, wish, refusal, index, now))
    return wishes.advanced(experiment, cache.ledger, cache.refused_wishes, now)
