"""The chart as `helm template` renders it."""

import json
import re

import pytest
import yaml

from tests.support.cluster import helm
from tests.support.cluster_release import CHART
from tunery.backends.kubernetes.operator.config import load_config
from tunery.version import __version__

EXTERNAL = {"mysql": {"enabled": False}, "externalDatabase": {"url": "postgresql://tunery@db:5432/points"}}
EVERYTHING = {
    "tls": {"enabled": True},
    "dashboard": {"enabled": True},
    "backup": {"enabled": True, "claim": "backups"},
    "monitoring": {"serviceMonitor": True, "alerts": True},
}
TOLERATION = {"key": "reserved", "operator": "Exists"}


def template(values, *flags, chart=CHART, check=True):
    flags += ("--namespace=tuning", "--kube-version=1.34.0", "--values=-")
    values = {"image": {"repository": "registry.example/tunery"}} | values
    return helm("template", "tunery", chart, *flags, documents=[values], check=check)


def render(values):
    """The objects by kind and name. The CRDs are left out, being slow to read."""
    documents = yaml.safe_load_all(template({"crds": {"install": False}} | values).stdout)
    return {(each["kind"], each["metadata"]["name"]): each for each in documents if each}


def pod_templates(objects):
    kinds = ("Deployment", "StatefulSet")
    return {name: each["spec"]["template"] for (kind, name), each in objects.items() if kind in kinds}


@pytest.fixture
def operator_config(tmp_path):
    def read(objects):
        path = tmp_path / "config.yaml"
        path.write_text(objects["ConfigMap", "tunery-controller"]["data"]["config.yaml"])
        return load_config(path)

    return read


def test_the_chart_passes_helms_lint():
    helm("lint", "--strict", "--kube-version=1.34.0", "--set=image.repository=tunery", CHART)


def test_the_default_image_is_this_version(operator_config):
    assert operator_config(render({})).image == f"registry.example/tunery:{__version__}"


@pytest.mark.parametrize(
    ("values", "words"),
    [
        ({"image": {"repository": ""}}, "image.repository: build"),
        ({"backup": {"enabled": True}}, "backup.claim: name"),
        ({"controler": {}}, "controler"),
        ({"mysql": {"storage": {"class": "fast"}}}, "class"),
        ({"dbManager": {"toleration": []}}, "toleration"),
        ({"dashboard": {"host": "tunery.example"}}, "host"),
        ({"dashboard": {"hosts": ["https://tunery.example"]}}, "hosts"),
        ({"global": {"toleration": []}}, "global.toleration is not a value"),
        ({"global": {"tolerations": [{"efect": "NoSchedule"}]}}, "efect"),
        ({"controller": {"workloadKinds": [{"group": "batch", "kind": "Job", "resource": "*"}]}}, "resource"),
        ({"mysql": {"enabled": False}}, "externalDatabase.url: with mysql.enabled=false"),
        ({"externalDatabase": {"url": "mysql://a@db/b"}}, "set mysql.enabled=false"),
        (EXTERNAL | {"externalDatabase": {"url": "mysql://a:secret@db/b"}}, "holds a password"),
        (EXTERNAL | {"externalDatabase": {"url": "sqlite:///points.db"}}, "url"),
    ],
)
def test_a_mistake_in_the_values_is_refused(values, words):
    done = template(values, check=False)
    assert done.returncode
    assert words in done.stderr


def test_a_parent_chart_may_have_globals_of_its_own(tmp_path):
    (tmp_path / "charts").mkdir()
    helm("package", CHART, "--destination", tmp_path / "charts")
    (tmp_path / "Chart.yaml").write_text(json.dumps({"apiVersion": "v2", "name": "all", "version": "1.0.0"}))
    values = {"global": {"region": "north"}, "tunery": {"image": {"repository": "tunery"}}}
    assert "kind: Deployment" in template(values, chart=tmp_path).stdout


def test_global_tolerations_reach_every_pod(operator_config):
    objects = render({"global": {"tolerations": [TOLERATION]}})
    config = operator_config(objects)
    pods = [*pod_templates(objects).values(), config.suggestion.pod_template, config.trial.pod_template]
    assert [pod["spec"]["tolerations"] for pod in pods] == [[TOLERATION]] * 5


