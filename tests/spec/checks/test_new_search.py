"""What refuses a new experiment, and how its author says that it is meant."""

import pytest

from tests.support.manifests import PYTORCH, SHORT, WORKFLOW, edited, job, load, problem, with_template
from tunery.backends.resubmission import Action, decide
from tunery.spec.manifest import parse_manifest
from tunery.spec.model.problems import InvalidManifest

X = "${trialParameters.x}"
UNUSED = edited(SHORT, ', "${trialParameters.mode}"', "")
FAILURE = 'status.[@this].#(phase=="Failed")#'


def listed(name, *values):
    return {"name": name, "parameterType": "categorical", "feasibleSpace": {"list": list(values)}}


def test_a_parameter_that_cannot_reach_the_program_is_refused():
    assert ":18: spec.parameters[1].name: no placeholder uses mode" in problem(UNUSED)


@pytest.mark.parametrize(
    "text",
    [
        UNUSED + "    readsParams: true\n",
        edited(UNUSED, "train.py", 'train.py, "$(TUNERY_PARAMS)"'),
        with_template({"command": ["train"]}),
        with_template({"command": ["train", X]}, parameters=[listed("x", "a", "b"), listed("y", "c")]),
        with_template(
            {"command": ["train", X]},
            parameters=[listed("x", "a", "b"), listed("y", "c", "d")],
            parameterConditions=[{"parameter": "x", "when": "y", "in": ["c"]}],
        ),
    ],
    ids=["stated", "named", "no-placeholder", "constant", "switch"],
)
def test_a_parameter_needs_no_placeholder_if_it_has_another_way_or_none_to_go(text):
    assert load(text).warnings == []


def test_a_conditional_parameter_without_a_placeholder_is_accepted():
    text = with_template(
        {"command": ["train", X]},
        parameters=[listed("x", "a", "b"), listed("y", "c", "d")],
        parameterConditions=[{"parameter": "y", "when": "x", "in": ["a"]}],
    )
    [warning] = load(text).warnings
    assert "trials get it only in TUNERY_PARAMS" in warning


def test_a_source_that_would_not_be_read_is_refused():
    assert "would score the trial's output instead" in problem(
        edited(PYTORCH, "{kind: File}", "{kind: StdOut}")
    )
    text = with_template({"command": ["train"]}, metricsCollectorSpec={"source": {"httpGet": {"port": 1}}})
    assert "set collector.kind to PrometheusMetric" in problem(text)


@pytest.mark.parametrize(
    "path",
    [
        "status.failed",
        "status.phase|@this",
        "status.completionTime",
        'status.conditions.#(type=="Failed").status',
        'status.conditions.#(type=="Failed")#|#',
    ],
)
def test_a_condition_that_can_never_match_is_refused(path):
    assert "failureCondition: ends in a number or text" in problem(edited(WORKFLOW, FAILURE, path))


@pytest.mark.parametrize(
    "path",
    ["status.[failed]", 'status.conditions.#(type=="Failed")', 'status.conditions.#(type=="A")#.status'],
)
def test_a_condition_that_finds_an_object_or_a_list_is_accepted(path):
    assert load(edited(WORKFLOW, FAILURE, path)).warnings == []


@pytest.mark.parametrize(
    ("word", "would_have"),
    [
        ("--lr 0.1", "split it at the spaces"),
        (f"--lr {X}", "split it at the spaces"),
        ("--out=$HOME/x", "expanded the variable"),
        ("${HOME}/x", "expanded the variable"),
        ('--name="a"', "removed the quotes"),
        ("`date`", "run the command in it"),
        ("a.py;", "ended the command there"),
    ],
)
def test_the_short_form_refuses_an_item_that_is_written_for_a_shell(word, would_have):
    said = problem(with_template({"command": ["train", word]}))
    assert f"spec.trialTemplate.command[1]: '{word}'" in said
    assert would_have in said
    assert load(with_template({"command": ["train", word], "verbatim": True})).warnings == []


@pytest.mark.parametrize(
    "command",
    [
        ["train", f'--x="{X}"', "$(HOME)"],
        ["train", "--name=my run", "a b", "data/*.csv", "it's", '{"a": 1}', "out=${hydra.run.dir}"],
        ["sh", "-c", "train $HOME *"],
        ["train $HOME"],
        ["python", "-c", "a = 1"],
    ],
)
def test_the_short_form_takes_what_a_program_may_well_expect(command):
    assert load(with_template({"command": command})).warnings == []


def test_a_trial_spec_says_when_a_shell_runs_its_command():
    template = {"trialSpec": job({"name": "main", "command": ["train", "--lr 0.1"]})}
    [warning] = load(with_template(template)).warnings
    assert "is run by a shell, as in Katib" in warning


@pytest.mark.parametrize("word", ["&&", "a b"])
def test_arguments_that_need_a_shell_are_refused_where_the_image_has_the_command(word):
    said = problem(with_template({"trialSpec": job({"name": "main", "args": ["a", word]})}))
    assert f"args[1]: '{word}' would reach the program as it is" in said


def test_the_same_manifest_still_resumes_what_an_earlier_release_accepted():
    submission = parse_manifest(UNUSED.encode(), "m.yaml", may_resume=True).choose()
    assert decide(submission.experiment, submission) is Action.EDIT
    assert decide(submission.experiment, load(UNUSED + "    readsParams: true\n").choose()) is Action.EDIT
    with pytest.raises(InvalidManifest, match=r"m\.yaml:18: .* no placeholder uses mode"):
        decide(None, submission)
