"""Warm starts from the objects and tables of Optuna, Ray Tune and Weights & Biases."""

import math
import warnings
from collections import Counter, UserList
from types import SimpleNamespace

import optuna
import pandas
import pytest

import tunery
from tunery.spec.search.definition import search_definition

SPACE = {"lr": tunery.log_uniform(1e-3, 1), "bn": [True, False], "depth": [None, 3], "f": [math.sin, (8, 8)]}
X = {"x": tunery.uniform(0, 1)}


def taken(source, space, **options):
    """The results that the algorithm gets, and what the user is told."""
    with warnings.catch_warnings(record=True) as told:
        warnings.simplefilter("always")
        optimizer = tunery.Optimizer(space, warm_start=source, **options or {"minimize": "loss"})
    earlier = search_definition(optimizer._experiment).warm_start
    rows = [dict(each.assignments + each.metrics, source=each.source) for each in earlier]
    return rows, " ".join(str(each.message) for each in told)


@pytest.fixture(scope="module")
def study():
    def objective(trial):
        lr = trial.suggest_float("lr", 1e-3, 1, log=True)
        for name in ("bn", "depth", "f"):
            trial.suggest_categorical(name, SPACE[name])
        trial.set_user_attr("ms", trial.number)
        trial.report(lr + 1, 0)
        if trial.number in (2, 3):
            raise (optuna.TrialPruned if trial.number == 2 else ValueError)()
        return lr

    study = optuna.create_study(sampler=optuna.samplers.RandomSampler(0))
    with warnings.catch_warnings(action="ignore"):
        study.optimize(objective, 12, catch=ValueError)
    study.ask()
    return study


@pytest.mark.parametrize("form", ["study", "frame", "two-level frame", "csv"])
def test_each_form_of_a_study_gives_its_finished_and_pruned_trials(study, form, tmp_path):
    study.trials_dataframe().to_csv(tmp_path / "study.csv")
    source = {
        "study": study,
        "frame": study.trials_dataframe(),
        "two-level frame": study.trials_dataframe(multi_index=True),
        "csv": tmp_path / "study.csv",
    }[form]
    rows, told = taken(source, SPACE, minimize="loss", constraints={"ms": (None, 5)})
    expected = [
        (each.params["lr"], str(each.params["bn"]), str(each.params["depth"]), each.value, each.number)
        for each in study.trials
        if each.value is not None
    ]
    found = [(float(r["lr"]), r["bn"], r["depth"], float(r["loss"]), float(r["ms"])) for r in rows]
    assert found == expected
    assert ({row["depth"] for row in rows}, {row["f"] for row in rows}) == ({"None", "3"}, {"sin", "(8, 8)"})
    assert "takes 11 from" in told
    assert told.endswith("leaves out 1 that failed, 1 that had not finished")


def test_a_parameter_that_only_the_other_tool_searched_is_named(study):
    rows, told = taken(study.trials_dataframe(), {"lr": SPACE["lr"], "f": SPACE["f"]})
    assert len(rows) == 11
    assert "also differ in bn, which this search lacks" in told
    rows, _ = taken(study, {"lr": SPACE["lr"]}, minimize="loss", warm_start_keep={"depth": None})
    assert len(rows) == sum(each.params["depth"] is None for each in study.trials if each.value)


@pytest.mark.filterwarnings("ignore::optuna.exceptions.ExperimentalWarning")
def test_a_studys_values_go_to_the_objectives_by_direction_or_name_and_are_never_swapped():
    study = optuna.create_study(directions=["minimize", "maximize"], sampler=optuna.samplers.RandomSampler())
    study.optimize(lambda trial: (trial.suggest_float("x", 0, 1) * 0 + 1, 2), 1)
    mixed = {"minimize": "ms", "maximize": "acc"}

    def values(source, **options):
        [row], told = taken(source, X, **options)
        return float(row["ms"]), float(row["acc"]), told

    assert values(study, **mixed) == (1, 2, "")
    assert (
        "reads values_0 as ms, values_1 as acc" in values(study.trials_dataframe(), minimize=["ms", "acc"])[2]
    )
    with pytest.raises(tunery.InvalidInput, match="does not say which of its columns values_0, values_1 is"):
        taken(study.trials_dataframe(), X, **mixed)
    with pytest.raises(tunery.InvalidInput, match="was to minimize a value, maximize a value, and this"):
        taken(study, X, minimize="ms")
    study.set_metric_names(["ms", "acc"])
    assert values(study.trials_dataframe(), **mixed) == (1, 2, "")
    assert taken(study, X, maximize="acc")[0][0]["acc"] == "2.0"


