"""How a wish in the spec is carried out exactly once.

The experiment's status takes it, under a number. What it then does is written on trials: a new trial names
that number, and an old one gets a mark. So what is left to do is always read from the stored trials.
"""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from tunery.controller.rules import revisions
from tunery.controller.rules.changes import with_change
from tunery.controller.rules.ledger import Ledger
from tunery.errors import InvalidInput, NotFound, Refused
from tunery.hints import command, option
from tunery.spec.model.experiment import Experiment
from tunery.spec.model.status import ExperimentStatus, WishStatus
from tunery.spec.model.trial import Trial, TrialOrigin
from tunery.spec.model.wishes import Wish
from tunery.spec.search.enqueued import enqueued_point


class WishedTrial(NamedTuple):
    """A trial that is still to be created."""

    number: int
    """Of its wish."""
    stated: Mapping[str, str] | None = None
    replaces: str | None = None
    repeats: str | None = None
    position: int | None = None


def check(wish: Wish, experiment: Experiment, trials: Mapping[str, Trial]) -> None:
    """Raises if it cannot be carried out. `trials` holds those that it names, as far as they exist."""
    if len(stated := wish.to_dict()) != 1 or not all(stated.values()):
        raise InvalidInput("give a wish exactly one operation, such as enqueue or rerun, with its value")
    if wish.enqueue:
        enqueued_point(experiment, wish.enqueue)
    if wish.confirm and experiment.checkpoint_dir:
        raise Refused("under PBT a trial is one round of a model's training, so a repeat confirms nothing")
    for name in wish.trial_names:
        if (trial := trials.get(name)) is None:
            raise NotFound(f"{experiment.metadata.name} has no trial {name}")
        status = trial.status
        if wish.kill and status.outcome and not status.is_interrupted:
            raise Refused(f"{name} has ended already; {command('exclude', name)} takes it out of the results")
        if wish.rerun and not (status.outcome or status.stop):
            raise Refused(f"{name} has not ended: wait for it, or end it with {command('kill', name)}")
        if wish.confirm and not trial.competes:
            raise Refused(f"{name} has no result that could win, so there is nothing to confirm")
        if wish.include and status.superseded:
            raise Refused(
                f"a revision has taken {name} out of the results. To bring those results back, run the "
                f"experiment with {option('revise', True)} and {option('earlier-results', 'compete')}"
            )
        if status.replaced_by and not wish.exclude:
            raise Refused(f"{name} has been rerun, and {status.replaced_by} has its place: name that one")
        if wish.rerun and (added := revisions.added_since(experiment, trial)):
            raise Refused(
                f"{name} has no value for {', '.join(added)}, which a revision added: enqueue its point"
            )
    if wish.confirm:
        _check_repeatable(experiment, [trials[name] for name in wish.trial_names])


def _check_repeatable(experiment: Experiment, finalists: list[Trial]) -> None:
    """A repeat would run without a dropped parameter, and its result be credited to a point that has it."""
    dropped = {each.name: lost for each in finalists if (lost := revisions.dropped_since(experiment, each))}
    if dropped:
        parameters = sorted({name for lost in dropped.values() for name in lost})
        raise Refused(
            f"{', '.join(dropped)} ran with {', '.join(parameters)}, which a revision dropped, so a repeat "
            "would run another point: rerun or exclude each such trial first"
        )


def status_of(experiment: Experiment, name: str, wish: Wish) -> WishStatus | None:
    """None until the controller has taken the wish."""
    taken = (experiment.status.wishes or {}).get(name)
    return taken if taken and taken.digest == wish.digest else None


def new(experiment: Experiment) -> list[tuple[str, Wish]]:
    """By name. A shorter name goes first, so that 9 comes before 10."""
    wishes = sorted((experiment.spec.wishes or {}).items(), key=lambda pair: (len(pair[0]), pair[0]))
    return [(name, wish) for name, wish in wishes if not status_of(experiment, name, wish)]


def taken(
    experiment: Experiment, name: str, wish: Wish, refusal: str | None, next_index: int, now: str
) -> ExperimentStatus:
    """Only now are removed wishes forgotten: a spec that cannot be read for a while seems to have none."""
    message = f"refused to {wish}: {refusal}" if refusal else str(wish)
    status = with_change(experiment.status, "Wish", message, now)
    entry = WishStatus(
        digest=wish.digest,
        number=(status.changes or [])[-1].number,
        state="Refused" if refusal else "Pending",
        before_index=next_index if wish.rerun_failed else None,
    )
    kept = {key: each for key, each in (status.wishes or {}).items() if key in (experiment.spec.wishes or {})}
    return status.model_copy(update={"wishes": kept | {name: entry}})


