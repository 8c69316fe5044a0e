"""The chart on a cluster: who may do what, and its life from install to uninstall."""

import json

from tests.support.cluster_manifests import experiment
from tests.support.cluster_release import CRDS
from tests.support.processes import tunery

CONTROLLER = "system:serviceaccount:kubeflow:tunery-controller"


def may(scope, user, verb, resource, *flags):
    return (
        scope.kubectl("auth", "can-i", verb, resource, f"--as={user}", *flags, check=False).stdout.strip()
        == "yes"
    )


def test_the_controller_holds_no_power_over_secrets_or_roles(release, namespace):
    assert may(namespace, CONTROLLER, "create", "jobs")
    refused = (
        "get secrets",
        "list configmaps",
        "create pods",
        "create rolebindings",
        "create leases",
        "delete experiments",
    )
    assert not [each for each in refused if may(namespace, CONTROLLER, *each.split())]
    assert not may(namespace, CONTROLLER, "create", "pods", "--subresource=exec")


def test_kubernetes_user_roles_cover_experiments(release, namespace):
    for role in ("view", "edit", "admin"):
        namespace.kubectl("create", "rolebinding", role, f"--clusterrole={role}", f"--user={role}er")
    namespace.wait(lambda: may(namespace, "adminer", "create", "experiments"), "the roles to hold")
    assert may(namespace, "editer", "create", "experiments")
    assert may(namespace, "viewer", "list", "trials")
    assert not may(namespace, "viewer", "create", "experiments")
    assert not may(namespace, "adminer", "create", "trials")
    assert not may(namespace, "adminer", "patch", "experiments", "--subresource=status")


def test_kubeflows_user_roles_cover_experiments(cluster, release):
    label = {"matchLabels": {"rbac.authorization.kubeflow.org/aggregate-to-kubeflow-edit": "true"}}
    role = {
        "apiVersion": "rbac.authorization.k8s.io/v1",
        "kind": "ClusterRole",
        "metadata": {"name": "like-kubeflow-edit"},
    }
    cluster.own(role | {"aggregationRule": {"clusterRoleSelectors": [label]}})
    rules = cluster.wait(lambda: cluster.get("clusterrole", "like-kubeflow-edit").get("rules"), "its rules")
    assert any(rule["resources"] == ["experiments"] and "create" in rule["verbs"] for rule in rules)


def test_points_and_experiments_outlive_an_upgrade_and_an_uninstall(cluster, last_release, namespace):
    release, home = last_release, last_release.namespace

    def password():
        return home.get("secret", "tunery-mysql")["data"]["password"]

    def points(experiment):
        trial = home.trials(experiment)[0]["metadata"]["name"]
        return json.loads(tunery("metrics", trial, "--kube", "-n", home.name, "--json", check=True).stdout)

    # The release's namespace admits only restricted pods, which these trials and their sidecars must be too.
    script = "echo loss=${trialParameters.x} > /var/log/katib/metrics.log"
    home.apply(
        experiment("before", script, maxTrialCount=1, metricsCollectorSpec={"collector": {"kind": "File"}})
    )
    home.finished("before")
    first_password, first_points = password(), points("before")
    assert first_points

    toleration = {"key": "reserved", "operator": "Exists"}
    release.install({"global": {"tolerations": [toleration]}})
    assert password() == first_password
    for component in ("controller", "db-manager", "mysql"):
        assert any(toleration in pod["spec"]["tolerations"] for pod in release.pods(component))

    release.uninstall()
    assert not home.items("deployments,statefulsets,services", "app.kubernetes.io/name=tunery")
    assert all(cluster.get("crd", name) for name in CRDS)
    assert home.get("experiment", "before")

    secret = home.get("secret", "tunery-mysql")
    home.delete("secret", "tunery-mysql")
    assert "restore the Secret" in release.install(wait=False, check=False).stderr
    del secret["metadata"]["resourceVersion"], secret["metadata"]["uid"]
    home.apply(secret)

    release.install({"singleNamespace": True, "global": {"tolerations": [toleration]}})
    assert points("before") == first_points
    assert not may(namespace, CONTROLLER, "list", "experiments")

    namespace.apply(experiment("elsewhere"))
    template = experiment()["spec"]["trialTemplate"] | {"retain": True}
    home.apply(experiment("after", maxTrialCount=1, resumePolicy="LongRunning", trialTemplate=template))
    home.finished("after")
    pods = home.items("pods", "katib.kubeflow.org/experiment=after")
    assert [toleration in pod["spec"]["tolerations"] for pod in pods] == [True, True]
    assert "status" not in namespace.get("experiment", "elsewhere")
