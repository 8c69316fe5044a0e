import os
import re
import shutil
from random import Random
from statistics import mean

import grpc
import pytest

from tests.support.callers import Caller, Saving
from tests.support.suggestions import (
    ask,
    categorical,
    discrete,
    double,
    experiment,
    integer,
    suggestion_server,
    trial,
)

GENERATION = "pbt.suggestion.katib.kubeflow.org/generation"
PARENT = "pbt.suggestion.katib.kubeflow.org/parent"
for_both_controllers = pytest.mark.parametrize("katib", [True, False], ids=["katib", "tunery"])


@pytest.fixture(scope="module")
def volume(tmp_path_factory):
    return tmp_path_factory.mktemp("volume")


@pytest.fixture(scope="module")
def never_saving(volume):
    with suggestion_server(env=os.environ | {"TUNERY_CHECKPOINT_VOLUME": str(volume)}) as stub:
        yield stub


@pytest.fixture
def stub(never_saving, volume):
    return Saving(never_saving, volume)


def pbt(parameters=None, name="study", maximize=False, **settings):
    settings = {"suggestion_trial_dir": "/saved", "n_population": 5, "truncation_threshold": 0.2} | settings
    return experiment("pbt", parameters or [double("x", 1, 100)], settings, name=name, maximize=maximize)


def by_x(run):
    return float(run.point["x"])


@for_both_controllers
def test_the_worst_member_takes_over_from_the_best_and_the_rest_carry_on(stub, katib):
    runs = Caller(stub, pbt(), katib=katib).play(by_x, 10, parallel=5)
    best, worst = min(runs[:5], key=by_x), max(runs[:5], key=by_x)

    for previous, run in zip(runs[:5], runs[5:], strict=True):
        assert (previous.labels[GENERATION], run.labels[GENERATION]) == ("0", "1")
        assert PARENT not in previous.labels
        if previous is worst:
            assert run.labels[PARENT] == best.name
            assert by_x(run) != by_x(best) == pytest.approx(by_x(run), rel=0.25)
        else:
            assert (run.labels[PARENT], run.point) == (previous.name, previous.point)


@for_both_controllers
@pytest.mark.parametrize("parallel", [1, 3, 12])
def test_a_parent_has_always_succeeded_and_is_one_generation_older(stub, katib, parallel):
    rng = Random(parallel)
    caller = Caller(stub, pbt(), katib=katib)
    endings = ["FAILED", "KILLED", "METRICSUNAVAILABLE", "nan"]
    runs = caller.play(
        lambda run: rng.choice(endings) if rng.random() < 0.3 else by_x(run), 60, parallel, rng
    )

    by_name = {run.name: run for run in runs}
    assert len(by_name) == 60
    assert max(int(run.labels[GENERATION]) for run in runs) >= 4
    for asked, reply in caller.exchanges:
        succeeded = {each.name for each in asked.trials if each.status.condition == each.status.SUCCEEDED}
        for entry in reply.parameter_assignments:
            if parent := entry.labels.get(PARENT):
                assert parent in succeeded
                assert by_name[parent].score != "nan"
                assert int(entry.labels[GENERATION]) == int(by_name[parent].labels[GENERATION]) + 1


def test_our_controller_is_told_to_wait_for_a_member_and_names_trials_itself(stub):
    caller = Caller(stub, pbt(), katib=False)
    first = caller.start(8)
    assert [run.name for run in first] == [f"trial-{number}" for number in range(5)]
    assert not caller.reply.shortfall.exhausted

    first[0].score, first[0].condition = 1, "SUCCEEDED"
    [child] = caller.start(3)
    assert child.labels[PARENT] == "trial-0"
    assert "carries on from trial-1" in caller.reply.shortfall.message


def test_a_population_that_has_all_failed_starts_anew(stub):
    runs = Caller(stub, pbt(), katib=False).play(lambda _: "FAILED", 12, parallel=3)
    assert {run.labels[GENERATION] for run in runs} == {"0"}
    assert len({run.point["x"] for run in runs}) == 12


