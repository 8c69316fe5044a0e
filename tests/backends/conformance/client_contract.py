"""What `backends/client.py` promises a user, with a real controller at work.

A backend's test class inherits from ClientContract and gives it the class-scoped fixture `place`: the
arguments of `open_client` for a home or a namespace that holds no experiment yet.
"""

import asyncio
from contextlib import asynccontextmanager
from dataclasses import dataclass, field, replace

import pytest

from tests.backends.conformance.program import LOSSES, submission
from tests.support.waiting import eventually
from tunery.backends import steering
from tunery.backends.client import Observer, with_spec
from tunery.backends.factory import open_client
from tunery.backends.resubmission import SpecChanged
from tunery.backends.revisions import RevisionRefused
from tunery.controller.rules.experiment_rules import is_finished
from tunery.errors import InvalidInput, NotFound, Refused
from tunery.spec.submission import Revise
from tunery.timestamps import parse_time

BY_EXPERIMENT = {
    "experiment": lambda client, name: client.experiment(name),
    "trials": lambda client, name: client.trials(name),
    "each_trial": lambda client, name: client.each_trial(name),
    "pause": lambda client, name: client.set_desired_state(name, "Paused"),
    "edit": lambda client, name: client.edit(name, lambda stored: stored),
    "delete": lambda client, name: client.delete(name),
}
BY_TRIAL = {
    "trial": lambda client, name: client.trial(name),
    "log": lambda client, name: anext(client.log(name, follow=False)),
    "log_tail": lambda client, name: client.log_tail(name, 10),
    "points": lambda client, name: anext(client.points(name)),
    "files": lambda client, name: client.files(name),
}


@dataclass
class Record(Observer):
    notices: list = field(default_factory=list)
    trials: list = field(default_factory=list)

    def notice(self, text):
        self.notices.append(text)

    def trial_finished(self, trial):
        self.trials.append(trial)


@asynccontextmanager
async def opened(place):
    client = open_client(**place)
    try:
        yield client
    finally:
        await client.close()


async def states(client, name):
    return [trial.status.state for trial in await client.trials(name)]


def contents(trials):
    """Without metadata, which a backend may add to after a trial has ended."""
    return [(trial.name, trial.metadata.uid, trial.spec, trial.status) for trial in trials]


async def values(client, trial):
    return [point.value async for point in client.points(trial.name)]


async def output(client, trial, *, follow=False):
    return b"".join([chunk async for chunk in client.log(trial.name, follow=follow)]).decode()


