"""Every part of Tunery names the same best trial and the same front."""

import asyncio
import contextlib
import io
import math

from hypothesis import given
from hypothesis import strategies as st

import tunery
from tests.controller import documents
from tunery.controller.rules.counts import with_trial_counts
from tunery.controller.rules.ledger import Ledger
from tunery.dashboard import report
from tunery.dashboard.queries import DashboardQueries, TrialUpdatesCache
from tunery.display.progress import Progress
from tunery.display.trials import trial_table
from tunery.errors import NotFound
from tunery.results.scoring import pareto_front, trial_rank
from tunery.results.status import recorded_front, whole_front
from tunery.sdk import arguments
from tunery.sdk.results import result_of
from tunery.spec.model.objective import Objective
from tunery.spec.model.status import Observation, ObservedMetric

SMALL = {"size": (None, 10)}
VALUES = st.sampled_from([0.0, -0.0, 1.0, 2.0, math.nan, math.inf, -math.inf])
RESULT = st.fixed_dictionaries(
    {"loss": VALUES, "speed": VALUES, "size": st.sampled_from([9, 10, 11, math.nan])}
)
OBJECTIVES = st.sampled_from(
    [("loss", None), (None, "speed"), ("loss", "speed"), (["loss", "size"], "speed")]
)


class Search:
    """Trials with these results, where None is a failure. It also stands in for a backend's client."""

    def __init__(self, results, minimize="loss", maximize=None, constraints=None):
        objective = Objective.model_validate(arguments.objective(minimize, maximize, constraints))
        plain = documents.experiment()
        self.fresh = plain.model_copy(update={"spec": plain.spec.model_copy(update={"objective": objective})})
        self.trials = [_trial(index, result, objective) for index, result in enumerate(results)]

    def after(self, trials):
        """The experiment, once the controller has seen these trials finish in this order."""
        ledger = Ledger()
        for trial in trials:
            ledger.record(trial)
        best = next((each for each in trials if ledger.best and each.name == ledger.best.name), None)
        return self.fresh.model_copy(
            update={"status": with_trial_counts(self.fresh, ledger, best, documents.NOW)}
        )

    async def experiment(self, name):
        return self.after(self.trials)

    async def track_trials(self, name):
        return self

    async def changes(self):
        for trial in reversed(self.trials):
            yield trial.name, trial


def _trial(index, result, objective):
    plain = documents.trial(index, "Succeeded" if result else "Failed")
    metrics = [ObservedMetric(name=name, latest=str(value)) for name, value in (result or {}).items()]
    status = plain.status.model_copy(update={"observation": Observation(metrics=metrics)})
    spec = plain.spec.model_copy(update={"objective": objective})
    return plain.model_copy(update={"spec": spec, "status": status})


def _expected_front(results, objective):
    """From the definition, by comparing every pair."""
    losses = {
        index: [result[each.metric_name] * (1 if each.type == "minimize" else -1) for each in objective.terms]
        for index, result in enumerate(results)
        if result and (not objective.constraints or result["size"] <= 10)
    }
    losses = {index: each for index, each in losses.items() if all(map(math.isfinite, each))}

    def beats(one, other):
        no_worse = all(a <= b for a, b in zip(losses[one], losses[other], strict=True))
        return no_worse and (losses[one] != losses[other] or one < other)

    front = [index for index in losses if not any(beats(other, index) for other in losses)]
    return [f"t{index}" for index in sorted(front, key=losses.get)]


def _names(trials):
    return [each.name.replace("trial-", "t") for each in trials]


def _marks(experiment, trials):
    progress = Progress(experiment)
    with contextlib.redirect_stderr(io.StringIO()) as printed:
        progress.experiment_changed(experiment)
        for trial in trials:
            progress.trial_finished(trial)
    lines = printed.getvalue().splitlines()
    return [line.split()[1] for line in lines if line.endswith(("(best so far)", "(on the front)"))]


@given(st.lists(st.none() | RESULT, max_size=12), OBJECTIVES, st.sampled_from([None, SMALL]), st.data())
def test_all_parts_agree_on_the_best_and_the_front(results, objectives, constraints, data):
    search = Search(results, *objectives, constraints)
    objective, finished = search.fresh.spec.objective, data.draw(st.permutations(search.trials))
    front = _expected_front(results, objective)
    best, shown_front = front[:1], front if objective.additional_objectives else []

    experiment = search.after(finished)
    status = experiment.status
    assert [each.best_trial_name for each in [status.current_optimal_trial] if each] == best
    assert _names(status.pareto_front.trials if status.pareto_front else []) == shown_front
    assert recorded_front(experiment).names == front

    assert _names(pareto_front(finished)) == front
    table = trial_table(experiment, finished, whole_front(experiment, finished))
    rows = [line.replace(";", "").split() for line in table.splitlines()]
    assert [row[0] for row in rows if "best" in row] == best
    assert {row[0] for row in rows if "front" in row} == set(shown_front)
    assert _marks(search.fresh, finished) == [
        each.name for at, each in enumerate(finished) if each in pareto_front(finished[: at + 1])
    ]

    optimizer = tunery.Optimizer(
        {"x": tunery.uniform(0, 1)},
        minimize=objectives[0],
        maximize=objectives[1],
        constraints=constraints,
        algorithm="random",
    )
    asked = [optimizer.ask() for _ in results]
    for trial in finished:
        optimizer.tell(asked[trial.index], results[trial.index])
    for result in (result_of(experiment, finished, {}, lambda *_: None), optimizer.result):
        assert _names(result.pareto_front) == front
        assert _names([result.best] if result.best_name else []) == best

    async def dashboard():
        queries = DashboardQueries(search, TrialUpdatesCache())
        return await queries.experiment("", "demo", "", None), await queries.best_trials("", "demo", 1)

    page, detailed = asyncio.run(dashboard())
    ranked = sorted((row["rank"], row["index"], row["name"]) for row in page["rows"] if "rank" in row)
    assert [name for *_, name in ranked[:1]] == detailed == best
    assert page["records"][0][-1:] == best
    assert (page["experiment"]["best"], page["front"]) == ("".join(best), shown_front)


def test_a_resumed_run_marks_only_what_beats_the_earlier_trials():
    results = [{"loss": loss, "speed": speed} for loss, speed in [(2, 2), (2, 2), (3, 1), (3, 5), (1, 0)]]
    for maximize, marked in ((None, ["t4"]), ("speed", ["t3", "t4"])):
        search = Search(results, "loss", maximize)
        assert _marks(search.after(search.trials[:1]), search.trials[1:]) == marked


def test_text_ranks_behind_every_number_and_only_as_a_sole_objective():
    results = [{"loss": loss, "speed": 1} for loss in ("Genotype()", "1_000", 1e300, "nan")]
    ranks = [trial_rank(each, None) for each in Search(results).trials]
    assert (_names(sorted(ranks[:3])), ranks[3]) == (["t2", "t0", "t1"], None)
    assert trial_rank(Search(results, "loss", "speed").trials[0], None) is None


async def test_the_report_details_the_best_of_the_feasible_trials(monkeypatch):
    search = Search(
        [{"loss": index, "size": 11 if index < 300 else 1} for index in range(400)], constraints=SMALL
    )
    asked = []

    async def trial(self, namespace, name, log_bytes):
        asked.append(name)
        raise NotFound(name)

    monkeypatch.setattr(DashboardQueries, "trial", trial)
    await report._answers(DashboardQueries(search, TrialUpdatesCache()), "demo")
    assert asked[:50] == [f"t{index}" for index in range(300, 350)]
