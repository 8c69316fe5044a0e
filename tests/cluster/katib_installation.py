"""A cluster as Katib 0.19 leaves it: its installation, its objects and its rows.

Katib's images are not needed: its controller and DB manager are pods that do nothing. MySQL is real.
"""

import json

from tests.support.cluster import BUSYBOX_IMAGE, OURS, image
from tests.support.cluster_release import HOME, PLURALS

GROUP = "kubeflow.org/v1beta1"
PASSWORD = "p@ss/word:1"
WHEN = "2025-03-01T10:00:00Z"
LOSSES = {"0.25": ["0.9", "0.25"], "0.75": ["0.95", "0.75"]}
"""The points of each trial, by its value of x."""

TABLE = """CREATE TABLE observation_logs (trial_name VARCHAR(255) NOT NULL, id INT AUTO_INCREMENT PRIMARY KEY,
time DATETIME(6), metric_name VARCHAR(255) NOT NULL, value TEXT NOT NULL)"""
OBJECTIVE = {
    "type": "minimize",
    "objectiveMetricName": "loss",
    "metricStrategies": [{"name": "loss", "value": "min"}],
}
JOB_CONDITIONS = {
    "successCondition": 'status.conditions.#(type=="Complete")#|#(status=="True")#',
    "failureCondition": 'status.conditions.#(type=="Failed")#|#(status=="True")#',
}


def _object(api_version, kind, name, namespace=None, labels=None, **fields):
    metadata = {"name": name, "labels": {OURS: "true"} | (labels or {})}
    return {
        "apiVersion": api_version,
        "kind": kind,
        "metadata": metadata | ({"namespace": namespace} if namespace else {}),
        **fields,
    }


def crds():
    version = {
        "name": "v1beta1",
        "served": True,
        "storage": True,
        "subresources": {"status": {}},
        "schema": {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}},
    }
    for plural in PLURALS:
        names = {"plural": plural, "kind": plural[:-1].title(), "categories": ["all", "kubeflow", "katib"]}
        spec = {"group": "kubeflow.org", "scope": "Namespaced", "names": names, "versions": [version]}
        yield _object(
            "apiextensions.k8s.io/v1", "CustomResourceDefinition", f"{plural}.kubeflow.org", spec=spec
        )


def _served(name, namespace, labels, port, container=None):
    idle = {"name": "idle", "image": BUSYBOX_IMAGE, "command": ["sleep", "86400"]}
    pod = {"containers": [container or idle], "terminationGracePeriodSeconds": 0}
    template = {"metadata": {"labels": labels}, "spec": pod}
    deployment = {"replicas": 1, "selector": {"matchLabels": labels}, "template": template}
    service = {"selector": labels, "ports": [{"name": "api", "port": port}]}
    return [
        _object("apps/v1", "Deployment", name, namespace, labels, spec=deployment),
        _object("v1", "Service", name, namespace, labels, spec=service),
    ]


def components():
    mysql = {
        "name": "mysql",
        "image": image("mysql:test"),
        "args": ["--datadir=/tmp/data", "--performance-schema=OFF"],
        "envFrom": [{"secretRef": {"name": "katib-mysql-secrets"}}],
        "env": [{"name": "MYSQL_DATABASE", "value": "katib"}],
        "securityContext": {"runAsUser": 999},
        "readinessProbe": {"tcpSocket": {"port": 3306}, "periodSeconds": 1},
    }
    yield _object("v1", "Secret", "katib-mysql-secrets", HOME, stringData={"MYSQL_ROOT_PASSWORD": PASSWORD})
    for name, port, container in (
        ("controller", 443, None),
        ("db-manager", 6789, None),
        ("mysql", 3306, mysql),
    ):
        yield from _served(f"katib-{name}", HOME, {"katib.kubeflow.org/component": name}, port, container)


def webhooks():
    for kind, name in (("Validating", "validator"), ("Mutating", "defaulter")):
        rule = {"apiGroups": ["kubeflow.org"], "apiVersions": ["v1beta1"], "resources": ["experiments"]}
        hook = {
            "name": f"{name}.experiment.katib.kubeflow.org",
            "clientConfig": {"service": {"name": "katib-controller", "namespace": HOME}},
            "rules": [rule | {"operations": ["CREATE", "UPDATE"]}],
            "admissionReviewVersions": ["v1"],
            "sideEffects": "None",
        }
        kind = f"{kind}WebhookConfiguration"
        yield _object("admissionregistration.k8s.io/v1", kind, "katib.kubeflow.org", webhooks=[hook])


def _conditions(kind, *states):
    """Each state but the first and the last has been left behind."""
    reasons = {("Experiment", "Succeeded"): "ExperimentMaxTrialsReached"}
    return [
        {
            "type": state,
            "status": str(state in (states[0], states[-1])),
            "reason": reasons.get((kind, state), f"{kind}{state}"),
            "message": f"{kind}: {state}",
            "lastUpdateTime": WHEN,
            "lastTransitionTime": WHEN,
        }
        for state in states
    ]


