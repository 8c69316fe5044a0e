"""Trials that are run again, in a new workload."""

import json
from datetime import UTC, datetime

import pytest

from tests.support.cluster_trials import (
    FOREVER,
    FROM_FILE,
    METRICS_FILE,
    container,
    ended_trial,
    job,
    observed,
    one_trial,
    outcome,
    running_pod,
    stored_values,
    trial_of,
)


def script(text):
    return {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "script"}, "data": {"text": text}}


def scripted(name, redirect="", retries=0, **spec):
    """Each of its pods runs what the ConfigMap holds at its start."""
    variable = {"name": "SCRIPT", "valueFrom": {"configMapKeyRef": {"name": "script", "key": "text"}}}
    return one_trial(
        name, job(container(f'eval "$SCRIPT" {redirect}', env=[variable]), backoffLimit=retries), **spec
    )


SCRIPTED = [
    scripted("by-job", retries=1),
    scripted("by-job-file", f">{METRICS_FILE}", retries=1, metricsCollectorSpec=FROM_FILE),
    scripted("by-experiment", maxTrialRetries=1),
    scripted("evicted"),
    scripted("lost"),
    scripted("evicted-file", f">{METRICS_FILE}", metricsCollectorSpec=FROM_FILE),
]
NAMES = [each["metadata"]["name"] for each in SCRIPTED]


@pytest.fixture(scope="module")
def started(cluster, release):
    """Each first pod reports a better value than the second will, and is then ended."""
    again = "if [ -e /state/ran ]; then echo loss=0.5; else touch /state/ran; echo loss=0.1; exit 1; fi"
    restarted = job(
        container(again, volumeMounts=[{"name": "state", "mountPath": "/state"}]),
        pod={"restartPolicy": "OnFailure", "volumes": [{"name": "state", "emptyDir": {}}]},
        backoffLimit=3,
    )
    restarted_with_sidecar = job(
        container(f"({again}) >>{METRICS_FILE}", volumeMounts=[{"name": "state", "mountPath": "/state"}]),
        pod={"restartPolicy": "OnFailure", "volumes": [{"name": "state", "emptyDir": {}}]},
        backoffLimit=3,
    )
    greedy = container("x=$(yes | head -c 200000000)", resources={"limits": {"memory": "32Mi"}})
    with cluster.namespace() as namespace:
        namespace.apply(
            script(f"echo loss=0.1; {FOREVER}"),
            *SCRIPTED,
            one_trial("restarted", restarted),
            one_trial("restarted-file", restarted_with_sidecar, metricsCollectorSpec=FROM_FILE),
            one_trial("greedy", job(greedy)),
        )
        pods = {name: running_pod(namespace, name) for name in NAMES}
        for pod in pods.values():
            namespace.wait(lambda pod=pod: stored_values(release, trial_of(pod)), "the first point")
        namespace.apply(script("echo loss=0.5"))
        for name, pod in pods.items():
            metadata = {"name": pod["metadata"]["name"]}
            if name.startswith("evicted"):
                path = f"/api/v1/namespaces/{namespace.name}/pods/{metadata['name']}/eviction"
                eviction = {"apiVersion": "policy/v1", "kind": "Eviction", "metadata": metadata}
                namespace.kubectl("create", f"--raw={path}", "--filename=-", documents=[eviction])
            elif name == "lost":
                # The garbage collector does this to a pod whose node is gone.
                mark = {"type": "DisruptionTarget", "status": "True", "reason": "DeletionByPodGC"}
                # Without a time it counts as stale, and the disruption controller takes it back at once.
                mark["lastTransitionTime"] = datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
                patch = json.dumps({"status": {"conditions": [mark]}})
                namespace.kubectl("patch", "pod", metadata["name"], "--subresource=status", "--patch", patch)
                namespace.delete("pod", metadata["name"], "--force", "--grace-period=0")
            else:
                namespace.delete("pod", metadata["name"], "--wait=false")
        yield namespace


@pytest.mark.parametrize("name", [*NAMES, "restarted"])
def test_only_the_last_attempt_is_scored(started, name):
    trial = ended_trial(started, name)
    assert (observed(trial)["min"], trial["status"]["attempt"]) == ("0.5", 1)
    assert trial["status"].get("retries", 0) == (name == "by-experiment")


def test_two_runs_that_wrote_to_one_file_give_no_result(started):
    state, message = outcome(ended_trial(started, "restarted-file"))
    assert state == "MetricsUnavailable"
    assert "restarted inside pod" in message


def test_a_trial_that_breaks_its_own_limit_fails_and_is_not_run_again(started):
    trial = ended_trial(started, "greedy")
    assert (outcome(trial)[0], trial["status"]["attempt"]) == ("Failed", 0)
    assert "OOM-killed at its limit of 32Mi" in outcome(trial)[1]
