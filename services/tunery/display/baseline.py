"""The gain over the user's defaults, in words."""

from itertools import islice

from tunery.backends.client import ExperimentReader
from tunery.display.text import brief, printable
from tunery.results.baseline import baseline, gain, has_defaults, unfit
from tunery.results.status import best_metrics, summary_in
from tunery.spec.model.experiment import Experiment
from tunery_algorithms.text import finite_number

_MOST_TRIALS_READ = 2000


async def gain_text(client: ExperimentReader, experiment: Experiment) -> str:
    """Empty until there is a best trial, and a result for the defaults."""
    best = experiment.status.current_optimal_trial
    if not best or not has_defaults(experiment):
        return ""
    trials = await client.each_trial(experiment.metadata.name)
    first = baseline(experiment, (summary_in(experiment, each) for each in islice(trials, _MOST_TRIALS_READ)))
    if not first or (gained := gain(experiment, first.metrics, best_metrics(experiment))) is None:
        return ""
    metric = experiment.spec.objective.objective_metric_name
    value = brief(first.metrics[metric])
    if first.name == best.best_trial_name:
        return "No trial has beaten the defaults."
    flaw = unfit(experiment, first, (await client.trial(first.name)).status.state)
    if flaw == "Infeasible":
        return printable(f"The defaults ({first.name}) gave {metric} {value}, but broke a constraint.")
    if flaw == "EarlyStopped":
        return printable(f"The defaults ({first.name}) were stopped early, with {metric} at {value}.")
    share = f" ({abs(gained / before):.1%})" if (before := finite_number(first.metrics[metric])) else ""
    change = f"{'better' if gained > 0 else 'worse'} by {abs(gained):.4g}{share}" if gained else "level"
    return printable(f"The defaults ({first.name}) gave {metric} {value}. The best trial is {change}.")
