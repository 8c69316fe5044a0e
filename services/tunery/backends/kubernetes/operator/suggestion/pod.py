"""The Deployment and Service that serve one experiment's algorithm."""

import json

from tunery.backends.kubernetes.api.overlay import overlay
from tunery.backends.kubernetes.api.resources import SUGGESTION_LABEL, Object
from tunery.backends.kubernetes.objects.naming import digest, inherited_labels, service_metadata, service_name
from tunery.backends.kubernetes.objects.pods import pick
from tunery.backends.kubernetes.objects.ports import SUGGESTION_PORTS
from tunery.backends.kubernetes.operator.config import OperatorConfig
from tunery.backends.kubernetes.operator.links import Links, as_env
from tunery.backends.kubernetes.operator.own_containers import (
    NON_ROOT_ID,
    STARTUP_TIMING,
    grpc_probe,
    own_container,
    restricted,
)
from tunery.backends.kubernetes.operator.volume import VOLUME_ROOT, claim_volume
from tunery.errors import InvalidInput
from tunery.rpc.address import Address
from tunery.rpc.health import KATIB_PROBE_NAME
from tunery.spec.checks.suggestion_pod import EARLY_STOPPING, SUGGESTION, suggestion_pod_faults
from tunery.spec.model.experiment import Experiment
from tunery.spec.model.trial import EXPERIMENT_LABEL

REVISION_LABEL = "tunery/revision"
"""A digest of what was asked for. An object with another one is replaced."""

_OPERATOR_LABELS = {"app.kubernetes.io/name": "tunery", "app.kubernetes.io/component": "controller"}
_RESOURCES = {"requests": {"cpu": "50m", "memory": "128Mi"}, "limits": {"memory": "1Gi"}}
_PROBE_TIMING = {
    "startupProbe": STARTUP_TIMING,
    "readinessProbe": {"periodSeconds": 10, "timeoutSeconds": 10},
    # A long fit may keep a server from answering, and a restart would only begin that fit again.
    "livenessProbe": {"periodSeconds": 60, "timeoutSeconds": 10, "failureThreshold": 20},
}


