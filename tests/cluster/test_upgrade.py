"""The operator finishes the experiments that release 0.1.0 left half finished."""

import json
import subprocess
import sys

import pytest

from tests.support.cluster import PYTHON_IMAGE, condition, image
from tests.support.stored import CLUSTER_EXPERIMENTS, CLUSTER_SCRIPT, cluster_objects

GATE = {
    "apiVersion": "v1",
    "kind": "Service",
    "metadata": {"name": "gate"},
    "spec": {"ports": [{"port": 1}]},
}
"""Beside this Service, the stored trials run to their end."""


def restore(namespace, objects):
    """Create the objects with their status. The API server assigns new uids, so references follow those."""
    uids = {}
    for found in objects:
        text = json.dumps(found)
        for old, new in uids.items():
            text = text.replace(old, new)
        found = json.loads(text)
        kind, metadata, status = found["kind"], found["metadata"], found.pop("status", None)
        old = metadata.pop("uid")
        del metadata["resourceVersion"]
        if kind == "Job":
            if condition({"status": status}, "Complete"):
                continue  # Created anew, it would run again.
            del found["spec"]["selector"]
            labels = found["spec"]["template"]["metadata"]["labels"]
            del labels["controller-uid"], labels["batch.kubernetes.io/controller-uid"]
        if kind == "Service":
            del found["spec"]["clusterIP"], found["spec"]["clusterIPs"]
        created = namespace.kubectl("create", "--filename=-", "-o=json", documents=[found])
        uids[old] = json.loads(created.stdout)["metadata"]["uid"]
        if kind in ("Experiment", "Suggestion", "Trial"):
            namespace.set_status(kind, metadata["name"], status)
        if kind == "Experiment":
            admission = metadata["annotations"]["tunery/admission"].replace(old, uids[old])
            namespace.patch(
                kind, metadata["name"], {"metadata": {"annotations": {"tunery/admission": admission}}}
            )


def assert_finished(namespace, name):
    status = namespace.finished(name)["status"]
    trials = {each["metadata"]["name"]: each for each in namespace.trials(name)}
    assert (status["trials"], status["trialsSucceeded"]) == (4, 4)
    assert sorted(each["spec"]["parameterAssignments"][0]["value"] for each in trials.values()) == list(
        "1234"
    )
    for before in cluster_objects("Trial", name):
        after = trials[before["metadata"]["name"]]
        assert after["spec"] == before["spec"]
        assert after["status"] == before["status"] or not condition(before, "Succeeded")


@pytest.mark.skipif(image("") != "localhost/", reason="the stored objects name the test cluster's images")
def test_stored_experiments_finish_with_no_trial_lost_or_doubled(cluster, release):
    with cluster.namespace("upgraded") as namespace:
        namespace.apply(GATE)
        release.scale("controller", 0)
        try:
            restore(namespace, cluster_objects())
        finally:
            release.scale("controller", 1)
        script = [sys.executable, CLUSTER_SCRIPT, namespace.name, PYTHON_IMAGE]
        done = subprocess.run(script, capture_output=True, text=True)

        assert done.returncode == 0, done.stderr
        assert [row[1:] for row in json.loads(done.stdout)] == [
            ["Succeeded", depth] for depth in (1, 2, 3, 4)
        ]
        for name in CLUSTER_EXPERIMENTS:
            assert_finished(namespace, name)
