"""What no revision may do, and which earlier trials it leaves without a value."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any

from tunery.hints import command
from tunery.spec.checks.edits import Difference
from tunery.spec.model.experiment import Experiment, Parameter
from tunery_algorithms.algorithm import Algorithm
from tunery_algorithms.faults import InvalidSearch
from tunery_algorithms.registry import built_in_names, load_algorithm
from tunery_algorithms.text import did_you_mean, finite_number

_SPACE = ("spec.parameters", "spec.parameterConditions", "spec.nasConfig")
_HOW_IT_RUNS = tuple(f"spec.trialTemplate.{name}" for name in ("resources", "retain", "resumable", "outputs"))


def changes_program(difference: Difference) -> bool:
    """The same parameters may now give another result."""
    is_beside = difference.is_in(*_HOW_IT_RUNS) or ".resources" in difference.path
    return difference.is_in("spec.trialTemplate", "spec.metricsCollectorSpec") and not is_beside


def changes_scoring(difference: Difference, new: Experiment) -> bool:
    """An earlier trial's result would have been another one."""
    path, strategies = difference.path, "spec.objective.metricStrategies."
    if path.startswith(strategies):
        return path.removeprefix(strategies) in new.spec.objective.judged_metric_names
    is_beside = path.endswith(".goal") or difference.is_in("spec.objective.additionalMetricNames")
    return difference.is_in("spec.objective") and not is_beside


def algorithm_of(experiment: Experiment) -> type[Algorithm[Any]] | None:
    """None for one that only its own service knows."""
    with suppress(InvalidSearch):
        return load_algorithm(experiment.spec.algorithm.algorithm_name)
    return None


def obstacles(
    stored: Experiment, new: Experiment, differences: Sequence[Difference], *, supersedes: bool
) -> Iterator[str]:
    """Why the algorithm cannot go on from the earlier trials."""
    name, algorithm = new.spec.algorithm.algorithm_name, algorithm_of(new)
    if any(each.is_in("spec.algorithm") for each in differences):
        for each in filter(builds_on_its_trials, (stored, new)):
            yield (
                f"{each.spec.algorithm.algorithm_name} builds on its own earlier trials, so it can be "
                "neither changed, taken up nor left in mid-search"
            )
    if supersedes and builds_on_its_trials(new):
        yield f"{name} builds on its earlier trials, so their results cannot be excluded"
    # With every earlier trial out of its sight, it meets no other space.
    meets_other_space = not supersedes and any(each.is_in(*_SPACE) for each in differences)
    if meets_other_space and not (algorithm and algorithm.takes_changed_space):
        able = ", ".join(each for each in built_in_names() if load_algorithm(each).takes_changed_space)
        way_out = f"in the same revision, change to one of {able}"
        if builds_on_its_trials(new):
            way_out = "run the new search under another name"
        yield f"{name} cannot take a changed search space; {way_out}"
    for index, point in enumerate((new.spec.initial_points or [])[: stored.status.suggestion_count]):
        if any(each.is_in("spec.initialPoints") for each in differences) and not any(
            _is_within(point, each) or _is_within(each, point) for each in stored.spec.initial_points or ()
        ):
            enqueue = command("enqueue", stored.metadata.name)
            yield f"initialPoints[{index}] is new, and its turn has passed; give it to {enqueue}"


def _is_within(part: Mapping[str, str], point: Mapping[str, str]) -> bool:
    return part.items() <= point.items()


def builds_on_its_trials(experiment: Experiment) -> bool:
    """By checkpoints, a trained policy, or a state that its service has sent back."""
    return bool(
        experiment.checkpoint_dir or experiment.spec.nas_config or experiment.status.algorithm_settings
    )


def added_parameters(stored: Experiment, new: Experiment) -> list[Parameter]:
    """Less those that are searched only under a choice that is new too."""
    was = {each.name: each.feasible_space.values for each in stored.spec.parameters}
    inactive = {
        each.parameter
        for each in new.spec.parameter_conditions or ()
        if each.values and (values := was.get(each.when)) and set(values).isdisjoint(each.values)
    }
    return [each for each in new.spec.parameters if each.name not in was and each.name not in inactive]


def wrong_values(new: Experiment, ran_with: Mapping[str, str]) -> Iterator[str]:
    """A number may lie outside the range, as a weight decay of 0 does."""
    parameters = {each.name: each for each in new.spec.parameters}
    for name, text in ran_with.items():
        if (parameter := parameters.get(name)) is None:
            yield f"there is no parameter {name}{did_you_mean(name, parameters)}"
        elif text in (values := parameter.feasible_space.values or ()):
            continue
        elif parameter.parameter_type == "categorical":
            yield f"{name} has no choice {text!r}; add it, or state one of {', '.join(values)}"
        elif (number := finite_number(text)) is None or (parameter.parameter_type == "int" and number % 1):
            yield f"{name} needs a{' whole' * (parameter.parameter_type == 'int')} number, got {text!r}"
