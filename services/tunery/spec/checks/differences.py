"""The differences between two versions of an experiment, in the terms of its user."""

from collections.abc import Iterator, Sequence

from tunery.spec.checks.edits import Difference
from tunery.spec.model.experiment import Experiment, Parameter

_PARAMETERS = "spec.parameters"
_NAMES = {
    "spec.algorithm.algorithmName": "the algorithm",
    "spec.algorithm.algorithmSettings.": "the algorithm's setting ",
    "spec.earlyStopping.algorithmName": "early stopping",
    "spec.earlyStopping.algorithmSettings.": "the early stopping's setting ",
    "spec.objective.goal": "the goal",
    "spec.objective.objectiveMetricName": "the objective",
    "spec.objective.type": "the objective's direction",
    "spec.trialTemplate.configText.": "the configuration's ",
    "spec.": "",
}


def described(stored: Experiment, new: Experiment, differences: Sequence[Difference]) -> list[str]:
    """A line for each."""
    lines = []
    if any(each.is_in(_PARAMETERS) for each in differences):
        lines += _of_parameters(stored.spec.parameters, new.spec.parameters) or ["the parameters' order"]
    was, now = (" ".join(each.spec.trial_template.command or ()) for each in (stored, new))
    for difference in differences:
        if difference.is_in("spec.trialTemplate.command") and was != now:
            lines.append(f"the command: was `{_one_line(was)}`, now `{_one_line(now)}`")
        elif ".env" in difference.path and difference.is_in("spec.trialTemplate"):
            # The record of changes would keep a secret after it has left the manifest.
            names = _changed_variables(stored, new) or [difference.path.removeprefix("spec.")]
            lines += (f"the variable {name} has changed" for name in names)
        elif difference.path == "spec.earlyStopping":
            stoppers = (each and each["algorithmName"] for each in (difference.was, difference.now))
            lines.append(str(Difference("early stopping", *stoppers)))
        elif not difference.is_in(_PARAMETERS):
            start = next(each for each in _NAMES if difference.path.startswith(each))
            lines.append(str(difference._replace(path=_NAMES[start] + difference.path.removeprefix(start))))
    return list(dict.fromkeys(lines))


def _changed_variables(stored: Experiment, new: Experiment) -> list[str]:
    was, now = (
        {entry.get("name"): entry for entry in each.spec.trial_template.env or ()} for each in (stored, new)
    )
    return [str(name) for name in was | now if was.get(name) != now.get(name)]


def _of_parameters(before: Sequence[Parameter], after: Sequence[Parameter]) -> list[str]:
    was, now = ({each.name: each for each in parameters} for parameters in (before, after))
    lines = []
    for name in was | now:
        if name not in was:
            lines.append(f"{name}: is added, with {_values(now[name])}")
        elif name not in now:
            lines.append(f"{name}: is no longer searched")
        elif was[name] != now[name]:
            lines.append(f"{name}: {', '.join(_of_parameter(was[name], now[name])) or 'is reordered'}")
    return lines


def _of_parameter(was: Parameter, now: Parameter) -> Iterator[str]:
    old, new = was.feasible_space.values, now.feasible_space.values
    if was.parameter_type != now.parameter_type:
        yield f"was of the type {was.parameter_type}, now {now.parameter_type}"
    if old and new:
        for verb, these, others in (("gains", new, set(old)), ("loses", old, set(new))):
            if values := [each for each in these if each not in others]:
                yield f"{verb} {_one_line(' and '.join(values))}"
    elif was.feasible_space != now.feasible_space:
        yield f"was {_values(was)}, now {_values(now)}"
    if was.default != now.default:
        yield str(Difference("default", was.default, now.default))


def _values(parameter: Parameter) -> str:
    space = parameter.feasible_space
    if space.values:
        return _one_line(" or ".join(space.values))
    step = f" in steps of {space.step}" if space.step else ""
    spread = "" if space.distribution == "uniform" else f" ({space.distribution})"
    return f"{space.min} to {space.max}{step}{spread}"


def _one_line(text: str) -> str:
    text = "".join(each if each.isprintable() else " " for each in text)
    return text if len(text) <= 300 else f"{text[:297]}..."
