"""What each wish does to a search. That it happens once is for the stateful test to check."""

from dataclasses import replace

import pytest

from tests.controller.searches import algorithm, simulated_search, whole
from tests.support import manifests
from tunery.backends.resubmission import edited
from tunery.errors import InvalidInput
from tunery.metrics.source import Point
from tunery.results.status import summary_in
from tunery.spec.model.wishes import Wish
from tunery.spec.submission import Revise
from tunery_proto import api_pb2 as api

SPACE = [whole("x", 1000), whole("y", 1000)]


def suggested(trials):
    return [each.parameters for each in trials if not each.spec.wish]


def requests_to(search, name):
    requests, answer = [], search.world.services.answer

    async def recording(address, path, request):
        if path.endswith(f".{name}"):
            requests.append(request)
        return await answer(address, path, request)

    search.world.services.answer = recording
    return requests


@pytest.mark.parametrize("name", ["grid", "sobol", "random"])
@simulated_search
async def test_enqueued_points_run_next_and_shift_no_sequence(search, name):
    spec = {"algorithm": algorithm(name, random_state=1), "parameters": SPACE, "maxTrialCount": 4}
    await search.submit("plain", parallelTrialCount=1, **spec)
    expected = suggested(await search.finish())

    await search.submit(parallelTrialCount=1, **spec)
    await search.settle()
    search.wish(enqueue={"y": "7.0", "x": "500"})
    search.wish(enqueue={"x": "600"})
    trials = await search.finish()

    assert suggested(trials) == expected
    assert [each.parameters for each in trials[1:3]] == [{"x": "500", "y": "7"}, expected[1] | {"x": "600"}]


@simulated_search
async def test_under_hyperband_an_enqueued_point_gets_the_whole_resource(search):
    await search.submit(algorithm=algorithm("hyperband", resource_name="y", r_l=9), parameters=SPACE)
    search.wish(enqueue={"x": "5"})
    search.wish(enqueue={"x": "5", "y": "4"})

    assert [each.parameters for each in await search.finish() if each.spec.wish] == [{"x": "5", "y": "9"}]
    assert search.experiment.status.changes[-1].message.endswith("y cannot be '4'; it takes 1, 3, 9")


class CountingService:
    """Like some of Katib's, it keeps its place in memory, and fails on a trial that it did not suggest."""

    def __init__(self):
        self.given = []

    async def GetSuggestions(self, request, _):
        for trial in request.trials:
            if trial.spec.parameter_assignments.assignments[0].value not in self.given:
                raise InvalidInput("an unknown trial")
        self.given.append(value := str(len(self.given) + 1))
        assignments = [{"name": name, "value": value} for name in "xy"]
        return api.GetSuggestionsReply(parameter_assignments=[{"assignments": assignments}])


@simulated_search
async def test_a_foreign_service_need_know_nothing_of_enqueued_points(search):
    await search.submit(parameters=SPACE, maxTrialCount=3, parallelTrialCount=1)
    addresses = await search.world.services.ensure(search.experiment)
    search.world.services.replace(addresses.suggestion, {"Suggestion": CountingService()})
    search.wish(enqueue={"x": "500"})

    first, *rest = await search.finish()

    assert first.parameters["x"] == "500"
    assert 1 <= int(first.parameters["y"]) <= 1000
    assert [each.parameters["x"] for each in rest] == ["1", "2", "3"]


@simulated_search
async def test_reruns_take_the_failures_place_and_let_the_search_go_on(search):
    search.loss = lambda trial: None
    grid = {"algorithm": algorithm("grid"), "parameters": [whole("x", 4)], "parallelTrialCount": 1}
    await search.submit(maxTrialCount=4, maxFailedTrialCount=2, **grid)
    await search.finish()
    search.wish(rerun_failed=True)
    assert len(await search.finish()) == 4, "a rerun that fails is not rerun by the same wish"
    assert search.reason == "ExperimentFailed"

    search.loss = lambda trial: trial.parameters["x"]
    search.wish(rerun_failed=True)
    trials = await search.finish()

    assert [each.parameters["x"] for each in trials] == list("12121234")
    assert [each.status.replaced_by for each in trials[:4]] == [each.name for each in trials[2:6]]
    assert (search.best, search.reason) == (trials[4].name, "ExperimentMaxTrialsReached")


@simulated_search
async def test_an_excluded_fluke_reaches_no_goal_and_no_service_learns_from_it(search):
    search.loss = lambda trial: 0 if trial.index == 0 else 2
    objective = {"type": "minimize", "objectiveMetricName": "loss", "goal": 1}
    stopping = {"algorithmName": "medianstop"}
    to_stopper = requests_to(search, "EarlyStopping/GetEarlyStoppingRules")
    to_sampler = requests_to(search, "IncrementalSuggestion/GetSuggestions")
    await search.submit(objective=objective, earlyStopping=stopping, maxTrialCount=3, parallelTrialCount=1)
    [fluke] = await search.finish()
    to_stopper.clear()

    search.wish(exclude=fluke.name)
    fluke, second, _ = await search.finish()

    assert (search.best, search.reason) == (second.name, "ExperimentMaxTrialsReached")
    assert summary_in(search.experiment, fluke)[-2:] == (False, None)
    assert to_stopper
    assert not any(trial.name == fluke.name for request in to_stopper for trial in request.trials)
    sent = [trial.status for each in to_sampler for trial in each.change.trials if trial.name == fluke.name]
    assert (sent[-1].condition, list(sent[-1].observation.metrics)) == (api.TrialStatus.KILLED, [])

    search.wish(include=fluke.name)
    await search.finish()
    assert (search.best, search.reason) == (fluke.name, "ExperimentGoalReached")