def _job(loss):
    container = {"name": "training", "image": BUSYBOX_IMAGE, "command": ["echo", f"loss={loss}"]}
    pod = {"containers": [container], "restartPolicy": "Never"}
    return {"apiVersion": "batch/v1", "kind": "Job", "spec": {"template": {"spec": pod}}}


def _store(namespace, document, status=None, owner=None, finalizer=None):
    kind, metadata = document["kind"], document["metadata"]
    if owner:
        reference = {
            "apiVersion": GROUP,
            "kind": owner["kind"],
            "controller": True,
            "blockOwnerDeletion": True,
        }
        metadata["ownerReferences"] = [reference | {key: owner["metadata"][key] for key in ("name", "uid")}]
    if finalizer:
        metadata["finalizers"] = [finalizer]
    stored = namespace.kubectl("create", "--filename=-", "-o=json", documents=[document]).stdout
    if status:
        namespace.set_status(kind, metadata["name"], status)
    return json.loads(stored)


def trial_name(experiment, x):
    return f"{experiment}-k4tib{x[2:]}x"


def _result(x):
    points = LOSSES[x]
    metric = {"name": "loss", "min": min(points), "max": max(points), "latest": points[-1]}
    return [{"name": "x", "value": x}], {"metrics": [metric]}


def leave_experiment(namespace, name, states=("Created", "Running", "Succeeded"), **fields):
    """An experiment of two trials, with all that Katib's webhook and controller write."""
    template = {
        "trialSpec": _job("${trialParameters.rate}"),
        "trialParameters": [{"name": "rate", "reference": "x"}],
        "primaryContainerName": "training",
        **JOB_CONDITIONS,
    }
    space = {"min": "0", "max": "1", "distribution": "uniform"}
    spec = {
        "objective": OBJECTIVE,
        "algorithm": {"algorithmName": "random"},
        "parameters": [{"name": "x", "parameterType": "double", "feasibleSpace": space}],
        "trialTemplate": template,
        "metricsCollectorSpec": {"collector": {"kind": "StdOut"}},
        "maxTrialCount": 2,
        "parallelTrialCount": 3,
        "resumePolicy": "Never",
        **fields,
    }
    names = [trial_name(name, x) for x in LOSSES]
    assignments, observation = _result("0.25")
    status = {
        "startTime": WHEN,
        "completionTime": WHEN,
        "conditions": _conditions("Experiment", *states),
        "currentOptimalTrial": {
            "bestTrialName": names[0],
            "parameterAssignments": assignments,
            "observation": observation,
        },
        "trials": 2,
        "trialsSucceeded": 2,
        "succeededTrialList": names,
    }
    experiment = _store(
        namespace,
        _object(GROUP, "Experiment", name, spec=spec),
        status,
        finalizer="update-prometheus-metrics",
    )
    for x in LOSSES:
        _leave_trial(namespace, experiment, x)
    _leave_suggestion(namespace, experiment)


def _leave_trial(namespace, experiment, x):
    owner = experiment["metadata"]["name"]
    name, (assignments, observation) = trial_name(owner, x), _result(x)
    spec = {
        "objective": OBJECTIVE,
        "parameterAssignments": assignments,
        "runSpec": _job(x) | {"metadata": {"name": name, "namespace": namespace.name}},
        "metricsCollector": {"collector": {"kind": "StdOut"}},
        "primaryContainerName": "training",
        **JOB_CONDITIONS,
    }
    conditions = _conditions("Trial", "Created", "Running", "Succeeded")
    status = {"startTime": WHEN, "completionTime": WHEN, "conditions": conditions, "observation": observation}
    trial = _object(GROUP, "Trial", name, labels={"katib.kubeflow.org/experiment": owner}, spec=spec)
    _store(namespace, trial, status, experiment, "clean-metrics-in-db")


def _leave_suggestion(namespace, experiment):
    name, spec = experiment["metadata"]["name"], experiment["spec"]
    given = [{"name": trial_name(name, x), "parameterAssignments": _result(x)[0]} for x in LOSSES]
    conditions = _conditions("Suggestion", "Created", "DeploymentReady", "Running", "Succeeded")
    status = {"startTime": WHEN, "suggestionCount": 2, "suggestions": given, "conditions": conditions}
    asked = {"algorithm": spec["algorithm"], "requests": 2, "resumePolicy": spec["resumePolicy"]}
    suggestion = _store(namespace, _object(GROUP, "Suggestion", name, spec=asked), status, experiment)
    if spec["resumePolicy"] == "LongRunning":
        service = f"{name}-{spec['algorithm']['algorithmName']}"
        labels = {f"katib.kubeflow.org/{key}": name for key in ("experiment", "suggestion")}
        for each in _served(
            service, namespace.name, labels | {"katib.kubeflow.org/deployment": service}, 6789
        ):
            _store(namespace, each, owner=suggestion)


def rows(experiment):
    """The statement with which Katib's DB manager stored the experiment's points."""
    values = [
        f"('{trial_name(experiment, x)}', '2025-03-01 10:00:0{second}', 'loss', '{loss}')"
        for x, losses in LOSSES.items()
        for second, loss in enumerate(losses)
    ]
    return f"INSERT INTO observation_logs (trial_name, time, metric_name, value) VALUES {', '.join(values)}"
