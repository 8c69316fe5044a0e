"""What a trial's primary pod needs besides its own containers: a collector, and volumes."""

import json
from pathlib import PurePosixPath

from tunery.backends.kubernetes.api.overlay import overlay
from tunery.backends.kubernetes.api.resources import STOP_LABEL, Object
from tunery.backends.kubernetes.objects.primary_pod import primary_labels
from tunery.backends.kubernetes.operator.config import OperatorConfig
from tunery.backends.kubernetes.operator.links import Links, as_env, sidecar_host
from tunery.backends.kubernetes.operator.own_containers import (
    NON_ROOT_ID,
    STARTUP_TIMING,
    grpc_probe,
    literal,
    own_container,
)
from tunery.metrics.sidecar.drain import SIDECAR_PORT
from tunery.spec.model.trial import Trial
from tunery.spec.model.workload_kinds import PodTemplate
from tunery.spec.template.outputs import collected_path
from tunery.trial.stop_request import STOP_FILE

SIDECAR = "tunery-metrics"

# Once the trial has exited, this is how long the sidecar can wait for a DB manager that is unavailable.
SIDECAR_GRACE_SECONDS = 120

_STOP_PATH = "/var/run/tunery-stop/request"
_METRICS_VOLUME = "metrics-volume"
_RESOURCES = {"requests": {"cpu": "20m", "memory": "64Mi"}, "limits": {"cpu": "1", "memory": "256Mi"}}


class PrimaryPod:
    """Changes a pod template in place."""

    def __init__(self, config: OperatorConfig, trial: Trial, pod: PodTemplate, primary: Object) -> None:
        self._config = config
        self._trial = trial
        self.spec: Object = pod.template["spec"]
        self.primary = primary

    def add_collector(self) -> None:
        collection = self._trial.spec.metrics_collector
        if collection.needs_custom_container:
            self.spec["shareProcessNamespace"] = True
            custom = overlay(collection.collector.custom_collector)
            self.spec["containers"].append(custom)
            if mount := self._metrics_mount():
                _mount(custom, mount)
        elif collection.needs_sidecar:
            self.spec.setdefault("terminationGracePeriodSeconds", SIDECAR_GRACE_SECONDS)
            _append(self.spec, "initContainers", self._sidecar())

    def add_volume(self, volume: Object, mounts: list[Object]) -> None:
        _append(self.spec, "volumes", volume)
        for mount in mounts:
            _mount(self.primary, {"name": volume["name"], **mount})

    def add_stop_file(self) -> None:
        """The kubelet keeps it equal to one of the pod's labels."""
        folder, _, name = _STOP_PATH.rpartition("/")
        item = {"path": name, "fieldRef": {"fieldPath": f"metadata.labels['{STOP_LABEL}']"}}
        volume = {"name": "tunery-stop", "downwardAPI": {"items": [item]}}
        self.add_volume(volume, [{"mountPath": folder, "readOnly": True}])
        _append(self.primary, "env", {"name": STOP_FILE, "value": _STOP_PATH})

    def _sidecar(self) -> Object:
        spec, links, namespace = self._trial.spec, Links(self._config), self._trial.metadata.namespace or ""
        for volume in links.certificate_volumes():
            _append(self.spec, "volumes", volume)
        options = [
            *links.server_options(sidecar_host(namespace, self._trial.name), SIDECAR_PORT),
            f"--db-manager={links.db_manager}",
            f"--trial={self._trial.name}",
            f"--attempt={self._trial.status.attempt}",
            f"--collector={json.dumps(spec.metrics_collector.to_dict())}",
            *(f"--metric={name}" for name in spec.objective.metric_names),
        ]
        if step_metric := spec.objective.step_metric_name:
            options.append(f"--step-metric={step_metric}")
        command = ["tunery", "serve", "sidecar", *map(literal, options), "--pod=$(POD_UID)"]
        fields = {"POD_UID": "metadata.uid"}
        # One template can make many pods, which only their labels tell apart.
        for number, (name, value) in enumerate(primary_labels(self._trial).items()):
            fields[f"POD_LABEL_{number}"] = f"metadata.labels['{name}']"
            command.append(f"--only-if=$(POD_LABEL_{number})={literal(value)}")
        mount = self._metrics_mount()
        workdir = {"workingDir": self.primary["workingDir"]} if collected_path(spec.metrics_collector) else {}
        return self.helper(
            SIDECAR,
            command,
            restartPolicy="Always",
            env=[
                {"name": name, "valueFrom": {"fieldRef": {"fieldPath": path}}}
                for name, path in fields.items()
            ]
            + as_env(links.client_variables(namespace, self._trial.name)),
            volumeMounts=([mount | {"readOnly": True}] if mount else []) + links.certificate_mounts(),
            # Without it, an instant trial ends before the sidecar can handle SIGTERM.
            startupProbe=grpc_probe(SIDECAR_PORT) | STARTUP_TIMING,
            **workdir,
        )

    def helper(self, name: str, command: list[str], **fields: object) -> Object:
        """It runs as the trial's user where that is known and not root, to be able to read its files."""
        contexts = overlay(self.spec.get("securityContext"), self.primary.get("securityContext"))
        user = {"runAsUser": contexts["runAsUser"] or NON_ROOT_ID} if "runAsUser" in contexts else {}
        return overlay(
            own_container(self._config, name, command),
            {"resources": _RESOURCES, "securityContext": user},
            fields,
            self._config.trial.sidecar,
            {"name": name},
        )

    def _metrics_mount(self) -> Object | None:
        """The primary container's mount of the source's folder: its own, or else a new emptyDir."""
        folder = self._trial.spec.metrics_collector.folder
        if folder is None:
            return None
        if relative := collected_path(self._trial.spec.metrics_collector):
            return _mount_at(self.primary, str(PurePosixPath(self.primary["workingDir"], relative.parts[0])))
        if mount := _mount_at(self.primary, folder):
            return mount
        if not any(each.get("name") == _METRICS_VOLUME for each in self.spec.get("volumes") or ()):
            _append(self.spec, "volumes", {"name": _METRICS_VOLUME, "emptyDir": {}})
        mount = {"name": _METRICS_VOLUME, "mountPath": folder}
        _mount(self.primary, mount)
        return mount


def _append(parent: Object, field: str, item: Object) -> None:
    parent[field] = [*(parent.get(field) or ()), item]


def _mount_at(container: Object, folder: str) -> Object | None:
    mounts = container.get("volumeMounts") or ()
    return next(
        (each for each in mounts if str(each.get("mountPath")).rstrip("/") == folder.rstrip("/")), None
    )


def _mount(container: Object, mount: Object) -> None:
    if not _mount_at(container, mount["mountPath"]):
        _append(container, "volumeMounts", mount)
