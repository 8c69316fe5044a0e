"""Who may do what at a cluster's DB manager. tests/cluster/test_teams.py has it on a real cluster."""

from types import SimpleNamespace

import pytest

from tunery.backends.kubernetes.db_access import callers
from tunery.backends.kubernetes.db_access.callers import Callers
from tunery.backends.kubernetes.db_access.guard import NamespaceGuard
from tunery.backends.kubernetes.objects.ownership import ORIGIN, owner_among
from tunery.backends.kubernetes.objects.tokens import OPERATOR, Tokens, server_subject, workload_subject
from tunery.errors import Forbidden, TemporaryError
from tunery_proto import api_pb2, observations_pb2

TOKENS = Tokens(b"key")
TRIALS = {"a-1": "a", "a-2": "a", "b-1": "b"}
METHODS = {
    method.name: method
    for service in (
        api_pb2.DESCRIPTOR.services_by_name["DBManager"],
        *observations_pb2.DESCRIPTOR.services_by_name.values(),
    )
    for method in service.methods
}
READS = {"GetObservationLog", "ReadPoints", "ReadFirstPage", "SummarizePoints", "SampleCurve"}
REPORTS = {"ReportObservationLog", "OpenStream", "AppendPoints", "AppendColumns"}


class Cluster:
    def __init__(self):
        self.pods, self.calls, self.is_down = {}, 0, False

    def run(self, namespace, address="10.0.0.1", labels=None, env=(), phase="Running", **spec):
        name = f"pod-{len(self.pods)}"
        self.pods[namespace, name] = {
            "metadata": {
                "namespace": namespace,
                "name": name,
                "labels": labels or {},
                "creationTimestamp": name,
            },
            "spec": {"containers": [{"env": list(env)}], **spec},
            "status": {"podIP": address, "phase": phase},
        }
        return self.pods[namespace, name]

    async def items(self, _resource, _namespace, fields):
        await self.find(None, "", "")
        return [pod for pod in self.pods.values() if fields == f"status.podIP={pod['status']['podIP']}"]

    async def find(self, _resource, *key):
        self.calls += 1
        if self.is_down:
            raise TemporaryError("the API is down")
        return self.pods.get(key)

    async def in_namespace(self, namespace, name):
        return TRIALS.get(name) == namespace

    def has_namesake_in(self, namespace, _name):
        return namespace == "copy"


@pytest.fixture
def cluster(monkeypatch):
    monkeypatch.setattr(callers, "_PAUSES", (0,))
    monkeypatch.setattr(callers, "_ADDRESS_SECONDS", 0)
    cluster = Cluster()
    cluster.guard = NamespaceGuard(Callers(cluster, TOKENS, "home", []), cluster)
    return cluster


async def allowed(cluster, trial="a-1", peer="ipv4:10.0.0.1:5000", token=None):
    metadata = [("authorization", f"Bearer {token}")] if token else []
    context = SimpleNamespace(peer=lambda: peer, invocation_metadata=lambda: metadata)
    request = SimpleNamespace(trial_name=trial, stream=SimpleNamespace(trial_name=trial))
    names = set()
    for name in METHODS:
        try:
            await cluster.guard(f"/service/{name}", request, context)
            names.add(name)
        except Forbidden:
            pass
    return names


@pytest.mark.parametrize(
    ("namespace", "pod", "expected"),
    [
        ("a", {}, READS),
        ("a", {"labels": {"katib.kubeflow.org/trial": "a-1"}}, READS | REPORTS),
        ("a", {"env": [{"name": "KATIB_TRIAL_NAME", "value": "a-1"}]}, READS | REPORTS),
        ("a", {"labels": {"katib.kubeflow.org/trial": "a-2"}}, READS),
        ("a", {"hostNetwork": True}, set()),
        ("a", {"phase": "Succeeded"}, set()),
        ("b", {"labels": {"katib.kubeflow.org/trial": "a-1"}}, set()),
        ("b", {"labels": {"katib.kubeflow.org/component": "controller"}}, set()),
        ("home", {"labels": {"katib.kubeflow.org/component": "controller"}}, set(METHODS)),
        ("home", {}, set()),
    ],
)
async def test_a_call_without_a_token_has_the_rights_of_its_pod(cluster, namespace, pod, expected):
    cluster.run(namespace, **pod)
    assert await allowed(cluster) == expected


@pytest.mark.parametrize(
    ("token", "expected"),
    [
        (TOKENS.sign(OPERATOR), set(METHODS)),
        (TOKENS.sign(workload_subject("a", "a-1")), READS | REPORTS),
        (TOKENS.sign(workload_subject("a")), READS),
        (TOKENS.sign(workload_subject("b", "a-1")), set()),
        (TOKENS.sign(server_subject("search.a.svc")), set()),
        (Tokens(b"other").sign(OPERATOR), set()),
        ("operator:é", set()),
    ],
)
async def test_from_an_address_that_is_no_pods_the_token_decides(cluster, token, expected):
    assert await allowed(cluster, token=token) == expected


async def test_a_copy_of_a_trial_reads_as_one_without_points(cluster):
    cluster.run("copy")
    request = api_pb2.GetObservationLogRequest(trial_name="a-1")
    context = SimpleNamespace(peer=lambda: "ipv4:10.0.0.1:1", invocation_metadata=list)
    await cluster.guard("/service/GetObservationLog", request, context)
    assert request.trial_name not in TRIALS


async def test_a_trials_token_is_of_no_use_in_another_teams_pod(cluster):
    cluster.run("b")
    assert await allowed(cluster, token=TOKENS.sign(workload_subject("a", "a-1"))) == set()


@pytest.mark.parametrize(
    ("peer", "expected"),
    [
        ("ipv4:127.0.0.1:1", set(METHODS)),
        ("ipv6:%5B::1%5D:1", set(METHODS)),
        ("ipv4:127.0.0.6:1", set()),
        ("ipv6:%5Bfd00::5%5D:1", READS),
    ],
)
async def test_only_a_port_forward_is_an_administrator(cluster, peer, expected):
    cluster.run("a", "fd00::5")
    assert await allowed(cluster, peer=peer) == expected


async def test_an_address_that_passes_to_another_teams_pod_loses_its_rights(cluster):
    first = cluster.run("a")
    assert await allowed(cluster) == READS
    first["status"]["phase"] = "Succeeded"
    cluster.run("b")
    assert await allowed(cluster, peer="ipv4:10.0.0.1:5001") == set()


async def test_a_connection_is_traced_once_and_outlives_an_outage_of_the_api(cluster):
    cluster.run("a", labels={"katib.kubeflow.org/trial": "a-1"})
    await allowed(cluster)
    assert cluster.calls == 1
    cluster.is_down = True
    assert await allowed(cluster) == READS | REPORTS
    with pytest.raises(TemporaryError, match="cannot tell who is calling"):
        await allowed(cluster, peer="ipv4:10.0.0.2:1")


@pytest.mark.parametrize(
    ("namesakes", "owner"),
    [
        ([("copy", "a", 1), ("a", "a", 2)], "a"),
        ([("copy", "a", 1)], None),
        ([("a", None, 1), ("copy", None, 2)], "a"),
        ([("copy", None, 1), ("a", "a", 2)], "a"),
    ],
)
def test_points_belong_to_the_trial_that_is_where_it_was_made(namesakes, owner):
    found = owner_among(
        {
            "metadata": {
                "namespace": at,
                "annotations": {ORIGIN: origin} if origin else {},
                "creationTimestamp": time,
            }
        }
        for at, origin, time in namesakes
    )
    assert (found and found["metadata"]["namespace"]) == owner
