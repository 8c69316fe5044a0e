"""What a changed submission makes of a stored experiment."""

from dataclasses import replace

import pytest

from tests.support.manifests import load, with_template
from tunery.backends.client import with_spec
from tunery.backends.resubmission import SpecChanged, edited
from tunery.backends.revisions import RevisionRefused, revised_with_kubectl
from tunery.errors import InvalidInput
from tunery.inputs.digests import recorded, with_digests
from tunery.results.importance import parameter_importance
from tunery.results.scoring import TrialSummary
from tunery.spec.model.status import ExperimentStatus, OptimalTrial, Result
from tunery.spec.submission import Revise

RAN = ExperimentStatus(trials=4, trials_succeeded=3, trials_failed=1, suggestion_count=4)
SCRIPT, DATA = "the file train.py", "the file data.csv"
DIGESTS = {SCRIPT: "1/1", DATA: "1"}


def number(name, low=0, high=1, kind="double"):
    return {"name": name, "parameterType": kind, "feasibleSpace": {"min": low, "max": high}}


def listed(name, *values):
    return {"name": name, "parameterType": "categorical", "feasibleSpace": {"list": values}}


def algorithm(name, **settings):
    return {
        "algorithmName": name,
        "algorithmSettings": [{"name": k, "value": v} for k, v in settings.items()],
    }


def objective(**fields):
    return {"type": "minimize", "objectiveMetricName": "loss"} | fields


LR, OPT = number("lr"), listed("opt", "sgd", "adam")
PBT = algorithm("pbt", suggestion_trial_dir="/ckpt", n_population=5, truncation_threshold=0.2)


def submission(wish=None, digests=None, command=("train",), **spec):
    template = {"command": command, "readsParams": True, "image": "train"}
    made = load(with_template(template, **{"parameters": [LR, OPT]} | spec)).choose()
    return replace(made, experiment=with_digests(made.experiment, DIGESTS | (digests or {})), revise=wish)


def stored(status=RAN, **spec):
    return submission(**spec).experiment.with_status(status)


def note(experiment):
    return experiment.spec.revisions[-1]


@pytest.mark.parametrize(
    ("change", "line"),
    [
        ({"parameters": [number("lr", 0, 2), OPT]}, "lr: was 0 to 1, now 0 to 2"),
        ({"parameters": [LR, listed("opt", "sgd", "lion")]}, "opt: gains lion, loses adam"),
        ({"parameters": [OPT]}, "lr: is no longer searched"),
        ({"parameters": [OPT, LR]}, "the parameters' order"),
        ({"algorithm": algorithm("tpe")}, "the algorithm: was bayesianoptimization, now tpe"),
        ({"earlyStopping": algorithm("asha")}, "early stopping: was not set, now asha"),
        ({"objective": objective(goal=0.1)}, "the goal: was not set, now 0.1"),
    ],
)
def test_a_change_of_the_search_is_shown_and_needs_only_the_wish(change, line):
    with pytest.raises(SpecChanged) as refusal:
        edited(stored(), submission(**change))
    revised = edited(stored(), submission(Revise(), **change))

    assert f"\n  {line}\nTo go on with one history, add revise=True.\n" in str(refusal.value)
    assert (revised.revision, note(revised).summary, note(revised).earlier_results) == (2, line, None)
    assert edited(revised, submission(**change)) == edited(revised, submission(Revise(), **change)) == revised


@pytest.mark.parametrize(
    "change", [{"digests": {SCRIPT: "2/2"}}, {"digests": {DATA: "missing"}}, {"command": ["train", "--fast"]}]
)
def test_a_change_of_the_program_needs_an_answer(change):
    with pytest.raises(RevisionRefused, match=r"nothing has changed.*\n.*\nTo go on:\n  say whether"):
        edited(stored(), submission(Revise(), **change))
    for answer in ("Compete", "Exclude"):
        revised = edited(stored(), submission(Revise(answer), **change))
        assert note(revised).earlier_results == answer
        assert "missing" not in recorded(revised).values()
        assert edited(revised, submission(Revise(answer), **change)) == revised


def test_a_program_that_has_no_result_yet_is_simply_fixed():
    revised = edited(stored(ExperimentStatus(trials=2, trials_failed=2)), submission(digests={SCRIPT: "2/2"}))

    assert (revised.revision, note(revised).supersedes) == (2, True)


def test_a_print_needs_no_answer_unless_results_are_read_from_the_output():
    best = OptimalTrial(result=Result(reported=True))
    printing = submission(Revise(), {SCRIPT: "2/1"})

    assert not note(
        edited(stored(RAN.model_copy(update={"current_optimal_trial": best})), printing)
    ).supersedes
    with pytest.raises(RevisionRefused):
        edited(stored(), printing)


def test_results_of_another_objective_can_never_compete():
    other = {"objective": objective(type="maximize")}
    with pytest.raises(RevisionRefused, match="scored in another way"):
        edited(stored(), submission(Revise("Compete"), **other))
    revised = edited(stored(), submission(Revise("Exclude"), **other))

    assert edited(revised, submission(Revise("Compete"), **other)) == revised


def test_an_answer_can_be_corrected():
    change = {"parameters": [LR, OPT, number("decay")], "digests": {SCRIPT: "2/2"}}
    second = edited(stored(), submission(Revise("Exclude", {"decay": "0"}), **change))
    third = edited(second, submission(Revise("Compete", {"decay": "0.5"}), **change))

    assert [each.supersedes for each in third.notes_after(1)] == [False, False]
    assert (third.ran_with(1), third.ran_with(2)) == ({"decay": "0.5"}, {})


