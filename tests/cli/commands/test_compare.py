"""Questions about results, from the command line and from the client."""

import csv
import io
import json

import pytest

import tunery
from tests.support.projects import Project

SCRIPT = '[ "$1" = 3 ] && echo no such layer >&2 && exit 1; echo loss=$((20 - $1))'


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    """`demo` tries 1 to 12 in order, and fails at 3. `other` tries 2 and 14."""
    project = Project(tmp_path_factory.mktemp("compared"))
    for name, space in (("demo", {"min": 1, "max": 12}), ("other", {"min": 2, "max": 14, "step": 12})):
        project.write(
            name=name,
            template={"command": ["sh", "-c", SCRIPT, "sh", "${trialParameters.x}"]},
            parameters=[{"name": "x", "parameterType": "int", "feasibleSpace": space}],
            algorithm={"algorithmName": "grid"},
            maxTrialCount=12 if name == "demo" else 2,
            maxFailedTrialCount=2,
        )
        project.tunery("run", project.file)
    project.client = tunery.Client(home=project.home)
    return project


def test_trials_are_filtered_and_sorted_alike_in_the_shell_and_in_python(project):
    printed = project.tunery("trials", "demo", "--filter", "x<5", "--top", "2", "--csv").stdout
    assert [row["x"] for row in csv.DictReader(io.StringIO(printed))] == ["4", "2"]
    listed = project.client.trials("demo", state="failed", filter=["x>1"], sort="x")
    assert [each["spec"]["parameterAssignments"] for each in listed] == [[{"name": "x", "value": "3"}]]


def test_a_comparison_has_the_best_of_each_its_progress_and_what_differs(project):
    document = json.loads(project.tunery("compare", "demo", "other", "--json").stdout)
    assert document == project.client.compare("demo", "other")
    first, second = document["experiments"]
    assert [(each["at"], each["value"]) for each in second["bestByTrials"]] == [(1, 18), (2, 6)]
    assert (first["bestByTime"][-1]["trial"], first["trials"]) == (first["best"]["trial"], 12)

    text = " ".join(project.tunery("compare", "demo", "other").stdout.split())
    assert "loss 8 6 x 12 14" in text
    assert "TRIALS demo other 1 19 18 2 18 6 5 15 10 10 12 8" in text
    assert "x: was 1 to 12, now 2 to 14 in steps of 12 maxTrialCount: was 12, now 2" in text
    with pytest.raises(tunery.InvalidInput, match="at least two experiments"):
        project.client.compare("demo", "demo")
    with pytest.raises(tunery.InvalidInput, match="names: expected something like"):
        project.client.compare(["demo", "other"])


@pytest.mark.parametrize("method", ["exclude", "kill", "logs", "metrics", "files"])
def test_a_trial_in_place_of_its_name_is_refused(project, method):
    with pytest.raises(tunery.InvalidInput, match=r"trial: expected something like result\.best\.name"):
        getattr(project.client, method)(project.client.best("demo"))


def test_show_names_the_crowded_end_and_the_revision_to_try(project):
    shown = project.tunery("show", "demo").stdout
    assert "have x at or near its max, 12, so better ones may lie beyond: set its max to 23" in shown
    assert [each["suggestion"] for each in project.client.crowding("demo")] == ["23"]


def test_the_data_frame_has_each_trials_number_times_revision_and_failure(project):
    frame = project.client.result("demo").to_dataframe()
    assert (list(frame["number"]), set(frame["revision"])) == (list(range(1, 13)), {1})
    assert (frame["completion_time"] - frame["start_time"]).dt.total_seconds().equals(frame["duration"])
    [failure] = frame.query("message != ''").itertuples()
    assert (failure.x, failure.message.splitlines()[-1]) == (3, "no such layer")


def test_an_excluded_trial_is_marked_and_counts_in_no_answer(project):
    best = project.client.best("other").name
    project.tunery("exclude", best)
    try:
        result = project.client.result("other")
        assert list(result.to_dataframe()["excluded"]) == [False, True]
        assert [each["metadata"]["name"] for each in project.client.trials("other", top=2)] == [
            result.best.name
        ]
        compared = project.client.compare("demo", "other")["experiments"][1]
        assert [each["value"] for each in compared["bestByTrials"]] == [18]
        for source in (result, result.to_dataframe()):
            with pytest.warns(UserWarning, match="takes 1 from .* leaves out 1 marked as excluded$"):
                tunery.Optimizer({"x": tunery.integer(1, 20)}, minimize="loss", warm_start=source)
    finally:
        project.tunery("exclude", best, "--undo")
