"""A run's progress, on standard error: a line for each trial, and on a terminal a live line below them.

In a notebook, one output takes the place of both.
"""

import sys
import textwrap
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING

from tunery.backends.client import Observer
from tunery.display.experiments import best_so_far, done, inactive_stopping, terms, warm_start
from tunery.display.notebook.cell import is_in_notebook, live_output
from tunery.display.notebook.progress import ProgressOutput
from tunery.display.text import duration, pairs, printable
from tunery.display.trials import short_status_note, status_note
from tunery.pipes import reader_may_leave
from tunery.results.status import recorded_front, summary_in
from tunery.spec.model.experiment import Experiment
from tunery.spec.model.status import INPUTS_CHANGED
from tunery.spec.model.trial import Trial
from tunery.spec.search.grid import planned_trials
from tunery.spec.search.warm_start import INCOMPLETE, sources_to_copy
from tunery_algorithms.scoring.front import Front

if TYPE_CHECKING:
    from rich.console import Console, RenderableType

_STYLES = {"Failed": "red", "MetricsUnavailable": "yellow", "Killed": "dim", "EarlyStopped": "dim"}


class Progress(Observer):
    def __init__(self, experiment: Experiment) -> None:
        self._experiment = experiment
        self._console: Console | None = None
        self._output: ProgressOutput | None = None
        self._began = time.monotonic()
        self._last_finish = self._began
        self._finished_before: int | None = None
        self._finished_now = 0
        self._front = Front()
        self._waiting = ""
        self._left_out = ""
        self._told_of_stopping = self._told_of_warm_start = self._is_over = False
        self._failures_shown: set[str] = set()

    def notice(self, text: str) -> None:
        self._print(text, "yellow")

    def experiment_changed(self, experiment: Experiment) -> None:
        if experiment.status.revision != self._experiment.status.revision:
            self._front = recorded_front(experiment)
        self._experiment = experiment
        status, name = experiment.status, experiment.metadata.name
        if (left_out := status.true_condition(INCOMPLETE)) and not self._left_out:
            self._left_out = left_out.message
            self.notice(left_out.message)
        if not (self._told_of_warm_start or sources_to_copy(experiment)):
            self._told_of_warm_start = True
            if taken := warm_start(experiment):
                self._print(f"{name}: warm start with {taken}")
        if (inactive := inactive_stopping(experiment)) and not self._told_of_stopping:
            self._told_of_stopping = True
            self.notice(inactive)
        if self._finished_before is None:
            self._finished_before = max(status.trials_finished - self._finished_now, 0)
            for member in recorded_front(experiment).members:
                self._front.add(member)
            # That ended the last run, and this one would have been refused if it still held.
            if (stale := status.true_condition("Waiting")) and stale.reason == INPUTS_CHANGED:
                self._waiting = stale.message
            spec = self._experiment.spec
            if self._output:
                return
            self._print(
                f"{name}: resuming with {done(self._experiment)} trials done"
                if status.trials
                else f"{name}: {terms(experiment)} "
                f"with {spec.algorithm.algorithm_name}, {spec.parallel_trial_count} at a time"
            )
            return
        waiting = status.true_condition("Waiting")
        message = waiting.message if waiting and waiting.reason != "Interrupted" else ""
        # A changed file ends the run, with this message as its error.
        is_told_later = waiting and waiting.reason == INPUTS_CHANGED
        if message and message != self._waiting and not (is_told_later or self._console or self._output):
            self._print(f"waiting: {message}")
        self._waiting = message

    def trial_finished(self, trial: Trial) -> None:
        self._finished_now += not trial.status.is_interrupted
        self._last_finish = time.monotonic()
        count, budget = (
            (self._finished_before or 0) + self._finished_now,
            planned_trials(self._experiment),
        )
        state, merit = trial.status.state, self._rank_note(trial)
        place = f"[{count:>{len(str(budget))}}/{budget}]" if budget else f"[{count}]"
        result = trial.status.result
        has_choice = result and result.evaluations > 1 and result.step is not None
        is_shown = trial.spec.objective.repeats_step("step", trial.metrics.get("step", ""), trial.best_step)
        values = pairs(trial.metrics) + (f" at step {trial.best_step}" if has_choice and not is_shown else "")
        parts = [place, trial.name, state, values, pairs(trial.parameters), merit]
        line, style = "  ".join(filter(None, parts)), "green" if merit else _STYLES.get(state, "")
        message, summary = status_note(trial), short_status_note(trial)
        is_known = summary in self._failures_shown
        if state == "Failed":
            self._failures_shown.add(summary)
        if self._output:
            self._output.add_trial(line, textwrap.indent(summary, "    "), style)
            if state == "Failed" and not is_known:
                self._output.add_failure(trial.name, message)
            return
        self._print(line, style)
        if message:
            self._print(textwrap.indent(summary if is_known else message, "    "), "dim")

    def _rank_note(self, trial: Trial) -> str:
        if (rank := summary_in(self._experiment, trial).rank) is None:
            return ""
        self._front.add(rank)
        if rank not in self._front.members or trial.diverged:
            return ""
        return "(on the front)" if trial.spec.objective.additional_objectives else "(best so far)"

    @contextmanager
    def shown(self) -> Iterator[None]:
        if is_in_notebook():
            output = self._output = ProgressOutput()
            with live_output(lambda: self._render_in(output)):
                try:
                    yield
                finally:
                    self._is_over = True
            return
        if not sys.stderr.isatty():
            yield
            return
        from rich.console import Console
        from rich.live import Live

        self._console = Console(stderr=True, highlight=False, markup=False, emoji=False)
        live = Live(console=self._console, get_renderable=self._render, transient=True, redirect_stdout=False)
        live.start()
        try:
            yield
        finally:
            with suppress(OSError):
                live.stop()

    def _render(self) -> "RenderableType":
        from rich.console import Group
        from rich.progress_bar import ProgressBar
        from rich.table import Table
        from rich.text import Text

        experiment = self._experiment
        line = Table.grid(padding=(0, 1))
        line.add_row(
            ProgressBar(planned_trials(experiment), experiment.status.trials_finished, width=16),
            Text(printable(self._facts())),
        )
        return Group(line, Text(printable(f"waiting: {self._waiting}"), "yellow")) if self._waiting else line

    def _render_in(self, output: ProgressOutput) -> dict[str, str]:
        experiment = self._experiment
        facts = f"{experiment.metadata.name}: {self._facts()}"
        return output.rendered(
            experiment.status.trials_finished, planned_trials(experiment), facts, self._waiting
        )

    def _facts(self) -> str:
        status, best = self._experiment.status, best_so_far(self._experiment)
        facts = [f"{done(self._experiment)} done", best and f"best {best}"]
        if status.pareto_front:
            facts.append(f"{status.pareto_front.size} on the front")
        if not (status.outcome or self._is_over):
            facts = [facts[0], f"{status.trials_running} running", *facts[1:], self._time_left()]
        return ", ".join(filter(None, facts))

    def _time_left(self) -> str:
        budget = planned_trials(self._experiment)
        if budget is None or not self._finished_now:
            return ""
        # Trials end in waves: until the first has ended in full, its earliest would overstate the pace.
        paced = max(self._finished_now, min(self._experiment.spec.parallel_trial_count, budget))
        pace = (self._last_finish - self._began) / paced
        left = pace * (budget - self._experiment.status.trials_finished)
        return f"about {duration(max(left - (time.monotonic() - self._last_finish), pace))} left"

    def _print(self, text: str, style: str = "") -> None:
        # The experiment matters more than its reader, who may have left.
        with suppress(OSError), reader_may_leave(sys.stderr):
            if self._console:
                self._console.print(printable(text), style=style or None, soft_wrap=True)
            else:
                print(printable(text), file=sys.stderr, flush=True)
