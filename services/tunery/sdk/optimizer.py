"""Ask and tell, for people who run their own loop."""

import dataclasses
import secrets
import threading
from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import Any, SupportsFloat

from tunery.errors import InvalidInput, NotFound
from tunery.results.scoring import TrialSummary, result_rank, tier_of
from tunery.sdk import arguments
from tunery.sdk.declared_space import DeclaredSpace, Space
from tunery.sdk.extensions import Conditions, Constraints, Params
from tunery.sdk.reports import Reports
from tunery.sdk.results import Result, TrialResult, gain_over_default, metric_value
from tunery.sdk.warm_start import WarmStart
from tunery.spec.model.experiment import Experiment
from tunery.spec.model.parse import parse_experiment
from tunery.spec.search.definition import search_definition
from tunery.spec.search.enqueued import enqueued_point
from tunery.spec.search.values import choice_text, python_values, stored_paths
from tunery.spec.search.warm_start import inheritance, sources_to_copy
from tunery.timestamps import now
from tunery.trial.nesting import flattened, nested
from tunery.trial.reporting import plain_value
from tunery.trial.returning import is_several, json_text
from tunery_algorithms import search
from tunery_algorithms.algorithm import Batch
from tunery_algorithms.history import State, Trial
from tunery_algorithms.scoring.front import Front
from tunery_algorithms.search import parse_search
from tunery_algorithms.text import any_number, finite_number, number_or_nan

_STATES = {
    State.PENDING: "Running",
    State.SUCCEEDED: "Succeeded",
    State.EARLY_STOPPED: "EarlyStopped",
    State.FAILED: "Failed",
}
_TOLD = "tunery/told"
_KEPT = ("name", "assignments", "metrics", "labels", "started", "finished", "curve")


@dataclasses.dataclass(frozen=True)
class Suggestion:
    name: str
    params: dict[str, Any]


