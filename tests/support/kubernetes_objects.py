"""Objects as the API server would hold them, for tests that need no cluster."""

from tests.support.cluster_manifests import experiment
from tunery.backends.kubernetes.objects.pods import Pod, trim_pod
from tunery.backends.kubernetes.operator.config import OperatorConfig
from tunery.spec.model.document import Metadata
from tunery.spec.model.parse import parse_experiment
from tunery.spec.model.trial import EXPERIMENT_LABEL, Trial
from tunery.spec.template.render import render_trial_spec

TIME = "2030-01-01T00:00:00Z"
RUNNING = {"running": {"startedAt": TIME}}


def config(**fields):
    return OperatorConfig.model_validate(
        {"namespace": "home", "dbManager": "db:1", "image": "tunery:1"} | fields
    )


def stored(manifest=None, **metadata):
    manifest = manifest or experiment()
    given = {"namespace": "ns", "uid": "e-1", "generation": 1, "resourceVersion": "1"}
    return manifest | {"metadata": manifest["metadata"] | given | metadata}


def experiment_and_trial(manifest, value="0.5", **metadata):
    parsed = parse_experiment(stored(manifest, **metadata))
    labels = parsed.metadata.labels | {EXPERIMENT_LABEL: parsed.metadata.name}
    trial_metadata = Metadata(name="trial", namespace="ns", uid="t-1", labels=labels)
    return parsed, Trial(metadata=trial_metadata, spec=render_trial_spec(parsed, "trial", {"x": value}))


def exited(code, **details):
    return {"terminated": {"exitCode": code, "finishedAt": TIME, **details}}


def pod(name="pod", phase="Running", states=None, *, metadata=None, spec=None, **status):
    """`states` gives each container's state by its name."""
    states = states or {"main": RUNNING}
    statuses = [{"name": key, "state": state, "containerID": f"c://{key}"} for key, state in states.items()]
    found = {
        "metadata": {"name": name, "namespace": "ns", "uid": name, "creationTimestamp": TIME}
        | (metadata or {}),
        "spec": {"restartPolicy": "Never", "containers": [{"name": key} for key in states]} | (spec or {}),
        "status": {"phase": phase, "containerStatuses": statuses, **status},
    }
    return Pod(trim_pod(found))
