"""The operator, the suggestion pod and the DB manager become unavailable in mid-run."""

from contextlib import contextmanager

from tests.support.cluster import condition
from tests.support.cluster_manifests import experiment
from tests.support.cluster_trials import (
    FROM_FILE,
    METRICS_FILE,
    assigned,
    container,
    ended_trial,
    gate,
    job,
    observed,
    one_trial,
    open_gate,
    running_pod,
    stored_values,
    trial_of,
    waiting,
)

# More than the kubelet keeps in one file.
FLOOD = "yes $(printf %0999d 0) | head -n 11000"


def report(*values):
    """To both streams, whose stamps can go backwards."""
    return "; ".join(f"echo loss={value} >&{1 + value % 2}" for value in values)


@contextmanager
def without(release, component):
    release.scale(component, 0)
    try:
        yield
    finally:
        release.scale(component, 1)


def wait_for_rotation(namespace, pod):
    def head():
        return namespace.kubectl("logs", pod["metadata"]["name"], "--limit-bytes=100").stdout

    namespace.wait(lambda: "loss=1" not in head(), "the log to be rotated")


def test_deleting_the_suggestion_pod_and_the_operators_pod_loses_and_repeats_no_trial(release, namespace):
    grid = [{"name": "x", "parameterType": "int", "feasibleSpace": {"min": "1", "max": "12"}}]
    manifest = one_trial(
        "search",
        job(container("echo loss=${trialParameters.x}; sleep 1")),
        {"retain": True},
        parameters=grid,
        algorithm={"algorithmName": "grid"},
        maxTrialCount=12,
        parallelTrialCount=2,
    )
    namespace.apply(manifest)
    namespace.wait(lambda: len(namespace.trials("search")) >= 2, "the first trials")
    namespace.delete("pods", "--selector=katib.kubeflow.org/suggestion=search")
    namespace.wait(lambda: len(namespace.trials("search")) >= 6, "more trials")
    release.namespace.delete("pods", "--selector=app.kubernetes.io/component=controller")
    namespace.finished("search")
    trials = namespace.trials("search")
    assert sorted(int(assigned(trial)) for trial in trials) == list(range(1, 13))
    assert len(namespace.items("pods", "katib.kubeflow.org/trial")) == 12
    for trial in trials:
        assert stored_values(release, trial["metadata"]["name"]) == [assigned(trial)]


def test_a_log_is_followed_on_after_a_restart_and_a_trial_with_a_real_gap_runs_again(release, namespace):
    middles = {"resumed": report(4, 5, 6), "lossy": f"{report(4)}; {FLOOD}", "flooded": report(4, 5, 6)}
    ends = {"flooded": f"{FLOOD}; {report(7)}; {gate('rotated')}; {report(8)}"}
    for name, middle in middles.items():
        script = (
            f"{report(1, 2, 3)}; {gate('away')}; {middle}; {gate('back')}; {ends.get(name, report(7, 8))}"
        )
        namespace.apply(one_trial(name, job(container(script))))
    pods = {name: running_pod(namespace, name) for name in middles}

    def values(name):
        return sorted(map(int, stored_values(release, trial_of(pods[name]))))

    namespace.wait(lambda: all(values(name) == [1, 2, 3] for name in pods), "points while the trials run")
    with without(release, "controller"):
        for pod in pods.values():
            open_gate(namespace, pod, "away")
        wait_for_rotation(namespace, pods["lossy"])
    namespace.wait(lambda: len(values("flooded")) == 6, "the log to be followed again")
    for pod in pods.values():
        open_gate(namespace, pod, "back")
    wait_for_rotation(namespace, pods["flooded"])
    open_gate(namespace, pods["flooded"], "rotated")

    namespace.wait(lambda: namespace.trials("lossy")[0]["status"]["attempt"], "the trial to run again")
    again = namespace.wait(
        lambda: (
            (pod := running_pod(namespace, "lossy"))["metadata"]["uid"] != pods["lossy"]["metadata"]["uid"]
            and pod
        ),
        "its new pod",
    )
    namespace.wait(lambda: values("lossy") == [1, 2, 3], "its log to be followed")
    for name in ("away", "back"):
        open_gate(namespace, again, name)

    trials = [ended_trial(namespace, name) for name in pods]
    assert [bool(condition(each, "Succeeded")) for each in trials] == [True] * 3
    assert [each["status"]["attempt"] for each in trials] == [0, 1, 0]
    assert values("resumed") == values("flooded") == [1, 2, 3, 4, 5, 6, 7, 8]
    assert values("lossy") == [1, 2, 3, 4, 7, 8]


def test_without_the_db_manager_trials_wait_and_lose_nothing_and_a_deletion_still_ends(release, namespace):
    script = f"{gate()}; echo loss=0.25"
    namespace.apply(
        one_trial("stdout", job(container(script))),
        one_trial("file", job(container(f"{script} >{METRICS_FILE}")), metricsCollectorSpec=FROM_FILE),
        experiment("unwanted", maxTrialCount=1),
    )
    pods = {name: running_pod(namespace, name) for name in ("stdout", "file")}
    namespace.finished("unwanted")
    with without(release, "db-manager"):
        namespace.delete("experiment", "unwanted", "--wait=false")
        assert "DB manager" in waiting(namespace, "unwanted", "DBManagerUnavailable")
        namespace.wait(lambda: not namespace.get("experiment", "unwanted"), "the deletion to end")
        assert not namespace.trials("unwanted")
        for pod in pods.values():
            open_gate(namespace, pod)
        for name in pods:
            assert "DB manager" in waiting(namespace, name, "DBManagerUnavailable")
    for name in pods:
        assert observed(ended_trial(namespace, name))["latest"] == "0.25"