class Optimizer:
    """Runs an algorithm in this process, and stores nothing. Threads may share one, and it can be pickled."""

    def __init__(
        self,
        space: Space,
        *,
        minimize: arguments.Metrics = None,
        maximize: arguments.Metrics = None,
        constraints: Constraints | None = None,
        conditions: Conditions | None = None,
        initial_points: Iterable[Params] | None = None,
        warm_start: WarmStart = None,
        warm_start_keep: Params | None = None,
        algorithm: str = "bayesianoptimization",
        settings: Mapping[str, object] | None = None,
        early_stopping: str | None = None,
        seed: int | None = None,
    ) -> None:
        declared = DeclaredSpace(space)
        spec = {
            "objective": arguments.objective(minimize, maximize, constraints),
            **arguments.start(declared, conditions, initial_points, warm_start, warm_start_keep),
            "algorithm": arguments.algorithm(
                algorithm, settings, secrets.randbits(31) if seed is None else seed
            ),
            "earlyStopping": early_stopping and arguments.algorithm(early_stopping, None),
            "trialTemplate": {"command": ["true"]},
        }
        submission = arguments.submission("optimizer", declared, spec, warm_start)
        submission.check_may_begin()
        if sources := sources_to_copy(submission.experiment):
            raise InvalidInput(
                "warm_start: an Optimizer reads no stored experiment; "
                f"pass tunery.Client().result({sources[0]!r})"
            )
        self._begin(submission.experiment, declared.choices)
        if self._search.algorithm.uses_checkpoints:
            raise InvalidInput(f"{algorithm} copies checkpoints between trials, so it needs `tunery.tune`")

    def _begin(self, experiment: Experiment, choices: Mapping[str, Mapping[str, Any]]) -> None:
        self._experiment = experiment
        self._choices = choices
        self._search = parse_search(search_definition(experiment))
        self._reports = Reports(experiment)
        self._trials: dict[str, Trial] = {}
        self._lock = threading.Lock()

    def __getstate__(self) -> dict[str, Any]:
        """Plain values, so that a later release can read them."""
        with self._lock:
            return {
                "experiment": self._experiment.to_dict(),
                "choices": self._choices,
                "settings": dict(self._search.definition.algorithm.settings),
                "trials": [
                    {name: getattr(each, name) for name in _KEPT} | {"state": _STATES[each.state]}
                    for each in self._trials.values()
                ],
                "reports": self._reports.kept(),
            }

    def __setstate__(self, kept: dict[str, Any]) -> None:
        self._begin(parse_experiment(kept["experiment"]), kept["choices"])
        self._carry(kept["settings"])
        states = {name: state for state, name in _STATES.items()}
        self._trials = {
            each["name"]: Trial(**each | {"state": states[each["state"]]}) for each in kept["trials"]
        }
        self._reports.restore(kept["reports"], self._trials)

    def ask(self) -> Suggestion | None:
        """The next parameters to try; None if there are none, as once a finite space is used up.

        Ask again before telling to run several at once: the algorithm knows what is under way.
        """
        with self._lock:
            index = sum(_TOLD not in each.labels for each in self._trials.values())
            batch = Batch(range(index, index + 1), accepts_fewer=True)
            reply = search.suggest(self._search, self._trials.values(), batch)
            if reply.settings:
                self._carry(reply.settings)
            if not reply.proposals:
                return None
            [proposal] = reply.proposals
            name = proposal.trial_name or f"trial-{len(self._trials)}"
            trial = Trial(name, State.PENDING, proposal.assignments, labels=proposal.labels, started=now())
            self._trials[name] = trial
            return Suggestion(name, self._params(trial))

    def report(self, suggestion: Suggestion, value: SupportsFloat, step: SupportsFloat | None = None) -> bool:
        """Give the objective's value after an epoch. If this returns True, stop training, and `tell`."""
        if (text := _number_text(value)) is None:
            raise InvalidInput(f"{self._search.definition.objective_metric} is {value!r:.80}: give a number")
        count = None if step is None else finite_number(_number_text(step) or "")
        if step is not None and count is None:
            raise InvalidInput(f"step is {step!r:.80}: give a finite number")
        with self._lock:
            trial = self._reports.add(self._running(suggestion), number_or_nan(text), count)
            self._trials[trial.name] = trial
            return bool(self._reports.cause_to_stop(trial.name))

    def tell(
        self,
        suggestion: Suggestion | Params,
        result: SupportsFloat | Mapping[str, SupportsFloat | str] | None,
    ) -> None:
        """Give the objective's value, a dict of every metric that is judged, or None for a failure.

        A metric that is neither an objective nor constrained may be text. For a point that was not
        suggested, give a dict of its parameters.
        """
        objective = self._search.definition.objective_metric
        if isinstance(result, tuple | list):
            raise InvalidInput(f"give several metrics as a dict, such as {{{objective!r}: 0.3, ...}}")
        given = {} if result is None else result if isinstance(result, Mapping) else {objective: result}
        judged = self._experiment.spec.objective.judged_metric_names
        for name in () if result is None else judged:
            if name not in given:
                raise InvalidInput(f"the result has no {name}, only {', '.join(given) or 'nothing'}")
        metrics = {name: _metric_text(name, value, judged=name in judged) for name, value in given.items()}
        with self._lock:
            trial = (
                self._unsuggested(suggestion)
                if isinstance(suggestion, Mapping)
                else self._running(suggestion)
            )
            state = State.EARLY_STOPPED if self._reports.cause_to_stop(trial.name) else State.SUCCEEDED
            trial = dataclasses.replace(
                trial, state=State.FAILED if result is None else state, metrics=metrics, finished=now()
            )
            self._trials[trial.name] = trial
            self._reports.end(trial)

    def _unsuggested(self, params: Params) -> Trial:
        """It takes no suggestion's index. If the point is under way, the result is that trial's."""
        params = flattened(params, stored_paths(self._experiment))
        texts = {name: choice_text(self._choices.get(name, {}), value) for name, value in params.items()}
        if (assignments := enqueued_point(self._experiment, texts).whole()) is None:
            raise InvalidInput(f"the point has no value for {self._search.space.outside(texts)}")
        for trial in self._trials.values():
            if trial.state is State.PENDING and trial.assignments == assignments:
                return trial
        return Trial(
            f"trial-{len(self._trials)}", State.PENDING, assignments, labels={_TOLD: ""}, started=now()
        )

    def _running(self, suggestion: Suggestion) -> Trial:
        if not isinstance(suggestion, Suggestion):
            raise InvalidInput(f"give what ask returned, got {suggestion!r:.80}")
        trial = self._trials.get(suggestion.name)
        if trial is None:
            raise NotFound(f"this optimizer did not suggest {suggestion.name}")
        if trial.state is not State.PENDING:
            raise InvalidInput(f"the result of {suggestion.name} has been told already")
        return trial

    @property
    def result(self) -> Result:
        """All trials so far, as `tune` returns them."""
        with self._lock:
            trials = list(self._trials.values())
        objective = self._experiment.spec.objective
        summaries = [
            TrialSummary(
                number,
                each.name,
                each.assignments,
                each.metrics,
                each.state in (State.SUCCEEDED, State.EARLY_STOPPED),
                result_rank(
                    objective,
                    each.metrics,
                    number,
                    each.name,
                    tier_of(each.assignments, self._experiment.resource_name),
                ),
            )
            for number, each in enumerate(trials)
        ]
        front = Front(each.rank for each in summaries).names
        results = [
            TrialResult(
                each.name,
                _STATES[each.state],
                self._params(each),
                {name: metric_value(text) for name, text in each.metrics.items()},
                self._reports.cause_to_stop(each.name) if each.state is State.EARLY_STOPPED else "",
                self._reports.best_step(each),
                diverged=self._has_diverged(each),
                number=number,
            )
            for number, each in enumerate(trials, 1)
        ]
        best, passed_on = next(iter(front), None), inheritance(self._experiment)
        return Result(
            "optimizer",
            "Running",
            "",
            results,
            best,
            front,
            (self._experiment, summaries),
            passed_on,
            _paths=stored_paths(self._experiment),
            gain_over_default=gain_over_default(self._experiment, summaries, results, best),
        )

    @property
    def best(self) -> TrialResult:
        """The best trial so far."""
        return self.result.best

    def _has_diverged(self, trial: Trial) -> bool:
        names = (term.metric_name for term in self._experiment.spec.objective.terms)
        return any(finite_number(trial.metrics[name]) is None for name in names if name in trial.metrics)

    def _params(self, trial: Trial) -> dict[str, Any]:
        values = python_values(self._experiment, trial.assignments, self._choices)
        return nested(values, stored_paths(self._experiment))

    def _carry(self, settings: Mapping[str, str]) -> None:
        definition = self._search.definition
        merged = tuple((dict(definition.algorithm.settings) | dict(settings)).items())
        algorithm = dataclasses.replace(definition.algorithm, settings=merged)
        self._search = parse_search(dataclasses.replace(definition, algorithm=algorithm))


def _number_text(value: SupportsFloat | str) -> str | None:
    if isinstance(value, str):
        return None if any_number(value) is None else value
    with suppress(TypeError, OverflowError):
        number = plain_value("", value)
        return str(number if abs(float(number)) < 2**63 else float(number))
    return None


def _metric_text(name: str, value: SupportsFloat | str, *, judged: bool) -> str:
    text = value if isinstance(value, str) and not judged else _number_text(value)
    if is_several(value) and not judged:
        with suppress(TypeError):
            text = json_text(value)
    if text is None:
        expected = "a number, or tell None for a failure" if judged else "a number, text or a list of those"
        raise InvalidInput(f"{name} is {value!r:.80}: give {expected}")
    return text
