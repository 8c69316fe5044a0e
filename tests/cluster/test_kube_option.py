"""The command line with --kube."""

import json
import os
import signal
import subprocess

import pytest

from tests.support.cluster import BUSYBOX_IMAGE, PATIENCE, TUNERY_IMAGE, condition
from tests.support.cluster_manifests import experiment
from tests.support.cluster_release import HOME
from tests.support.processes import TUNERY, tunery

TYPED = f"""
apiVersion: kubeflow.org/v1beta1
kind: Experiment
metadata: {{name: typed}}
spec:
  objective: {{type: minimize, objectiveMetricName: loss}}
  algorithm: {{algorithmName: grid}}
  maxTrialCount: 2
  parameters:
    - {{name: x, parameterType: categorical, feasibleSpace: {{list: [no, 010, 1.10]}}}}
  trialTemplate:
    retain: true
    image: {BUSYBOX_IMAGE}
    command: [sh, -c, "echo chose ${{trialParameters.x}}; seq 3000 -1 1 | sed s/^/loss=/; sleep 1"]
"""


@pytest.fixture(scope="module")
def home(cluster):
    with cluster.namespace() as namespace:
        yield namespace


@pytest.fixture(scope="module")
def manifest(tmp_path_factory):
    path = tmp_path_factory.mktemp("manifests") / "typed.yaml"
    path.write_text(TYPED)
    return path


def kube(namespace, *arguments, **options):
    """With nothing on PATH, so with no kubectl."""
    environment = {"KUBECONFIG": os.environ["KUBECONFIG"], "PATH": ""} | options.pop("env", {})
    return tunery(*arguments, "--kube", "--namespace", namespace.name, env=environment, **options)


def kube_json(namespace, *arguments):
    done = kube(namespace, *arguments, "--json")
    assert not done.returncode, done.stderr
    return json.loads(done.stdout)


def written(path, *documents):
    path.write_text("\n---\n".join(map(json.dumps, documents)))
    return path


@pytest.fixture(scope="module")
def first_run(release, home, manifest):
    return kube(home, "run", manifest, "--json")


@pytest.fixture(scope="module")
def trial(first_run, home):
    return kube_json(home, "trials", "typed")[0]


def test_a_faulty_experiment_does_not_hide_the_others(crds, namespace):
    namespace.apply(experiment("good"), experiment("misspelt", maxTrailCount=3))
    assert [each["metadata"]["name"] for each in kube_json(namespace, "list")] == ["good", "misspelt"]


def test_best_gives_the_winners_step_configuration_and_command_line(first_run, home):
    chosen = kube_json(home, "best", "typed")["x"]
    line = kube(home, "best", "typed", "--args").stdout

    assert chosen in ("no", "010", "1.10")
    assert "best_step 3000" in " ".join(kube(home, "best", "typed").stdout.split())
    assert subprocess.check_output(line, shell=True, text=True).startswith(f"chose {chosen}\n")


def test_what_cannot_run_is_refused_before_anything_is_created(crds, namespace, tmp_path):
    path = written(
        tmp_path / "a.yaml", experiment(trialTemplate={"command": ["train", "${trialParameters.x}"]})
    )
    assert "spec.trialTemplate.image" in kube(namespace, "run", path).stderr
    assert not namespace.items("experiments")

    path = written(tmp_path / "b.yaml", experiment())
    assert "no namespace nowhere" in tunery("run", path, "--kube", "-n", "nowhere").stderr
    assert "nowhere" in tunery("list", "--kube", "--context", "nowhere").stderr


def test_a_template_in_the_same_file_is_stored_inside_the_experiment(crds, namespace, tmp_path):
    container = {"name": "main", "image": BUSYBOX_IMAGE, "command": ["echo", "loss=${trialParameters.x}"]}
    pod = {"containers": [container], "restartPolicy": "Never"}
    job = {"apiVersion": "batch/v1", "kind": "Job", "spec": {"template": {"spec": pod}}}
    config_map = {
        "apiVersion": "v1",
        "kind": "ConfigMap",
        "metadata": {"name": "jobs"},
        "data": {"a": json.dumps(job)},
    }
    source = {"configMap": {"configMapName": "jobs", "templatePath": "a"}}
    path = written(tmp_path / "a.yaml", config_map, experiment(trialTemplate=source))

    for _ in range(2):
        assert kube_json(namespace, "run", path, "--detach")["spec"]["trialTemplate"]["trialSpec"] == job


def test_run_reports_each_trial_and_ends_with_the_experiment(first_run):
    assert first_run.returncode == 0, first_run.stderr
    assert json.loads(first_run.stdout)["status"]["trialsSucceeded"] == 2
    assert "[1/2]" in first_run.stderr
    assert "[2/2]" in first_run.stderr


