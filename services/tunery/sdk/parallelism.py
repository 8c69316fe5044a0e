"""How many trials of a function run at once on this machine, when the caller does not say."""

from dataclasses import replace

from tunery.backends.local.trials.sharing import usable_cores
from tunery.spec.model.experiment import ExperimentSpec
from tunery.spec.submission import Submission

_WITHOUT_LEARNING = ("random", "grid", "sobol")
_FEWEST_ROUNDS = 4


def with_default_parallelism(submission: Submission, *, is_seeded: bool) -> Submission:
    """Trials that ask for GPUs are left to admission, which fits them to those."""
    spec = submission.experiment.spec
    if "parallel_trial_count" in spec.model_fields_set or spec.trial_template.resources:
        return submission
    spec = spec.model_copy(update={"parallel_trial_count": _count(spec, is_seeded)})
    return replace(submission, experiment=submission.experiment.model_copy(update={"spec": spec}))


def _count(spec: ExperimentSpec, is_seeded: bool) -> int:
    cores, budget = usable_cores(), spec.max_trial_count
    if spec.algorithm.algorithm_name in _WITHOUT_LEARNING and not spec.early_stopping:
        return min(cores, budget or cores)
    # What a trial is given, or when it is stopped, would depend on which of the others ends first.
    if is_seeded:
        return 1
    # Trials that all start at once learn nothing from each other.
    return min(cores, max(spec.parallel_trial_count, budget // _FEWEST_ROUNDS) if budget else cores)
