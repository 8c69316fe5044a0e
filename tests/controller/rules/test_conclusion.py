"""Which trials get a result, and which of them may win."""

import pytest

from tests.controller import documents
from tests.controller.documents import NOW
from tests.support.curves import objective, points, scored
from tunery.controller.backend import Phase, Workload
from tunery.controller.remote.wire import trial_message
from tunery.controller.rules import experiment_rules, trial_rules
from tunery.controller.rules.conclusion import Measured, concluded
from tunery.controller.rules.counts import with_trial_counts
from tunery.controller.rules.ledger import Ledger
from tunery.metrics.source import CollectionIssues
from tunery.spec.model.experiment import Algorithm
from tunery.spec.model.status import NamedValue
from tunery_proto import api_pb2 as api

LATEST = objective(strategies={"loss": "latest"})
TWO = objective(additionalObjectives=[{"type": "maximize", "metricName": "speed"}])
SERIES = {"series": (("loss", ("train loss", "val loss")),)}


class Search:
    def __init__(self, goal=None, **fields):
        plain = documents.experiment(**fields)
        self.objective = goal or objective()
        self.experiment = plain.model_copy(
            update={"spec": plain.spec.model_copy(update={"objective": self.objective})}
        )
        self.ledger = Ledger(resource_name=self.experiment.resource_name)

    def end(self, lines, *, stopped=False, reported=(), late=False, epochs=1, **issues):
        trial = documents.trial(len(self.ledger), "Running")
        spec = {
            "objective": self.objective,
            "parameter_assignments": [NamedValue(name="epochs", value=str(epochs))],
        }
        status = {"stop": trial_rules.stopped_early("it is behind") if stopped else None}
        trial = trial.model_copy(
            update={
                "spec": trial.spec.model_copy(update=spec),
                "status": trial.status.model_copy(update=status),
            }
        )
        found = scored(self.objective, points(lines.split("; ")))
        measured = Measured(found, CollectionIssues(**issues), reported, list(found.summary.totals()), late)
        status = concluded(self.experiment, trial, Workload(Phase.SUCCEEDED), measured, NOW)
        self.ledger.record(trial := trial.model_copy(update={"status": status}))
        return trial

    @property
    def best(self):
        return self.ledger.best and self.ledger.best.name

    @property
    def verdict(self):
        return experiment_rules.verdict(self.experiment, self.ledger, NOW)

    @property
    def notice(self):
        status = with_trial_counts(self.experiment, self.ledger, None, NOW)
        return status.true_condition("EarlyStoppingInactive")


def is_learnt(trial):
    return trial_message(trial).status.condition != api.TrialStatus.FAILED


@pytest.mark.parametrize(
    ("goal", "lines", "issues", "reason"),
    [
        (None, "loss=.1", {"unreadable": ("loss",)}, "MetricsSkipped"),
        (None, "loss=.1 acc=1", {"unreadable": ("acc",), "ends_unreadable": ("acc",)}, None),
        (None, "loss=.1", {"skipped_lines": 1}, None),
        (None, "loss=.1", {"unreadable": ("loss",), "stopped": True}, None),
        (LATEST, "loss=.1", {"unreadable": ("loss",)}, None),
        (LATEST, "loss=.1", {"unreadable": ("loss",), "ends_unreadable": ("loss",)}, "MetricsSkipped"),
        (None, "loss=.1", {"gap": "rotated", "gap_is_past": True}, "OutputLost"),
        (LATEST, "loss=.1", {"gap": "rotated", "gap_is_past": True}, None),
        (LATEST, "loss=.1", {"gap": "rotated"}, "OutputLost"),
        (None, "loss=.1; returned:loss=.1", {"gap": "rotated"}, None),
        (None, "loss=n/a", {}, "MetricsUnavailable"),
        (None, "loss=n/a; loss=.1", {}, None),
        (None, "loss=tensor(0.05); loss=.1", {}, "MetricsSkipped"),
        (TWO, "loss=.1 sped=3", {}, "MetricsUnavailable"),
        (None, "loss=.01; loss=.9", SERIES, "MetricAmbiguous"),
        (None, "loss=.9", SERIES | {"reported": {"loss"}}, None),
    ],
)
def test_a_trial_has_no_result_if_the_value_that_stands_for_it_is_in_doubt(goal, lines, issues, reason):
    search = Search(goal)
    trial = search.end(lines, **issues)
    refusal = trial.status.true_condition("MetricsUnavailable")
    assert (refusal and refusal.reason) == reason
    assert (bool(trial.metrics), bool(search.best)) == (reason is None,) * 2