def test_metrics_reaches_the_db_manager_through_the_api_server(home, trial):
    points = kube_json(home, "metrics", trial["metadata"]["name"])
    assert [point["value"] for point in points] == [str(n) for n in range(3000, 0, -1)]


def test_the_same_command_continues_with_a_larger_budget_and_refuses_another_search(
    first_run, home, manifest
):
    manifest.write_text(TYPED.replace("minimize", "maximize"))
    refused = kube(home, "run", manifest)
    assert refused.returncode == 2
    assert "direction: was minimize, now maximize" in refused.stderr

    manifest.write_text(TYPED.replace("maxTrialCount: 2", "maxTrialCount: 3"))
    assert "[3/3]" in kube(home, "run", manifest).stderr
    values = {each["spec"]["parameterAssignments"][0]["value"] for each in kube_json(home, "trials", "typed")}
    assert values == {"no", "010", "1.10"}


def test_a_fixed_manifest_restarts_an_experiment_that_was_refused(release, namespace, tmp_path):
    pod = {"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": "${trialParameters.x}"}}
    template = {"trialSpec": pod, "successCondition": "status", "failureCondition": "status.none"}
    failed = kube(namespace, "run", written(tmp_path / "a.yaml", experiment(trialTemplate=template)))
    assert failed.returncode == 1
    assert "does not create Deployment.apps" in failed.stdout + failed.stderr

    fixed = kube_json(namespace, "run", written(tmp_path / "a.yaml", experiment()), "--detach")
    assert not fixed["status"]["conditions"]
    assert "command" in namespace.get("experiment", "search")["spec"]["trialTemplate"]


def test_ctrl_c_leaves_it_running_and_the_other_commands_control_it(release, namespace, tmp_path):
    script = "trap 'exit 1' TERM; echo began with ${trialParameters.x}; sleep 3600 & wait"
    path = written(tmp_path / "a.yaml", experiment(script=script, maxTrialCount=1))
    where = ("--kube", "-n", namespace.name)
    with subprocess.Popen([*TUNERY, "run", path, *where], stderr=subprocess.PIPE, text=True) as run:
        try:
            (trial,) = namespace.wait(lambda: namespace.trials("search"), "a trial")
        finally:
            run.send_signal(signal.SIGINT)
        assert "search runs on" in run.stderr.read()
    assert run.returncode == 130

    with subprocess.Popen(
        [*TUNERY, "logs", "-f", trial["metadata"]["name"], *where], stdout=subprocess.PIPE
    ) as logs:
        try:
            assert logs.stdout.readline().startswith(b"began with 0.")
            for command, state in (("pause", "Paused"), ("resume", None), ("stop", "Stopped")):
                kube(namespace, command, "search", check=True)
                assert namespace.get("experiment", "search")["spec"].get("desiredState") == state
            assert condition(namespace.trials("search")[0], "Killed")
            assert logs.wait(PATIENCE) == 0
        finally:
            logs.kill()

    kube(namespace, "delete", "search", check=True)
    assert not namespace.items("experiments,trials,jobs")


def test_whoever_may_read_a_trial_reads_its_points(release, home, trial, tmp_path):
    home.kubectl(
        "create", "rolebinding", "viewer", "--clusterrole=view", f"--serviceaccount={home.name}:default"
    )
    config = json.loads(home.kubectl("config", "view", "--minify", "--flatten", "-o=json").stdout)
    config["users"][0]["user"] = {"token": home.kubectl("create", "token", "default").stdout.strip()}
    as_viewer = {"KUBECONFIG": str(written(tmp_path / "kubeconfig", config))}
    name = trial["metadata"]["name"]

    assert "chose" in home.wait(lambda: kube(home, "logs", name, env=as_viewer).stdout, "the role to hold")
    assert "loss" in kube(home, "metrics", name, env=as_viewer).stdout
    proxy = f"/api/v1/namespaces/{HOME}/services/https:tunery-db-manager:6791/proxy"
    by_name_alone = home.kubectl(
        "get", f"--raw={proxy}/namespaces/{home.name}/trials/{name}/points", check=False
    )
    assert "Forbidden" in by_name_alone.stderr

    home.kubectl(
        "run", "reader", f"--image={TUNERY_IMAGE}", "--restart=Never", "--", "metrics", name, "--kube"
    )
    home.wait(
        lambda: home.get("pod", "reader")["status"]["phase"] in ("Succeeded", "Failed"), "the pod to end"
    )
    assert home.kubectl("logs", "reader").stdout.count("loss") == 3000
