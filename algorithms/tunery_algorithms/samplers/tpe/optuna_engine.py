"""TPE on Optuna."""

import logging
import warnings
from collections.abc import Container, Sequence

import optuna
from optuna.distributions import BaseDistribution, CategoricalDistribution, FloatDistribution, IntDistribution
from optuna.samplers import TPESampler
from optuna.storages import InMemoryStorage
from optuna.study import StudyDirection
from optuna.trial import FrozenTrial, TrialState

from tunery_algorithms.history import Result
from tunery_algorithms.samplers.tpe import axes
from tunery_algorithms.space import Point, Space
from tunery_algorithms.space.dimensions import Dimension

_STUDY = "tunery-replay"

# Otherwise every suggestion announces a new study. Optuna's level of logging is the caller's to set.
logging.getLogger(optuna.storages.InMemoryStorage.__module__).addFilter(
    lambda record: _STUDY not in record.getMessage()
)


class _Replay(InMemoryStorage):
    """Shows the sampler a ready list of trials. Adding them one by one would validate and copy each."""

    def __init__(self, trials: list[FrozenTrial]) -> None:
        super().__init__()
        self._replayed = trials

    def get_all_trials(
        self, study_id: int, deepcopy: bool = True, states: Container[TrialState] | None = None
    ) -> list[FrozenTrial]:
        return [trial for trial in self._replayed if states is None or trial.state in states]


def propose(
    space: Space,
    results: Sequence[Result],
    avoided: Sequence[Point],
    *,
    seed: int,
    candidates: int,
) -> Point:
    distributions = {axes.axis_name(number): _distribution(each) for number, each in enumerate(space.free)}
    # Optuna's constant liar puts running trials among the bad ones, which is what is wanted for failures too.
    outcomes = [*((each.point, each.loss) for each in results), *((point, None) for point in avoided)]
    storage = _Replay(
        [
            _trial(number, axes.encode(space, point), distributions, loss)
            for number, (point, loss) in enumerate(outcomes, start=1)
        ]
    )
    study_id = storage.create_new_study([StudyDirection.MINIMIZE], _STUDY)
    # Older versions of Optuna call the last option experimental.
    with warnings.catch_warnings(action="ignore", category=optuna.exceptions.ExperimentalWarning):
        sampler = TPESampler(
            n_startup_trials=0,
            n_ei_candidates=candidates,
            seed=seed,
            multivariate=False,
            constant_liar=True,
        )
    study = optuna.Study(_STUDY, storage, sampler)
    asked = storage.get_trial(storage.create_new_trial(study_id))
    values = {
        name: sampler.sample_independent(study, asked, name, each) for name, each in distributions.items()
    }
    return axes.decode(space, values)


def _distribution(dimension: Dimension) -> BaseDistribution:
    size = axes.positions(dimension)
    if size is None:
        return FloatDistribution(0.0, 1.0)
    return IntDistribution(0, size - 1) if dimension.ordered else CategoricalDistribution(range(size))


def _trial(
    number: int, values: dict[str, float], distributions: dict[str, BaseDistribution], loss: float | None
) -> FrozenTrial:
    return FrozenTrial(
        number=number,
        trial_id=number,
        state=TrialState.RUNNING if loss is None else TrialState.COMPLETE,
        value=loss,
        params=values,
        distributions=distributions,
        datetime_start=None,
        datetime_complete=None,
        user_attrs={},
        system_attrs={},
        intermediate_values={},
    )
