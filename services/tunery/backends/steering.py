"""The operations that steer an experiment, on any backend. Most add a wish to the experiment's spec."""

import asyncio
import re
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

from tunery.backends.client import ExperimentClient, with_spec
from tunery.backends.revisions import InputsChanged
from tunery.controller.rules import wishes
from tunery.controller.rules.experiment_rules import is_finished
from tunery.controller.rules.ledger import FAILED_STATES
from tunery.errors import InvalidInput, Refused, TuneryError
from tunery.hints import command, option
from tunery.results.confirmation import finalists
from tunery.results.winner import best_of
from tunery.spec.model.document import field_names
from tunery.spec.model.editable import limit_fields
from tunery.spec.model.experiment import Experiment, ExperimentSpec
from tunery.spec.model.limits import MAX_FINALISTS, MAX_REPEATS, MAX_TRIALS_IN_A_WISH, MAX_WISHES
from tunery.spec.model.parse import parse_experiment
from tunery.spec.model.problems import InvalidDocument, InvalidField
from tunery.spec.model.trial import Trial
from tunery.spec.model.wishes import Confirm, Wish
from tunery.spec.submission import Revise

_OWN_NAME = re.compile(r"tunery-([0-9]{1,18})")
_PATIENCE_SECONDS = 10.0
_POLL_SECONDS = 0.1


class Steered(NamedTuple):
    """What came of an operation."""

    experiment: Experiment
    wish: Wish
    trials: int
    """How many it concerns."""
    is_confirmed: bool = True
    """The controller has taken it up, and carried it out if it runs no trial. If not, it does so later."""


class UnacceptedFix(Refused):
    """The program has changed, and the user has not said what that means for the earlier results."""

    reason = "Refused"
    field = "earlier-results"


async def enqueue(client: ExperimentClient, name: str, values: Mapping[str, str]) -> Steered:
    if not values:
        raise InvalidInput("give a value for at least one parameter")
    return await _wish(client, name, Wish.model_construct(enqueue=dict(values)))


async def rerun(
    client: ExperimentClient, trial_names: Sequence[str], earlier_results: str | None = None
) -> list[Steered]:
    """One for each experiment. If one trial cannot be rerun, none is."""
    if len(trial_names) > MAX_TRIALS_IN_A_WISH:
        raise InvalidInput(f"name at most {MAX_TRIALS_IN_A_WISH} trials at once, not {len(trial_names)}")
    groups: dict[str, list[Trial]] = defaultdict(list)
    for trial_name in dict.fromkeys(trial_names):
        trial = await client.trial(trial_name)
        groups[trial.experiment_name].append(trial)
    wanted = {name: Wish(rerun=[each.name for each in trials]) for name, trials in groups.items()}
    for name, wish in wanted.items():
        wishes.check(wish, await client.experiment(name), {each.name: each for each in groups[name]})
    for name in wanted:
        await _accept_fix(client, name, earlier_results)
    return [await _wish(client, name, wish, groups[name]) for name, wish in wanted.items()]


async def failures_to_rerun(client: ExperimentClient, name: str) -> int:
    return sum(each.status.outcome in FAILED_STATES and each.counts for each in await client.each_trial(name))


async def rerun_failed(client: ExperimentClient, name: str, earlier_results: str | None = None) -> Steered:
    count = await failures_to_rerun(client, name)
    wish = Wish(rerun_failed=True)
    if not count:
        return Steered(await client.experiment(name), wish, 0)
    await _accept_fix(client, name, earlier_results)
    return (await _wish(client, name, wish))._replace(trials=count)


async def confirm(client: ExperimentClient, name: str, top: int, repeats: int) -> Steered:
    for field, value, low, high in (("top", top, 1, MAX_FINALISTS), ("repeats", repeats, 2, MAX_REPEATS)):
        if not (isinstance(value, int) and low <= value <= high):
            raise InvalidField(f"{field}: needs a whole number from {low} to {high}, got {value!r}", field)
    experiment = await client.experiment(name)
    best_of(experiment)
    if not (names := finalists(experiment, await client.each_trial(name), top)):
        raise Refused(f"the results of {name} are text, which has no mean")
    wish = Wish(confirm=Confirm(trials=names, repeats=repeats))
    steered = await _wish(client, name, wish, [await client.trial(each) for each in names])
    return steered._replace(trials=len(names) * repeats)


async def _accept_fix(client: ExperimentClient, name: str, earlier_results: str | None) -> None:
    """A rerun mostly follows a fix of the program, and needs no manifest to make that a revision."""
    compete, exclude = (option("earlier-results", each) for each in ("compete", "exclude"))
    otherwise = f"run the experiment with {option('revise', True)} and {exclude}, and it begins afresh"
    if earlier_results not in (None, "compete"):
        raise InvalidInput(
            f"a rerun takes only {compete}, got {earlier_results!r}. If they do not, {otherwise}"
        )
    try:
        await client.check_files(name, Revise("Compete") if earlier_results else None)
    except InputsChanged as changed:
        raise UnacceptedFix(
            f"{changed.what} changed after the results of {name}. If they still compete with those of the "
            f"reruns, add {compete}. If not, {otherwise}"
        ) from None


async def kill(client: ExperimentClient, trial_name: str) -> Steered:
    trial = await client.trial(trial_name)
    return await _wish(client, trial.experiment_name, Wish(kill=trial.name), [trial])


async def exclude(client: ExperimentClient, trial_name: str, *, undo: bool = False) -> Steered:
    trial = await client.trial(trial_name)
    wish = Wish(include=trial.name) if undo else Wish(exclude=trial.name)
    return await _wish(client, trial.experiment_name, wish, [trial])