class ClientContract:
    @pytest.fixture(scope="class")
    @classmethod
    def folder(cls, tmp_path_factory):
        return tmp_path_factory.mktemp("work")

    @pytest.fixture(scope="class")
    @classmethod
    def finished(cls, place, folder):
        """The record of a run of the experiment `done`, which no test changes."""

        async def run(record):
            async with opened(place) as client:
                done = submission(
                    folder, "fair", "fail", "good", name="done", retain=True, parallelTrialCount=3
                )
                record.experiment = await client.run(done, record)
            return record

        return asyncio.run(run(Record()))

    @pytest.fixture
    async def client(self, place):
        """Only `done` outlives a test."""
        async with opened(place) as client:
            yield client
            for experiment in await client.experiments():
                if experiment.metadata.name != "done":
                    await client.delete(experiment.metadata.name)

    @pytest.fixture
    async def best(self, finished, client):
        return await client.trial(finished.experiment.status.current_optimal_trial.best_trial_name)

    async def test_run_tells_of_each_trial_once_and_returns_the_ended_experiment(self, finished, best):
        status = finished.experiment.status
        assert is_finished(finished.experiment)
        assert (status.outcome, status.trials_succeeded, status.trials_failed) == ("Succeeded", 2, 1)
        assert sorted(trial.index for trial in finished.trials) == [0, 1, 2]
        assert (best.parameters, best.metrics) == ({"x": "good"}, {"loss": "1"})

    async def test_what_is_read_later_is_what_the_run_told(self, finished, client):
        [listed] = await client.experiments()
        read = await client.experiment("done")
        assert (listed.spec, listed.status) == (read.spec, read.status)
        assert await client.damaged() == {}
        assert (listed.metadata.uid, listed.status) == (
            finished.experiment.metadata.uid,
            finished.experiment.status,
        )

        trials = await client.trials("done")
        assert contents(trials) == contents(await client.each_trial("done"))
        assert contents(trials) == contents(sorted(finished.trials, key=lambda t: t.index))
        assert await states(client, "done") == ["Succeeded", "Failed", "Succeeded"]

    async def test_a_tracker_gives_every_trial_and_then_only_changes(self, finished, client):
        tracker = await client.track_trials("done")
        assert {name: contents([trial]) async for name, trial in tracker.changes()} == {
            t.name: contents([t]) for t in finished.trials
        }

        async def has_no_changes():
            return [change async for change in tracker.changes()] == []

        await eventually(has_no_changes, "a poll without changes")

    async def test_a_log_is_read_whole_followed_to_its_end_or_by_its_tail(self, client, best):
        assert (
            await output(client, best)
            == await output(client, best, follow=True)
            == "doing good\nloss=9\nloss=1\n"
        )
        assert (await client.log_tail(best.name, 1000)).decode() == await output(client, best)
        # Kubernetes gives a tail only in lines, so it may be shorter than was allowed.
        assert await client.log_tail(best.name, 9) in (b"9\nloss=1\n", b"loss=1\n")

    async def test_points_and_curves_are_those_that_the_trials_wrote(self, client, best):
        points = [point async for point in client.points(best.name)]
        assert [(point.name, point.value) for point in points] == [("loss", "9"), ("loss", "1")]
        assert parse_time(points[0].time) <= parse_time(points[1].time)

        failed = (await client.trials("done"))[1]
        assert await client.curves(["unknown", best.name, failed.name], ["loss", "other"], 10) == {
            best.name: {"loss": [(1, 9.0), (2, 1.0)], "other": []},
            failed.name: {"loss": [(1, 9.0)], "other": []},
        }
        assert await client.curves(["unknown"], ["loss"], 10) == await client.curves([], ["loss"], 10) == {}

    @pytest.mark.parametrize("call", BY_EXPERIMENT)
    async def test_an_unknown_experiment_is_answered_with_the_closest_name(self, finished, client, call):
        with pytest.raises(NotFound, match=r"no experiment donne.*did you mean done\?"):
            await BY_EXPERIMENT[call](client, "donne")

    @pytest.mark.parametrize("call", BY_TRIAL)
    async def test_an_unknown_trial_is_not_found(self, finished, client, call):
        with pytest.raises(NotFound, match="no trial done"):
            await BY_TRIAL[call](client, "done")

    async def test_a_taken_name_goes_on_with_a_new_budget_and_refuses_any_other_change(self, client, folder):
        first = await client.run(submission(folder, "fair", "good", maxTrialCount=1), Observer())
        [kept] = await client.trials("demo")
        record = Record()
        assert (
            await client.run(submission(folder, "fair", "good", maxTrialCount=1), record)
        ).status == first.status

        objective = {"type": "maximize", "objectiveMetricName": "loss"}
        with pytest.raises(SpecChanged, match="direction: was minimize, now maximize") as refusal:
            await client.start(submission(folder, "fair", "good", objective=objective), record)
        assert "maxTrialCount" not in str(refusal.value)
        assert (await client.experiment("demo")).spec == first.spec

        second = await client.run(submission(folder, "fair", "good"), record)
        assert (second.metadata.uid, second.status.trials_succeeded) == (first.metadata.uid, 2)
        assert contents(await client.trials("demo")) == contents([kept, *record.trials])

    async def test_a_revision_goes_on_with_one_history(self, client, folder):
        async def run(*choices, wish=None, **spec):
            x = {"name": "x", "parameterType": "categorical", "feasibleSpace": {"list": choices}}
            spec["parameters"] = [x, *spec.get("parameters", ())]
            new = submission(folder, maxTrialCount=9, initialPoints=None, **spec)
            return await client.run(replace(new, revise=wish), record)

        record, grid = Record(), {"algorithmName": "grid"}
        await run("fair")
        tracker = await client.track_trials("demo")
        assert len([change async for change in tracker.changes()]) == 1

        y = {"name": "y", "parameterType": "int", "feasibleSpace": {"min": 1, "max": 1}}
        added = {"parameters": [y], "algorithm": grid, "env": {"Y": "${trialParameters.y}"}}
        with pytest.raises(RevisionRefused, match="value that the earlier trials ran with"):
            await run("fair", "good", wish=Revise("Compete"), **added)
        assert (await client.experiment("demo")).revision == 1

        second = await run("fair", "good", wish=Revise(ran_with={"y": "1"}), **added)
        old, new = await client.trials("demo")
        assert [(each.revision, each.parameters) for each in (old, new)] == [
            (1, {"x": "fair", "y": "1"}),
            (2, {"x": "good", "y": "1"}),
        ]
        changed = dict([change async for change in tracker.changes()])
        assert contents([changed[old.name]]) == contents([old])
        assert any("x: gains good" in each for each in record.notices)
        assert any("x: gains good" in each.message for each in second.status.changes)

        added["env"]["FIXED"] = "1"
        with pytest.raises(RevisionRefused, match="whether the earlier results still compete"):
            await run("fair", wish=Revise(), **added)
        third = await run("fair", wish=Revise("Exclude"), **added)
        *earlier, last = await client.trials("demo")
        assert [each.competes for each in earlier] == [False, False]
        assert (third.status.current_optimal_trial.best_trial_name, last.revision) == (last.name, 3)

    async def test_one_that_failed_without_a_result_is_kept_under_another_name(self, client, folder):
        assert (await client.run(submission(folder, "fail"), Observer())).status.outcome == "Failed"
        [failed] = await client.trials("demo")

        fixed = await client.run(submission(folder, "good"), record := Record())

        assert (fixed.status.trials, fixed.status.trials_succeeded) == (1, 1)
        [kept] = [
            each for each in await client.experiments() if each.metadata.name.startswith("demo-failed-")
        ]
        assert any(kept.metadata.name in notice for notice in record.notices)
        assert (kept.status.outcome, kept.status.trials_failed) == ("Failed", 1)
        [moved] = await client.trials(kept.metadata.name)
        assert (moved.name, moved.status) == (failed.name, failed.status)
        assert await values(client, moved) == LOSSES["fail"]

    async def test_pause_holds_trials_back_and_stop_kills_them_and_resume_goes_on(self, client, folder):
        async def is_paused():
            waiting = (await client.experiment("demo")).status.true_condition("Waiting")
            return waiting and waiting.reason == "Paused"

        async def has_ended():
            return is_finished(await client.experiment("demo"))

        await client.start(submission(folder, "fair", "wait", "good", desiredState="Paused"), Observer())
        await eventually(is_paused, "the pause")
        assert await client.trials("demo") == []

        assert (await client.set_desired_state("demo", "Running")).spec.desired_state is None
        waiting = await self.waiting_trial(client)
        log = client.log(waiting.name, follow=True)
        assert (await anext(log)).startswith(b"doing wait")
        assert (await client.set_desired_state("demo", "Paused")).spec.desired_state == "Paused"
        await eventually(is_paused, "the second pause")
        assert await states(client, "demo") == ["Succeeded", "Running"]

        stopped = await client.set_desired_state("demo", "Stopped")
        assert (stopped.status.conditions[-1].reason, is_finished(stopped)) == ("ExperimentStopped", True)
        assert await states(client, "demo") == ["Succeeded", "Killed"]
        assert b"doing" not in b"".join([chunk async for chunk in log])
        assert await values(client, waiting) == LOSSES["wait"]

        assert (stopped.status.trials_interrupted, stopped.status.trials_finished) == (1, 1)

        await client.set_desired_state("demo", "Running")
        again = await self.waiting_trial(client)
        assert (again.name, again.status.attempt) == (waiting.name, 1)
        await steering.kill(client, again.name)
        await eventually(has_ended, "the end")
        assert await states(client, "demo") == ["Succeeded", "Killed", "Succeeded"]
        assert await values(client, again) == LOSSES["wait"]

    async def test_wishes_bring_their_own_budget_and_change_which_results_count(self, client, folder):
        async def best():
            status = (await steering.wait(client, "demo")).status
            return status.current_optimal_trial.best_trial_name

        await client.run(submission(folder, "fair", "fail", parallelTrialCount=2), Observer())
        fair, failed = await client.trials("demo")
        tracker = await client.track_trials("demo")
        assert len([change async for change in tracker.changes()]) == 2
        with pytest.raises(InvalidInput, match=r"x cannot be 'god'.*did you mean good"):
            await steering.enqueue(client, "demo", {"x": "god"})
        with pytest.raises(Refused, match="has ended already"):
            await steering.kill(client, fair.name)

        await asyncio.gather(
            steering.enqueue(client, "demo", {"x": "good"}), steering.rerun_failed(client, "demo")
        )
        winner = await client.trial(await best())
        assert winner.parameters == {"x": "good"}
        [rerun] = [each for each in await client.trials("demo") if each.spec.wish and each != winner]
        assert (rerun.spec.wish.replaces, rerun.status.state) == (failed.name, "Failed")
        with pytest.raises(Refused, match=f"{rerun.name} has its place"):
            await steering.rerun(client, [failed.name])
        assert await values(client, failed) == LOSSES["fail"]

        excluded = await steering.exclude(client, winner.name)
        assert excluded.experiment.status.current_optimal_trial.best_trial_name == fair.name
        assert is_finished(excluded.experiment)
        seen = {name: trial.status async for name, trial in tracker.changes()}
        assert (seen[failed.name].replaced_by, seen[winner.name].excluded) == (rerun.name, True)
        await steering.exclude(client, winner.name, undo=True)
        assert await best() == winner.name
        changed = {name: trial.status async for name, trial in tracker.changes()}
        assert changed[winner.name].excluded is None

        await steering.confirm(client, "demo", top=1, repeats=2)
        [finalist] = (await steering.wait(client, "demo")).status.confirmation.finalists
        assert (finalist.name, finalist.value.count, finalist.value.mean) == (winner.name, 2, 1)

        ended = await client.run(submission(folder, "fair", "fail", parallelTrialCount=2), Observer())
        assert (ended.status.trials, ended.status.suggestion_count, ended.trial_budget) == (6, 2, 6)
        assert [each.kind for each in ended.status.changes] == ["Wish"] * 5
        assert len(ended.spec.wishes) == 1

    async def test_editors_lose_none_of_each_others_changes_and_each_is_recorded(self, client, folder, place):
        def one_more(stored):
            return with_spec(stored, max_trial_count=stored.spec.max_trial_count + 1)

        async def edit():
            async with opened(place) as editor:
                await editor.edit("demo", one_more)

        async def last_change():
            changes = (await client.experiment("demo")).status.changes
            return changes and changes[-1].message.endswith("now 7") and changes[-1]

        async def has_begun():
            return (await client.experiment("demo")).status.start_time

        await client.start(submission(folder, "good", desiredState="Paused"), Observer())
        await eventually(has_begun, "the start")
        await asyncio.gather(*(asyncio.to_thread(asyncio.run, edit()) for _ in range(6)))

        assert (await client.experiment("demo")).spec.max_trial_count == 7
        change = await eventually(last_change, "the record of the last edit")
        assert (change.kind, change.message[:18]) == ("Edit", "maxTrialCount: was")

    async def test_delete_stops_and_removes_one_experiment_and_frees_its_name(self, client, folder, best):
        first = await client.start(submission(folder, "wait"), Observer())
        trial = await self.waiting_trial(client)

        await client.delete("demo")

        assert [each.metadata.name for each in await client.experiments()] == ["done"]
        with pytest.raises(NotFound):
            await client.trial(trial.name)
        assert await values(client, best) == LOSSES["good"]
        again = await client.start(submission(folder, "good", desiredState="Paused"), Observer())
        assert again.metadata.uid != first.metadata.uid
        assert await client.trials("demo") == []

    @staticmethod
    async def waiting_trial(client):
        """The trial that waits, once it is running and has written its point."""

        async def found():
            for trial in await client.trials("demo"):
                if trial.parameters["x"] == "wait" and trial.status.state == "Running":
                    return b"loss" in await client.log_tail(trial.name, 100) and trial
            return None

        return await eventually(found, "the trial that waits")
