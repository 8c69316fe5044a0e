"""The objects that the operator of release 0.1.0 left on a cluster."""

import pytest

from tests.support.stored import CLUSTER_EXPERIMENTS, cluster_objects
from tunery.backends.kubernetes.objects.parsing import read_experiment, read_spec, read_trial

pytestmark = pytest.mark.parametrize("name", CLUSTER_EXPERIMENTS)


def test_an_experiment_is_still_accepted_and_keeps_its_status(name):
    [found] = cluster_objects("Experiment", name)
    reading = read_spec(found)

    assert (reading.objection, reading.is_accepted) == (None, True)
    status = read_experiment(found, reading.spec).status
    assert (status.trials_succeeded, status.trials_running, status.suggestion_count) == (2, 1, 3)
    assert status.seed == found["status"]["seed"]


def test_its_spec_is_still_frozen(name):
    [found] = cluster_objects("Experiment", name)
    found["spec"]["objective"]["type"] = "maximize"

    assert read_spec(found).objection.reason == "SpecEdited"


def test_its_trials_keep_their_state_and_results(name):
    trials = [read_trial(each) for each in cluster_objects("Trial", name)]

    assert (
        sorted(
            (each.status.state, each.status.stop, bool(each.status.observation))
            for each in trials
            if each.status.outcome
        )
        == [("Succeeded", None, True)] * 2
    )
    assert [(each.status.state, each.status.stop) for each in trials if not each.status.outcome] == [
        ("Running", None)
    ]
