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
    evaluations: int
    """Those that the stopped trials did not make."""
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
    """A stopped trial is taken to have needed what the median of its full peers did. None if none has any.

    Until its own revision has a full trial, those of the nearest revision stand in.
    """
    full: defaultdict[tuple[int, str], list[Cost]] = defaultdict(list)
    stopped, made = list[Cost](), 0
    for cost in costs:
        (stopped if cost.was_stopped else full[cost.peers]).append(cost)
        made += cost.evaluations
    usual = {
        peers: (median(each.evaluations for each in own), median(each.seconds for each in own))
        for peers, own in full.items()
    }
    nearest = {peers: _nearest(peers, usual) for peers in {each.peers for each in stopped}}
    compared = [(each, usual[peers]) for each in stopped if (peers := nearest[each.peers])]
    if not compared:
        return None
    evaluations = round(sum(max(needed - each.evaluations, 0) for each, (needed, _) in compared))
    seconds = sum(max(needed - each.seconds, 0) for each, (_, needed) in compared)
    return Savings(len(stopped), evaluations, evaluations / (made + evaluations or 1), seconds)


def _nearest(peers: tuple[int, str], known: Iterable[tuple[int, str]]) -> tuple[int, str] | None:
    revision, resource = peers
    alike = (each for each in known if each[1] == resource)
    return min(alike, key=lambda each: (abs(each[0] - revision), each[0]), default=None)
