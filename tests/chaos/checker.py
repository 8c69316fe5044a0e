"""What must hold whatever the faults. Each check yields its violations, in words."""

import itertools
from collections import Counter

from tests.support.cluster import condition
from tests.support.cluster_trials import assigned
from tests.support.projects import state

LONGEST_SILENCE = 100
"""A frozen service is noticed only when a call to it runs out of time, after 60 s."""

_SCORED = ("Succeeded", "EarlyStopped")
_OUTCOMES = (*_SCORED, "Failed", "Killed", "MetricsUnavailable")


def violations(evidence):
    return [f"{check.__name__}: {violation}" for check in CHECKS for violation in check(evidence)]


def budget(evidence):
    limit, recorded = evidence.spec["maxTrialCount"], {_name(trial) for trial in evidence.trials}
    ran = {run.trial for run in evidence.runs}
    if len(ran | recorded) > limit:
        yield f"there were {len(ran | recorded)} trials, and the budget is {limit}"
    for name in sorted(ran - recorded):
        yield f"{name} ran, and is not recorded"
    if len(recorded) < limit and not _reached_goal(evidence):
        yield f"only {len(recorded)} of {limit} trials are recorded"


def parallel_limit(evidence):
    limit = evidence.spec["parallelTrialCount"]
    for run in evidence.runs:
        alive = [each.trial for each in evidence.runs if each.first_line <= run.first_line <= each.last_line]
        if len(alive) > limit:
            yield f"{', '.join(alive)} ran at once, and the limit is {limit}"


def runs_once(evidence):
    """A trial runs again only after a fault or a stop has cut it off, or as a retry that the spec allows."""
    for trial, runs in _with_runs(evidence):
        name, failures = _name(trial), sum(run.status != 0 and not run.was_signalled for run in runs[:-1])
        allowed = (
            1
            + evidence.cuts[name]
            + evidence.stopped[name]
            + min(failures, evidence.spec.get("maxTrialRetries", 0))
        )
        if len(runs) > allowed:
            yield f"{name} ran {len(runs)} times, where {allowed} would be right"
        if any(later.first_line < earlier.last_line for earlier, later in itertools.pairwise(runs)):
            yield f"{name} ran beside itself"


def parameters(evidence):
    for trial, runs in _with_runs(evidence):
        if others := {run.x for run in runs} - {assigned(trial)}:
            yield f"{_name(trial)} ran with x={others.pop()}, and is recorded with x={assigned(trial)}"
    for x, count in Counter(map(assigned, evidence.trials)).items():
        if count > 1:
            yield f"{count} trials have x={x}"


def points(evidence):
    """A trial's points are those of its last run, in order. Any that are missing must be owned up to."""
    for trial, runs in _with_runs(evidence):
        name, stored = _name(trial), evidence.stored[_name(trial)]
        sure, doubtful = (runs[-1].points, runs[-1].doubtful) if runs else ([], [])
        if stored != [value for value in sure + doubtful if value in stored]:
            yield f"{name} reported {sure + doubtful}, and has the doubled or foreign points {stored}"
        elif not set(sure) <= set(stored) and not _admits_loss(evidence, trial):
            yield f"{name} reported {sure}, has only {stored}, and does not say so"


def outcomes(evidence):
    for trial, runs in _with_runs(evidence):
        if state(trial) in _OUTCOMES and state(trial) not in _fair_outcomes(evidence, trial, runs):
            ending = f"its last run ended with {runs[-1].status}" if runs else "it never ran"
            yield f"{_name(trial)} is {state(trial)}, but {ending}"


def best_trial(evidence):
    strategy = max if _maximizes(evidence) else min
    results = _results(evidence)
    best = strategy(results.values(), default=None)
    claim = evidence.status.get("currentOptimalTrial") or {}
    name = claim.get("bestTrialName")
    if results.get(name) != best or (name and name not in results):
        yield f"{name} is named, with {results.get(name)}, but the best result is {best}"
    elif name and float(said := claim["observation"]["metrics"][0][strategy.__name__]) != best:
        yield f"{name} is said to have {said}, but has {best}"


def nothing_left(evidence):
    yield from (f"{each} still runs" for each in evidence.left_running)
    yield from (f"{_name(each)} is {state(each)}" for each in evidence.trials if state(each) not in _OUTCOMES)


def ends_or_says_why(evidence):
    """Every fault is fixed in the end, so then it must have ended."""
    experiment = {"status": evidence.status}
    if not condition(experiment, "Succeeded" if _results(evidence) else "Failed"):
        yield f"it did not come to its end: {evidence.status.get('conditions')}"
    if evidence.longest_silence > LONGEST_SILENCE:
        yield f"it stood still for {evidence.longest_silence:.0f} s without a reason"


def commands(evidence):
    """One that loses a race may fail, but it must return and say why."""
    for each in evidence.answers:
        if each.status is None:
            yield f"{each.command} did not return"
        elif "Traceback" in each.output or (each.status and "error: " not in each.output):
            yield f"{each.command} exited with {each.status}: {each.output[-500:]}"
        elif each.is_lost:
            yield f"the edit that {each.command} made is lost"


def no_crash(evidence):
    yield from evidence.crashes


CHECKS = (
    budget,
    parallel_limit,
    runs_once,
    parameters,
    points,
    outcomes,
    best_trial,
    nothing_left,
    ends_or_says_why,
    commands,
    no_crash,
)


def _name(trial):
    return trial["metadata"]["name"]


def _with_runs(evidence):
    return [(trial, [run for run in evidence.runs if run.trial == _name(trial)]) for trial in evidence.trials]


def _maximizes(evidence):
    return evidence.spec["objective"]["type"] == "maximize"


def _results(evidence):
    """From the diary, but for points that are in doubt or admitted to be lost."""
    results = {}
    for trial, runs in _with_runs(evidence):
        if runs and state(trial) in _SCORED:
            unsure = runs[-1].doubtful or _admits_loss(evidence, trial)
            if values := evidence.stored[_name(trial)] if unsure else runs[-1].points:
                results[_name(trial)] = (max if _maximizes(evidence) else min)(map(float, values))
    return results


def _reached_goal(evidence):
    goal, sign = evidence.spec["objective"].get("goal"), -1 if _maximizes(evidence) else 1
    return goal is not None and any(sign * value <= sign * goal for value in _results(evidence).values())


def _admits_loss(evidence, trial):
    """One that was cut off, and is recorded as such, claims no result."""
    was_cut_off = evidence.cuts[_name(trial)] and state(trial) in ("Failed", "Killed")
    return bool(was_cut_off or condition(trial, "MetricsIncomplete"))


def _fair_outcomes(evidence, trial, runs):
    # A decision to stop a trial may cross with its own end.
    fair = {"Killed"} if _reached_goal(evidence) else set()
    if evidence.cuts[_name(trial)] and evidence.cut_trials_may_fail:
        fair |= {"Failed", "Killed"}
    if not runs:
        return fair
    last = runs[-1]
    if "earlyStopping" in evidence.spec and last.points + last.doubtful:
        fair.add("EarlyStopped")
    if last.status == 0:
        fair.add("Succeeded" if last.points else "MetricsUnavailable")
        if condition(trial, "MetricsIncomplete") and not evidence.stored[_name(trial)]:
            fair.add("MetricsUnavailable")
    elif not last.was_signalled:
        fair.add("Failed")
    return fair
