"""Experiments that were saved with `kubectl get -o yaml`, and created again."""

import json

from tests.support.cluster import condition
from tests.support.cluster_manifests import experiment
from tests.support.cluster_tenants import create_objects, lose_objects, points, saved_objects
from tests.support.processes import tunery


def results(namespace):
    return {each["metadata"]["name"]: each["status"].get("result") for each in namespace.trials("search")}


def test_a_restore_brings_results_back_and_a_copy_harms_nothing(cluster, release, namespace):
    namespace.apply(
        experiment(script="echo loss=9; echo loss=${trialParameters.x}; echo the end", maxTrialCount=3)
    )
    status = namespace.finished("search")["status"]
    saved, before = saved_objects(namespace), results(namespace)
    first, *_, unfinished = sorted(before)
    curve = points(namespace, first)
    assert len(curve) == 2
    namespace.wait(lambda: not namespace.items("pods", "katib.kubeflow.org/trial"), "the trials' pods to go")
    assert tunery("logs", first, "--kube", "-n", namespace.name, check=True).stdout.endswith("the end\n")

    with cluster.namespace() as other:
        create_objects(other, saved)
        release.scale("controller", 0)
        lose_objects(namespace, saved)
        # As if it had still been running at the backup.
        del next(each for each in saved if each["metadata"]["name"] == unfinished)["metadata"]["annotations"][
            "tunery/saved-status"
        ]
        create_objects(namespace, saved)
        release.scale("controller", 1)

        assert other.finished("search")["status"]["currentOptimalTrial"] == status["currentOptimalTrial"]
        assert results(other) == before
        assert "If it is a copy" in points(other, first)
        other.delete("experiment", "search")

    def restored():
        found = namespace.get("experiment", "search").get("status", {})
        return found.get("trialsSucceeded") == 3 and condition({"status": found}, "Succeeded") and found

    after = namespace.wait(restored, "the restored experiment to have all its results")
    assert (after["trials"], after["seed"]) == (3, status["seed"])
    assert sorted(map(json.dumps, results(namespace).values())) == sorted(map(json.dumps, before.values()))
    assert before.keys() - results(namespace).keys() == {unfinished}
    assert points(namespace, first) == curve

    # `kubectl wait` must not return on the old outcome.
    namespace.patch("experiment", "search", {"spec": {"maxTrialCount": 4}})
    namespace.kubectl("wait", "experiment/search", "--for=condition=Succeeded", "--timeout=300s")
    assert namespace.get("experiment", "search")["status"]["trialsSucceeded"] == 4
