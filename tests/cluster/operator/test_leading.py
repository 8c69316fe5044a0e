"""Who may act, and how it learns of changes. No pod has to run."""

import asyncio

import pytest

from tests.support.cluster_trials import container
from tests.support.operator_process import operator
from tests.support.waiting import eventually, wait_until
from tunery.backends.kubernetes.api.election import LEASE_NAME, Election, Timing
from tunery.backends.kubernetes.api.http import connect
from tunery.backends.kubernetes.api.informer import Informer
from tunery.backends.kubernetes.api.resources import LEASES, SUGGESTIONS
from tunery.errors import TemporaryError

PATIENT = Timing(duration=600, renew_deadline=300, retry=0.05)


@pytest.fixture
async def api(cluster):
    async with connect() as api:
        yield api


class Candidate:
    def __init__(self, api, namespace, timing=PATIENT):
        self.is_working = False
        self.election = Election(api, namespace.name, timing)
        self.task = asyncio.create_task(self.election.lead(self._work))

    async def _work(self):
        self.is_working = True
        try:
            await asyncio.Future()
        finally:
            self.is_working = False

    async def resign(self):
        self.task.cancel()
        await asyncio.wait([self.task])


async def test_one_leads_and_hands_over_at_once_when_it_stops(api, namespace):
    candidates = [Candidate(api, namespace) for _ in range(3)]
    for transitions in range(3):
        (leader,) = await eventually(lambda: [each for each in candidates if each.is_working], "a leader")
        assert (await api.get(LEASES, namespace.name, LEASE_NAME))["spec"]["leaseTransitions"] == transitions
        await leader.resign()


async def test_the_lease_of_a_dead_leader_is_taken_once_it_has_run_out(api, namespace):
    spec = {"holderIdentity": "dead", "leaseDurationSeconds": 1, "renewTime": "2999-01-01T00:00:00.000000Z"}
    await api.create(LEASES, {"metadata": {"name": LEASE_NAME, "namespace": namespace.name}, "spec": spec})
    candidate = Candidate(api, namespace)
    await eventually(lambda: candidate.is_working, "the takeover")
    assert candidate.election.last_led_at == "2999-01-01T00:00:00Z"
    await api.patch(LEASES, namespace.name, LEASE_NAME, {"spec": {"holderIdentity": "another"}})
    with pytest.raises(TemporaryError, match="another operator holds it"):
        await candidate.task
    assert not candidate.is_working


async def test_a_leader_that_cannot_renew_stops_working_at_its_deadline(api, namespace, monkeypatch):
    timing = Timing(duration=600, renew_deadline=3, retry=0.05)
    candidate = Candidate(api, namespace, timing)
    await eventually(lambda: candidate.is_working, "the election")
    monkeypatch.setattr(api, "request", lambda *_, **__: asyncio.Future())
    with pytest.raises(TemporaryError, match="lost the lease"):
        await candidate.task
    assert not candidate.is_working


async def test_a_watch_from_a_version_that_is_gone_lists_again(api, crds, namespace, monkeypatch):
    def suggestion(name):
        metadata = {"name": name, "namespace": namespace.name}
        return {
            "apiVersion": SUGGESTIONS.api_version,
            "kind": SUGGESTIONS.kind,
            "metadata": metadata,
            "spec": {},
        }

    real_watch = api.watch

    async def from_long_ago(resource, scope, _version, **selection):
        monkeypatch.setattr(api, "watch", real_watch)
        await api.delete(SUGGESTIONS, namespace.name, "old")
        await api.create(SUGGESTIONS, suggestion("new"))
        async for event in real_watch(resource, scope, "1", **selection):
            raise AssertionError(f"the API server still has version 1: {event}")
        yield

    await api.create(SUGGESTIONS, suggestion("old"))
    monkeypatch.setattr(api, "watch", from_long_ago)
    changes = []
    informer = Informer(
        api,
        SUGGESTIONS,
        [namespace.name],
        lambda before, after: changes.append(((after or before)["metadata"]["name"], bool(after))),
    )
    task = asyncio.create_task(informer.run())
    await eventually(lambda: len(changes) == 3 or task.done(), "the second list")
    task.cancel()
    assert changes == [("old", True), ("new", True), ("old", False)]


def test_the_operator_does_not_run_beside_katibs_controller(crds, namespace, tmp_path):
    labels = {"katib.kubeflow.org/component": "controller"}
    template = {
        "metadata": {"labels": labels},
        "spec": {"containers": [container("true")], "nodeSelector": {"no-such": "node"}},
    }
    katib = {
        "apiVersion": "apps/v1",
        "kind": "Deployment",
        "metadata": {"name": "katib-controller", "labels": labels},
        "spec": {"selector": {"matchLabels": labels}, "template": template},
    }
    try:
        namespace.apply(katib)
        with operator(tmp_path, namespace, namespace) as process:
            assert process.wait() == 2
        assert (
            f"Katib's controller is running (Deployment {namespace.name}/katib-controller)" in process.log()
        )

        namespace.patch("deployment", "katib-controller", {"spec": {"replicas": 0}})
        namespace.wait(lambda: not namespace.items("pods"), "Katib's pod to be gone")
        with operator(tmp_path, namespace, namespace) as process:
            wait_until(lambda: '"ready"' in process.log(), "the operator to start")
            namespace.patch("deployment", "katib-controller", {"spec": {"replicas": 1}})
            assert process.wait() == 2
    finally:
        namespace.delete("deployment", "katib-controller", "--cascade=foreground")
