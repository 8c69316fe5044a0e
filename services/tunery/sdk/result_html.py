"""A `Result` as a notebook shows it."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING
from xml.etree.ElementTree import Element

from tunery.display.experiments import terms
from tunery.display.notebook.figures import figures
from tunery.display.notebook.markup import element, output
from tunery.display.text import brief
from tunery.results.scoring import TrialSummary
from tunery.spec.model.experiment import Experiment
from tunery_algorithms.scoring.score import is_feasible

if TYPE_CHECKING:
    from tunery.sdk.results import Result

_MOST_ROWS = 10
_MOST_METRICS = 8


def result_html(result: "Result", experiment: Experiment, trials: Sequence[TrialSummary]) -> str:
    """`trials` are the result's, as they are ranked."""
    states = Counter(each.state for each in result.trials)
    counts = ", ".join(f"{count:,} {state}" for state, count in states.most_common())
    outcome = ": ".join(filter(None, [result.state, result.message[:500]]))
    front = [each.name for each in result.pareto_front] if experiment.spec.objective.terms[1:] else []
    rest = (
        f"The best {_MOST_ROWS} of {len(trials):,} trials. The result's trials and to_dataframe() have all."
    )
    return output(
        element(
            "p", element("b", result.name), f" · {terms(experiment)} · {counts or 'no trials'} · {outcome}"
        ),
        element("p", *_best(result, experiment, trials)),
        element("div", *figures(experiment, trials, result.best_name, front)),
        element("div", _table(result, experiment, trials, set(front)), style="overflow-x: auto")
        if trials
        else None,
        element("p", rest) if len(trials) > _MOST_ROWS else None,
    )


def _best(
    result: "Result", experiment: Experiment, trials: Sequence[TrialSummary]
) -> Iterator[Element | str]:
    best = next((each for each in trials if each.name == result.best_name), None)
    if best is None:
        yield "No trial has a usable result."
        return
    metric = experiment.spec.objective.objective_metric_name
    yield from ("Best: ", element("b", f"{metric} {brief(best.metrics.get(metric, ''))}"), f" in {best.name}")
    if gain := result.gain_over_default:
        yield f", {'better' if gain > 0 else 'worse'} than the defaults by {abs(gain):.4g}"


def _table(
    result: "Result", experiment: Experiment, trials: Sequence[TrialSummary], front: set[str]
) -> Element:
    """The best trial, which repeats may have chosen; the front; the others by rank; and those without one."""
    objective, by_name = experiment.spec.objective, {each.name: each for each in result.trials}
    ordered = [*sorted((each for each in trials if each.rank), key=lambda each: each.rank or ())]
    ordered += (each for each in trials if not each.rank)
    shown = sorted(ordered, key=lambda each: (each.name != result.best_name, each.name not in front))[
        :_MOST_ROWS
    ]
    reported = [*objective.metric_names, *(name for each in shown for name in each.metrics)]
    metrics = list(dict.fromkeys(reported))[:_MOST_METRICS]
    parameters = list(dict.fromkeys(name for each in shown for name in each.parameters))
    steps = ["best_step"] * any(by_name[each.name].best_step is not None for each in shown)

    def row(trial: TrialSummary) -> Element:
        own = by_name[trial.name]
        notes = {
            "best": trial.name == result.best_name,
            "front": trial.name in front,
            "diverged": own.diverged,
            "partial": own.partial,
            "excluded": own.excluded,
            "infeasible": trial.metrics and not is_feasible(trial.metrics, objective.constraint_definitions),
            own.message.partition("\n")[0][:120]: own.state in ("Failed", "MetricsUnavailable")
            and own.message,
        }
        cells = [
            own.state,
            *(brief(trial.metrics.get(name, "")) for name in metrics),
            *("" if own.best_step is None else str(own.best_step) for _ in steps),
            *(brief(trial.parameters.get(name, "")) for name in parameters),
            ", ".join(note for note, holds in notes.items() if holds),
        ]
        name = element("th", trial.name, style="white-space: nowrap")
        return element("tr", name, *(element("td", each) for each in cells))

    header = element(
        "tr", *(element("th", each) for each in ("trial", "state", *metrics, *steps, *parameters, ""))
    )
    return element("table", element("thead", header), element("tbody", *map(row, shown)))
