"""One experiment on a cluster, in a namespace of its own. Its trials keep their diary on a shared volume."""

import time
from collections import Counter

from tests.chaos.diary import read_runs, trial_command
from tests.chaos.evidence import Evidence, Silence, stored_points
from tests.chaos.searches import REPORTS
from tests.support.cluster import condition
from tests.support.cluster_trials import FOREVER, container, job, one_trial

NAME = "chaos"

_DIARY = "/diary/diary"
_STALLED_SECONDS = 300
_LEAVING_SECONDS = 120


class ClusterRound:
    def __init__(self, release, namespace, search):
        self.release, self.namespace = release, namespace
        collector, spec = search
        self.algorithm = spec["algorithm"]["algorithmName"]
        mounts = [{"name": "diary", "mountPath": "/diary"}]
        volumes = [{"name": "diary", "persistentVolumeClaim": {"claimName": "diary"}}]
        claim = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Mi"}}}
        reader = {"containers": [container(FOREVER, volumeMounts=mounts)], "volumes": volumes}
        release.cluster.provide_volume(namespace, "diary")
        namespace.apply(
            {
                "apiVersion": "v1",
                "kind": "PersistentVolumeClaim",
                "metadata": {"name": "diary"},
                "spec": claim,
            },
            {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "reader"}, "spec": reader},
        )
        node = namespace.wait_for("pod", "reader", "Ready")["spec"]["nodeName"]
        namespace.kubectl("exec", "reader", "--", "touch", _DIARY)
        command = trial_command(_DIARY, REPORTS[collector], pause=1)
        pod = {"volumes": volumes, "nodeSelector": {"kubernetes.io/hostname": node}}
        self._manifest = one_trial(
            NAME, job(container("", command=command, volumeMounts=mounts), pod=pod), **spec
        )
        namespace.apply(self._manifest)
        self._experiment = {}
        self.cuts = Counter()
        self.silence = Silence()

    @property
    def is_over(self):
        has_ended = self._experiment.get("status", {}).get("completionTime")
        return bool(has_ended) or self.silence.stalled_for > _STALLED_SECONDS

    def wait(self, check=lambda: False, seconds=float("inf")):
        """Let things run until the check holds, the time is up or the experiment is over."""
        deadline = time.monotonic() + seconds
        while True:
            self._experiment = self.namespace.get("experiment", NAME)
            status, waiting = self._experiment.get("status", {}), condition(self._experiment, "Waiting")
            progress = status.get("trials"), status.get("runningTrialList"), status.get("pendingTrialList")
            self.silence.observe(progress, waiting["message"] if waiting else "")
            if self.is_over:
                return None
            if (value := check()) or time.monotonic() > deadline:
                return value
            time.sleep(0.5)

    def evidence(self):
        """To be called once the release is whole again."""
        deadline = time.monotonic() + _LEAVING_SECONDS
        while (left := self._left()) and time.monotonic() < deadline:
            time.sleep(1)
        trials = self.namespace.trials(NAME)
        with self.release.namespace.port_forward("service/tunery-db-manager", 6789) as address:
            stored = stored_points(address, trials)
        logs = {each: self.release.log(each, lines=-1) for each in ("controller", "db-manager")}
        return Evidence(
            self._manifest["spec"],
            read_runs(self.namespace.kubectl("exec", "reader", "--", "cat", _DIARY).stdout),
            self.namespace.get("experiment", NAME)["status"],
            trials,
            stored,
            cuts=self.cuts,
            cut_trials_may_fail=True,
            left_running=left,
            longest_silence=self.silence.longest,
            crashes=[
                f"the {part} logged {line}"
                for part, log in logs.items()
                for line in log.splitlines()
                if "Traceback" in line
            ],
        )

    def _left(self):
        names = self.namespace.kubectl("get", "pods,jobs,deployments,services", "-o=name").stdout.split()
        return [name for name in names if name != "pod/reader"]
