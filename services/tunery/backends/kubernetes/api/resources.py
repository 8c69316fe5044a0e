"""The kinds of object that Tunery handles, and the names by which it finds its own."""

from typing import Any, NamedTuple
from urllib.parse import quote

from tunery.spec.model.document import API_VERSION

Object = dict[str, Any]
"""An API object as plain JSON values."""


class Resource(NamedTuple):
    api_version: str
    kind: str
    plural: str

    def path(self, namespace: str | None = None, name: str = "", subresource: str = "") -> str:
        """With no namespace: all namespaces, or a kind that has none."""
        scope = ("namespaces", namespace) if namespace else ()
        parts = (quote(part, safe="") for part in (*scope, self.plural, name, subresource) if part)
        return "/".join((group_path(self.api_version), *parts))


def group_path(api_version: str) -> str:
    return f"/{'apis' if '/' in api_version else 'api'}/{quote(api_version)}"


EXPERIMENTS = Resource(API_VERSION, "Experiment", "experiments")
TRIALS = Resource(API_VERSION, "Trial", "trials")
SUGGESTIONS = Resource(API_VERSION, "Suggestion", "suggestions")
NAMESPACES = Resource("v1", "Namespace", "namespaces")
PODS = Resource("v1", "Pod", "pods")
SERVICES = Resource("v1", "Service", "services")
EVENTS = Resource("v1", "Event", "events")
CONFIG_MAPS = Resource("v1", "ConfigMap", "configmaps")
SECRETS = Resource("v1", "Secret", "secrets")
CLAIMS = Resource("v1", "PersistentVolumeClaim", "persistentvolumeclaims")
DEPLOYMENTS = Resource("apps/v1", "Deployment", "deployments")
JOBS = Resource("batch/v1", "Job", "jobs")
NETWORK_POLICIES = Resource("networking.k8s.io/v1", "NetworkPolicy", "networkpolicies")
LEASES = Resource("coordination.k8s.io/v1", "Lease", "leases")
VALIDATING_WEBHOOKS = Resource(
    "admissionregistration.k8s.io/v1", "ValidatingWebhookConfiguration", "validatingwebhookconfigurations"
)

TRIAL_LABEL = "katib.kubeflow.org/trial"
SUGGESTION_LABEL = "katib.kubeflow.org/suggestion"
COMPONENT_LABEL = "katib.kubeflow.org/component"
STOP_LABEL = "tunery/stop"
ATTEMPT_ANNOTATION = "tunery/attempt"
"""On a workload: the attempt that it was created for."""
DB_MANAGER_ANNOTATION = "tunery/db-manager"
"""On a Trial: the address of the DB manager that holds its points."""

# Katib's names, so that either controller can finish what the other left.
EXPERIMENT_FINALIZER = "update-prometheus-metrics"
TRIAL_FINALIZER = "clean-metrics-in-db"


def owners(found: Object) -> list[Object]:
    return list(found["metadata"].get("ownerReferences", ()))


def is_deleting(found: Object) -> bool:
    return "deletionTimestamp" in found["metadata"]


def label(found: Object, name: str) -> str:
    return str(found["metadata"].get("labels", {}).get(name, ""))
