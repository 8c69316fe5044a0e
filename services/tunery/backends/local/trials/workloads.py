"""Trials as processes."""

import asyncio
import os
import shutil
import signal
import socket
from collections.abc import Callable
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

from tunery.backends.environment import trial_environment
from tunery.backends.local.services.processes import LocalServices
from tunery.backends.local.store.home import ExperimentFolder
from tunery.backends.local.store.state import StateFile
from tunery.backends.local.trials import container
from tunery.backends.local.trials.admission import names_port
from tunery.backends.local.trials.attempt import Attempt, Record
from tunery.backends.local.trials.files import TrialFiles
from tunery.backends.local.trials.gpus import Claim, claim_gpus, gpus_wanted, usable_gpus
from tunery.backends.local.trials.inputs import InputWatch
from tunery.backends.local.trials.job_limits import attempt_limits, is_retried
from tunery.backends.local.trials.launchers import Launchers
from tunery.backends.local.trials.sharing import free_port, sharing_environment
from tunery.backends.local.trials.supervisor.launcher import Launcher
from tunery.backends.local.trials.supervisor.room import NO_ROOM, check_room
from tunery.backends.trial_folder import checkpoint_mark
from tunery.controller.backend import AttemptSource, Phase, TrialKey, WaitReason, Workload
from tunery.errors import InvalidInput, TemporaryError
from tunery.excerpt import describe_exit, last_lines
from tunery.metrics.source import PointSource
from tunery.metrics.sources.factory import open_source
from tunery.spec.model.experiment import Experiment
from tunery.spec.model.trial import Trial, TrialSpec
from tunery.timestamps import format_time
from tunery.trial.stop_request import STOP_FILE

_NO_FREE_GPU = WaitReason("NoFreeGPU", "the GPUs that it needs are in use by other trials")
_ROOM_TO_RUN_AGAIN_BYTES = 512 * 1024
_MOST_LOSSES_IN_A_ROW = 10


def _was_preempted(record: Record) -> bool:
    """The command may get a shutdown's signal before its supervisor does."""
    got_signal = record.signalled or record.exit_status == 128 + signal.SIGTERM
    return got_signal and record.kill_at is None and not record.expired


