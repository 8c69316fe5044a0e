"""How much compute early stopping has saved. It is an estimate: a stopped trial never ran to its end."""

from collections import defaultdict
from collections.abc import Iterable
from statistics import median
from typing import NamedTuple

from tunery.spec.model.experiment import Experiment
from tunery.spec.model.trial import Trial
from tunery.timestamps import seconds_between


class Cost(NamedTuple):
    was_stopped: bool
    evaluations: int
    seconds: float
    peers: tuple[int, str]
    """Trials take equally long only under one revision, and with one resource."""


class Savings(NamedTuple):
    stopped: int
    """The trials that were stopped early, and that have a full trial to be compared with."""
    evaluations: int
    """Those that they did not make."""
    share: float
    """Of all the evaluations that the trials with a result would have made."""
    seconds: float


def cost_of(experiment: Experiment, trial: Trial) -> Cost | None:
    """None without a result, and for a trial that diverged by itself, which may have given up halfway."""
    status = trial.status
    was_stopped = status.outcome == "EarlyStopped"
    if not (status.result and status.start_time and status.completion_time):
        return None
    if not trial.has_result or (trial.diverged and not was_stopped):
        return None
    peers = trial.revision, trial.parameters.get(experiment.resource_name or "", "")
    seconds = seconds_between(status.start_time, status.completion_time)
    return Cost(was_stopped, status.result.evaluations, seconds, peers)


def savings(costs: Iterable[Cost]) -> Savings | None:
    """A stopped trial is taken to have needed what the median of its full peers did. None if none has any."""
    full: defaultdict[tuple[int, str], list[Cost]] = defaultdict(list)
    stopped, made = list[Cost](), 0
    for cost in costs:
        (stopped if cost.was_stopped else full[cost.peers]).append(cost)
        made += cost.evaluations
    usual = {
        peers: (median(each.evaluations for each in own), median(each.seconds for each in own))
        for peers, own in full.items()
    }
    if not (stopped := [each for each in stopped if each.peers in usual]):
        return None
    evaluations = round(sum(max(usual[each.peers][0] - each.evaluations, 0) for each in stopped))
    seconds = sum(max(usual[each.peers][1] - each.seconds, 0) for each in stopped)
    return Savings(len(stopped), evaluations, evaluations / (made + evaluations or 1), seconds)