def test_a_components_scheduling_goes_over_the_global_one_and_nowhere_else(operator_config):
    shared = {
        "tolerations": [TOLERATION],
        "nodeSelector": {"pool": "a", "os": "linux"},
        "priorityClassName": "low",
    }
    own = {"tolerations": [{"key": "disk"}], "nodeSelector": {"pool": "b"}, "priorityClassName": "high"}
    objects = render({"global": shared, "mysql": own, "suggestion": own})
    pods, config = pod_templates(objects), operator_config(objects)

    for pod in (pods["tunery-mysql"], config.suggestion.pod_template):
        assert pod["spec"]["tolerations"] == [TOLERATION, {"key": "disk"}]
        assert pod["spec"]["nodeSelector"] == {"pool": "b", "os": "linux"}
        assert pod["spec"]["priorityClassName"] == "high"
    assert shared.items() <= pods["tunery-controller"]["spec"].items()
    assert "nodeSelector" not in config.trial.pod_template["spec"]


def test_mysql_holds_no_token_and_no_root_file_system_is_writable():
    for name, pod in pod_templates(render({})).items():
        assert pod["spec"]["automountServiceAccountToken"] == (name != "tunery-mysql")
        assert all(each["securityContext"]["readOnlyRootFilesystem"] for each in pod["spec"]["containers"])


def test_a_change_of_configuration_restarts_the_controller_alone():
    before, after = (pod_templates(render({"controller": {"purgePatienceSeconds": n}})) for n in (1, 2))
    assert [name for name in before if before[name] != after[name]] == ["tunery-controller"]


def test_the_controller_may_create_the_listed_workloads_and_no_others(operator_config):
    objects = render(
        {"controller": {"workloadKinds": [{"group": "ray.io", "kind": "RayJob", "resource": "rayjobs"}]}}
    )
    rules = objects["ClusterRole", "tunery-controller"]["rules"]
    created = {resource for rule in rules if "create" in rule["verbs"] for resource in rule["resources"]}
    own = {"trials", "suggestions", "deployments", "services", "persistentvolumeclaims", "events"}
    own.add("networkpolicies")
    assert created - own == {"rayjobs"}
    assert list(map(str, operator_config(objects).workload_kinds)) == ["RayJob.ray.io"]


def test_single_namespace_mode_can_do_without_cluster_wide_objects(operator_config):
    objects = render({"singleNamespace": True, "rbac": {"userRoles": False}})
    assert {each["metadata"].get("namespace") for each in objects.values()} == {"tuning"}
    assert operator_config(objects).watch_namespaces == ["tuning"]


def test_an_external_database_replaces_mysql_and_its_password_stays_in_its_secret():
    secrets = {"passwordSecret": {"name": "login"}, "caSecret": {"name": "authority"}}
    objects = render(EXTERNAL | {"externalDatabase": EXTERNAL["externalDatabase"] | secrets})
    pod = pod_templates(objects)["tunery-db-manager"]["spec"]
    env = {each["name"]: each.get("value") or each["valueFrom"] for each in pod["containers"][0]["env"]}

    assert not [name for _, name in objects if "mysql" in name]
    assert env["TUNERY_DB"] == "postgresql://tunery@db:5432/points"
    assert env["DB_PASSWORD"] == {"secretKeyRef": {"name": "login", "key": "password"}}
    assert env["TUNERY_DB_SSLMODE"] == "verify-full"
    assert pod["volumes"][-1]["secret"]["secretName"] == "authority"


def test_an_existing_secret_replaces_the_generated_password():
    objects = render({"mysql": {"existingSecret": "mine"}})
    pods = pod_templates(objects)
    assert (
        "--mysql" not in objects["Job", "tunery-setup"]["spec"]["template"]["spec"]["containers"][0]["args"]
    )
    assert all('"name": "mine"' in json.dumps(pods[name]) for name in ("tunery-mysql", "tunery-db-manager"))


def test_only_the_db_manager_may_reach_mysql_and_every_pod_has_a_policy():
    objects = render({})
    for name, pod in pod_templates(objects).items():
        selector = objects["NetworkPolicy", name]["spec"]["podSelector"]["matchLabels"]
        assert selector.items() <= pod["metadata"]["labels"].items()
    (rule,) = objects["NetworkPolicy", "tunery-mysql"]["spec"]["ingress"]
    assert rule["from"] == [{"podSelector": objects["Deployment", "tunery-db-manager"]["spec"]["selector"]}]


