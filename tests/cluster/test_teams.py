"""Two teams on one default install. The cluster enforces no network policy."""

import pytest

from tests.support.cluster import BUSYBOX_IMAGE, TUNERY_IMAGE, condition
from tests.support.cluster_manifests import experiment
from tests.support.cluster_tenants import DENIED, call_from, points, run_plain_pod
from tests.support.cluster_trials import FROM_FILE, METRICS_FILE, container, gate, job, one_trial, running_pod
from tests.support.processes import tunery


@pytest.fixture(scope="module")
def teams(cluster, release):
    """Each has a plain pod. Team A has a trial that waits at its gate, with a sidecar and early stopping."""
    script = f"echo loss=0.5 >> {METRICS_FILE}; {gate()}; echo loss=0.25 >> {METRICS_FILE}"
    stopping = {"algorithmName": "medianstop"}
    with cluster.namespace() as a, cluster.namespace() as b:
        a.apply(
            one_trial(
                "search", job(container(script)), metricsCollectorSpec=FROM_FILE, earlyStopping=stopping
            )
        )
        for team in (a, b):
            run_plain_pod(team)
        for team in (a, b):
            team.wait_for("pod", "plain", "Ready")
        yield a, b, running_pod(a, "search")


def test_another_team_can_neither_read_nor_change_points_nor_call_a_teams_pods(release, teams):
    a, b, pod = teams
    trial, manager = pod["metadata"]["labels"]["katib.kubeflow.org/trial"], release.db_manager
    token = next(each["value"] for each in pod["spec"]["containers"][0]["env"] if "TOKEN" in each["name"])
    kinds = ("read", "page", "report", "open", "delete", "purge")
    servers = (
        (f"search-random.{a.name}:6789", "suggest", ""),
        (f"search-random.{a.name}:6788", "rules", ""),
        (f"{pod['status']['podIP']}:6787", "drain", ""),
    )
    calls = (*((manager, kind, trial) for kind in kinds), *servers)

    assert call_from(b, *calls, (manager, "report", trial, token)) == [DENIED] * 10
    assert call_from(a, *calls, (manager, "report", trial, token)) == ["OK"] * 2 + [DENIED] * 8
    assert f"pod {b.name}/plain may not report for the trial" in release.log("db-manager")
    metrics = release.metrics("db-manager")
    assert metrics["tunery_refusals_total"] >= 12
    assert metrics["tunery_ready"] == 1

    a.kubectl("exec", pod["metadata"]["name"], "-c", "main", "--", "touch", "/tmp/go")
    a.finished("search")
    assert points(a, trial) == ["0.5", "0.25"]


def test_a_trial_on_its_nodes_network_reports_with_its_token(release, namespace):
    program = {"name": "main", "image": TUNERY_IMAGE, "command": ["python", "-c"]}
    program["args"] = ["import tunery; tunery.report(loss=${trialParameters.x})"]
    pod = {"hostNetwork": True, "dnsPolicy": "ClusterFirstWithHostNet"}
    push = {"collector": {"kind": "Push"}}
    namespace.apply(one_trial("search", job(program, pod=pod), metricsCollectorSpec=push))
    assert namespace.finished("search")["status"]["trialsSucceeded"] == 1


def test_an_author_needs_the_rights_that_the_operator_would_use_for_them(release, namespace):
    def refusal(manifest):
        done = namespace.kubectl(
            "apply", "--as=author", "--dry-run=server", "-f-", documents=[manifest], check=False
        )
        return done.stderr if done.returncode else None

    own_image = {"podTemplate": {"spec": {"containers": [{"name": "suggestion", "image": BUSYBOX_IMAGE}]}}}
    more_memory = {"podTemplate": {"spec": {"containers": [{"name": "suggestion", "resources": {}}]}}}
    from_config_map = {"configMap": {"configMapName": "private", "templatePath": "job"}}
    other_kind = {"trialSpec": {"apiVersion": "kubeflow.org/v1", "kind": "PyTorchJob"}}

    namespace.kubectl("create", "rolebinding", "author", "--clusterrole=tunery-edit", "--user=author")
    namespace.wait(
        lambda: "jobs.batch, which you may not" in (refusal(experiment()) or ""), "the role to hold"
    )
    namespace.apply(experiment("theirs", desiredState="Paused"))
    for spec, is_allowed in (({"maxTrialCount": 9}, False), ({"desiredState": "Stopped"}, True)):
        done = namespace.patch("experiment", "theirs", {"spec": spec}, "--as=author", check=False)
        assert (done.returncode == 0) == is_allowed, done.stderr

    namespace.kubectl("create", "role", "jobs", "--verb=create", "--resource=jobs")
    namespace.kubectl("create", "rolebinding", "jobs", "--role=jobs", "--user=author")
    namespace.wait(lambda: refusal(experiment(suggestion=more_memory)) is None, "the role to hold")
    assert "may not create Deployments" in refusal(experiment(suggestion=own_image))
    assert "ConfigMap that you may not read" in refusal(experiment(trialTemplate=from_config_map))
    assert "pytorchjobs.kubeflow.org, which you may not" in refusal(experiment(trialTemplate=other_kind))


def test_no_label_passes_a_teams_pod_off_as_katibs_controller(release, namespace):
    labels = {"katib.kubeflow.org/component": "controller"}
    restarts = [pod["status"]["containerStatuses"][0]["restartCount"] for pod in release.pods("controller")]
    namespace.kubectl("create", "deployment", "impostor", f"--image={BUSYBOX_IMAGE}-absent")
    namespace.patch("deployment", "impostor", {"metadata": {"labels": labels}})
    pod = {"podTemplate": {"metadata": {"labels": labels}}}
    namespace.apply(experiment(maxTrialCount=1, resumePolicy="LongRunning", suggestion=pod))

    assert condition(namespace.finished("search"), "Succeeded")
    assert not namespace.items("pods", "katib.kubeflow.org/component=controller")
    assert "blocker: Deployment" not in tunery("preflight").stdout
    assert [
        pod["status"]["containerStatuses"][0]["restartCount"] for pod in release.pods("controller")
    ] == restarts
