"""What `controller/backend.py` promises, with the test in the controller's place.

A backend's test class inherits from ControllerContract and gives it the fixture `host`, which has:

- `await host.submit(submission)`: stores an experiment, and returns it;
- `host.backend()`: an async context for the Backend, as a new process would open it;
- `await host.edit(key, max_trial_count)` and `await host.delete(key)`: as a user does these;
- `await host.has_workload(trial)`: whether anything is left of the trial's workload.
"""

from contextlib import AsyncExitStack, suppress

import pytest

from tests.backends.conformance.program import LOSSES, submission
from tests.support.waiting import eventually
from tunery.controller.backend import ExperimentKey, Phase, TrialKey
from tunery.controller.rules import conditions, experiment_rules, trial_rules
from tunery.errors import Conflict, TemporaryError
from tunery.spec.model.document import Metadata
from tunery.spec.model.trial import EXPERIMENT_LABEL, INDEX_LABEL, Trial
from tunery.spec.template.render import render_trial_spec

NOW = "2030-01-01T00:00:00Z"
LIVE = (Phase.PENDING, Phase.RUNNING)


async def retried(call, what):
    """The call's first result that is no temporary error, as the controller's queue gets it."""

    async def attempt():
        with suppress(TemporaryError):
            return [await call()]

    return (await eventually(attempt, what))[0]


class StandIn:
    """Makes the calls that a controller would, for one experiment."""

    def __init__(self, host, stack):
        self.host, self._stack = host, stack

    async def begin(self, submission):
        self.key = ExperimentKey.of(await self.host.submit(submission))
        await self.restart()

        async def admit():
            return await self.workloads.admit(await self.experiment())

        self.admitted = await retried(admit, "the experiment to be admitted")

    async def restart(self):
        await self._stack.aclose()
        backend = await self._stack.enter_async_context(self.host.backend())
        self.documents, self.workloads, self.services = backend.documents, backend.workloads, backend.services

    async def experiment(self):
        return await self.documents.experiment(self.key)

    def new_trial(self, act, index=0):
        name = experiment_rules.trial_name(self.admitted, index)
        labels = {EXPERIMENT_LABEL: self.key.name, INDEX_LABEL: str(index)}
        return Trial(
            metadata=Metadata(name=name, namespace=self.admitted.metadata.namespace, labels=labels),
            spec=render_trial_spec(self.admitted, name, {"x": act}),
            status=trial_rules.created(NOW),
        )

    async def create(self, act, index=0):
        return await self.documents.create_trial(self.admitted, self.new_trial(act, index))

    async def save(self, trial, **change):
        status = trial.status.model_copy(update=change)
        return await self.documents.save_trial_status(trial.model_copy(update={"status": status}))

    async def start(self, trial):
        await retried(lambda: self.workloads.start(self.admitted, trial), "the workload to start")

    async def launch(self, act):
        await self.start(trial := await self.create(act))
        return await self.save(trial, launched=True)

    async def workload(self, trial, *phases):
        async def reached():
            workload = await retried(lambda: self.workloads.inspect(trial), "a look at the workload")
            assert workload.phase in (*phases, *LIVE), workload
            return workload.phase in phases and workload

        return await eventually(reached, f"the workload to be {phases}")

    async def is_gone(self, trial):
        return not await self.host.has_workload(trial)


async def values(workload):
    """Of the points that its last source has now."""
    found, cursor, caught_up = [], "", not workload.sources
    while not caught_up:
        batch = await workload.sources[-1].source.read(cursor, final=workload.sources[-1].complete)
        found += [point.value for point in batch.points]
        cursor, caught_up = batch.cursor, batch.caught_up
    return found


