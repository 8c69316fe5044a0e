"""The commands of docs/moving-from-katib.md, run in that page's order on one cluster."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path
from string import Template

import grpc
import pytest
import yaml

from tests.cluster import katib_installation as katib
from tests.support.cluster import PATIENCE, Namespace, condition, image
from tests.support.cluster_release import HOME, Release
from tests.support.outside import ROOT, program
from tests.support.processes import tunery
from tunery_proto import api_pb2 as pb
from tunery_proto import api_pb2_grpc as stubs

PAGE = (ROOT / "docs" / "moving-from-katib.md").read_text()
IMAGES = {"REGISTRY": image("").rstrip("/"), "TAG": "test"}
home = Namespace(HOME)


def block(heading, language):
    return re.search(rf"(?ms)^#+ {heading}.*?^```{language}\n(.*?)^```", PAGE)[1]


def follow_the_page(heading, **variables):
    folders = (Path(each).parent for each in (sys.executable, program("kubectl"), program("helm")))
    path = os.pathsep.join((*map(str, folders), os.environ["PATH"]))
    environment = os.environ | IMAGES | variables | {"PATH": path}
    command = ["bash", "-euc", block(heading, "sh")]
    done = subprocess.run(command, cwd=ROOT, env=environment, capture_output=True, text=True)
    assert not done.returncode, f"{done.stdout}{done.stderr}{home.describe()}"


def sql(*statements):
    client = ("mysql", "--user=root", f"--password={katib.PASSWORD}", "--skip-column-names", "katib")
    return home.kubectl(
        "exec", "deployment/katib-mysql", "--", *client, "-e", ";".join(statements)
    ).stdout.split()


@pytest.fixture(scope="module")
def team(bare_cluster):
    """The namespace with Katib's experiments."""
    bare_cluster.apply(*katib.crds())
    bare_cluster.kubectl("wait", "--for=condition=Established", "--filename=-", documents=katib.crds())
    bare_cluster.new_namespace(HOME).apply(*katib.components())
    team = bare_cluster.new_namespace()
    katib.leave_experiment(team, "kept")
    katib.leave_experiment(team, "deleted")
    katib.leave_experiment(team, "continued", resumePolicy="LongRunning")
    katib.leave_experiment(team, "home-made", algorithm={"algorithmName": "annealing"})
    return team


@pytest.fixture(scope="module")
def database(team, node):
    home.kubectl("rollout", "status", "deployment/katib-mysql", f"--timeout={PATIENCE}s")
    sql(katib.TABLE, *map(katib.rows, ("kept", "deleted", "continued")))


def test_preflight_says_what_stands_in_the_way(cluster, team):
    with cluster.namespace() as other:
        katib.leave_experiment(other, "busy", states=("Created", "Running"), shards=2)
        cluster.apply(*katib.webhooks())
        done = tunery("preflight")
        report = json.loads(tunery("preflight", "--json").stdout)
        cluster.kubectl("delete", "--filename=-", documents=katib.webhooks())
        for each in other.items("experiments,trials"):
            other.patch(each["kind"], each["metadata"]["name"], {"metadata": {"finalizers": None}})
        other.delete("experiments", "--all")

    assert done.returncode == 1
    assert f"blocker: Experiment {other.name}/busy: has not ended" in done.stdout
    assert [each["subject"] for each in report["blockers"]] == [
        "Deployment kubeflow/katib-controller",
        "ValidatingWebhookConfiguration katib.kubeflow.org",
        "MutatingWebhookConfiguration katib.kubeflow.org",
        f"Experiment {other.name}/busy",
    ]
    warnings = {each["subject"].rpartition("/")[2]: each["message"] for each in report["warnings"]}
    assert warnings.keys() == {"busy", "home-made"}, warnings
    assert "spec.shards" in warnings["busy"]
    assert "suggestion.algorithms" in warnings["home-made"]


def test_neither_the_chart_nor_the_operator_starts_beside_katib(cluster, team, tmp_path):
    cluster.apply(*katib.webhooks())
    refused = Release(cluster, home).install({}, "--take-ownership", wait=False, check=False)
    assert "tunery preflight" in refused.stderr

    config = tmp_path / "config.yaml"
    config.write_text(json.dumps({"namespace": HOME, "dbManager": "127.0.0.1:1", "image": "tunery"}))
    done = tunery("serve", "controller", "--config", config, "--listen", "127.0.0.1:0", timeout=PATIENCE)
    assert done.returncode == 2
    assert "kubeflow/katib-controller" in done.stderr


def katibs_suggestion_pod(namespace):
    """As Katib makes it from the page's katib-config, with the role that it gives for early stopping."""
    config = yaml.safe_load(Template(block("Step one", "yaml")).substitute(IMAGES))["runtime"]
    probes = ({"port": 6789, "service": "manager.v1beta1.Suggestion"}, {"port": 6788})
    containers = [
        {"name": entry.pop("algorithmName"), **entry, "readinessProbe": {"grpc": probe, "periodSeconds": 1}}
        for entry, probe in zip((config["suggestions"][0], config["earlyStoppings"][0]), probes, strict=True)
    ]
    for each in containers:
        each["resources"]["requests"] = {"cpu": "50m", "memory": "10Mi"}
    namespace.kubectl("create", "role", "stopper", "--verb=*", "--resource=trials,trials/status")
    namespace.kubectl(
        "create", "rolebinding", "stopper", "--role=stopper", f"--serviceaccount={namespace.name}:default"
    )
    namespace.apply(
        {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "tpe"}, "spec": {"containers": containers}}
    )


