"""`tunery best`, and what the other commands and the client show of a trial's result."""

import csv
import io
import json
import subprocess

import pytest
import yaml

import tunery
from tests.support.projects import Project

AWKWARD = 'it\'s $(HOME) `id` "a"; *'
PARAMETERS = [
    {"name": "x", "parameterType": "int", "feasibleSpace": {"min": "1", "max": "4"}},
    {"name": "rate", "parameterType": "discrete", "feasibleSpace": {"list": ["1e-05"]}},
    {"name": "text", "parameterType": "categorical", "feasibleSpace": {"list": [AWKWARD]}},
]
SCRIPT = """printf %s "$3" > given
case $1 in
  1) echo epoch=10 loss=0.9 size=1; echo epoch=20 loss=0.2 size=2; echo epoch=30 loss=0.4 size=3;;
  2) echo epoch=10 loss=0.1 size=1; echo epoch=20 loss=nan size=2;;
  3) echo loss=0.01; echo loss=1,234;;
  4) echo loss=0.8 size=7; echo loss=0.7 size=9;;
esac"""


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    """The trials win, diverge, have a number skipped and lose, in this order."""
    project = Project(tmp_path_factory.mktemp("finished"))
    placeholders = [f"${{trialParameters.{each['name']}}}" for each in PARAMETERS]
    project.write(
        template={"command": ["sh", "-c", SCRIPT, "sh", *placeholders]},
        objective={"type": "minimize", "objectiveMetricName": "loss", "additionalMetricNames": ["size"]},
        parameters=PARAMETERS,
        initialPoints=[{"x": str(x)} for x in range(1, 5)],
        maxTrialCount=4,
        parallelTrialCount=4,
    )
    project.output = project.tunery("run", project.file)
    project.client = tunery.Client(home=project.home)
    project.results = project.client.result("demo").trials
    return project


def test_the_winner_is_shown_with_its_step_its_values_there_and_its_files(finished):
    winner = finished.results[0]
    shown = finished.tunery("best", "demo").stdout

    assert f"Best trial: {winner.name}, with its files in {finished.client.files(winner.name)}" in shown
    assert "loss 0.2 size 2 best_step 20 Best parameters: x 1" in " ".join(shown.split())
    assert finished.output.stdout.endswith(shown)
    assert (winner.metrics["size"], winner.best_step, winner.files) == (
        2,
        20,
        finished.client.files(winner.name),
    )
    assert finished.client.best("demo") == winner


def test_the_configuration_is_flat_and_typed_for_json_and_yaml_readers(finished):
    printed = finished.tunery("best", "demo", "--json").stdout
    assert json.loads(printed) == yaml.safe_load(printed) == {"x": 1, "rate": 1e-5, "text": AWKWARD}


def rerun(project):
    line = project.tunery("best", "demo", "--args").stdout
    assert line == tunery.Client(home=project.home).best_command("demo") + "\n"
    return subprocess.run(
        line, shell=True, cwd=project.folder, capture_output=True, text=True, check=True
    ).stdout


def test_the_command_line_gives_the_program_the_same_values_through_a_shell(finished):
    (finished.folder / "given").unlink()
    assert "epoch=20 loss=0.2" in rerun(finished)
    assert (finished.folder / "given").read_text() == AWKWARD


def test_the_command_line_sets_variables_and_leaves_the_winners_files_alone(project):
    path = "/var/log/katib/metrics.log"
    script = f'echo "$TUNERY_PARAMS $COPY"; echo loss=1 >> {path}'
    project.write(
        template={"command": ["sh", "-c", script], "env": {"COPY": "${trialParameters.data}"}},
        parameters=[{"name": "data", "parameterType": "categorical", "feasibleSpace": {"list": [path]}}],
        metricsCollectorSpec={"collector": {"kind": "File"}},
        maxTrialCount=1,
    ).run()

    assert rerun(project) == f'{{"data": "{path}"}} {path}\n'
    assert [each.read_text() for each in project.folder.rglob("metrics.log")] == ["loss=1\n"] * 2