class ControllerContract:
    @pytest.fixture
    async def controller(self, host, tmp_path, request):
        async with AsyncExitStack() as stack:
            controller = StandIn(host, stack)
            await controller.begin(submission(tmp_path, "good", retain=getattr(request, "param", False)))
            yield controller

    async def test_a_name_that_is_not_stored_reads_as_none(self, controller):
        assert (await controller.experiment()).metadata.uid
        assert await controller.documents.experiment(controller.key._replace(name="other")) is None
        assert await controller.documents.trial(TrialKey(controller.key, "other")) is None

    async def test_creating_a_trial_again_gives_the_first_one_as_it_stands(self, controller):
        first = await controller.create("good")
        assert first.status == trial_rules.created(NOW)
        assert first.metadata.creation_timestamp
        first = await controller.save(first, launched=True)

        assert await controller.create("fair") == first
        await controller.restart()
        assert await controller.create("fair") == first
        assert [each async for each in controller.documents.trials(controller.admitted)] == [first]

    async def test_a_status_is_read_back_at_once_and_by_the_next_process(self, controller):
        trial = await controller.save(await controller.create("good"), attempt=2)
        experiment = await controller.experiment()
        status = conditions.enter(experiment.status, "Created", "ExperimentCreated", "it is", NOW)
        saved = await controller.documents.save_experiment_status(
            experiment.model_copy(update={"status": status})
        )

        # A cluster keeps a record of its own there.
        assert (saved.status.model_copy(update={"admission": None}), trial.status.attempt) == (status, 2)
        for _ in range(2):
            assert await controller.experiment() == saved
            assert await controller.documents.trial(TrialKey.of(trial)) == trial
            await controller.restart()

    async def test_a_write_from_a_stale_copy_conflicts_or_keeps_the_users_edit(self, controller, host):
        stale = await controller.experiment()
        await host.edit(controller.key, max_trial_count=7)

        def counted(experiment):
            return experiment.model_copy(
                update={"status": experiment.status.model_copy(update={"trials": 1})}
            )

        async def is_edited():
            return (await controller.experiment()).spec.max_trial_count == 7

        try:
            await controller.documents.save_experiment_status(counted(stale))
        except Conflict:
            await eventually(is_edited, "the edit to be seen")
            await controller.documents.save_experiment_status(counted(await controller.experiment()))
        await controller.restart()
        current = await controller.experiment()
        assert (current.spec.max_trial_count, current.status.trials) == (7, 1)

    async def test_a_deleted_trial_stays_until_it_is_forgotten_and_no_write_brings_it_back(self, controller):
        documents, stale = controller.documents, await controller.create("good")
        key = TrialKey.of(stale)
        await controller.save(stale, launched=True)
        await documents.delete_trial(stale)
        deleted = await documents.trial(key)
        assert deleted.metadata.deletion_timestamp
        assert deleted.status.launched

        await documents.delete_trial(stale)
        with suppress(Conflict):
            await controller.save(stale, attempt=1)
        assert (await documents.trial(key)).metadata.deletion_timestamp == deleted.metadata.deletion_timestamp

        await documents.forget_trial(await documents.trial(key))
        with pytest.raises(Conflict):
            await controller.save(deleted, attempt=2)
        assert await documents.trial(key) is None
        assert [each async for each in documents.trials(controller.admitted)] == []

    async def test_a_deleted_experiment_stays_until_it_is_forgotten(self, controller, host):
        await host.delete(controller.key)
        await controller.restart()
        deleted = await controller.experiment()
        assert deleted.metadata.deletion_timestamp

        await controller.documents.forget_experiment(deleted)
        assert await controller.experiment() is None

    async def test_a_workload_that_never_started_is_absent_and_can_be_cleaned_up(self, controller):
        trial, workloads = await controller.create("good"), controller.workloads
        for clean_up in (workloads.stop, workloads.release, workloads.remove):
            await clean_up(trial)
            assert (await workloads.inspect(trial)).phase is Phase.ABSENT

    async def test_an_attempt_runs_once_however_often_it_is_started(self, controller):
        trial = await controller.create("good")
        for _ in range(2):
            await controller.start(trial)
        name = (await controller.workload(trial, Phase.SUCCEEDED)).sources[0].source.name

        await controller.restart()
        await controller.start(trial)
        ended = await controller.workloads.inspect(trial)
        [only] = ended.sources
        assert (ended.phase, ended.exit_code, ended.attempt) == (Phase.SUCCEEDED, 0, 0)
        assert (only.attempt, only.source.name, only.complete) == (0, name, True)
        assert (await controller.workloads.inspect(trial)).sources[0].source is only.source
        assert await values(ended) == LOSSES["good"]

    async def test_a_failure_is_explained_and_the_next_attempt_starts_afresh(self, controller):
        trial = await controller.launch("fail")
        failed = await controller.workload(trial, Phase.FAILED)
        assert failed.exit_code == 3
        assert "3" in failed.message
        assert failed.last_output.endswith("it broke")

        trial = await controller.save(trial, attempt=1, launched=False)
        assert (await controller.workloads.inspect(trial)).phase is Phase.ABSENT
        await controller.start(trial)
        again = await controller.workload(trial, Phase.FAILED)
        assert [each.attempt for each in again.sources] == [again.attempt] == [1]
        assert await values(again) == LOSSES["fail"]

    async def test_the_next_process_adopts_a_workload_and_can_stop_and_remove_it(self, controller):
        trial = await controller.launch("wait")
        await controller.workload(trial, Phase.RUNNING)
        await controller.restart()

        async def has_its_point():
            workload = await controller.workload(trial, Phase.RUNNING)
            assert not any(each.complete for each in workload.sources)
            return await values(workload) == LOSSES["wait"]

        async def is_stopped():
            await retried(lambda: controller.workloads.stop(trial), "the signal")
            return (await retried(lambda: controller.workloads.inspect(trial), "a look")).phase not in LIVE

        await eventually(has_its_point, "the point")
        assert not await controller.is_gone(trial)
        await eventually(is_stopped, "the workload to end")
        # It is FAILED, or ABSENT where stopping deletes it. Neither runs it again.
        assert (await controller.workloads.inspect(trial)).phase in (Phase.FAILED, Phase.ABSENT)
        for _ in range(2):
            await controller.workloads.remove(trial)
        await eventually(lambda: controller.is_gone(trial), "the workload to go")

    @pytest.mark.parametrize("controller", [True], ids=["retain"], indirect=True)
    async def test_a_retained_workload_outlives_its_release_but_not_its_removal(self, controller):
        trial = await controller.launch("good")
        await controller.workload(trial, Phase.SUCCEEDED)
        for _ in range(2):
            await controller.workloads.release(trial)
        await controller.restart()
        assert (await controller.workloads.inspect(trial)).phase is Phase.SUCCEEDED
        assert not await controller.is_gone(trial)

        await controller.workloads.remove(trial)
        await eventually(lambda: controller.is_gone(trial), "the workload to go")

    async def test_the_services_keep_their_addresses_until_they_are_released(self, controller):
        async def ensure():
            return await controller.services.ensure(await controller.experiment())

        async def release():
            await controller.services.release(await controller.experiment())

        addresses = await retried(ensure, "the services to run")
        assert addresses.suggestion
        assert addresses.early_stopping is None
        assert addresses.db_manager == await controller.services.db_manager()
        assert await retried(ensure, "the services to run on") == addresses
        for _ in range(2):
            await retried(release, "the services to be released")
