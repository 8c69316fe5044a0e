"""The status and the verdict of an experiment with constraints or several objectives."""

import json

from hypothesis import given
from hypothesis import strategies as st

from tests.controller import documents
from tests.controller.documents import NOW
from tunery.controller.rules.counts import with_trial_counts
from tunery.controller.rules.experiment_rules import verdict
from tunery.controller.rules.ledger import Ledger
from tunery.results.scoring import pareto_front
from tunery.results.status import MAX_LISTED_MEMBERS
from tunery.spec.model.objective import Objective
from tunery.spec.model.status import Observation, ObservedMetric

SPEED = {"type": "maximize", "metricName": "speed"}
SMALL = {"metricName": "size", "max": 10}


class Search:
    def __init__(self, budgets=None, **fields):
        self.objective = Objective.model_validate(
            {"type": "minimize", "objectiveMetricName": "loss", **fields}
        )
        plain = documents.experiment(**budgets or {})
        spec = plain.spec.model_copy(update={"objective": self.objective})
        self.experiment = plain.model_copy(update={"spec": spec})
        self.ledger, self.trials = Ledger(), {}

    def finish(self, index, state="Succeeded", **values):
        plain = documents.trial(index, state)
        texts = {name: str(value) for name, value in values.items()}
        metrics = [ObservedMetric(name=name, min=text, max=text, latest=text) for name, text in texts.items()]
        update = {
            "spec": plain.spec.model_copy(update={"objective": self.objective}),
            "status": plain.status.model_copy(update={"observation": Observation(metrics=metrics)}),
        }
        self.trials[plain.name] = plain.model_copy(update=update)
        self.ledger.record(self.trials[plain.name])

    @property
    def status(self):
        return with_trial_counts(self.experiment, self.ledger, None, NOW)

    @property
    def verdict(self):
        return verdict(self.experiment, self.ledger, NOW)


VALUES = st.sampled_from([0, 1, 2, 3, "nan"])
RESULTS = st.fixed_dictionaries({"loss": VALUES, "speed": VALUES, "size": st.sampled_from([10, 10, 11])})


@given(st.lists(st.tuples(st.integers(0, 7), st.none() | RESULTS), max_size=20))
def test_the_front_that_is_kept_is_the_one_that_the_remaining_trials_give(events):
    search = Search(additionalObjectives=[SPEED], constraints=[SMALL])
    for index, result in events:
        if result:
            search.finish(index, **result)
        else:
            search.trials.pop(f"t{index}", None)
            search.ledger.remove(f"t{index}")
        names = [each.name for each in pareto_front(search.trials.values())]
        assert [each.name for each in search.status.pareto_front.trials] == names
        assert (search.ledger.best and search.ledger.best.name) == next(iter(names), None)


def test_the_status_does_not_grow_with_the_front_and_keeps_its_ends():
    search, sizes = Search(additionalObjectives=[SPEED]), []
    for index in range(100, 500):
        search.finish(index, loss=index, speed=index)
        if index in (199, 499):
            sizes.append(len(json.dumps(search.status.to_dict())))

    front = search.status.pareto_front
    assert sizes[0] == sizes[1]
    assert (front.size, front.capped, len(front.trials)) == (400, True, MAX_LISTED_MEMBERS)
    assert [each.value for each in (*front.trials[0].objectives, *front.trials[-1].objectives)] == [
        *["100"] * 2,
        *["499"] * 2,
    ]


def test_an_infeasible_trial_is_not_the_best_and_reaches_no_goal():
    search = Search(constraints=[SMALL], goal=1)
    search.finish(0, loss=0, size=11)
    search.finish(1, loss=0)
    search.finish(2, loss=5, size=10)
    assert (search.ledger.best.name, search.status.trials_infeasible, search.verdict) == ("t2", 2, None)


def test_with_no_feasible_trial_the_experiment_fails_and_names_the_constraint():
    search = Search({"max_trial_count": 1}, constraints=[SMALL])
    search.finish(0, loss=0, size=11)
    assert search.verdict.outcome == "Failed"
    assert search.verdict.message.endswith("no trial gave a usable value of loss with size <= 10")


def test_one_trial_must_reach_every_goal():
    search = Search(additionalObjectives=[SPEED | {"goal": 7}], goal=1)
    search.finish(0, loss=0, speed=1)
    search.finish(1, loss=5, speed=9)
    assert search.verdict is None
    search.finish(2, loss=1, speed=7)
    assert search.verdict.message == "loss reached the goal of 1 and speed reached the goal of 7"


def test_joining_the_front_is_an_improvement():
    search = Search({"max_trials_without_improvement": 2}, additionalObjectives=[SPEED])
    for index, (loss, speed) in enumerate([(0, 0), (1, 0), (2, 5), (3, 5)]):
        search.finish(index, loss=loss, speed=speed)
    assert search.verdict is None
    search.finish(4, loss=2, speed=5)
    assert search.verdict.reason == "ExperimentNoImprovement"