@simulated_search
async def test_on_a_stopped_search_only_the_wished_trials_run(search):
    await search.submit(maxTrialCount=9, parallelTrialCount=2)
    await search.end_a_trial()
    await search.settle()
    search.edit(desired_state="Stopped")
    _, killed, _ = await search.finish()

    search.wish(kill=killed.name)
    search.wish(enqueue={"x": "5"})
    assert [each.status.state for each in await search.finish()] == [
        "Succeeded",
        "Killed",
        "Killed",
        "Succeeded",
    ]
    assert search.reason == "ExperimentStopped"

    search.edit(desired_state=None, max_trial_count=3)
    assert [each.status.state for each in await search.finish()] == [
        "Succeeded",
        "Killed",
        *["Succeeded"] * 2,
    ]


@simulated_search
async def test_a_wish_that_cannot_be_carried_out_is_refused_and_harms_nothing(search):
    await search.submit()
    wishes = [Wish(), Wish(kill="a", exclude="a"), Wish(rerun=["nobody"]), Wish(enqueue={"x": "0"})]
    search.edit(wishes=dict(zip("abcd", wishes, strict=True)))

    assert len(await search.finish()) == 2
    assert {each.state for each in search.experiment.status.wishes.values()} == {"Refused"}
    assert search.experiment.status.changes[2].message == "refused to rerun nobody: demo has no trial nobody"


@simulated_search
async def test_repeats_run_to_their_end_and_the_best_mean_wins_until_a_better_result_comes(search):
    lucky, solid = [1, 7, 9], [2, 6, 7]
    search.loss = lambda trial: {"1": lucky, "2": solid}.get(trial.parameters["x"], [0])[trial.seed]
    grid = {"algorithm": algorithm("grid"), "earlyStopping": {"algorithmName": "medianstop"}}
    to_sampler = requests_to(search, "IncrementalSuggestion/GetSuggestions")
    await search.submit(**grid)
    first, second = await search.finish()

    search.wish(confirm={"trials": [first.name, second.name], "repeats": 2})
    await search.settle()
    for run in search.world.workloads.runs[2:]:
        run.points.append(Point(search.world.clock.now(), "loss", "99"))
    repeats = (await search.finish())[2:]
    assert [(each.repeats, each.seed) for each in repeats] == [
        (t.name, n) for n in (1, 2) for t in (first, second)
    ]
    assert {each.status.state for each in repeats} == {"Succeeded"}
    assert search.best == second.name

    search.wish(rerun=[repeats[0].name])
    rerun = (await search.finish())[-1]
    assert (rerun.repeats, rerun.seed) == (first.name, 1)
    means = [(each.value.count, each.value.mean) for each in search.experiment.status.confirmation.finalists]
    assert means == [(2, 6.5), (2, 8)]

    search.edit(max_trial_count=3)
    assert (await search.finish())[-1].name == search.best
    assert len({trial.name for each in to_sampler for trial in each.change.trials}) == 2


async def revise(search, parameters, answer, **spec):
    manifest = manifests.with_template(
        {"command": ["train"], "readsParams": True},
        parameters=parameters,
        algorithm=algorithm("sobol", random_state=1),
        **spec,
    )
    submission = replace(manifests.load(manifest).choose(), revise=Revise(answer))
    search.edit(**dict(edited(search.experiment, submission).spec))
    return await search.finish()


@pytest.mark.parametrize("is_conditional", [False, True])
@simulated_search
async def test_a_trial_that_lacks_an_added_parameter_is_not_rerun_without_it(search, is_conditional):
    await search.submit()
    old, _ = await search.finish()
    conditions = [{"parameter": "y", "when": "x", "max": "900"}] * is_conditional
    before = await revise(search, SPACE, "Exclude", parameterConditions=conditions)

    search.wish(rerun=[old.name])

    assert len(await search.finish()) == len(before)
    assert f"{old.name} has no value for y" in search.experiment.status.changes[-1].message


@simulated_search
async def test_a_trial_with_a_dropped_parameter_is_confirmed_only_through_its_rerun(search):
    await search.submit(parameters=SPACE)
    old, _ = await search.finish()
    before = await revise(search, SPACE[:1], "Compete")

    search.wish(confirm={"trials": [old.name], "repeats": 2})
    assert len(await search.finish()) == len(before)
    assert f"{old.name} ran with y, which a revision dropped" in search.experiment.status.changes[-1].message

    search.wish(rerun=[old.name])
    rerun = (await search.finish())[-1]
    search.wish(confirm={"trials": [rerun.name], "repeats": 2})
    repeats = [each.parameters for each in await search.finish() if each.repeats]
    assert repeats == [{"x": old.parameters["x"]}] * 2