def _pending(experiment: Experiment, *, marks: bool) -> Iterator[tuple[str, WishStatus, Wish]]:
    """In the order in which they were taken. One that has left the spec is cancelled."""
    wishes, entries = experiment.spec.wishes or {}, (experiment.status.wishes or {}).items()
    for name, entry in sorted(entries, key=lambda pair: pair[1].number):
        wish = wishes.get(name) if entry.state == "Pending" else None
        if wish and bool(wish.marked_trial) == marks and wish.digest == entry.digest:
            yield name, entry, wish


def marks(experiment: Experiment) -> dict[str, Wish]:
    """By trial, the first wish that is still to be written on it."""
    first: dict[str, Wish] = {}
    for _, _, wish in _pending(experiment, marks=True):
        first.setdefault(wish.marked_trial or "", wish)
    return first


def next_trial(experiment: Experiment, ledger: Ledger) -> WishedTrial | None:
    """The rerun of a trial that is being stopped waits for its end."""
    for _, entry, wish in _pending(experiment, marks=False):
        for each in _remaining(entry, wish, ledger):
            if not (each.replaces and ledger.is_active(each.replaces)):
                return each
    return None


def origin(wished: WishedTrial, old: Trial | None, ordinal: int, ledger: Ledger) -> TrialOrigin:
    """`old` is the trial whose point it runs. The rerun of a repeat is a repeat with the same seed."""
    made = TrialOrigin(
        number=wished.number, ordinal=ordinal, replaces=wished.replaces, position=wished.position
    )
    if wished.repeats:
        return made.model_copy(update={"repeats": wished.repeats, "seed": ledger.next_seed(wished.repeats)})
    return made.model_copy(update={"repeats": old.repeats, "seed": old.seed}) if old and old.repeats else made


def _remaining(entry: WishStatus, wish: Wish, ledger: Ledger) -> Iterator[WishedTrial]:
    if wish.enqueue and not ledger.made_for(entry.number):
        yield WishedTrial(entry.number, stated=wish.enqueue)
    if wish.confirm:
        # In turns, so that a confirmation that is cut short is still fair.
        names = wish.confirm.trials
        for position in range(ledger.made_for(entry.number), len(names) * wish.confirm.repeats):
            if (name := names[position % len(names)]) in ledger:
                yield WishedTrial(entry.number, repeats=name, position=position)
    for name in wish.rerun or ledger.failures_before(entry.before_index or 0):
        if name in ledger and not ledger.is_replaced(name):
            yield WishedTrial(entry.number, replaces=name)


def advanced(
    experiment: Experiment, ledger: Ledger, refusals: Mapping[int, str], now: str
) -> ExperimentStatus:
    """The status with the wishes that are over. `refusals` has, by number, those that made no valid trial."""
    status, states, unfinished = experiment.status, {}, set()
    for name, _, wish in _pending(experiment, marks=True):
        if wish.marked_trial not in unfinished and _is_marked(wish, ledger):
            states[name] = "Done"
        else:
            unfinished.add(wish.marked_trial)
    for name, entry, wish in _pending(experiment, marks=False):
        if refusal := refusals.get(entry.number):
            states[name] = "Refused"
            status = with_change(status, "Wish", f"refused to {wish}: {refusal}", now)
        elif not any(_remaining(entry, wish, ledger)):
            states[name] = "Done"
    if not states:
        return status
    entries = status.wishes or {}
    over = {name: entries[name].model_copy(update={"state": state}) for name, state in states.items()}
    return status.model_copy(update={"wishes": entries | over})


def _is_marked(wish: Wish, ledger: Ledger) -> bool:
    if (name := wish.marked_trial or "") not in ledger:
        return True
    if wish.kill:
        return not ledger.is_active(name) and not ledger.is_interrupted(name)
    return ledger.is_excluded(name) == bool(wish.exclude)


def need_trials(experiment: Experiment, ledger: Ledger) -> bool:
    """Whether a wished trial has yet to be created, or to come to an end of its own."""
    return bool(ledger.unfinished_wished or any(_pending(experiment, marks=False)))


def is_confirming(experiment: Experiment) -> bool:
    wishes = [
        *(wish for _, wish in new(experiment)),
        *(wish for *_, wish in _pending(experiment, marks=False)),
    ]
    confirmation = experiment.status.confirmation
    return any(wish.confirm for wish in wishes) or bool(confirmation and confirmation.unfinished)


def are_settled(experiment: Experiment) -> bool:
    """The controller has taken every wish, and carried out those that run no trial."""
    return not new(experiment) and not marks(experiment)