def test_a_diverged_trial_is_marked_everywhere(finished):
    name = finished.results[1].name
    [line] = [each for each in finished.tunery("trials", "demo").stdout.splitlines() if name in each]
    rows = list(csv.DictReader(io.StringIO(finished.tunery("trials", "demo", "--csv").stdout)))

    assert "diverged" in line
    assert "diverged: it ended in nan or infinity" in finished.output.stderr
    assert "1 diverged" in finished.output.stdout
    assert [each.diverged for each in finished.results] == [False, True, False, False]
    assert [(row["size"], row["best_step"], row["diverged"]) for row in rows] == [
        ("2", "20", "false"),
        ("1", "10", "true"),
        ("", "", "false"),
        ("9", "2", "false"),
    ]


def test_the_summary_says_why_a_trial_has_no_result(finished):
    [line] = [each for each in finished.output.stdout.splitlines() if each.startswith("No result")]
    assert f"{finished.results[2].name}: a skipped number" in line
    assert line.count("1,234") == 1


def test_points_have_their_own_steps_or_are_numbered_within_their_metric(finished):
    stepped, _, _, plain = (each.name for each in finished.results)
    printed = [each["step"] for each in finished.json("metrics", stepped) if each["name"] == "loss"]

    assert repr(printed) == "[10, 20, 30]"
    assert [each["step"] for each in finished.client.metrics(plain)] == [1, 1, 2, 2]
    assert finished.tunery("metrics", plain).stdout.split()[-3:] == ["2", "size", "9"]


def test_a_warm_start_leaves_out_the_diverged_trial(finished, tmp_path):
    (tmp_path / "old.csv").write_text(finished.tunery("trials", "demo", "--csv").stdout)
    space = {"x": tunery.integer(1, 4), "rate": [1e-5], "text": [AWKWARD]}
    for source in (tmp_path / "old.csv", finished.client.result("demo")):
        optimizer = tunery.Optimizer(space, minimize="loss", algorithm="tpe", warm_start=source)
        learnt = optimizer._experiment.spec.warm_start.results
        assert sorted(each.parameters["x"] for each in learnt) == ["1", "4"]


def test_a_winner_that_diverged_is_said_to_have(project):
    summary = project.write("echo loss=$1; echo loss=inf", maxTrialCount=1).tunery("run", project.file).stdout
    assert "the best trial ended in nan or infinity" in summary
    assert "the best trial ended in nan or infinity" in project.tunery("best", "demo", "--json").stderr


def test_without_a_winner_nothing_is_printed(project):
    project.write("exit 1", maxTrialCount=1).run(status=1)
    refused = project.tunery("best", "demo", "--json", status=2)
    assert (refused.stdout, "`tunery trials demo` says why" in refused.stderr) == ("", True)


def test_early_stopping_that_cannot_act_is_told_once_and_stays_in_the_summary(project):
    done = project.write(earlyStopping={"algorithmName": "medianstop"}).tunery("run", project.file)
    assert [each.count("early stopping cannot act") for each in (done.stderr, done.stdout)] == [1, 1]


def test_a_tuned_function_has_a_configuration_but_no_command_line(project):
    space = {"layers": [(8, 8)], "bias": [None], "pick": [max], "limit": [float("inf")]}
    tunery.tune(
        lambda **_: 1, space, minimize="loss", max_trials=1, name="demo", home=project.home, quiet=True
    )

    configuration = project.json("best", "demo")
    assert "max" in configuration.pop("pick")
    assert configuration == {"layers": [8, 8], "bias": None, "limit": "inf"}
    assert "called a Python function" in project.tunery("best", "demo", "--args", status=2).stderr


def test_the_gain_over_the_defaults_is_shown(tmp_path):
    project = Project(tmp_path)
    project.write(
        template={"command": ["echo", "loss=${trialParameters.x}"]},
        objective={"type": "minimize", "objectiveMetricName": "loss"},
        parameters=[PARAMETERS[0] | {"default": "4"}],
        initialPoints=[{"x": "3"}],
        maxTrialCount=2,
    )
    sentence = "gave loss 4. The best trial is better by 1 (25.0%)."
    assert sentence in project.tunery("run", project.file).stdout
    assert sentence in project.tunery("best", "demo").stdout
    assert tunery.Client(home=project.home).result("demo").gain_over_default == 1
