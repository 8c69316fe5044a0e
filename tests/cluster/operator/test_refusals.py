"""What the operator refuses. It runs here as a process, and no pod has to."""

import json
import urllib.request

import pytest

from tests.support.cluster import condition
from tests.support.cluster_manifests import experiment
from tests.support.cluster_trials import container, job, one_trial, waiting
from tests.support.operator_process import operator
from tests.support.stand_in_operator import replicas, workload
from tunery.backends.kubernetes.objects.parsing import ADMISSION, accepted


@pytest.fixture(scope="module")
def home(cluster, crds):
    with cluster.namespace() as namespace:
        yield namespace


@pytest.fixture(scope="module")
def watched(cluster, home, tmp_path_factory):
    with (
        cluster.namespace() as namespace,
        operator(tmp_path_factory.mktemp("operator"), home, namespace) as process,
    ):
        namespace.operator = process
        yield namespace
        namespace.delete("experiments,trials", "--all")


def failure(namespace, manifest):
    namespace.apply(manifest)
    return condition(namespace.finished(manifest["metadata"]["name"], "Failed"), "Failed")["message"]


def from_config_map(name, namespace):
    source = {"configMapName": "template", "configMapNamespace": namespace, "templatePath": "job"}
    return experiment(name, trialTemplate={"configMap": source})


@pytest.mark.parametrize(
    ("name", "master"), [("empty", {}), ("no-containers", {"template": {"spec": {"containers": []}}})]
)
def test_a_replica_without_containers_is_refused_before_anything_is_created(watched, name, master):
    roles = {"Master": master, "Worker": replicas("true")}
    message = failure(watched, one_trial(name, workload("PyTorchJob", pytorchReplicaSpecs=roles)))
    assert "spec.trialTemplate.trialSpec.spec.pytorchReplicaSpecs.Master" in message
    assert not watched.items(
        "trials,suggestions,deployments,services", f"katib.kubeflow.org/experiment={name}"
    )


def test_a_kind_that_is_not_listed_is_refused(watched):
    message = failure(
        watched, one_trial("unlisted", workload("TFJob", tfReplicaSpecs={"Chief": replicas("true")}))
    )
    assert "does not create TFJob.kubeflow.org; use one of Job.batch, PyTorchJob.kubeflow.org" in message


def test_a_template_from_a_third_namespace_is_refused(watched):
    assert "configMap.configMapNamespace" in failure(watched, from_config_map("third", "default"))


def test_an_unlabelled_config_map_of_the_operators_is_not_read(watched, home):
    data = {"job": json.dumps(job(container("true")))}
    home.apply({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "template"}, "data": data})
    watched.apply(from_config_map("private", home.name))
    assert "katib.kubeflow.org/component=trial-templates" in waiting(watched, "private", "TemplateMissing")


def test_a_misspelt_field_of_the_suggestion_pod_is_named(watched):
    template = {"podTemplate": {"spec": {"tolerance": []}}}
    message = failure(watched, experiment("misspelt-pod", suggestion=template))
    assert message.startswith("spec.suggestion.podTemplate.spec.tolerance: cannot be set")


def test_an_unreadable_experiment_fails_with_the_fields_path_and_starts_once_fixed(watched):
    assert "spec.maxTrailCount" in failure(watched, experiment("fixed", maxTrailCount=3))
    watched.apply(experiment("fixed"))
    watched.wait(lambda: watched.get("deployment", "fixed-random"), "its suggestion Deployment")
    assert not condition(watched.get("experiment", "fixed"), "Failed")


def test_warnings_become_events(watched):
    strategies = [{"name": "recall", "value": "max"}]
    objective = {"type": "minimize", "objectiveMetricName": "loss", "metricStrategies": strategies}
    watched.apply(experiment("stray", objective=objective))

    def warnings():
        events = watched.items("events", "", "--field-selector=involvedObject.name=stray")
        return [each["message"] for each in events if each["reason"] == "ManifestWarning"]

    [warning] = watched.wait(warnings, "its warning")
    assert warning.startswith("spec.objective.metricStrategies[0].name: recall is not collected")


def test_what_an_earlier_release_accepted_is_not_checked_again(watched):
    manifest = from_config_map("accepted", watched.name)
    strategies = [{"name": "loss", "value": each} for each in ("min", "latest")]
    manifest["spec"]["objective"]["metricStrategies"] = strategies
    watched.apply(manifest)
    waiting(watched, "accepted", "TemplateMissing")
    record = {ADMISSION: accepted(watched.get("experiment", "accepted"))}
    watched.patch("experiment", "accepted", {"metadata": {"annotations": record}})

    data = {"job": json.dumps(job(container("true")))}
    watched.apply({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "template"}, "data": data})
    watched.wait(lambda: watched.get("deployment", "accepted-random"), "its suggestion Deployment")
    assert "two strategies" in failure(watched, manifest | {"metadata": {"name": "submitted-now"}})


def test_an_unreadable_trial_fails_and_can_be_deleted(watched):
    failure(watched, experiment("parent", maxTrailCount=3))
    metadata = {
        "name": "odd",
        "labels": {"katib.kubeflow.org/experiment": "parent"},
        "finalizers": ["clean-metrics-in-db"],
    }
    objective = {"type": "minimize", "objectiveMetricName": "loss"}
    spec = {"objective": objective, "runSpec": job(container("true")), "surplus": 1}
    watched.apply({"apiVersion": "kubeflow.org/v1beta1", "kind": "Trial", "metadata": metadata, "spec": spec})
    assert "spec.surplus" in condition(watched.wait_for("trial", "odd", "Failed"), "Failed")["message"]
    watched.delete("trial", "odd")


def test_a_namespace_that_is_not_watched_is_left_alone(watched, namespace):
    namespace.apply(experiment(maxTrailCount=3))
    failure(watched, experiment("later", maxTrailCount=3))
    assert "status" not in namespace.get("experiment", "search")


def test_a_working_operator_is_healthy_and_ready(watched):
    failure(watched, experiment("proof", maxTrailCount=3))
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    for path in ("healthz", "readyz"):
        assert direct.open(f"http://{watched.operator.address}/{path}").read() == b"ok\n"
