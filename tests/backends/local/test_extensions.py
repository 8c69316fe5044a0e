"""The search extensions, from the command line to the trials and back."""

import json

import pytest

from tests.support.projects import Project, last_condition, state


def parameters(most=4):
    return [
        {"name": "x", "parameterType": "int", "feasibleSpace": {"min": 1, "max": most}},
        {"name": "kind", "parameterType": "categorical", "feasibleSpace": {"list": ["plain", "padded"]}},
        {"name": "pad", "parameterType": "int", "feasibleSpace": {"min": 1, "max": 2}},
    ]


def search(**changes):
    """Twelve distinct points. Padding only adds to the size, and x = 4 is too large."""
    script = 'echo "gain=$1 size=$(($1 + $2))"'
    return {
        "objective": {
            "type": "maximize",
            "objectiveMetricName": "gain",
            "additionalObjectives": [{"type": "minimize", "metricName": "size"}],
            "constraints": [{"metricName": "size", "max": 3}],
        },
        "algorithm": None,
        "parameters": parameters(),
        "parameterConditions": [{"parameter": "pad", "when": "kind", "in": ["padded"], "otherwise": 0}],
        "initialPoints": [{"x": 2, "pad": 2}],
        "maxTrialCount": 20,
        "template": {"command": ["sh", "-c", script, "sh", "${trialParameters.x}", "${trialParameters.pad}"]},
    } | changes


def assigned(trial):
    return {each["name"]: each["value"] for each in trial["spec"]["parameterAssignments"]}


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("extensions")).write(**search())
    done = project.tunery("run", project.file, "--json")
    project.experiment, project.progress = json.loads(done.stdout), done.stderr
    return project


def test_the_run_tries_each_distinct_point_and_ends_with_the_feasible_front(finished):
    status, trials = finished.experiment["status"], finished.trials()
    points = {each["metadata"]["name"]: assigned(each) for each in trials}

    assert last_condition(finished.experiment)["reason"] == "ExperimentSuggestionEndReached"
    assert (len(trials), status["trialsInfeasible"]) == (12, 6)
    assert assigned(trials[0]) == {"x": "2", "kind": "padded", "pad": "2"}
    front = [each["name"] for each in status["paretoFront"]["trials"]]
    assert [points[name] for name in front] == [{"x": x, "kind": "plain"} for x in "321"]
    assert status["currentOptimalTrial"]["bestTrialName"] == front[0]

    marked = [line for line in finished.progress.splitlines() if line.endswith("(on the front)")]
    assert all(any(name in line for line in marked) for name in front)
    assert finished.progress.count("infeasible: needs size <= 3") == 6
    assert [each["metadata"]["name"] for each in finished.json("trials", "demo", "--front")] == front


def test_show_and_trials_tell_the_front_and_the_infeasible(finished):
    shown, table = (finished.tunery(command, "demo").stdout for command in ("show", "trials"))
    assert "maximize gain; minimize size" in shown
    assert "6 infeasible" in shown
    assert [line.split()[1:] for line in shown.splitlines()[-3:]] == [[x, x] for x in "321"]
    assert (table.count("front"), table.count("infeasible")) == (3, 6)


def test_importance_finds_the_parameter_that_decides(finished):
    found = finished.json("importance", "demo")
    assert (found["metric"], found["results"]) == ("gain", 12)
    assert found["shares"]["x"] > 0.8
    assert "did you mean size" in finished.tunery("importance", "demo", "--metric=sise", status=2).stderr


def test_a_changed_space_is_offered_a_revision_and_a_warm_start_takes_the_same_from_the_export(finished):
    changed = search(parameters=parameters(3), maxTrialCount=1, initialPoints=None)
    refusal = finished.write(**changed).tunery("run", finished.file, status=2).stderr
    assert "add --revise" in refusal

    (finished.folder / "old.csv").write_text(finished.tunery("trials", "demo", "--csv").stdout)
    changed["initialPoints"] = [{"x": 1}]
    runs = {}
    for name, source in (("copied", {"experiment": "demo"}), ("read", {"csv": "old.csv"})):
        done = finished.write(name=name, warmStart=source, **changed).tunery("run", finished.file, "--json")
        assert "takes 9 from" in done.stderr
        assert "leaves out 3 with x outside the search space" in done.stderr
        runs[name] = json.loads(done.stdout)
    read = runs["read"]["spec"]["warmStart"]["results"]
    assert runs["copied"]["status"]["warmStartResults"] == [each | {"source": "demo"} for each in read]

    (finished.folder / "old.csv").unlink()
    resumed = finished.write(name="read", **changed | {"maxTrialCount": 2}).run()
    assert (state(resumed), resumed["status"]["trials"]) == ("Succeeded", 2)
    assert resumed["spec"]["warmStart"] == runs["read"]["spec"]["warmStart"]


def test_a_missing_source_is_refused_before_anything_is_stored(finished):
    finished.write(name="orphan", **search(warmStart={"experiment": "demi"}))
    refusal = finished.tunery("run", finished.file, status=2).stderr
    assert "spec.warmStart.experiment: " in refusal
    assert "did you mean demo" in refusal
    assert not (finished.home / "experiments" / "orphan").exists()