class SuggestionPod:
    def __init__(self, config: OperatorConfig, experiment: Experiment) -> None:
        self._config = config
        self._experiment = experiment
        self._links = Links(config)
        self._host = f"{service_name(experiment)}.{experiment.metadata.namespace}.svc"
        spec = experiment.spec
        self._algorithms = {SUGGESTION: spec.algorithm}
        if spec.early_stopping:
            self._algorithms[EARLY_STOPPING] = spec.early_stopping
        # The template may be edited while the experiment runs.
        if faults := list(suggestion_pod_faults(spec)):
            raise InvalidInput("; ".join(map(str, faults)))
        written = (spec.suggestion and spec.suggestion.pod_template) or {}
        self._own_template = {key: value for key, value in written.items() if value is not None}

    @property
    def stops_in_plain_text(self) -> bool:
        """Another project's early-stopping image reads the DB manager without TLS."""
        return EARLY_STOPPING in self._algorithms and self._is_foreign(EARLY_STOPPING)

    def address(self, name: str) -> str | None:
        if name not in self._algorithms:
            return None
        port = SUGGESTION_PORTS[name]
        return f"{self._host}:{port}" if self._is_foreign(name) else self._links.address(self._host, port)

    def network_policy(self) -> Object | None:
        """For another project's image, which answers whoever reaches it."""
        if not any(map(self._is_foreign, self._algorithms)):
            return None
        operator = {
            "namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": self._config.namespace}},
            "podSelector": {"matchLabels": _OPERATOR_LABELS},
        }
        pod = {"matchLabels": {SUGGESTION_LABEL: self._experiment.metadata.name}}
        spec = {"podSelector": pod, "ingress": [{"from": [operator]}]}
        return {"metadata": service_metadata(self._experiment), "spec": spec}

    @property
    def needs_volume(self) -> bool:
        """Our own services keep no state."""
        wants_one = self._experiment.spec.resume_policy == "FromVolume" or self._experiment.checkpoint_dir
        return bool(wants_one) and self._is_foreign(SUGGESTION)

    def deployment(self) -> Object:
        template = self._template()
        metadata = self._metadata(template)
        selector = pick(metadata["labels"], (EXPERIMENT_LABEL, SUGGESTION_LABEL, REVISION_LABEL))
        template["metadata"]["labels"] = inherited_labels(template["metadata"].get("labels") or {}) | selector
        spec = {"replicas": 1, "selector": {"matchLabels": selector}, "template": template}
        return {"metadata": metadata, "spec": spec}

    def service(self) -> Object:
        ports = [{"name": f"grpc-{name}", "port": SUGGESTION_PORTS[name]} for name in self._algorithms]
        for name in self._algorithms:
            if (port := Address.parse(self.address(name) or "").port) != SUGGESTION_PORTS[name]:
                ports.append({"name": f"tls-{name}", "port": port})
        spec = {"selector": {SUGGESTION_LABEL: self._experiment.metadata.name}, "ports": ports}
        return {"metadata": self._metadata(spec), "spec": spec}

    def _metadata(self, content: Object) -> Object:
        revision = digest(json.dumps([self._experiment.metadata.uid, content], sort_keys=True))
        return overlay(service_metadata(self._experiment), {"labels": {REVISION_LABEL: revision}})

    def _template(self) -> Object:
        istio = {"sidecar.istio.io/inject": "false"}
        spec: Object = {
            "containers": [self._container(name) for name in self._algorithms],
            # Katib's early-stopping image will not start without a token.
            "automountServiceAccountToken": any(map(self._is_foreign, self._algorithms)),
            "enableServiceLinks": False,
            "terminationGracePeriodSeconds": 5,
            "volumes": [{"name": "tmp", "emptyDir": {}}, *self._links.certificate_volumes()],
        }
        if self.needs_volume:
            volume = claim_volume(self._experiment)
            spec["volumes"].append(volume)
            spec["containers"][0]["volumeMounts"].append({"name": volume["name"], "mountPath": VOLUME_ROOT})
            spec["securityContext"] = {"fsGroup": NON_ROOT_ID}
        labels = service_metadata(self._experiment)["labels"] | istio
        configured = [self._configured(name) | {"name": name} for name in self._algorithms]
        template = overlay(
            {"metadata": {"labels": labels, "annotations": istio}, "spec": spec},
            self._config.suggestion.pod_template,
            {"spec": {"containers": configured}},
            self._own_template,
        )
        template["metadata"] = template.get("metadata") or {}
        unused = SUGGESTION_PORTS.keys() - self._algorithms.keys()
        with_all = template.get("spec") or {}
        with_all["containers"] = [
            each for each in with_all.get("containers", ()) if each.get("name") not in unused
        ]
        return template

    def _container(self, name: str) -> Object:
        port = SUGGESTION_PORTS[name]
        command = ["tunery", "serve", name, *self._links.server_options(self._host, port)]
        container = own_container(self._config, name, command)
        if name == EARLY_STOPPING:
            container["env"] = as_env(self._links.client_variables(self._experiment.metadata.namespace or ""))
        probe = grpc_probe(port, KATIB_PROBE_NAME)
        if self._is_foreign(name):
            # Its own command runs. Katib's images name no user, and the early-stopping one has no health.
            container = {"name": name, "securityContext": restricted(runAsUser=NON_ROOT_ID)}
            probe = probe if name == SUGGESTION else {"tcpSocket": {"port": port}}
        return container | {
            "ports": [{"name": name, "containerPort": port}],
            "resources": _RESOURCES,
            "volumeMounts": [{"name": "tmp", "mountPath": "/tmp"}, *self._links.certificate_mounts()],
            "terminationMessagePolicy": "FallbackToLogsOnError",
            **{kind: probe | timing for kind, timing in _PROBE_TIMING.items()},
        }

    def _configured(self, name: str) -> Object:
        return self._config.suggestion.algorithms.get(self._algorithms[name].algorithm_name, {})

    def _is_foreign(self, name: str) -> bool:
        """Whether the container runs an image other than the operator's."""
        written = (self._own_template.get("spec") or {}).get("containers") or ()
        stated = overlay(self._configured(name), *(each for each in written if each.get("name") == name))
        return bool(stated.get("image", self._config.image) != self._config.image)
