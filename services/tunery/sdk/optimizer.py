"""Ask and tell, for people who run their own loop."""

import dataclasses
import secrets
import threading
from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import partial
from typing import Any, SupportsFloat

from tunery.errors import InvalidInput, NotFound
from tunery.results.importance import parameter_importance
from tunery.results.scoring import TrialSummary, result_rank, tier_of
from tunery.sdk import arguments
from tunery.sdk.extensions import Conditions, Constraints, Params
from tunery.sdk.results import Result, TrialResult, number_or_text
from tunery.sdk.space import DeclaredSpace, Dimension
from tunery.sdk.warm_start import WarmStart
from tunery.spec.search.definition import search_definition
from tunery.spec.search.values import python_values
from tunery.spec.search.warm_start import inheritance, sources_to_copy
from tunery.timestamps import now
from tunery_algorithms import search
from tunery_algorithms.algorithm import Batch
from tunery_algorithms.history import State, Trial
from tunery_algorithms.scoring.front import Front
from tunery_algorithms.search import parse_search
from tunery_algorithms.text import any_number, finite_number

_STATES = {State.PENDING: "Running", State.SUCCEEDED: "Succeeded", State.FAILED: "Failed"}


@dataclasses.dataclass(frozen=True)
class Suggestion:
    name: str
    params: dict[str, Any]


class Optimizer:
    """Runs an algorithm in this process, and stores nothing. Threads may share one."""

    def __init__(
        self,
        space: Mapping[str, Dimension],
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
        seed: int | None = None,
    ) -> None:
        self._space = DeclaredSpace(space)
        spec = {
            "objective": arguments.objective(minimize, maximize, constraints),
            **arguments.start(self._space, conditions, initial_points, warm_start, warm_start_keep),
            "algorithm": arguments.algorithm(
                algorithm, settings, secrets.randbits(31) if seed is None else seed
            ),
            "trialTemplate": {"command": ["true"]},
        }
        submission = arguments.submission("optimizer", self._space, spec, warm_start)
        submission.check_may_begin()
        self._experiment = submission.experiment
        if sources := sources_to_copy(self._experiment):
            raise InvalidInput(
                "warm_start: an Optimizer reads no stored experiment; "
                f"pass tunery.Client().result({sources[0]!r})"
            )
        self._search = parse_search(search_definition(self._experiment))
        if self._search.algorithm.uses_checkpoints:
            raise InvalidInput(f"{algorithm} copies checkpoints between trials, so it needs `tunery.tune`")
        self._trials: dict[str, Trial] = {}
        self._lock = threading.Lock()

    def ask(self) -> Suggestion | None:
        """The next parameters to try; None if there are none, as once a finite space is used up.

        Ask again before telling to run several at once: the algorithm knows what is under way.
        """
        with self._lock:
            index = len(self._trials)
            batch = Batch(range(index, index + 1), accepts_fewer=True)
            reply = search.suggest(self._search, self._trials.values(), batch)
            if reply.settings:
                self._carry(reply.settings)
            if not reply.proposals:
                return None
            [proposal] = reply.proposals
            name = proposal.trial_name or f"trial-{index}"
            trial = Trial(name, State.PENDING, proposal.assignments, labels=proposal.labels, started=now())
            self._trials[name] = trial
            return Suggestion(name, self._params(trial))

    def tell(
        self, suggestion: Suggestion, result: SupportsFloat | Mapping[str, SupportsFloat | str] | None
    ) -> None:
        """Give the objective's value, a dict of every metric that is judged, or None for a failure.

        A metric that is neither an objective nor constrained may be text.
        """
        objective = self._search.definition.objective_metric
        if not isinstance(suggestion, Suggestion):
            raise InvalidInput(
                f"tell takes what ask returned, got {suggestion!r:.80}; other results go in warm_start"
            )
        if isinstance(result, tuple | list):
            raise InvalidInput(f"give several metrics as a dict, such as {{{objective!r}: 0.3, ...}}")
        given = {} if result is None else result if isinstance(result, Mapping) else {objective: result}
        judged = self._experiment.spec.objective.judged_metric_names
        for name in () if result is None else judged:
            if name not in given:
                raise InvalidInput(f"the result has no {name}, only {', '.join(given) or 'nothing'}")
        metrics = {name: _metric_text(name, value, judged=name in judged) for name, value in given.items()}
        with self._lock:
            trial = self._trials.get(suggestion.name)
            if trial is None:
                raise NotFound(f"this optimizer did not suggest {suggestion.name}")
            if trial.state is not State.PENDING:
                raise InvalidInput(f"the result of {suggestion.name} has been told already")
            state = State.FAILED if result is None else State.SUCCEEDED
            self._trials[trial.name] = dataclasses.replace(
                trial, state=state, metrics=metrics, finished=now()
            )

    @property
    def result(self) -> Result:
        with self._lock:
            trials = list(self._trials.values())
        objective = self._experiment.spec.objective
        summaries = [
            TrialSummary(
                number,
                each.name,
                each.assignments,
                each.metrics,
                each.state is State.SUCCEEDED,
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
        importance = partial(parameter_importance, self._experiment, summaries)
        results = [
            TrialResult(
                each.name,
                _STATES[each.state],
                self._params(each),
                {name: number_or_text(text) for name, text in each.metrics.items()},
                diverged=self._has_diverged(each),
            )
            for each in trials
        ]
        best, passed_on = next(iter(front), None), inheritance(self._experiment)
        return Result("optimizer", "Running", "", results, best, front, importance, passed_on)

    @property
    def best(self) -> TrialResult:
        return self.result.best

    def _has_diverged(self, trial: Trial) -> bool:
        names = (term.metric_name for term in self._experiment.spec.objective.terms)
        return any(finite_number(trial.metrics[name]) is None for name in names if name in trial.metrics)

    def _params(self, trial: Trial) -> dict[str, Any]:
        return python_values(self._experiment, trial.assignments, self._space.choices)

    def _carry(self, settings: Mapping[str, str]) -> None:
        definition = self._search.definition
        merged = tuple((dict(definition.algorithm.settings) | dict(settings)).items())
        algorithm = dataclasses.replace(definition.algorithm, settings=merged)
        self._search = parse_search(dataclasses.replace(definition, algorithm=algorithm))


def _metric_text(name: str, value: SupportsFloat | str, *, judged: bool) -> str:
    if isinstance(value, str):
        if not judged or any_number(value) is not None:
            return value
    else:
        # PyTorch raises RuntimeError for a tensor of several numbers.
        with suppress(TypeError, ValueError, OverflowError, RuntimeError):
            return repr(float(value))
    expected = "a number, or tell None for a failure" if judged else "a number or text"
    raise InvalidInput(f"{name} is {value!r:.80}: give {expected}")
