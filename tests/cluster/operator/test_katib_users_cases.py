"""What Katib's users have reported. The refusal of an empty replica is in test_refusals.py."""

from contextlib import contextmanager

import pytest

from tests.support.cluster import TUNERY_IMAGE, condition
from tests.support.cluster_manifests import experiment
from tests.support.cluster_trials import (
    FOREVER,
    FROM_FILE,
    METRICS_FILE,
    assigned,
    container,
    ended_trial,
    job,
    observed,
    one_trial,
    outcome,
    waiting,
)

pytestmark = pytest.mark.usefixtures("release")

REPORT = "echo loss=${trialParameters.x}"
PROXY = container(FOREVER, "istio-proxy")


def suggestion_pod(**spec):
    return {"podTemplate": {"spec": spec}}


def suggestion_container(**fields):
    return suggestion_pod(containers=[{"name": "suggestion", **fields}])


def test_fifty_trials_that_exit_at_once_all_keep_their_metric(namespace):
    budget = {"maxTrialCount": 50, "parallelTrialCount": 5}
    namespace.apply(
        experiment("stdout", REPORT, **budget),
        experiment("file", f"{REPORT} >{METRICS_FILE}", metricsCollectorSpec=FROM_FILE, **budget),
    )
    for name in ("stdout", "file"):
        for count in (15, 30, 45):
            namespace.wait(lambda: len(namespace.trials(name)) >= count, f"{count} trials")  # noqa: B023
        assert namespace.finished(name)["status"]["trialsSucceeded"] == 50
        for trial in namespace.trials(name):
            assert observed(trial)["latest"] == assigned(trial)
            assert not condition(trial, "MetricsIncomplete")
    namespace.wait(lambda: not namespace.items("jobs,pods,deployments,services"), "all to be cleaned up")


def test_a_trial_ends_with_its_primary_container_beside_one_that_never_exits(namespace):
    namespace.apply(
        one_trial("stdout", job(PROXY, container(REPORT))),
        one_trial("file", job(PROXY, container(f"{REPORT} >{METRICS_FILE}")), metricsCollectorSpec=FROM_FILE),
        one_trial("fails", job(PROXY, container("exit 3"), backoffLimit=1)),
        one_trial("kept", job(PROXY, container(REPORT)), {"retain": True}),
    )
    for trial in (ended_trial(namespace, name) for name in ("stdout", "file", "kept")):
        assert observed(trial)["latest"] == assigned(trial)
    failed = ended_trial(namespace, "fails")
    assert (outcome(failed)[0], failed["status"]["exitCode"], failed["status"]["attempt"]) == ("Failed", 3, 1)

    def left():
        return [(pod["metadata"]["name"][:4], pod["status"]["phase"]) for pod in namespace.items("pods")]

    namespace.wait(lambda: left() == [("kept", "Failed")], "only the retained pod to be left, stopped")
    (kept,) = namespace.items("jobs")
    assert "loss=" in namespace.kubectl("logs", f"job/{kept['metadata']['name']}", "-c", "main").stdout


@contextmanager
def tainted(cluster):
    cluster.kubectl("taint", "nodes", "--all", "dedicated=training:NoSchedule")
    try:
        yield
    finally:
        cluster.kubectl("taint", "nodes", "--all", "dedicated=training:NoSchedule-")


def test_on_tainted_nodes_the_experiment_says_why_it_waits_and_runs_with_tolerations(cluster, namespace):
    tolerations = [{"key": "dedicated", "operator": "Exists"}]
    manifest = one_trial("search", job(container(REPORT), pod={"tolerations": tolerations}))
    manifest["spec"]["resumePolicy"] = "LongRunning"
    misplaced = manifest | {"spec": manifest["spec"] | {"tolerations": tolerations}}
    assert "spec.suggestion.podTemplate" in namespace.refusal(misplaced)
    anywhere = {
        "nodeSelectorTerms": [{"matchExpressions": [{"key": "kubernetes.io/os", "operator": "Exists"}]}]
    }
    wanted = {
        "tolerations": tolerations,
        "nodeSelector": {"kubernetes.io/os": "linux"},
        "affinity": {"nodeAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": anywhere}},
        "securityContext": {"runAsUser": 1234},
    }
    resources = {"containers": [{"name": "suggestion", "resources": {"limits": {"memory": "700Mi"}}}]}
    template = {"metadata": {"annotations": {"team": "vision"}}, "spec": wanted | resources}
    with tainted(cluster):
        namespace.apply(manifest)
        message = waiting(namespace, "search", "SuggestionUnschedulable")
        assert "untolerated taint" in message
        assert "spec.suggestion.podTemplate" in message
        namespace.patch("experiment", "search", {"spec": {"suggestion": {"podTemplate": template}}})
        namespace.finished("search")
    pod = namespace.get("deployment", "search-random")["spec"]["template"]
    assert {field: pod["spec"][field] for field in wanted} == wanted
    assert pod["metadata"]["annotations"]["team"] == "vision"
    assert pod["spec"]["containers"][0]["resources"]["limits"]["memory"] == "700Mi"


def test_memory_and_images_that_hold_an_experiment_up_are_told_in_words(namespace):
    absent = f"{TUNERY_IMAGE}-absent"
    small = {"requests": {"memory": "20Mi"}, "limits": {"memory": "20Mi"}}
    namespace.apply(
        experiment("starved", suggestion=suggestion_container(resources=small)),
        experiment("no-service", suggestion=suggestion_container(image=absent)),
        one_trial("no-trial", job(container(REPORT, image=absent))),
    )
    assert "was OOM-killed at its limit of 20Mi" in waiting(namespace, "starved", "SuggestionOOMKilled")
    assert f"cannot pull the image {absent}" in waiting(namespace, "no-service", "SuggestionImagePullFailed")
    assert f"cannot pull the image {absent}" in waiting(namespace, "no-trial", "ImagePullFailed")
    warnings = "--field-selector=reason=SuggestionOOMKilled,type=Warning,involvedObject.name=starved"
    namespace.wait(lambda: namespace.items("events", "", warnings), "an Event")


def test_a_quota_that_blocks_a_pod_is_told_in_words_until_it_is_raised(namespace):
    def allow(pods):
        metadata, hard = {"name": "few"}, {"pods": str(pods)}
        namespace.apply(
            {"apiVersion": "v1", "kind": "ResourceQuota", "metadata": metadata, "spec": {"hard": hard}}
        )
        namespace.wait(
            lambda: namespace.get("quota", "few")["status"].get("hard") == hard, "the quota to hold"
        )

    allow(0)
    namespace.apply(experiment(maxTrialCount=1))
    assert "exceeded quota: few" in waiting(namespace, "search", "SuggestionQuotaExceeded")
    allow(1)
    assert "a pod of its Job cannot be created: exceeded quota: few" in waiting(
        namespace, "search", "QuotaExceeded"
    )
    allow(2)
    assert not condition(namespace.finished("search"), "Waiting")
