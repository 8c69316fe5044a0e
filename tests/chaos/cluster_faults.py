"""What can be done to an experiment on a cluster. Kubernetes does the repairs. It needs two operators."""

from tests.chaos.cluster_events import EVENTS
from tests.chaos.cluster_round import NAME
from tests.support.cluster import condition
from tests.support.cluster_trials import trial_of
from tunery.backends.kubernetes.api.election import LEASE_NAME

KINDS = (
    "delete leader-pod",
    "take leaders-lease",
    "delete suggestion-pod",
    "delete db-manager-pod",
    "delete database-pod",
    "delete trial-pod",
    "evict trial-pod",
    *EVENTS,
)
_COMPONENTS = {"db-manager-pod": "db-manager", "database-pod": "mysql"}


def inject(experiment, fault):
    """Whether it was done. It is not if the experiment is over before there is a victim."""
    verb, part = fault.kind.split()
    experiment.wait(seconds=fault.seconds)
    if fault.kind in EVENTS:
        if not experiment.wait(lambda: experiment.namespace.trials(NAME)):
            return False
        EVENTS[fault.kind](experiment)
        return True
    namespace, pods = experiment.wait(lambda: _victims(experiment, part)) or (None, None)
    if not pods:
        return False
    pod = pods[int(fault.pick * len(pods))]
    name = pod["metadata"]["name"]
    if part == "trial-pod":
        experiment.cuts[trial_of(pod)] += 1
    if verb == "take":
        _take_lease(namespace, pod)
    if verb == "evict":
        path = f"/api/v1/namespaces/{namespace.name}/pods/{name}/eviction"
        eviction = {"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": name}}
        done = namespace.kubectl("create", f"--raw={path}", "--filename=-", documents=[eviction], check=False)
    else:
        done = namespace.kubectl("delete", "pod", name, "--wait=false", check=False)
    if done.returncode:
        assert "NotFound" in done.stderr, done.stderr
        return inject(experiment, fault)
    return True


def _take_lease(namespace, leader):
    """The leader must find out by itself. Its pod is deleted afterwards, to spare the kubelet's backoff."""
    stranger = {"holderIdentity": "a-stranger", "leaseDurationSeconds": 6}
    namespace.patch("lease", LEASE_NAME, {"spec": stranger})

    def has_stepped_down():
        [before] = leader["status"]["containerStatuses"]
        [now] = namespace.get("pod", leader["metadata"]["name"])["status"]["containerStatuses"]
        return "running" not in now["state"] or now["restartCount"] > before["restartCount"]

    namespace.wait(has_stepped_down, "the leader to step down")


def _victims(experiment, part):
    """A namespace and its pods, if there are any."""
    release, namespace = experiment.release, experiment.release.namespace
    if part.startswith("leader"):
        holder = namespace.get("lease", LEASE_NAME)["spec"].get("holderIdentity", "")
        pods = [pod for pod in release.pods("controller") if holder.startswith(f"{pod['metadata']['name']}_")]
    elif part in _COMPONENTS:
        pods = [pod for pod in release.pods(_COMPONENTS[part]) if condition(pod, "Ready")]
    else:
        namespace = experiment.namespace
        label = "trial" if part == "trial-pod" else f"suggestion={NAME}"
        pods = namespace.items("pods", f"katib.kubeflow.org/{label}")
    live = [
        pod
        for pod in pods
        if pod["status"]["phase"] == "Running" and "deletionTimestamp" not in pod["metadata"]
    ]
    return live and (namespace, live)
