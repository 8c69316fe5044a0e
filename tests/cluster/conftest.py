"""Fixtures for tests on a real cluster: the one that KUBECONFIG names.

The tests run one at a time, in four groups, since a cluster has room for one set of Katib's CRDs: those that
need no release, those that share one, one that ends it, and those that start from a bare cluster.
"""

import os
from pathlib import Path

import pytest

from tests.support.cluster import Cluster, Namespace
from tests.support.cluster_release import (
    HOME,
    RESTRICTED,
    Release,
    clear,
    install_crds,
    remove_finalizers,
    strangers,
)

HERE = Path(__file__).parent
GROUPS = ("release", "last_release", "bare_cluster")
NO_NODE = "the cluster has no node that runs pods"


def pytest_configure(config):
    config.addinivalue_line("markers", "node: needs pods that really run; skipped on a bare control plane")


def pytest_ignore_collect(config):
    """A bare `pytest` must not change whichever cluster a developer happens to be pointed at."""
    named = (Path(config.invocation_params.dir, each.partition("::")[0]).resolve() for each in config.args)
    return None if any(path.is_relative_to(HERE.resolve()) for path in named) else True


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(items):
    def group(item):
        return max((place for place, name in enumerate(GROUPS) if name in item.fixturenames), default=-1)

    items.sort(key=group)
    for item in items:
        if item.path.is_relative_to(HERE) and not item.get_closest_marker("timeout"):
            # A test's time includes that of the fixtures that it is the first to need.
            item.add_marker(pytest.mark.timeout(1200))


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    report = yield
    if report.failed and report.when == "call":
        for name, value in item.funcargs.items():
            if isinstance(value, Namespace):
                report.sections.append((f"{name} {value.name}", value.describe()))
            elif isinstance(value, Release):
                report.sections.append(("the controller's log", value.log()))
    return report


@pytest.fixture(scope="session")
def cluster():
    """With TUNERY_TEST_KEEP set, the release stays for the next run."""
    if not os.environ.get("KUBECONFIG"):
        pytest.exit("set KUBECONFIG to a cluster that the tests may change: see tools/testcluster", 2)
    cluster = Cluster()
    if found := strangers(cluster):
        pytest.exit(
            f"this cluster is in use, and the tests would replace or delete {', '.join(found[:6])}. "
            "Nothing was changed: point KUBECONFIG at a cluster without Katib or Tunery",
            2,
        )
    yield cluster
    if not os.environ.get("TUNERY_TEST_KEEP"):
        clear(cluster)


@pytest.fixture(scope="session")
def node(cluster):
    if not cluster.has_node:
        pytest.skip(NO_NODE)


@pytest.fixture(autouse=True)
def _needs_of_markers(request, cluster):
    if request.node.get_closest_marker("node"):
        request.getfixturevalue("node")


@pytest.fixture(scope="session")
def crds(cluster):
    """The CRDs alone. No operator runs before the first test that needs the release."""
    install_crds(cluster)


@pytest.fixture(scope="session")
def release(cluster, node, crds):
    """The chart with its usual values, in a namespace that admits only restricted pods."""
    # What earlier tests' own operators held would keep its namespace terminating, at the cost of half a core.
    remove_finalizers(cluster)
    release = Release(cluster, cluster.new_namespace(HOME, RESTRICTED))
    cluster.provide_volume(release.namespace, "data-tunery-mysql-0")
    done = release.install(check=False)
    assert not done.returncode, f"{done.stderr}\n{release.namespace.describe()}\n{release.log()}"
    return release


@pytest.fixture
def last_release(release):
    """For a test that leaves the release unusable."""
    return release


@pytest.fixture(scope="module")
def bare_cluster(cluster):
    """The cluster with no release and no CRDs."""
    clear(cluster)
    yield cluster
    clear(cluster)


@pytest.fixture
def namespace(cluster):
    with cluster.namespace() as namespace:
        yield namespace