def test_step_one_serves_katibs_controller_and_can_be_undone(team, database):
    katibs_suggestion_pod(team)
    follow_the_page("Step one")
    trial = katib.trial_name("kept", "0.25")
    point = pb.MetricLog(time_stamp="2025-03-01T10:00:05Z", metric=pb.Metric(name="loss", value="0.3"))
    with (
        home.port_forward("service/katib-db-manager", 6789) as address,
        grpc.insecure_channel(address) as channel,
    ):
        db_manager = stubs.DBManagerStub(channel)
        log = db_manager.GetObservationLog(pb.GetObservationLogRequest(trial_name=trial)).observation_log
        assert [each.metric.value for each in log.metric_logs] == katib.LOSSES["0.25"]
        db_manager.ReportObservationLog(
            pb.ReportObservationLogRequest(trial_name="new", observation_log={"metric_logs": [point]})
        )

    team.wait_for("pod", "tpe", "Ready")
    x = {"name": "x", "parameter_type": pb.DOUBLE, "feasible_space": {"min": "0", "max": "1"}}
    spec = {
        "algorithm": {"algorithm_name": "tpe"},
        "objective": {"type": pb.MINIMIZE, "objective_metric_name": "loss"},
        "parameter_specs": {"parameters": [x]},
    }
    request = pb.GetSuggestionsRequest(
        experiment={"name": "a", "spec": spec}, current_request_number=3, total_request_number=3
    )
    with team.port_forward("pod/tpe", 6789) as address, grpc.insecure_channel(address) as channel:
        assert len(stubs.SuggestionStub(channel).GetSuggestions(request).parameter_assignments) == 3

    team.apply({"apiVersion": katib.GROUP, "kind": "Trial", "metadata": {"name": "slow"}, "spec": {}})
    team.set_status("trial", "slow", {"conditions": [{"type": "Running", "status": "True"}]})
    with team.port_forward("pod/tpe", 6788) as address, grpc.insecure_channel(address) as channel:
        for _ in range(2):
            stubs.EarlyStoppingStub(channel).SetTrialStatus(pb.SetTrialStatusRequest(trial_name="slow"))
    assert [each["type"] for each in team.get("trial", "slow")["status"]["conditions"]] == [
        "Running",
        "EarlyStopped",
    ]
    team.delete("trial/slow", "pod/tpe", "--wait=false")

    follow_the_page("Undoing step one")
    assert home.get("service", "katib-db-manager")["spec"]["selector"] == {
        "katib.kubeflow.org/component": "db-manager"
    }
    assert sql(katib.rows("later"), "SELECT value FROM observation_logs WHERE trial_name = 'new'") == ["0.3"]


@pytest.fixture(scope="module")
def moved(cluster, team, database, tmp_path_factory):
    """Katib's objects by kind and name, as they were before step two."""
    cluster.apply(*katib.webhooks())
    backup = tmp_path_factory.mktemp("backup") / "katib.yaml"
    follow_the_page("Step one")
    follow_the_page("Step two", BACKUP=str(backup))
    return {
        (each["kind"], each["metadata"]["name"]): each for each in yaml.safe_load(backup.read_text())["items"]
    }


def test_finished_experiments_stay_readable_with_their_trials_and_points(team, moved):
    def read(*arguments):
        return json.loads(tunery(*arguments, "--kube", "-n", team.name, "--json", check=True).stdout)

    best = katib.trial_name("kept", "0.25")
    assert read("show", "kept")["status"]["currentOptimalTrial"]["bestTrialName"] == best
    assert len(read("trials", "kept")) == 2
    assert [point["value"] for point in read("metrics", best)] == katib.LOSSES["0.25"]


def test_katibs_experiment_is_deleted_with_its_finalizers_trials_and_points(team, moved):
    tunery("delete", "deleted", "--kube", "-n", team.name, check=True)
    assert not team.trials("deleted")
    assert sql("SELECT COUNT(*) FROM observation_logs WHERE trial_name LIKE 'deleted-%'") == ["0"]
    team.delete("experiment", "home-made")


def test_katibs_experiment_continues_when_its_budget_is_raised(team, moved):
    team.patch("experiment", "continued", {"spec": {"maxTrialCount": 3}})
    team.wait(lambda: team.get("experiment", "continued")["status"]["trialsSucceeded"] == 3, "a third trial")
    status = team.finished("continued")["status"]
    losses = [trial["status"]["observation"]["metrics"][0]["min"] for trial in team.trials("continued")]
    assert len(losses) == 3
    assert status["currentOptimalTrial"]["observation"]["metrics"][0]["min"] == min(losses, key=float)


def test_the_way_back_leaves_katibs_objects_and_rows_as_they_were(cluster, team, moved, tmp_path):
    team.delete("experiment", "continued")
    manifests = [*katib.crds(), *katib.components(), *katib.webhooks()]
    (tmp_path / "katib.yaml").write_text("\n---\n".join(map(json.dumps, manifests)))
    (tmp_path / "kustomization.yaml").write_text("resources: [katib.yaml]")
    follow_the_page("The way back", KATIB=str(tmp_path))

    schema = cluster.get("crd", "experiments.kubeflow.org")["spec"]["versions"][0]["schema"]
    assert "properties" not in schema["openAPIV3Schema"]
    assert home.get("deployment", "katib-controller")["spec"]["replicas"] == 1
    assert home.get("service", "katib-db-manager")
    for (kind, name), before in moved.items():
        if name.startswith("kept"):
            after = team.get(kind, name)
            assert after["spec"] == before["spec"]
            assert not after["metadata"].get("finalizers")
            assert condition(after, "Succeeded") == condition(before, "Succeeded")
    assert sql("SELECT COUNT(*) FROM observation_logs WHERE trial_name LIKE 'kept-%'") == ["4"]
