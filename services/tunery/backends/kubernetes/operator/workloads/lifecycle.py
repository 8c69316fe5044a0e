"""A trial's workload on a cluster: a Job, or another listed kind, named after the trial and owned by it."""

import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from tunery.backends.kubernetes.api.http import STRICT, AlreadyExists, Api
from tunery.backends.kubernetes.api.informer import Informer
from tunery.backends.kubernetes.api.resources import TRIAL_LABEL, Object, is_deleting, label, owners
from tunery.backends.kubernetes.api.tasks import Background
from tunery.backends.kubernetes.objects.pods import Pod
from tunery.backends.kubernetes.objects.primary_pod import (
    PrimaryPodRecord,
    choose,
    is_superseded,
    primary_labels,
)
from tunery.backends.kubernetes.operator.config import OperatorConfig
from tunery.backends.kubernetes.operator.documents import ClusterDocuments
from tunery.backends.kubernetes.operator.events import StartupWarnings
from tunery.backends.kubernetes.operator.links import Links
from tunery.backends.kubernetes.operator.logs.attempts import TrialLogs
from tunery.backends.kubernetes.operator.logs.last_output import keep_output
from tunery.backends.kubernetes.operator.logs.source import End
from tunery.backends.kubernetes.operator.volume import ensure_claim
from tunery.backends.kubernetes.operator.workloads import admission, train_jobs, workload_status
from tunery.backends.kubernetes.operator.workloads.collectors import PodCollectors, with_gap
from tunery.backends.kubernetes.operator.workloads.kinds import KindMissing, WorkloadKinds
from tunery.backends.kubernetes.operator.workloads.manifest import identifying_labels, workload_manifest
from tunery.backends.kubernetes.operator.workloads.termination import Terminator
from tunery.backends.kubernetes.operator.workloads.trial_pods import TrialPods
from tunery.backends.kubernetes.operator.workloads.workload_status import WorkloadSnapshot
from tunery.controller.backend import Phase, Workload
from tunery.errors import Conflict, InvalidInput, NotFound, Refused, TemporaryError, TuneryError, Unsupported
from tunery.spec.files.config_map import with_template_text
from tunery.spec.model.experiment import Experiment
from tunery.spec.model.trial import Trial
from tunery.spec.template.outputs import needs_volume
from tunery.spec.template.render import named_workload
from tunery.timestamps import now

if TYPE_CHECKING:
    from tunery_proto.observations_pb2_grpc import ObservationsAsyncStub

# Waiting seldom ends these, unlike the wait for a node or a quota.
_BLOCKED = ("ImagePullFailed", "CreateContainerConfigError", "CreateContainerError", "PodRefused")


@dataclass
class _Tracked:
    """What is known of an unfinished trial beyond what the cluster still holds."""

    logs: TrialLogs
    collectors: PodCollectors
    primary: Pod | None = None
    result: Workload | None = None
    blocked_since: float | None = None