RAY_SPACE = {"depth": tunery.integer(1, 9), "lr": tunery.uniform(0, 1), "cw": [None, "balanced"]}
# The columns and marks are those of Ray 2.61, for a function that fails at depth 3 after its first report.
GET_DATAFRAME = """\
,loss,timestamp,done,training_iteration,trial_id,pid,config/depth,config/opt/lr,config/cw,logdir
0,1.8,1798702425,False,3,a_00000,30468,2,0.07,balanced,a_00000
1,3.0,1798702429,False,1,a_00001,30682,3,0.001,balanced,a_00001
2,3.8,1798702432,False,3,a_00002,31444,4,0.002,,a_00002
"""
RESULTS_DF = """\
trial_id,loss,done,training_iteration,experiment_tag,config/depth,config/cw,config/opt/lr
a_00000,1.8,True,2.0,"0_cw=balanced,depth=2",2,balanced,0.07
a_00001,3.0,False,3.0,"1_cw=balanced,depth=3",3,balanced,0.001
a_00002,3.8,True,3.0,"2_cw=None,depth=4",4,,0.002
"""
WANDB_TABLE = """\
"Name","State","Notes","Created","Runtime","Sweep","cw","depth","lr","_step","loss"
"a-1","finished","-","2030-01-02T10:00:00.000Z","45","abc","balanced","2","0.07","9","1.8"
"b-2","crashed","-","2030-01-02T10:01:00.000Z","5","abc","balanced","3","0.001","1","3.0"
"c-3","finished","-","2030-01-02T10:02:00.000Z","41","abc","","4","0.002","9","3.8"
"""
WANDB_SCRIPT = """\
,summary,config,name,state
0,"{'loss': 1.8, 'grad': nan}","{'depth': 2, 'lr': 0.07, 'cw': 'balanced'}",a-1,finished
1,"{'loss': 3.0}","{'depth': 3, 'lr': 0.001, 'cw': 'balanced'}",b-2,crashed
2,"{'loss': 3.8, '_wandb': {'runtime': 4}}","{'depth': 4, 'lr': 0.002, 'cw': None}",c-3,finished
"""


class ResultGrid(UserList):
    get_dataframe = errors = None


def ray_result(depth, lr, cw, loss, error=None):
    config = {"depth": depth, "opt": {"lr": lr}, "cw": cw}
    return SimpleNamespace(config=config, metrics={"loss": loss, "done": not error}, error=error)


GRID = ResultGrid(
    [
        ray_result(2, 0.07, "balanced", 1.8),
        ray_result(3, 0.001, None, 3, OSError()),
        ray_result(4, 0.002, None, 3.8),
    ]
)


@pytest.mark.parametrize(
    "source",
    [GET_DATAFRAME, RESULTS_DF, WANDB_TABLE, WANDB_SCRIPT, GRID],
    ids=["get_dataframe", "results_df", "wandb-table", "wandb-script", "grid"],
)
def test_a_crashed_run_is_left_out_and_a_choice_of_none_is_kept(source, tmp_path):
    if isinstance(source, str):
        (tmp_path / "runs.csv").write_text(source)
        source = tmp_path / "runs.csv"
    rows, told = taken(source, RAY_SPACE)
    found = [(row["depth"], row["lr"], row["cw"], row["loss"]) for row in rows]
    assert found == [("2", "0.07", "balanced", "1.8"), ("4", "0.002", "None", "3.8")]
    assert told.partition(", and leaves out ")[2] in (
        "1 that crashed",
        "1 that failed",
        "1 that crashed or had not finished",
    )


def test_rays_trials_of_many_lengths_are_not_taken_for_crashes():
    frame = pandas.DataFrame(
        {"loss": [1, 2, 3], "done": False, "training_iteration": [2, 5, 9], "config/x": [0.1, 0.2, 0.3]}
    )
    rows, told = taken(frame, X)
    assert len(rows) == 3
    assert "does not say which trials crashed" in told


def test_several_sources_and_their_ancestors_are_each_taken_once():
    def search(points, **options):
        optimizer = tunery.Optimizer(X, minimize="loss", initial_points=[{"x": x} for x in points], **options)
        for x in points:
            optimizer.tell(optimizer.ask(), x)
        return optimizer.result

    first = search([0.1, 0.2, 0.3])
    second = search([0.4], warm_start=first)
    pairs = [({"x": 0.5}, {"loss": 1})]
    rows, told = taken([second, pairs, first.to_dataframe()], X)
    assert Counter(row["source"] for row in rows) == {"optimizer": 1, "warm_start": 1, "the data frame": 3}
    assert not told
    assert [row["source"] for row in taken(second, X)[0]] == ["optimizer", *["optimizer (2)"] * 3]
