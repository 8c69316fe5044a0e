"""Several experiments side by side: as a document, which the dashboard draws too, and as text."""

import math
import textwrap
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from tunery.backends.changes import changes_between
from tunery.backends.client import ExperimentReader
from tunery.display.experiments import state, terms
from tunery.display.text import brief, duration, printable, table
from tunery.errors import InvalidInput
from tunery.results.progress import Curve, Improvement, progress
from tunery.results.status import best_metrics
from tunery.spec.checks.differences import described
from tunery.spec.checks.edits import EDITABLE_FIELDS, Difference
from tunery.spec.model.experiment import Experiment

Comparison = dict[str, Any]

_ROWS = 6
_TEMPLATE = "spec.trialTemplate"


async def comparison(client: ExperimentReader, names: Sequence[str], *, templates: bool = True) -> Comparison:
    """Without `templates`, it quotes no template and no path, since those may hold secrets."""
    if len(names := list(dict.fromkeys(names))) < 2:
        raise InvalidInput("a comparison needs at least two experiments: name another one")
    experiments = [await client.experiment(name) for name in names]
    entries = []
    for experiment in experiments:
        trials = await client.each_trial(experiment.metadata.name)
        by_trials, by_time, by_compute = progress(experiment, trials)
        objective = experiment.spec.objective
        entries.append(
            {
                "name": experiment.metadata.name,
                "state": state(experiment),
                "algorithm": experiment.spec.algorithm.algorithm_name,
                "objective": {"type": objective.type, "metric": objective.objective_metric_name},
                "objectives": terms(experiment),
                "trials": by_trials.end,
                "seconds": by_time.end,
                "computeSeconds": by_compute.end,
                "best": _best(experiment),
                "bestByTrials": [each._asdict() for each in by_trials.improvements],
                "bestByTime": [each._asdict() for each in by_time.improvements],
                "bestByCompute": [each._asdict() for each in by_compute.improvements],
                "differences": _differences(experiments[0], experiment, templates=templates),
            }
        )
    return {"experiments": entries}


def _best(experiment: Experiment) -> dict[str, Any] | None:
    if not (best := experiment.status.current_optimal_trial) or not best.best_trial_name:
        return None
    return {
        "trial": best.best_trial_name,
        "step": best.result.step if best.result else None,
        "diverged": best.observation.diverged(experiment.spec.objective),
        "metrics": [{"name": name, "value": value} for name, value in best_metrics(experiment).items()],
        "parameters": [each.to_dict() for each in best.parameter_assignments],
    }


def _differences(first: Experiment, other: Experiment, *, templates: bool) -> list[str]:
    was, now = first.spec.to_dict(), other.spec.to_dict()
    budgets = [name for name in EDITABLE_FIELDS if name.startswith(("max", "parallel"))]
    changes = changes_between(first, other)
    found = list(changes.differences)
    found += (
        Difference(f"spec.{key}", was.get(key), now.get(key))
        for key in budgets
        if was.get(key) != now.get(key)
    )
    shown = [each for each in found if templates or not each.path.startswith(_TEMPLATE)]
    inputs = changes.inputs if templates else ["the code or its data"] * bool(changes.inputs)
    differing = [*["the trial template"] * (len(shown) < len(found)), *inputs]
    return described(first, other, shown) + [f"{each} differs" for each in differing]


def comparison_text(document: Comparison) -> str:
    entries = document["experiments"]
    parts = [table(_facts(entries))]
    groups: dict[str, list[dict[str, Any]]] = {}
    for entry in entries:
        groups.setdefault("{type} {metric}".format(**entry["objective"]), []).append(entry)
    for group in groups.values():
        heading = printable(f"The best {group[0]['objective']['metric']} so far")
        if any(each["bestByTrials"] for each in group):
            by_trials = _so_far(group, "bestByTrials", "trials", "TRIALS", str)
            by_time = _so_far(group, "bestByTime", "seconds", "TIME", duration)
            parts.append(f"{heading}, by trials:\n{by_trials}")
            parts.append(f"{heading}, by the time during which trials ran:\n{by_time}")
    for entry in entries[1:]:
        lines = textwrap.indent("\n".join(entry["differences"]) or "nothing differs", "  ")
        parts.append(
            printable(f"From the manifest of {entries[0]['name']} to that of {entry['name']}:\n{lines}")
        )
    return "\n\n".join(parts)


def _facts(entries: Sequence[dict[str, Any]]) -> Iterator[list[str]]:
    yield ["", *(each["name"] for each in entries)]
    for label, key in (("State", "state"), ("Objective", "objectives"), ("Algorithm", "algorithm")):
        yield [label, *(each[key] for each in entries)]
    yield ["Trials ended", *(str(each["trials"]) for each in entries)]
    bests = [each["best"] or {"trial": "none", "metrics": [], "parameters": []} for each in entries]
    yield ["Best trial", *(each["trial"] + " (diverged)" * each.get("diverged", False) for each in bests)]
    for kind in ("metrics", "parameters"):
        values = [{pair["name"]: pair["value"] for pair in each[kind]} for each in bests]
        for name in dict.fromkeys(name for each in values for name in each):
            yield [f"  {name}", *(brief(each.get(name, "")) for each in values)]


def _so_far(
    entries: Sequence[dict[str, Any]], key: str, end_key: str, title: str, label: Callable[[float], str]
) -> str:
    """A cell is empty once its experiment has ended, so that none looks as if it had stalled."""
    curves = [Curve([Improvement(**each) for each in entry[key]], entry[end_key]) for entry in entries]
    ends = {math.ceil(each.end) for each in curves}
    rows = [[title, *(each["name"] for each in entries)]]
    for at in sorted(ends.union(_round_numbers(max(ends)))):
        found = [each.best_after(at) if at <= math.ceil(each.end) else None for each in curves]
        if any(found):
            rows.append([label(at), *(f"{each.value:.6g}" if each else "" for each in found)])
    return textwrap.indent(table(rows), "  ")


def _round_numbers(limit: int) -> list[int]:
    numbers = [factor * 10**power for power in range(len(str(limit))) for factor in (1, 2, 5)]
    return [each for each in numbers if each < limit][-_ROWS:]