class LocalWorkloads:
    def __init__(
        self,
        folder: ExperimentFolder,
        state: StateFile,
        services: LocalServices,
        ended: Callable[[TrialKey], None],
        notice: Callable[[str], None],
        current: Callable[[], Experiment | None],
    ) -> None:
        self._folder = folder
        self._state = state
        self._workdir = Path(state.placement().workdir)
        self._services = services
        self._ended = ended
        self.inputs = InputWatch(folder, self._workdir, current, notice)
        self._files = TrialFiles(folder, notice)
        self._env = container.inherited_environment(services.db_url)
        self._launchers = Launchers(self._env, self._workdir, folder.service_log("function"), notice)
        self._sources: dict[str, tuple[int, PointSource | None]] = {}
        self._attempts: dict[str, tuple[int, Attempt]] = {}
        self._watched: dict[str, int] = {}
        """The attempt of each trial that this process has seen alive."""
        self._sockets: set[socket.socket] = set()
        self._awaited: set[str] = set()
        """The trials that were started here, and that no look has found ended yet."""
        self.interrupting = False

    async def admit(self, experiment: Experiment) -> Experiment:
        """It was admitted before it was stored."""
        return experiment

    async def start(self, experiment: Experiment, trial: Trial) -> None:
        db_manager = await self._services.address_for_trials()
        self._wait_for_room(trial)
        self.inputs.starting(experiment, trial.name)
        self._state.make_trials_durable()
        await self._files.prepare(experiment, trial)
        wanted = gpus_wanted(trial.spec)
        gpus = claim_gpus(wanted) if wanted and usable_gpus(wanted) else Claim({}, [])
        if gpus is None:
            return
        try:
            await self._launch(experiment, trial, db_manager, gpus)
        except ValueError as error:
            raise InvalidInput(str(error)) from None
        finally:
            for lock in gpus.locks:
                os.close(lock)

    def _wait_for_room(self, trial: Trial) -> None:
        try:
            has_lost_output = bool(self._previous(trial).write_error)
            check_room(self._folder.path, _ROOM_TO_RUN_AGAIN_BYTES * has_lost_output)
        except OSError as error:
            if error.errno in NO_ROOM:
                message = f"the disk of {self._folder.home.path} is full; it goes on once there is room"
                raise TemporaryError(message, reason="DiskFull") from None

    async def _launch(self, experiment: Experiment, trial: Trial, db_manager: str, gpus: Claim) -> None:
        spec = container.masked_spec(experiment, trial)
        port = self._port(spec)
        set_by_user = {*self._env, *container.variable_names(trial.spec)}
        env = (
            self._env
            | sharing_environment(experiment.spec.parallel_trial_count, set_by_user)
            | trial_environment(experiment, trial, db_manager)
        )
        if experiment.spec.early_stopping:
            stop_file = self._folder.stop_file(trial.name)
            stop_file.parent.mkdir(exist_ok=True)
            stop_file.write_bytes(b"")
            env[STOP_FILE] = str(stop_file)
        command = container.local_command(
            experiment, trial, spec, self._folder, self._workdir, env=env, port=port
        )
        self._launchers.serve(trial.revision)
        launcher = await self._launchers.of(command, gpus.env)
        workdir = await self._files.workdir(experiment, trial, command.workdir)
        if self.interrupting:
            raise TemporaryError("the run was interrupted", reason="Interrupted")
        limits, host = command.limits, self._state.host_lock.descriptor
        if not experiment.status.has_first_template_version:
            limits = attempt_limits(trial.spec, self._previous(trial))
        command = replace(
            command,
            env={**command.env, **gpus.env},
            workdir=workdir,
            locks=gpus.locks if host is None else [*gpus.locks, host],
            limits=limits,
            grace_seconds=container.grace_seconds(trial.spec),
            metric_files=container.metric_files(self._folder, trial),
        )
        # A trial that may push keeps its DB manager alive, should the controller be killed.
        lifeline = self._services.db.lifeline if trial.spec.metrics_collector.trial_may_push else None
        attempt = self._attempt(trial)
        if ended := attempt.start(command, launcher, db_manager=db_manager, port=port, lifeline=lifeline):
            self._watched[trial.name] = trial.status.attempt
            self._awaited.add(trial.name)
            loop = asyncio.get_running_loop()
            loop.add_reader(ended.fileno(), self._on_end, launcher, ended, TrialKey.of(trial))
            self._sockets.add(ended)

    def _port(self, spec: TrialSpec) -> int | None:
        stated = container.scraped_port(spec.metrics_collector)
        return free_port() if stated is not None and names_port(spec, stated) else stated

    def _previous(self, trial: Trial, back: int = 1) -> Record:
        if trial.status.attempt < back:
            return Record()
        record = self._folder.attempt_record(trial.name, trial.status.attempt - back)
        return Attempt(record, self._folder.output(trial.name)).read()

    def _on_end(self, launcher: Launcher, ended: socket.socket, key: TrialKey) -> None:
        self._stop_watching(ended)
        launcher.take_back(ended)
        if key.name in self._awaited:
            self._ended(key)

    def _stop_watching(self, ended: socket.socket) -> None:
        asyncio.get_running_loop().remove_reader(ended.fileno())
        self._sockets.remove(ended)

    async def inspect(self, trial: Trial) -> Workload:
        record, attempt = self._attempt(trial).look(), trial.status.attempt
        if not record.running:
            self._awaited.discard(trial.name)
            await self._files.after_attempt(trial.name)
        if record.pid is None and not record.running:
            return Workload(Phase.ABSENT, wait_reason=_NO_FREE_GPU if gpus_wanted(trial.spec) else None)
        # What comes before a gap may end in the middle of a number.
        source = None if record.write_error else self._source(trial, record)
        succeeded = record.exit_status == 0 and record.kill_at is None and not record.interrupted
        sources = [AttemptSource(attempt, source, not record.running, succeeded)] if source else []
        if record.running:
            self._watched[trial.name] = attempt
            self._files.while_running(trial.name)
            self.inputs.running(trial.name)
            if record.is_overdue:
                await self.stop(trial)
            if record.db_manager and trial.spec.metrics_collector.trial_may_push:
                await self._services.take_reports_at(record.db_manager)
            return Workload(Phase.RUNNING, attempt, sources)
        phase, message = self._ending(trial, record)
        checkpoint = None
        if trial.status.progress and not succeeded:
            checkpoint = await asyncio.to_thread(checkpoint_mark, self._folder.checkpoint(trial.name))
        return Workload(
            phase,
            attempt,
            sources,
            message=message,
            changed_inputs=self.inputs.ended(trial.name, succeeded=succeeded),
            exit_code=record.exit_status,
            is_retry=is_retried(record) and not (record.interrupted or _was_preempted(record)),
            checkpoint=checkpoint,
            has_lost_output=bool(record.write_error),
            last_output=last_lines(self._folder.output(trial.name)) if phase is Phase.FAILED else "",
            ended_at=format_time(datetime.fromtimestamp(int(record.written_at), UTC)),
        )

    def _ending(self, trial: Trial, record: Record) -> tuple[Phase, str]:
        if record.interrupted:
            return Phase.INTERRUPTED, "the run was interrupted"
        if record.write_error:
            cause = f"its output could not be stored: {os.strerror(record.write_error)}"
            # The trial itself may be what fills the disk, each time.
            if all(self._previous(trial, back).write_error for back in range(1, _MOST_LOSSES_IN_A_ROW)):
                return Phase.FAILED, f"{cause}, in {_MOST_LOSSES_IN_A_ROW} attempts in a row"
            return Phase.INTERRUPTED, cause
        if trial.status.progress and _was_preempted(record):
            return Phase.INTERRUPTED, "it was sent SIGTERM"
        if record.expired or record.exit_status is not None:
            status = record.exit_status or 0
            cause = "it ran past activeDeadlineSeconds" if record.expired else describe_exit(status)
            if is_retried(record):
                return Phase.INTERRUPTED, f"{cause}, and backoffLimit allows another attempt"
            return Phase.FAILED if record.expired or status else Phase.SUCCEEDED, cause
        # A trial that vanishes before our eyes may do so again, and must not be run for ever.
        # For one that is resumable, its progress sets that limit.
        if self._watched.get(trial.name) == trial.status.attempt:
            return Phase.INTERRUPTED if trial.status.progress else Phase.FAILED, "its supervisor was killed"
        return Phase.INTERRUPTED, "its processes vanished while nothing drove the experiment, as in a reboot"

    def _source(self, trial: Trial, record: Record) -> PointSource | None:
        attempt, spec = trial.status.attempt, trial.spec
        if trial.name not in self._sources or self._sources[trial.name][0] != attempt:
            path = container.metrics_path(self._folder, trial)
            source = open_source(
                spec.metrics_collector,
                spec.objective.metric_names,
                step_metric_name=spec.objective.step_metric_name,
                path=path,
                port=record.port,
            )
            self._sources[trial.name] = attempt, source
        return self._sources[trial.name][1]

    async def stop(self, trial: Trial) -> None:
        self._attempt(trial).stop(container.grace_seconds(trial.spec))

    async def ask_to_stop(self, trial: Trial) -> None:
        # Unlike a write, this takes no room on a full disk.
        with self._folder.stop_file(trial.name).open("ab") as file:
            file.truncate(1)

    def interrupt(self, trial: Trial, grace_seconds: float) -> bool:
        """Stop the trial, to run it again later. Returns whether it still runs."""
        attempt = self._attempt(trial)
        attempt.stop(min(grace_seconds, container.grace_seconds(trial.spec)), interrupt=True)
        return attempt.look().running

    def kill_all(self) -> None:
        """End the attempts that this process has seen alive, although their records may be gone."""
        for _, attempt in self._attempts.values():
            attempt.kill()

    async def release(self, trial: Trial) -> None:
        """The trial's folder stays, whatever `retain` says: it holds the log and the user's files."""
        self.inputs.forget(trial.name)
        self._sources.pop(trial.name, None)
        self._attempts.pop(trial.name, None)
        self._watched.pop(trial.name, None)
        self._awaited.discard(trial.name)
        self._folder.stop_file(trial.name).unlink(missing_ok=True)

    async def remove(self, trial: Trial) -> None:
        await self.release(trial)
        await asyncio.to_thread(shutil.rmtree, self._folder.trial(trial.name), ignore_errors=True)

    def close(self) -> None:
        """Trials that still run go on."""
        self._launchers.close()
        for ended in list(self._sockets):
            self._stop_watching(ended)
            ended.close()

    def _attempt(self, trial: Trial) -> Attempt:
        name, number = trial.name, trial.status.attempt
        if name not in self._attempts or self._attempts[name][0] != number:
            record = self._folder.attempt_record(name, number)
            self._attempts[name] = number, Attempt(record, self._folder.output(name))
        return self._attempts[name][1]
