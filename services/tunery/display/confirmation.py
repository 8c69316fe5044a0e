"""The finalists' means and intervals, and what follows from them."""

from tunery.display.text import printable, table
from tunery.results.confirmation import interval, within_noise
from tunery.spec.model.experiment import Experiment
from tunery.spec.model.status import Confirmation, Finalist


def confirmation_text(experiment: Experiment) -> str:
    """Empty if nothing was repeated."""
    if (confirmation := experiment.status.confirmation) is None:
        return ""
    metric = experiment.spec.objective.objective_metric_name
    header = ("FINALIST", "REPEATS", f"MEAN {metric}", "95% INTERVAL", "")
    rows = table([header, *map(finalist_row, confirmation.finalists)])
    return f"{rows}\n{printable(conclusion(confirmation))}"


def finalist_row(finalist: Finalist) -> tuple[str, ...]:
    lost = {"diverged or infeasible": finalist.unusable, "without a result": finalist.failed}
    note = ", ".join(f"{count} {words}" for words, count in lost.items() if count)
    if (value := finalist.value) is None:
        return finalist.name, "too few", "", "", note
    low, high = interval(value)
    return finalist.name, str(value.count), f"{value.mean:.6g}", f"{low:.6g} to {high:.6g}", note


def conclusion(confirmation: Confirmation) -> str:
    if confirmation.unfinished:
        return "Some repeats have not ended, so this may still change."
    if not confirmation.finalists[0].value:
        return "No winner is confirmed: too few repeats gave a result."
    if not confirmation.winner:
        return "No winner is confirmed: the trial with the best result has not been repeated."
    text = f"{confirmation.winner} is the confirmed winner"
    if close := within_noise(confirmation):
        text += f", but its edge over {' and '.join(close)} is within the noise"
    elif len(confirmation.finalists) > 1:
        text += ", and its edge is larger than the noise"
    if not any(each.value and each.value.standard_error for each in confirmation.finalists):
        text += ". The repeats do not vary: if your program fixes its seed, take that from TUNERY_SEED"
    return f"{text}."
