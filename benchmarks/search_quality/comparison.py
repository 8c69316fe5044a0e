"""What pairs of traces say: win rates, trials needed, and whether the targets are met."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.stats import binom, binomtest

from benchmarks.search_quality.cases import IN_FLIGHT, TRAITS, Case
from benchmarks.search_quality.tasks import FAMILIES, TaskCase

LEAST_WINS = {"all": 0.8, "real": 0.6}
MOST_TRIALS_TO_MATCH = 25
TARGETS = {
    "final": {"optuna-tpe": 0.85, "released-gp": 0.6, "optuna-gp": 0.65, "hebo": 0.65},
    "curves": {
        "optuna-hyperband": 0.75,
        "released-random-asha": 0.75,
        "released-gp": 0.75,
        "released-gp-asha": 0.7,
        "ashacqr": 0.6,
    },
    "mix": dict.fromkeys(("optuna-gp", "optuna-tpe", "hyperopt", "skopt", "random"), LEAST_WINS["all"]),
}
"""By suite, its peers, each with the share of all pairs that is to be won."""
_GROUPS = ("all", *FAMILIES, "real", "BBOB", *TRAITS, *(f"{count} in flight" for count in IN_FLIGHT))


@dataclass(frozen=True)
class Pair:
    case: Case | TaskCase
    ours: list
    theirs: list

    @property
    def trials_to_match(self):
        """From this trial on, ours is as good as theirs is at the end; infinity if it ends worse."""
        behind = sum(np.maximum.accumulate(self.ours[::-1]) > self.theirs[-1])
        return behind + 1 if behind < len(self.ours) else math.inf


@dataclass(frozen=True)
class Tally:
    wins: int
    ties: int
    pairs: int

    @classmethod
    def of(cls, pairs):
        ends = [(each.ours[-1], each.theirs[-1]) for each in pairs]
        return cls(sum(a < b for a, b in ends), sum(a == b for a, b in ends), len(ends))

    @property
    def rate(self):
        """A tie is not a win."""
        return self.wins / self.pairs

    @property
    def interval(self):
        return binomtest(self.wins, self.pairs).proportion_ci(method="wilson")

    def __str__(self):
        if not self.pairs:
            return "-"
        low, high = self.interval
        ties = f", {self.ties} tied" if self.ties else ""
        return f"{self.rate:.0%} ({low * 100:.0f}-{high * 100:.0f}), {self.wins}/{self.pairs}{ties}"


def paired(traces, method, peers, cases):
    """For each peer that has any, the cases that both it and we have finished."""
    found = {
        peer: [
            Pair(case, ours, theirs)
            for case in cases
            if (ours := traces.get(method, case)) and (theirs := traces.get(peer, case))
        ]
        for peer in peers
    }
    return {peer: pairs for peer, pairs in found.items() if pairs}


def within(group, pairs):
    return [each for each in pairs if group in each.case.groups]


def median_to_match(pairs):
    """The median, and the order statistics that hold it with at least 95% confidence."""
    needed = [1, *sorted(each.trials_to_match for each in pairs), math.inf]
    outside = int(binom.ppf(0.025, len(pairs), 0.5))
    return needed[len(pairs) // 2 + 1], needed[outside], needed[-1 - outside]


def table(pairs_by_peer):
    """Markdown. The brackets hold 95% intervals."""
    rows = [["Better in", *pairs_by_peer], ["---"] * (len(pairs_by_peer) + 1)]
    for group in _GROUPS:
        tallies = [Tally.of(within(group, pairs)) for pairs in pairs_by_peer.values()]
        if any(each.pairs for each in tallies):
            rows.append([group, *map(str, tallies)])
    matches = ("{} ({}-{})".format(*median_to_match(pairs)) for pairs in pairs_by_peer.values())
    rows.append(["median full trials to match its end", *(each.replace("inf", "never") for each in matches)])
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def misses(suite, pairs_by_peer):
    for peer, pairs in pairs_by_peer.items():
        for group, least in (LEAST_WINS | {"all": TARGETS[suite].get(peer, 0)}).items():
            tally = Tally.of(within(group, pairs))
            if tally.pairs and tally.rate < least:
                yield f"better than {peer} in {tally.rate:.0%} of {group} pairs; the target is {least:.0%}"
        if suite == "mix" and (needed := median_to_match(pairs)[0]) > MOST_TRIALS_TO_MATCH:
            yield f"{peer} is matched in {needed} trials; the target is {MOST_TRIALS_TO_MATCH}"