async def change_budget(client: ExperimentClient, name: str, limits: Mapping[str, str | None]) -> Experiment:
    """As running its manifest with these limits does, but a pause or a stop holds. None removes a limit."""
    known = limit_fields(ExperimentSpec)
    if not limits or not set(limits) <= set(known):
        raise InvalidInput(f"change at least one of {', '.join(known)}, and nothing else")

    def change(stored: Experiment) -> Experiment:
        try:
            spec = parse_experiment(stored.to_dict() | {"spec": stored.spec.to_dict() | dict(limits)}).spec
        except InvalidDocument as invalid:
            fault = invalid.faults[0]
            raise InvalidField(str(fault), fault.path.removeprefix("spec.")) from None
        attributes = (field_names(ExperimentSpec)[each] for each in limits)
        return with_spec(stored, **{each: getattr(spec, each) for each in attributes})

    await client.check_files(name)
    if (await client.edit(name, change)).spec.desired_state == "Stopped":
        # Its end has to be recorded under the new budget.
        return await client.set_desired_state(name, "Stopped")
    await client.take_up_wishes(name, run_trials=True)
    return await client.experiment(name)


async def wait(client: ExperimentClient, name: str) -> Experiment:
    """Until it has ended. Raises Refused if it is paused, or nothing runs it."""
    return await _wait_until(client, name, is_finished)


async def wait_for_repeats(client: ExperimentClient, name: str) -> Experiment:
    """If they are the last trials, it also waits for the experiment's end."""

    def done(experiment: Experiment) -> bool:
        return is_finished(experiment) or not (experiment.status.outcome or wishes.is_confirming(experiment))

    return await _wait_until(client, name, done)


async def _wait_until(client: ExperimentClient, name: str, done: Callable[[Experiment], bool]) -> Experiment:
    while not done(experiment := await client.experiment(name)):
        waiting = experiment.status.true_condition("Waiting")
        if waiting and waiting.reason in ("Interrupted", "Paused"):
            raise Refused(f"{name} has not ended: {waiting.message}")
        await asyncio.sleep(5 * _POLL_SECONDS)
    return experiment


async def _wish(client: ExperimentClient, name: str, wish: Wish, trials: Iterable[Trial] = ()) -> Steered:
    named = {each.name: each for each in trials}

    def add(stored: Experiment) -> Experiment:
        wishes.check(wish, stored, named)
        return with_wish(stored, wish)

    if wish.enqueue or wish.confirm:
        await client.check_files(name)
    recorded = await client.edit(name, add)
    key = f"tunery-{_last_number(recorded)}"
    try:
        experiment, is_confirmed = await _confirmation(client, name, key, wish)
    except TuneryError:
        # The user will try again, and must not get it twice.
        with suppress(TuneryError):
            await client.edit(name, lambda stored: _without(stored, key))
        raise
    if recorded.status.outcome and not experiment.status.outcome:
        await client.take_up_wishes(name, run_trials=True)
    return Steered(experiment, wish, len(named) or 1, is_confirmed)


def with_wish(experiment: Experiment, wish: Wish) -> Experiment:
    """Under the next number, and without our earlier wishes that are over. The user's own stay."""
    kept = {
        key: each
        for key, each in (experiment.spec.wishes or {}).items()
        if not (_OWN_NAME.fullmatch(key) and _state(experiment, key, each) in ("Done", "Refused"))
    }
    if len(kept) >= MAX_WISHES:
        name = experiment.metadata.name
        raise Refused(
            f"{name} has {len(kept)} wishes, which is the limit: wait until some have been carried out "
            f"({command('show', name)}), or remove those that you have added to spec.wishes yourself"
        )
    state = experiment.spec.desired_state
    if state == "Stopped" and not wish.marked_trial:
        state = "WishesOnly"
    added = kept | {f"tunery-{_last_number(experiment) + 1}": wish}
    return with_spec(experiment, wishes=added, desired_state=state)


def _last_number(experiment: Experiment) -> int:
    keys = [*(experiment.spec.wishes or ()), *(experiment.status.wishes or ())]
    return max((int(found[1]) for key in keys if (found := _OWN_NAME.fullmatch(key))), default=0)


def _without(experiment: Experiment, key: str) -> Experiment:
    kept = {other: wish for other, wish in (experiment.spec.wishes or {}).items() if other != key}
    return with_spec(experiment, wishes=kept or None)


def _state(experiment: Experiment, key: str, wish: Wish) -> str | None:
    status = wishes.status_of(experiment, key, wish)
    return status.state if status else None


async def _confirmation(client: ExperimentClient, name: str, key: str, wish: Wish) -> tuple[Experiment, bool]:
    """It waits a little, so that the user's next command sees the effect."""
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while True:
        await client.take_up_wishes(name, run_trials=not wish.marked_trial)
        experiment = await client.experiment(name)
        status = wishes.status_of(experiment, key, wish)
        if status and status.state == "Refused":
            changes = (each.message for each in reversed(experiment.status.changes or ()))
            refusal = f"refused to {wish}"
            raise Refused(next((each for each in changes if each.startswith(refusal[:200])), refusal))
        is_over = key not in (experiment.spec.wishes or {}) or (status and status.state == "Done")
        if is_over or (status and not wish.marked_trial):
            return experiment, True
        if time.monotonic() > deadline:
            return experiment, False
        await asyncio.sleep(_POLL_SECONDS)