def test_rendering_twice_gives_the_same_objects_and_no_tool_prunes_the_crds():
    first, second = (template(EVERYTHING).stdout for _ in range(2))
    assert first == second
    assert "kind: Secret" not in first.splitlines()
    assert first.count("sync-options: Prune=false,Delete=false") == 3


def test_the_service_monitor_selects_the_services_that_have_metrics_and_the_alerts_name_their_jobs():
    objects = render(EVERYTHING)
    [endpoint] = objects["ServiceMonitor", "tunery-monitoring"]["spec"]["endpoints"]
    rules = json.dumps(objects["PrometheusRule", "tunery-monitoring"]["spec"])
    for job in set(re.findall(r'job=\\"([-a-z]+)', rules)):
        assert {"name": endpoint["port"], "port": 8080} in objects["Service", job]["spec"]["ports"]
    assert "TuneryNoOperator" in rules
    assert "TuneryNoOperator" not in json.dumps(
        [*render(EVERYTHING | {"controller": {"enabled": False}}).values()]
    )


def test_a_component_with_a_spare_replica_gets_a_disruption_budget():
    objects = render({"dbManager": {"replicas": 2}})
    assert [name for kind, name in objects if kind == "PodDisruptionBudget"] == ["tunery-db-manager"]


def test_under_katib_only_the_db_manager_is_installed():
    done = template({}, f"--values={CHART / 'values-under-katib.yaml'}")
    names = {each["metadata"]["name"] for each in yaml.safe_load_all(done.stdout) if each}
    assert names == {"tunery-db-manager", "tunery-points-reader", "tunery-setup"}


def test_the_dashboard_is_scheduled_and_confined_like_the_rest_and_may_only_list_namespaces():
    own = {"enabled": True, "hosts": ["tunery.example"], "nodeSelector": {"pool": "web"}}
    nobody = {"dashboardClients": [], "dbManagerClients": []}
    objects = render({"dashboard": own, "global": {"tolerations": [TOLERATION]}, "networkPolicy": nobody})
    pod = pod_templates(objects)["tunery-dashboard"]["spec"]
    (container,) = pod["containers"]

    assert (pod["tolerations"], pod["nodeSelector"]) == ([TOLERATION], {"pool": "web"})
    assert container["securityContext"]["readOnlyRootFilesystem"]
    assert "--allow-host=tunery.example" in container["args"]
    assert objects["ClusterRole", "tunery-dashboard"]["rules"] == [
        {"apiGroups": [""], "resources": ["namespaces"], "verbs": ["list"]}
    ]
    assert "ingress" not in objects["NetworkPolicy", "tunery-dashboard"]["spec"]
    assert "--listen=127.0.0.1:6790" in container["args"]


def test_steering_is_off_by_default_and_gives_the_dashboard_no_rights():
    reading, steering = (render({"dashboard": {"enabled": True} | more}) for more in ({}, {"steer": True}))
    pods = (pod_templates(each)["tunery-dashboard"]["spec"] for each in (reading, steering))
    assert ["--steer" in pod["containers"][0]["args"] for pod in pods] == [False, True]
    assert steering["ClusterRole", "tunery-dashboard"] == reading["ClusterRole", "tunery-dashboard"]


def test_in_single_namespace_mode_the_dashboard_has_no_role():
    objects = render({"singleNamespace": True, "dashboard": {"enabled": True}})
    kinds = {kind for kind, name in objects if name == "tunery-dashboard"}
    assert kinds == {"Deployment", "Service", "ServiceAccount", "NetworkPolicy"}
    assert "--namespace=tuning" in pod_templates(objects)["tunery-dashboard"]["spec"]["containers"][0]["args"]


@pytest.mark.parametrize(
    ("url", "mode"),
    [("", "prefer"), ("mysql://root@katib-mysql:3306/katib", "prefer"), ("mysql://me@db/points", None)],
)
def test_only_the_charts_database_and_katibs_go_unverified(url, mode):
    objects = render({"mysql": {"enabled": not url}, "externalDatabase": {"url": url}})
    [container] = pod_templates(objects)["tunery-db-manager"]["spec"]["containers"]
    assert {each["name"]: each.get("value") for each in container["env"]}.get("TUNERY_DB_SSLMODE") == mode
    assert "--insecure" in container["args"]
