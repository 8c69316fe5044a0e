"""The cluster tests leave alone a cluster that someone uses."""

import subprocess
import sys

from tests.support.cluster import OURS
from tests.support.cluster_manifests import experiment
from tests.support.outside import ROOT


def run_a_cluster_test():
    command = [sys.executable, "-m", "pytest", "-p", "no:cacheprovider", "tests/cluster/test_crds.py"]
    return subprocess.run(command, cwd=ROOT, capture_output=True, text=True)


def test_crds_and_experiments_that_the_tests_did_not_make_stop_them(cluster, crds, namespace):
    namespace.apply(experiment("precious"))
    disowned = ("crd/trials.kubeflow.org", f"namespace/{namespace.name}")
    cluster.kubectl("label", *disowned, f"{OURS}-")
    try:
        done = run_a_cluster_test()
    finally:
        cluster.kubectl("label", *disowned, f"{OURS}=true")

    assert done.returncode == 2
    assert "the CRD trials.kubeflow.org" in done.stdout
    assert f"the Experiment {namespace.name}/precious" in done.stdout
    assert namespace.get("experiment", "precious")