@pytest.mark.parametrize("name", ["a" * 40, "a" * 200, "a" * 49 + "-" * 9 + "b", "Not a_name"])
def test_names_stay_valid_and_distinct_however_long_the_lineage(stub, name):
    runs = Caller(stub, pbt(name=name), katib=True).play(by_x, 60, parallel=5)
    assert runs[-1].labels[GENERATION] == "11"
    assert len({run.name for run in runs}) == 60
    assert all(re.fullmatch(r"[a-z]([-a-z0-9]{0,61}[a-z0-9])", run.name) for run in runs)


def replacements(stub, parameters, point, **settings):
    """What 200 members that have no trial of their own make of the one point that succeeded."""
    searched = pbt(parameters, n_population=200, **settings)
    points = ask(stub, searched, [trial(0, point, 1)], 200, first=200)[1:]
    return {name: {each[name] for each in points} for name in point}


def test_every_kind_of_parameter_can_move(stub):
    parameters = [
        integer("large", 1, 1000),
        integer("small", 1, 5),
        double("zero", -1, 1),
        discrete("size", "64", "8", "16", "32"),
        categorical("kind", "a", "b", "c"),
    ]
    moved = replacements(stub, parameters, {"large": 100, "small": 2, "zero": 0, "size": 16, "kind": "a"})
    zeros = sorted(map(float, moved.pop("zero")))
    assert -0.5 < zeros[0] < 0 < zeros[-1] < 0.5
    assert moved == {
        "large": {"80", "120"},
        "small": {"1", "3"},
        "size": {"8", "32"},
        "kind": {"a", "b", "c"},
    }


@pytest.mark.parametrize("parent", [0.9, 0.95, 0.999])
@pytest.mark.parametrize("sign", [1, -1])
def test_in_a_narrow_range_replacements_lie_inside_it_and_near_their_parent(stub, parent, sign):
    parameters = [double("gamma", *sorted([sign * 0.9, sign * 0.999]))]
    values = [
        sign * float(each) for each in replacements(stub, parameters, {"gamma": sign * parent})["gamma"]
    ]
    assert len(values) == 199
    assert all(0.9 < each < 0.999 and abs(each - parent) < 0.025 for each in values)


@pytest.mark.parametrize("settings", [{}, {"resample_probability": 1}])
def test_an_inherited_parameter_never_changes_in_a_replacement(stub, settings):
    parameters = [integer("width", 1, 99), categorical("kind", "a", "b"), double("x", 1, 100)]
    point = {"width": 50, "kind": "a", "x": 50}
    moved = replacements(stub, parameters, point, inherited_parameters="width, kind", **settings)
    assert (moved["width"], moved["kind"]) == ({"50"}, {"a"})
    assert len(moved["x"]) > 1


def test_under_katib_a_parent_that_saved_nothing_is_an_error(never_saving):
    with pytest.raises(grpc.RpcError, match=r"checkpoint, .*/unsaved-g0-.*, is empty") as refused:
        Caller(never_saving, pbt(name="unsaved"), katib=True).play(by_x, 10, parallel=5)
    assert refused.value.code() == grpc.StatusCode.FAILED_PRECONDITION


def test_resample_probability_draws_some_values_anew_and_keeps_the_rest(stub):
    values = replacements(stub, None, {"x": 50}, resample_probability=0.25)["x"]
    assert "50.0" in values
    assert 30 < len(values) < 70