@pytest.mark.parametrize(
    ("added", "ran_with", "message"),
    [
        (number("decay"), {}, r"add ran_with=\{'decay': VALUE\}"),
        (number("decay"), {"decai": "0"}, "no parameter decai.*did you mean decay"),
        (number("decay"), {"decay": "nan"}, "decay needs a number, got 'nan'"),
        (number("depth", kind="int"), {"depth": "0.5"}, "needs a whole number"),
        (listed("act", "relu"), {"act": "rleu"}, "act has no choice 'rleu'"),
    ],
)
def test_an_added_parameter_needs_the_value_that_earlier_trials_ran_with(added, ran_with, message):
    with pytest.raises(RevisionRefused, match=message):
        edited(stored(), submission(Revise(ran_with=ran_with), parameters=[LR, OPT, added]))


def test_that_value_says_that_the_code_does_as_before_but_nothing_about_the_data():
    wish, parameters = Revise(ran_with={"decay": "-1"}), [LR, OPT, number("decay")]

    revised = edited(stored(), submission(wish, {SCRIPT: "2/2"}, parameters=parameters))
    assert note(revised).earlier_results == "Compete"
    with pytest.raises(RevisionRefused, match="say whether"):
        edited(stored(), submission(wish, {DATA: "2"}, parameters=parameters))


def test_the_default_of_an_unchanged_function_is_that_value():
    wish, parameters = Revise("Compete", defaults={"decay": "0.5"}), [LR, OPT, number("decay")]

    assert edited(stored(), submission(wish, parameters=parameters)).ran_with(1) == {"decay": "0.5"}
    with pytest.raises(RevisionRefused, match="ran_with"):
        edited(stored(), submission(wish, {SCRIPT: "2/2"}, parameters=parameters))


def test_a_parameter_of_a_new_choice_needs_no_value():
    parameters = [LR, listed("opt", "sgd", "adam", "lion"), number("beta")]
    conditions = [{"parameter": "beta", "when": "opt", "in": ["lion"]}]

    assert edited(stored(), submission(Revise(), parameters=parameters, parameterConditions=conditions))


@pytest.mark.parametrize(
    ("before", "change", "answer", "message"),
    [
        (algorithm("cmaes"), {"parameters": [LR]}, None, "cmaes cannot take a changed search space; .*tpe"),
        (PBT, {"parameters": [LR]}, None, "pbt cannot take a changed search space; run the new search"),
        (PBT, {"algorithm": algorithm("tpe")}, None, "pbt builds on its own earlier trials"),
        (PBT, {"command": ["other"]}, "Exclude", "their results cannot be excluded"),
        (algorithm("tpe"), {"initialPoints": [{"lr": "0.5"}]}, None, "its turn has passed; .*enqueue"),
    ],
)
def test_what_an_algorithm_cannot_take_is_refused(before, change, answer, message):
    with pytest.raises(RevisionRefused, match=message):
        edited(stored(algorithm=before), submission(Revise(answer), **{"algorithm": before} | change))


def test_a_manifest_may_raise_the_revision_and_give_the_answers_itself():
    notes = [{"revision": 5, "earlierResults": "exclude"}]
    new = submission(command=["other"], revision=5, revisions=notes)

    for revised in (edited(stored(), new), revised_with_kubectl(stored(), new.experiment)):
        assert (revised.revision, note(revised).supersedes) == (5, True)
        # That answer is not one for the next change.
        with pytest.raises(RevisionRefused, match=r"add \{revision: 6, earlierResults: Compete\}"):
            revised_with_kubectl(revised, submission(revision=6, revisions=notes).experiment)


def test_the_record_names_a_changed_variable_without_its_value():
    def with_token(token):
        return {"trialTemplate": {"command": ["train"], "readsParams": True, "env": {"TOKEN": token}}}

    revised = edited(stored(**with_token("old")), submission(Revise("Compete"), **with_token("new")))

    assert note(revised).summary == "the variable TOKEN has changed\nthe earlier results still compete"


def test_importance_covers_the_trials_of_every_revision():
    narrowed = edited(stored(), submission(Revise(), parameters=[number("lr", 0, 0.1), listed("opt", "sgd")]))
    points = [{"lr": str(each / 20), "opt": ["sgd", "adam"][each % 2]} for each in range(20)]
    trials = [TrialSummary(0, "", each, {"loss": each["lr"]}, True, None) for each in points]

    found = parameter_importance(narrowed, trials)

    assert (found.results, found.shares["lr"] > 0.9) == (20, True)


def test_a_warm_start_cannot_come_with_a_revision():
    with pytest.raises(SpecChanged, match="warm start is fixed"):
        edited(stored(), submission(Revise(), parameters=[LR], warmStart={"experiment": "other"}))


def test_two_revisions_may_reach_the_operator_as_one():
    change = {"parameters": [LR, OPT, number("decay")], "command": ["other"]}
    second = edited(stored(), submission(Revise(ran_with={"decay": "0"}), **change))
    third = edited(second, submission(Revise(), algorithm=algorithm("tpe"), **change))

    seen = revised_with_kubectl(stored(), third)

    assert (seen.revision, seen.ran_with(1), note(seen).earlier_results) == (3, {"decay": "0"}, "Compete")


def test_a_revision_by_kubectl_is_checked():
    written = submission(revision=2).experiment
    [lr, _] = written.spec.parameters
    wrong = lr.model_copy(update={"feasible_space": lr.feasible_space.model_copy(update={"min": "7"})})

    with pytest.raises(InvalidInput, match=r"feasibleSpace\.min"):
        revised_with_kubectl(stored(), with_spec(written, parameters=[wrong]))