class ClusterWorkloads:
    def __init__(
        self,
        api: Api,
        config: OperatorConfig,
        documents: ClusterDocuments,
        startup_warnings: StartupWarnings,
        background: Background,
        db_manager: "ObservationsAsyncStub",
        wake: Callable[[str, str], None],
    ) -> None:
        """`wake` takes a trial's namespace and name."""
        self._api = api
        self._config = config
        self._links = Links(config)
        self._documents = documents
        self._startup_warnings = startup_warnings
        self._background = background
        self._db_manager = db_manager
        self._wake = wake
        self._kinds = WorkloadKinds(api, config, background, self._on_change)
        self._terminator = Terminator(api)
        self._tracked: dict[tuple[str, str], _Tracked] = {}
        self.pods = TrialPods(api, config.watch_namespaces, background, self._on_change)

    def _on_change(self, before: Object | None, after: Object | None) -> None:
        found = after or before or {}
        key = found["metadata"]["namespace"], label(found, TRIAL_LABEL)
        tracked = self._tracked.get(key)
        # A deleted pod's last state is there for a moment only.
        if tracked and tracked.primary and tracked.primary.uid == found["metadata"]["uid"]:
            tracked.primary = Pod(found)
        self._wake(*key)

    async def admit(self, experiment: Experiment) -> Experiment:
        self._documents.check_spec(experiment)
        text = await admission.template_text(self._api, self._config, experiment)
        is_checked = self._documents.is_checked(experiment, text or "")
        try:
            if text is not None:
                experiment = with_template_text(experiment, text)
            # Before the kind is looked for: a wrong template should not wait for a CRD to be told so.
            warnings = () if is_checked else admission.submission(experiment).warnings
        except InvalidInput as error:
            if (text is None and experiment.revision == 1) or not experiment.status.trials:
                raise
            # It or its ConfigMap has been edited, and can be edited again.
            raise TemporaryError(str(error), reason="TemplateInvalid") from None
        informer = await self._kinds.informer(named_workload(experiment, experiment.metadata.name))
        if not (is_checked or experiment.status.trials):
            await admission.check_fields(self._api, informer.resource, experiment)
        experiment = await train_jobs.with_launcher_as_primary(self._api, experiment)
        await self._documents.accept(experiment, text or "", warnings)
        return experiment

    async def start(self, experiment: Experiment, trial: Trial) -> None:
        informer = await self._kinds.informer(trial.spec.run_spec)
        earlier = _if_owned(informer.get(*_key(trial)), trial)
        if earlier and is_superseded(earlier, trial):
            await self._terminator.delete(
                WorkloadSnapshot(trial, earlier, await self.pods.of(earlier), None), informer
            )
            raise TemporaryError("the workload of its last attempt is being deleted", reason="Restarting")
        if needs_volume(experiment):
            await ensure_claim(self._api, self._config, experiment)
        if trial.spec.metrics_collector.needs_sidecar:
            await self._links.ensure_certificate(self._api, _key(trial)[0])
        manifest = workload_manifest(self._config, experiment, trial)
        if train_jobs.is_train_job(manifest) and (defaults := self._config.trial.pod_template.get("spec")):
            await train_jobs.add_pod_defaults(self._api, manifest, defaults)
        try:
            informer.wrote(await self._api.create(informer.resource, manifest, query=STRICT))
        except AlreadyExists:
            if await self._ask_for(trial, informer) is None:
                raise Refused(f"another {informer.resource.kind} has the name {trial.name}") from None
        except NotFound:
            raise KindMissing(*informer.resource[:2]) from None
        except InvalidInput as error:
            if trial.spec.metrics_collector.needs_sidecar and "].restartPolicy" in str(error):
                raise InvalidInput(
                    f"this cluster's {informer.resource.kind} cannot have a native sidecar: upgrade its "
                    "operator, or use the collector StdOut or Push"
                ) from None
            raise

    async def inspect(self, trial: Trial) -> Workload:
        key = _key(trial)
        informer, workload = await self._find(trial)
        if is_superseded(workload, trial) if workload else not _has_begun(trial):
            self.forget(*key)
            return Workload(Phase.ABSENT)
        if key not in self._tracked:
            self._tracked[key] = _Tracked(
                TrialLogs(self._api, self._background), PodCollectors(self._links, trial)
            )
        tracked = self._tracked[key]
        if informer and workload is None:
            workload = await self._ask_for(trial, informer)
        if informer is None or workload is None:
            tracked.logs.end(End.GONE)
            return replace(tracked.result or Workload(Phase.ABSENT), sources=tracked.logs.sources())

        await self.pods.adopt(workload, informer.resource)
        snapshot, attempt = await self._look(trial, informer, workload, tracked)
        if tracked.result is None and workload_status.ending(snapshot) and not snapshot.exit:
            await self.pods.refresh(workload, informer.resource)
            snapshot, attempt = await self._look(trial, informer, workload, tracked)
        tracked.result = tracked.result or workload_status.ending(snapshot)
        if tracked.result:
            state = await self._result(snapshot, tracked, tracked.result)
        else:
            state = workload_status.progress(snapshot, self._startup_warnings, now())
            state = replace(state, wait_reason=state.wait_reason or tracked.logs.wait_reason())
            state = replace(state, can_be_replaced=state.phase is Phase.PENDING and bool(state.wait_reason))
            if state.phase is Phase.PENDING and state.wait_reason and state.wait_reason.reason in _BLOCKED:
                tracked.blocked_since = tracked.blocked_since or time.monotonic()
                state = replace(state, blocked_seconds=time.monotonic() - tracked.blocked_since)
            elif state.phase is Phase.RUNNING:
                tracked.blocked_since = None
            # Said while it runs too, since the workload of a trial that is stopped early may never end.
            if mixed := workload_status.why_attempts_are_mixed(snapshot):
                state = with_gap(state, mixed)
            if snapshot.failed_in_a_live_pod:
                await self._terminator.halt_pod(snapshot)
        return replace(
            state, attempt=max(state.attempt, attempt), sources=[*state.sources, *tracked.logs.sources()]
        )

    async def _look(
        self, trial: Trial, informer: Informer, workload: Object, tracked: _Tracked
    ) -> tuple[WorkloadSnapshot, int]:
        """The snapshot, and its attempt. Begins to follow a primary container that has started."""
        pods = await self.pods.of(workload)
        recorded = PrimaryPodRecord.recorded_on(workload)
        record = recorded if tracked.result else choose(trial, pods, recorded)
        if record and record != recorded:
            try:
                patched = await self._api.patch(informer.resource, *_key(trial), record.as_patch())
            except NotFound:
                raise Conflict(f"the workload of {trial.name} has been deleted") from None
            informer.wrote(patched)
            workload.update(metadata=patched["metadata"])
            tracked.primary = None
        present = next((pod for pod in pods if record and pod.uid == record.uid), None)
        tracked.primary = present or tracked.primary
        snapshot = WorkloadSnapshot(trial, workload, pods, tracked.primary)
        if record is None or present is None:
            tracked.logs.end(End.GONE)
            return snapshot, 0
        attempt = record.first_attempt + present.status_of(snapshot.container).get("restartCount", 0)
        collection = trial.spec.metrics_collector
        if collection.reads_output:
            tracked.logs.follow(trial, present, snapshot.container, attempt)
            return snapshot, attempt
        # A sidecar claims its attempt itself. For those that push, an attempt that is opened after its end
        # would hold none of its points.
        return snapshot, 0 if collection.needs_sidecar or snapshot.exit else attempt

    async def _result(self, snapshot: WorkloadSnapshot, tracked: _Tracked, result: Workload) -> Workload:
        tracked.logs.end(End.ABANDONED)
        if snapshot.primary is None:
            had_one = PrimaryPodRecord.recorded_on(snapshot.workload) is not None
            lost = with_gap(result, _no_primary(snapshot), is_outage=had_one)
            return lost if result.phase is Phase.SUCCEEDED else result
        result = await tracked.collectors.await_points(snapshot, result)
        if tracked.collectors.sidecar_is_unreachable:
            await self._terminator.halt_pod(snapshot)
        if result.phase is Phase.FAILED:
            result = replace(
                result, last_output=await tracked.logs.last_output(snapshot.primary, snapshot.container)
            )
        mixed = workload_status.why_attempts_are_mixed(snapshot)
        return with_gap(result, mixed) if mixed else result

    async def stop(self, trial: Trial) -> None:
        informer, workload = await self._find(trial)
        tracked = self._tracked.get(_key(trial))
        if informer is None or workload is None:
            return
        snapshot = WorkloadSnapshot(
            trial, workload, await self.pods.of(workload), tracked.primary if tracked else None
        )
        is_wanted = not trial.metadata.deletion_timestamp
        if (
            is_wanted
            and tracked
            and snapshot.primary
            and not (snapshot.is_deleted or snapshot.primary.is_halted)
        ):
            await tracked.collectors.drain(snapshot.primary, final=snapshot.exit is not None)
            # An outage must not keep a trial on its GPUs.
            with suppress(TuneryError):
                await self._keep_output(snapshot)
        await self._terminator.end(snapshot, informer, keep=trial.spec.retain_run and is_wanted)

    async def ask_to_stop(self, trial: Trial) -> None:
        _, workload = await self._find(trial)
        if workload:
            await self._terminator.ask(await self.pods.of(workload))

    async def release(self, trial: Trial) -> None:
        _, workload = await self._find(trial)
        if workload and not trial.spec.retain_run and not is_deleting(workload):
            pods = await self.pods.of(workload)
            record = PrimaryPodRecord.recorded_on(workload)
            primary = next((pod for pod in pods if record and pod.uid == record.uid), None)
            with suppress(Unsupported):
                await self._keep_output(WorkloadSnapshot(trial, workload, pods, primary))
        await self._finish(trial, keep=trial.spec.retain_run)

    async def _keep_output(self, snapshot: WorkloadSnapshot) -> None:
        if (pod := snapshot.primary) and pod.status_of(snapshot.container).get("containerID"):
            await keep_output(self._api, self._db_manager, snapshot.trial.name, pod, snapshot.container)

    async def remove(self, trial: Trial) -> None:
        await self._finish(trial, keep=False)

    def forget(self, namespace: str, trial_name: str) -> None:
        self.pods.forget(namespace, trial_name)
        if tracked := self._tracked.pop((namespace, trial_name), None):
            tracked.logs.close()

    async def _finish(self, trial: Trial, *, keep: bool) -> None:
        self.forget(*_key(trial))
        informer, workload = await self._find(trial)
        if informer and workload:
            snapshot = WorkloadSnapshot(trial, workload, await self.pods.of(workload), None)
            await (
                self._terminator.retain(snapshot, informer)
                if keep
                else self._terminator.delete(snapshot, informer)
            )

    async def _find(self, trial: Trial) -> tuple[Informer | None, Object | None]:
        """No workload can exist of a kind that is not listed, or not installed."""
        with suppress(InvalidInput, KindMissing):
            informer = await self._kinds.informer(trial.spec.run_spec)
            return informer, _if_owned(informer.get(*_key(trial)), trial)
        return None, None

    async def _ask_for(self, trial: Trial, informer: Informer) -> Object | None:
        """The cache holds only labelled workloads, and one that Katib made is not."""
        workload = _if_owned(await self._api.find(informer.resource, *_key(trial)), trial)
        if workload:
            patch = {"metadata": {"labels": identifying_labels(trial)}}
            workload = await self._api.patch(informer.resource, *_key(trial), patch)
            informer.wrote(workload)
        return workload


def _key(trial: Trial) -> tuple[str, str]:
    return trial.metadata.namespace or "", trial.name


def _has_begun(trial: Trial) -> bool:
    """Katib does not record a launch."""
    return trial.status.launched or trial.status.state == "Running"


def _if_owned(workload: Object | None, trial: Trial) -> Object | None:
    is_owned = workload and any(each["uid"] == trial.metadata.uid for each in owners(workload))
    return workload if is_owned else None


def _no_primary(snapshot: WorkloadSnapshot) -> str:
    if PrimaryPodRecord.recorded_on(snapshot.workload):
        return "its primary pod was deleted before its points had been collected"
    if not snapshot.pods:
        return f"no pod of its {snapshot.kind} was found: they are gone, or we may not get their owners"
    labels = ",".join(f"{name}={value}" for name, value in primary_labels(snapshot.trial).items())
    return (
        f"no pod of its {snapshot.kind} has the container {snapshot.trial.spec.primary_container_name}"
        f"{f' and the labels {labels}' if labels else ''}: check primaryContainerName and primaryPodLabels"
    )
