"""Writing workloads for the operator's tests, and looking at what became of their trials."""

import grpc

from tests.support.cluster import BUSYBOX_IMAGE, condition
from tests.support.cluster_manifests import experiment
from tunery_proto import api_pb2
from tunery_proto.api_pb2_grpc import DBManagerStub

METRICS_FILE = "/var/log/katib/metrics.log"
FROM_FILE = {"collector": {"kind": "File"}}
FOREVER = "trap 'exit 143' TERM; while :; do sleep 1; done"


def gate(name="go"):
    """Shell that waits until the test calls `open_gate`."""
    return f"trap 'exit 143' TERM; until [ -e /tmp/{name} ]; do sleep 0.5; done"


def container(script, name="main", **fields):
    return {"name": name, "image": BUSYBOX_IMAGE, "command": ["sh", "-c", script], **fields}


def job(*containers, pod=None, **spec):
    pod_spec = {"restartPolicy": "Never", "containers": list(containers), **(pod or {})}
    spec = {"backoffLimit": 0, "template": {"spec": pod_spec}, **spec}
    return {"apiVersion": "batch/v1", "kind": "Job", "spec": spec}


def one_trial(name, workload, template=None, **spec):
    """An experiment that runs this workload once. Its primary container is `main`."""
    trial_template = {"trialSpec": workload, "primaryContainerName": "main", **(template or {})}
    return experiment(name, **{"trialTemplate": trial_template, "maxTrialCount": 1, **spec})


def ended_trial(namespace, name):
    """The only trial of an experiment, once it has ended."""
    (trial,) = namespace.wait(
        lambda: [each for each in namespace.trials(name) if each.get("status", {}).get("completionTime")],
        f"the trial of {name} to end",
    )
    return trial


def outcome(found):
    """The current condition's type, and its message with a failed trial's last output."""
    last = found["status"]["conditions"][-1]
    return last["type"], "\n".join(filter(None, (last["message"], found["status"].get("lastOutput"))))


def observed(trial, metric="loss"):
    assert condition(trial, "Succeeded") or condition(trial, "EarlyStopped"), trial["status"]
    return next(each for each in trial["status"]["observation"]["metrics"] if each["name"] == metric)


def assigned(trial, parameter="x"):
    return next(each["value"] for each in trial["spec"]["parameterAssignments"] if each["name"] == parameter)


def waiting(namespace, name, reason):
    """The message of the experiment's Waiting condition, once it has this reason."""

    def reached():
        found = condition(namespace.get("experiment", name), "Waiting")
        return found and found["reason"] == reason and found["message"]

    return namespace.wait(reached, f"{name} to wait with the reason {reason}")


def running_pod(namespace, name):
    """A running pod of the experiment's trials."""
    selector = f"katib.kubeflow.org/experiment={name},katib.kubeflow.org/trial"
    running = "--field-selector=status.phase=Running"
    return namespace.wait(lambda: namespace.items("pods", selector, running), f"a pod of {name} to run")[0]


def trial_of(pod):
    return pod["metadata"]["labels"]["katib.kubeflow.org/trial"]


def open_gate(namespace, pod, name="go", container="main"):
    # The container may end before the command has returned.
    namespace.kubectl(
        "exec", pod["metadata"]["name"], "-c", container, "--", "touch", f"/tmp/{name}", check=False
    )


def stored_values(release, trial_name, metric="loss"):
    request = api_pb2.GetObservationLogRequest(trial_name=trial_name, metric_name=metric)
    with (
        release.namespace.port_forward("service/tunery-db-manager", 6789) as address,
        grpc.insecure_channel(address, [("grpc.enable_http_proxy", 0)]) as channel,
    ):
        log = DBManagerStub(channel).GetObservationLog(request, timeout=60).observation_log
    return [each.metric.value for each in log.metric_logs]
