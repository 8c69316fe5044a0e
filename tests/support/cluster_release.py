"""The chart, installed; and keeping the tests to what is theirs."""

import json
import shutil
import tempfile
import uuid
from collections import Counter
from pathlib import Path

import yaml
from prometheus_client.parser import text_string_to_metric_families

from tests.support.cluster import OURS, PATIENCE, Namespace, helm, image, is_ours
from tests.support.outside import ROOT

CHART = ROOT / "charts" / "tunery"
PLURALS = ("experiments", "trials", "suggestions")
CRDS = tuple(f"{plural}.kubeflow.org" for plural in PLURALS)
HOME = "kubeflow"
"""Katib's client looks for the DB manager in this namespace."""
RESTRICTED = {"pod-security.kubernetes.io/enforce": "restricted"}


class Release:
    """The release `tunery`, with the images that were built for the tests."""

    def __init__(self, cluster, namespace):
        self.cluster = cluster
        self.namespace = namespace
        self.db_manager = f"tunery-db-manager.{namespace.name}:6789"
        # A release that an earlier run kept must not go on with that run's image.
        restart = {"podAnnotations": {"test-run": uuid.uuid4().hex}}
        self._values = {
            "image": {"repository": image("tunery"), "tag": "test"},
            "mysql": {"image": image("mysql:test")},
            "controller": restart,
            "dbManager": restart,
        }

    def install(self, values=None, *flags, wait=True, check=True):
        """Install or upgrade. With no values, it goes back to the usual ones."""
        if wait:
            flags += ("--wait", f"--timeout={2 * PATIENCE}s")
        with tempfile.NamedTemporaryFile("w") as usual:
            print(json.dumps(self._values), file=usual, flush=True)
            # Tests apply the CRDs and scale Deployments behind Helm's back.
            flags += (f"--values={usual.name}", "--values=-", "--force-conflicts")
            arguments = ("upgrade", "--install", "tunery", CHART, *self.namespace.flags, *flags)
            return helm(*arguments, documents=[values or {}], check=check)

    def uninstall(self):
        helm(
            "uninstall",
            "tunery",
            *self.namespace.flags,
            "--ignore-not-found",
            "--cascade=foreground",
            "--wait",
        )

    def pods(self, component):
        """Of `controller`, `db-manager` or `mysql`."""
        return self.namespace.items("pods", f"app.kubernetes.io/component={component}")

    def log(self, component="controller", lines=60):
        selector = f"--selector=app.kubernetes.io/component={component}"
        return self.namespace.kubectl("logs", selector, f"--tail={lines}", check=False).stdout

    def metrics(self, component):
        """Of its first pod, each name's samples added up."""
        pod = self.pods(component)[0]["metadata"]["name"]
        page = self.namespace.kubectl(
            "get", f"--raw=/api/v1/namespaces/{self.namespace.name}/pods/{pod}:8080/proxy/metrics"
        )
        totals = Counter()
        for family in text_string_to_metric_families(page.stdout):
            for sample in family.samples:
                totals[sample.name] += sample.value
        return totals

    def scale(self, component, replicas):
        """Returns once exactly that many pods are left, all ready."""
        self.namespace.patch("deployment", f"tunery-{component}", {"spec": {"replicas": replicas}})
        self.namespace.kubectl(
            "rollout", "status", f"deployment/tunery-{component}", f"--timeout={PATIENCE}s"
        )
        self.cluster.wait(lambda: len(self.pods(component)) == replicas, f"{replicas} pods of {component}")


def install_crds(cluster):
    """The chart's CRDs, marked so that the release in HOME takes them as its own."""
    crds = [yaml.safe_load(path.read_text()) for path in sorted((CHART / "files" / "crds").iterdir())]
    for crd in crds:
        crd["metadata"].setdefault("labels", {})["app.kubernetes.io/managed-by"] = "Helm"
        crd["metadata"]["annotations"] |= {
            "meta.helm.sh/release-name": "tunery",
            "meta.helm.sh/release-namespace": HOME,
        }
    cluster.own(*crds)
    cluster.kubectl("wait", "--for=condition=Established", *(f"crd/{name}" for name in CRDS))


def strangers(cluster):
    """What the tests would overwrite or delete, and did not make."""
    crds = [crd for name in CRDS if (crd := cluster.get("crd", name))]
    namespaces = {each["metadata"]["name"]: each for each in cluster.items("namespaces")}
    found = [f"the CRD {crd['metadata']['name']}" for crd in crds if not is_ours(crd)]
    if HOME in namespaces and not is_ours(namespaces[HOME]):
        found.append(f"the namespace {HOME}")
    for crd in crds:
        for each in cluster.items(crd["metadata"]["name"], "", "--all-namespaces"):
            namespace, name = each["metadata"]["namespace"], each["metadata"]["name"]
            if not is_ours(namespaces[namespace]):
                found.append(f"the {each['kind']} {namespace}/{name}")
    return found


def remove_finalizers(cluster):
    for name in CRDS:
        crd = cluster.get("crd", name)
        for each in cluster.items(name, "", "--all-namespaces") if crd else ():
            if each["metadata"].get("finalizers"):
                no_finalizers = {"metadata": {"finalizers": None}}
                Namespace(each["metadata"]["namespace"]).patch(
                    name, each["metadata"]["name"], no_finalizers, check=False
                )


def clear(cluster):
    """Remove all that the tests made, so that the cluster is as if Tunery had never been there."""
    namespaces = [Namespace(each["metadata"]["name"]) for each in cluster.items("namespaces", OURS)]
    cluster.delete("validatingwebhookconfigurations,mutatingwebhookconfigurations", f"--selector={OURS}")
    for namespace in namespaces:
        if namespace.name == HOME:
            helm("uninstall", "tunery", *namespace.flags, "--ignore-not-found", "--no-hooks")
        namespace.delete("deployments,statefulsets,jobs", "--all", "--wait=false")
        namespace.delete("pods", "--all", "--force", "--grace-period=0", "--wait=false")
    remove_finalizers(cluster)
    volumes = cluster.items("persistentvolumes", OURS)
    cluster.delete("namespaces,crds,persistentvolumes,clusterroles,clusterrolebindings", f"--selector={OURS}")
    for volume in volumes:
        folder = Path(volume["spec"].get("local", {}).get("path", ""))
        if folder.name.startswith("tunery-volume-"):
            shutil.rmtree(folder, ignore_errors=True)
