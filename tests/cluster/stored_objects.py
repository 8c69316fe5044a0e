"""Has the installed release leave experiments half finished, and keeps their objects for later versions.

Usage, on the test cluster: python -m tests.cluster.stored_objects SCRIPT > objects.json
SCRIPT calls `tune(kube=True)`, as the one beside the last release's objects does.
"""

import json
import subprocess
import sys

from tests.support.cluster import PYTHON_IMAGE, Cluster
from tests.support.cluster_manifests import experiment
from tests.support.cluster_release import HOME, RESTRICTED, Release, install_crds
from tests.support.cluster_trials import FOREVER, FROM_FILE, METRICS_FILE, container, job

KINDS = "configmaps,experiments,suggestions,trials,jobs,deployments,services"
_GRID = {
    "parameters": [{"name": "x", "parameterType": "int", "feasibleSpace": {"min": "1", "max": "4"}}],
    "algorithm": {"algorithmName": "grid"},
    "maxTrialCount": 4,
    "parallelTrialCount": 1,
}
# Kubernetes gives a pod a variable for each Service that exists when it starts.
_HOLD = f'[ ${{trialParameters.x}} -le 2 ] || [ -n "$GATE_SERVICE_HOST" ] || {{ {FOREVER}; }}'
_REPORT = "echo loss=${trialParameters.x}"


def manifests():
    yield experiment("ordinary", f"{_REPORT}; {_HOLD}", **_GRID)
    workload = job(container(f"{_REPORT} >> {METRICS_FILE}; {_HOLD}"))
    data = {"job": json.dumps(workload)}
    yield {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "templates"}, "data": data}
    template = {"configMap": {"configMapName": "templates", "templatePath": "job"}, "retain": True}
    yield experiment("templated", trialTemplate=template, metricsCollectorSpec=FROM_FILE, **_GRID)


def is_half_finished(namespace):
    statuses = [each.get("status", {}) for each in namespace.items("experiments")]
    counts = [(each.get("trialsSucceeded"), each.get("trialsRunning")) for each in statuses]
    running = namespace.items("pods", "katib.kubeflow.org/trial", "--field-selector=status.phase=Running")
    return counts == [(2, 1)] * 3 and len(running) == 3


def write(script):
    cluster = Cluster()
    install_crds(cluster)
    release = Release(cluster, cluster.new_namespace(HOME, RESTRICTED))
    cluster.provide_volume(release.namespace, "data-tunery-mysql-0")
    release.install()
    namespace = cluster.new_namespace("upgraded")
    namespace.apply(*manifests())
    with subprocess.Popen([sys.executable, script, namespace.name, PYTHON_IMAGE]) as caller:
        try:
            namespace.wait(lambda: is_half_finished(namespace), "each third trial to run")
        finally:
            caller.kill()
    release.scale("controller", 0)
    found = [each for each in namespace.items(KINDS) if each["metadata"]["name"] != "kube-root-ca.crt"]
    print(json.dumps(found, indent=1))


if __name__ == "__main__":
    write(sys.argv[1])