def test_text_is_a_result_for_darts():
    search = Search(algorithm=Algorithm(algorithm_name="darts"))
    assert search.end("loss=Genotype(normal,7)").metrics == {"loss": "Genotype(normal,7)"}
    assert search.best == "t0"


def test_an_ambiguous_name_fails_the_experiment_at_its_first_trial_with_the_full_names():
    search = Search()
    search.end("loss=.01; loss=.9", **SERIES)
    assert search.verdict.outcome == "Failed"
    assert "`train loss`, `val loss`" in search.verdict.message


def test_the_step_is_not_ambiguous_under_the_headings_of_training_and_evaluation():
    trial = Search().end("loss=.5", series=(("epoch", ("bare epoch", "[train] epoch", "[eval] epoch")),))
    assert trial.status.outcome == "Succeeded"


def test_a_bare_full_name_is_explained():
    search = Search()
    search.end("loss=.01; loss=.9", series=(("loss", ("bare loss", "val loss")),))
    assert "`bare` selects the values that have no other label" in search.verdict.message


def test_a_misspelt_objective_does_not_spend_the_budget():
    search = Search(TWO, max_trial_count=100, parallel_trial_count=1)
    while not search.verdict:
        trial = search.end("loss=.1 sped=3")
    assert (len(search.ledger), search.verdict.outcome) == (5, "Failed")
    assert "`sped`" in trial.status.conditions[-1].message


@pytest.mark.parametrize(("budget", "fails"), [(None, True), (100, False)])
def test_with_no_limit_a_run_of_failures_ends_it(budget, fails):
    ledger = Ledger(documents.trial(index, "Failed") for index in range(6))
    verdict = experiment_rules.verdict(documents.experiment(max_trial_count=budget), ledger, NOW)
    assert bool(verdict) == fails


@pytest.mark.parametrize(("strategy", "may_win"), [("min", True), ("latest", False), ("max", False)])
def test_a_stopped_trial_wins_only_with_a_value_that_cannot_get_worse(strategy, may_win):
    search = Search(objective(strategies={"loss": strategy}).model_copy(update={"goal": 0.3}))
    search.end("loss=.51")
    stopped = search.end("loss=.2; loss=.22", stopped=True)
    assert (search.best == stopped.name, bool(search.verdict), is_learnt(stopped)) == (may_win,) * 3


@pytest.mark.parametrize("stopped_first", [True, False])
def test_a_printed_value_of_a_stopped_trial_does_not_beat_returned_ones(stopped_first):
    search = Search()
    endings = [{"lines": "loss=.01", "stopped": True}, {"lines": "loss=.5", "reported": {"loss"}}]
    trials = [search.end(**each) for each in (endings if stopped_first else endings[::-1])]
    assert search.best == next(each.name for each in trials if each.status.outcome == "Succeeded")


def test_a_diverged_trial_is_marked_and_ranks_behind_all_others():
    search = Search(objective(goal=0.15))
    diverged = search.end("loss=.1; loss=50; loss=nan")
    assert diverged.status.true_condition("Diverged")
    assert (search.best, search.verdict, is_learnt(diverged)) == ("t0", None, False)
    search.end("loss=nan; loss=.5")
    assert search.best == "t1"


def test_hyperbands_best_comes_from_the_highest_rung_that_has_a_result():
    settings = [{"name": "resource_name", "value": "epochs"}]
    search = Search(algorithm=Algorithm(algorithm_name="hyperband", algorithm_settings=settings))
    for loss, epochs in ((".1", 1), (".6", 3), (".5", 3), ("nan", 9), (".2", 1)):
        search.end(f"loss={loss}", epochs=epochs)
    assert search.best == "t2"


@pytest.mark.parametrize(
    ("lines", "late", "said"),
    [("loss=3; loss=2", False, "start_step"), ("loss=3; loss=2; loss=1", True, "buffered")],
)
def test_an_experiment_says_why_early_stopping_cannot_act_until_it_can(lines, late, said):
    search = Search(early_stopping=Algorithm(algorithm_name="asha"))
    search.end(lines, late=late)
    assert search.notice is None
    search.end(lines, late=late)
    assert said in search.notice.message
    search.end("loss=3; loss=2; loss=1")
    assert search.notice is None
