"""Judging the finalists of a noisy search by their repeats.

A finalist's own result does not count: it was chosen for being good, and so is partly luck.
"""

import math
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import NamedTuple

from tunery.results.scoring import result_rank
from tunery.results.status import summary_in
from tunery.spec.model.experiment import Experiment
from tunery.spec.model.limits import MAX_FINALISTS
from tunery.spec.model.status import Confirmation, Estimate, Finalist
from tunery.spec.model.trial import Trial
from tunery_algorithms.scoring.score import Tier, as_loss

_FEWEST_REPEATS = 2


class Repeat(NamedTuple):
    finalist: str
    seed: int
    is_over: bool = True
    loss: float | None = None
    is_unusable: bool = False
    """It diverged or broke a constraint, which tells against its finalist. A crash may have other causes."""
    is_discarded: bool = False


def finalists(experiment: Experiment, trials: Iterable[Trial], count: int) -> list[str]:
    """The best trials with different points, among those that compare with the best one."""
    summaries = (summary_in(experiment, each) for each in trials)
    ranked = sorted((each.rank, sorted(each.parameters.items())) for each in summaries if each.rank)
    names: dict[str, str] = {}
    for rank, point in ranked:
        if rank.tier == ranked[0][0].tier and math.isfinite(rank.losses[0]) and len(names) < count:
            names.setdefault(repr(point), rank.name)
    return list(names.values())


def as_repeat(trial: Trial) -> Repeat | None:
    wish, status = trial.spec.wish, trial.status
    if not (wish and wish.repeats):
        return None
    has_value = trial.has_result and not trial.diverged
    rank = result_rank(trial.spec.objective, trial.metrics, 0, "", Tier()) if has_value else None
    return Repeat(
        wish.repeats,
        trial.seed,
        is_over=bool(status.outcome) and not status.is_interrupted,
        loss=rank.losses[0] if rank else None,
        is_unusable=trial.has_result and not rank,
        is_discarded=status.is_discarded,
    )


def judged(
    repeats: Mapping[str, Collection[Repeat]], best: str | None, direction: str
) -> Confirmation | None:
    """`repeats` is by finalist, and `best` is the trial with the best single result."""
    if not repeats:
        return None
    counted = {name: [each for each in own if not each.is_discarded] for name, own in repeats.items()}
    ended = {name: [each for each in own if each.is_over] for name, own in counted.items()}
    losses = {name: {r.seed: r.loss for r in own if r.loss is not None} for name, own in ended.items()}

    def order(name: str) -> tuple[bool, float, float, str]:
        estimate = _estimate(list(losses[name].values()))
        unusable = sum(each.is_unusable for each in ended[name]) / (len(ended[name]) or 1)
        return estimate is None, unusable, estimate.mean if estimate else 0, name

    def record(name: str) -> Finalist:
        own, leading = losses[name], losses[names[0]]
        unusable = sum(each.is_unusable for each in ended[name])
        gaps = [own[seed] - leading[seed] for seed in own if seed in leading and name != names[0]]
        return Finalist(
            name=name,
            value=_estimate([as_loss(each, direction) for each in own.values()]),
            behind=_estimate(gaps),
            unusable=unusable or None,
            failed=len(ended[name]) - len(own) - unusable or None,
        )

    names = sorted(repeats, key=order)
    is_fair = all(len(ended[name]) >= _FEWEST_REPEATS for name in names if counted[name])
    listed = [record(name) for name in names[:MAX_FINALISTS]]
    return Confirmation(
        finalists=listed,
        winner=names[0] if is_fair and best in repeats and listed[0].value else None,
        unfinished=sum(len(counted[name]) - len(ended[name]) for name in names),
    )


def _estimate(values: Sequence[float]) -> Estimate | None:
    if (count := len(values)) < _FEWEST_REPEATS:
        return None
    mean = values[0] + math.fsum((each - values[0]) / count for each in values)
    error = math.hypot(*(each - mean for each in values)) / math.sqrt(count * (count - 1))
    return Estimate(count=count, mean=mean, standard_error=error) if math.isfinite(mean + error) else None


def interval(estimate: Estimate) -> tuple[float, float]:
    """Student's, at 95%."""
    from scipy.special import stdtrit

    half = float(stdtrit(estimate.count - 1, 0.975)) * estimate.standard_error
    return estimate.mean - half, estimate.mean + half


def within_noise(confirmation: Confirmation) -> list[str]:
    """The finalists that the leader is not shown to beat. Each pair of repeats with one seed is compared."""
    leader, *others = confirmation.finalists
    return [
        each.name
        for each in others
        if (each.unusable or 0) <= (leader.unusable or 0)
        and not (each.behind and interval(each.behind)[0] > 0)
    ]
