"""What administrators and other teams do to an install while an experiment runs."""

import uuid

from tests.chaos.cluster_round import NAME
from tests.support.cluster import BUSYBOX_IMAGE
from tests.support.cluster_manifests import experiment as small_experiment
from tests.support.cluster_tenants import (
    call_from,
    create_objects,
    lose_objects,
    points,
    run_plain_pod,
    saved_objects,
)


def upgrade(experiment):
    """It replaces the operators and the DB manager."""
    restart = {"podAnnotations": {"upgrade": uuid.uuid4().hex}}
    experiment.release.install({"controller": restart | {"replicas": 2}, "dbManager": restart}, wait=False)


def copy(experiment):
    """The running experiment is restored in another namespace, and deleted there."""
    objects = experiment.namespace.items("experiments,trials")
    objects[0]["spec"]["desiredState"] = "Stopped"
    with experiment.release.cluster.namespace() as other:
        create_objects(other, objects)
        experiment.wait(lambda: other.get("experiment", NAME).get("status", {}).get("completionTime"))
        other.delete("experiment", NAME, "--wait=false")


def restore(experiment):
    """Another team loses an experiment's objects, and restores them."""
    with experiment.release.cluster.namespace() as other:
        other.apply(small_experiment(maxTrialCount=1))
        best = other.finished("search")["status"]["currentOptimalTrial"]
        saved = saved_objects(other)
        lose_objects(other, saved)
        create_objects(other, saved)
        assert other.finished("search")["status"]["currentOptimalTrial"] == best
        value = best["result"]["metrics"][0]["value"]
        other.wait(lambda: points(other, best["bestTrialName"]) == [value], "the restored trial's point")


def intrude(experiment):
    """Another team poses as Katib's controller, and tries every call on the newest trial."""
    release, trial = experiment.release, experiment.namespace.trials(NAME)[-1]["metadata"]["name"]
    with release.cluster.namespace() as other:
        run_plain_pod(other)
        other.kubectl("create", "deployment", "katib-controller", f"--image={BUSYBOX_IMAGE}-absent")
        labels = ("katib.kubeflow.org/component=controller", f"katib.kubeflow.org/trial={trial}")
        other.kubectl("label", "deployment/katib-controller", labels[0])
        other.kubectl("label", "pod/plain", *labels)
        other.wait_for("pod", "plain", "Ready")
        suggestion = f"{NAME}-{experiment.algorithm}.{experiment.namespace.name}:6789"
        calls = [(release.db_manager, kind, trial) for kind in ("read", "report", "open", "delete", "purge")]
        codes = call_from(other, *calls, (suggestion, "suggest", ""))
        assert set(codes) <= {"PERMISSION_DENIED", "UNAVAILABLE"}, codes


EVENTS = {
    "upgrade release": upgrade,
    "copy experiment": copy,
    "restore experiment": restore,
    "intrude tenant": intrude,
}
