"""Early-stopping rules, and whether they stop a trial."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from tunery_algorithms.history.curves import best_so_far

Comparison = Literal["equal", "less", "greater"]

_IN_WORDS: dict[Comparison, str] = {"equal": "equal to", "less": "below", "greater": "above"}


@dataclass(frozen=True, slots=True)
class Rule:
    """Matches when the metric, or for the objective its best value so far, compares with `value`."""

    name: str
    value: float
    comparison: Comparison
    start_step: int = 0
    """The evaluation, counted from 1, at which to compare. 0 compares at every one."""
    sufficient: bool = False
    """Stops a trial by itself. The other rules stop it only once all of them have matched."""


def worse_than(*, maximize: bool) -> Comparison:
    """The comparison that matches an objective which is worse than the rule's value."""
    return "less" if maximize else "greater"


def why_stop(
    rules: Sequence[Rule], curves: Mapping[str, Sequence[float]], *, objective_metric: str, maximize: bool
) -> str | None:
    """Why these rules stop the trial that reported these curves, in words; None if they let it run.

    A curve is a metric's values in order, with nan for whatever is not a number.
    """
    joint: list[str | None] = []
    for rule in rules:
        curve = curves.get(rule.name, ())
        cause = _match(rule, curve, is_objective=rule.name == objective_metric, maximize=maximize)
        if not rule.sufficient:
            joint.append(cause)
        elif cause:
            return cause
    return " and ".join(filter(None, joint)) if joint and all(joint) else None


def _match(rule: Rule, curve: Sequence[float], *, is_objective: bool, maximize: bool) -> str | None:
    if rule.start_step > 0:
        curve = curve[: rule.start_step]
    values = best_so_far(curve, maximize=maximize) if is_objective else curve
    for step, value in enumerate(values, start=1):
        if step < rule.start_step:
            continue
        if _compares(value, rule):
            subject = f"the best {rule.name} by" if is_objective else f"{rule.name} at"
            shown, bar = _distinct_texts(value, rule.value)
            if rule.comparison != "equal":
                bar = f"the bar of {bar} for that evaluation"
            return f"{subject} evaluation {step} was {shown}, {_IN_WORDS[rule.comparison]} {bar}"
        if is_objective and math.isnan(value) and rule.comparison == worse_than(maximize=maximize):
            return f"{rule.name} had no finite value by evaluation {step}"
    return None


def _compares(value: float, rule: Rule) -> bool:
    if rule.comparison == "equal":
        return value == rule.value
    return value < rule.value if rule.comparison == "less" else value > rule.value


def _distinct_texts(one: float, other: float) -> tuple[str, str]:
    short = f"{one:.6g}", f"{other:.6g}"
    return short if one == other or short[0] != short[1] else (repr(one), repr(other))
