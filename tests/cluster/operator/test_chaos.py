"""A short chaos run. TUNERY_CHAOS_FAULTS, TUNERY_CHAOS_TRIALS and TUNERY_CHAOS_SEED make it a long one."""

import os
from collections import deque

import pytest

from tests.chaos.cluster_faults import KINDS, inject
from tests.chaos.cluster_round import ClusterRound
from tests.chaos.schedule import schedule
from tests.chaos.searches import searches
from tests.chaos.tally import Tally
from tests.support.cluster import condition

FAULTS = int(os.environ.get("TUNERY_CHAOS_FAULTS", len(KINDS)))
TRIALS = int(os.environ.get("TUNERY_CHAOS_TRIALS", 13))
SEED = int(os.environ.get("TUNERY_CHAOS_SEED", 1))


def wait_until_whole(release):
    def is_whole(component):
        pods = release.pods(component)
        return pods and all(condition(p, "Ready") and "deletionTimestamp" not in p["metadata"] for p in pods)

    release.cluster.wait(lambda: all(map(is_whole, ("mysql", "db-manager"))), "the release to recover")


@pytest.fixture
def two_operators(release):
    release.namespace.patch("deployment", "tunery-controller", {"spec": {"replicas": 2}})
    yield
    release.scale("controller", 1)
    wait_until_whole(release)


@pytest.mark.timeout(1200 + 60 * FAULTS)
def test_experiments_keep_their_promises_as_pods_are_deleted_and_leaders_change(release, two_operators):
    planned, tally = deque(schedule(SEED, KINDS, FAULTS)), Tally()
    for search in searches(SEED, ("StdOut", "File"), TRIALS):
        with release.cluster.namespace() as namespace:
            experiment = ClusterRound(release, namespace, search)
            while planned and inject(experiment, planned[0]):
                tally.faults[planned.popleft().kind] += 1
            experiment.wait()
            wait_until_whole(release)
            evidence = experiment.evidence()
            assert not tally.judge(namespace.name, evidence), f"{tally}\n{evidence}\n{namespace.describe()}"
        print(tally, end="\n\n", flush=True)
        if not planned:
            break