@pytest.mark.parametrize("sign", [1, -1], ids=["maximize", "minimize"])
def test_it_follows_a_moving_optimum_better_than_members_left_to_themselves(stub, sign):
    def best_progress(seed, threshold):
        progress = {None: 0}

        def train(run):
            ideal = 60 * 0.85 ** int(run.labels[GENERATION])
            progress[run.name] = progress[run.labels.get(PARENT)] + min(by_x(run) / ideal, ideal / by_x(run))
            return sign * progress[run.name]

        searched = pbt(maximize=sign > 0, n_population=10, truncation_threshold=threshold, random_state=seed)
        Caller(stub, searched, katib=False).play(train, 120, parallel=10)
        return max(progress.values())

    gains = [best_progress(seed, 0.4) - best_progress(seed, 0) for seed in range(8)]
    assert sum(gain > 0 for gain in gains) >= 7
    assert mean(gains) > 1


def test_under_katib_the_service_copies_each_parents_checkpoint_before_it_replies(stub, volume):
    def train(run):
        file = volume / "copied" / run.name / "lineage"
        lineage = file.read_text().split() if file.exists() else []
        assert lineage[-1:] == ([run.labels[PARENT]] if PARENT in run.labels else [])
        assert len(lineage) == int(run.labels[GENERATION])
        file.write_text(" ".join([*lineage, run.name]))
        return by_x(run)

    runs = Caller(stub, pbt(name="copied"), katib=True).play(train, 20, parallel=3, rng=Random(0))
    assert {path.name for path in (volume / "copied").glob("copied-*")} == {run.name for run in runs}
    assert runs[-1].labels[GENERATION] != "0"


def test_katib_is_told_to_ask_again_while_a_member_still_runs(stub):
    caller = Caller(stub, pbt(), katib=True)
    slow, *others = caller.start(5)
    for run in others:
        run.score, run.condition = 2, "SUCCEEDED"
    assert caller.start(4) == []

    slow.score, slow.condition = 1, "SUCCEEDED"
    assert caller.start(5)[0].labels[PARENT] == slow.name


def test_under_katib_more_parallel_trials_than_members_are_refused_only_at_the_start(stub):
    searched = pbt()
    searched.spec.parallel_trial_count = 6
    with pytest.raises(grpc.RpcError, match=r"spec\.parallelTrialCount.* at most n_population, 5, got 6"):
        ask(stub, searched, count=6)
    assert len(ask(stub, searched, [trial(0, {"x": 5}, 1)], 6, first=6)) == 6


@pytest.mark.parametrize("first", [0, 5])
def test_under_katib_a_missing_volume_is_refused(stub, volume, first):
    elsewhere = volume.rename(volume.with_name("unmounted"))
    try:
        with pytest.raises(grpc.RpcError, match="resumePolicy to FromVolume") as refused:
            ask(stub, pbt(), first=first)
        assert refused.value.code() == grpc.StatusCode.FAILED_PRECONDITION
    finally:
        elsewhere.rename(volume)


def test_under_katib_experiments_of_one_name_do_not_share_trial_names(stub, volume):
    def names():
        return {run.name for run in Caller(stub, pbt(name="twin", random_state=1), katib=True).start(5)}

    first = names()
    assert names() == first, "a repeated request is the same experiment"
    shutil.rmtree(volume / "twin")
    on_a_new_claim = names()
    (volume / "twin" / min(on_a_new_claim) / "model").touch()
    on_a_used_volume = names()
    assert len(first | on_a_new_claim | on_a_used_volume) == 15


def test_under_our_controller_the_service_touches_no_file(stub, volume):
    Caller(stub, pbt(name="untouched"), katib=False).play(by_x, 10, parallel=5)
    assert not (volume / "untouched").exists()


@pytest.mark.parametrize(("name", "parent"), [("../up", "trial-0"), ("study", "../other/trial-0")])
def test_a_name_cannot_lead_out_of_the_experiments_folder(never_saving, name, parent):
    finished = trial(0, {"x": 5}, 1)
    finished.name = parent
    with pytest.raises(grpc.RpcError, match="cannot name a checkpoint folder") as refused:
        ask(never_saving, pbt(name=name), [finished], first=5)
    assert refused.value.code() == grpc.StatusCode.INVALID_ARGUMENT
