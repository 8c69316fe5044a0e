"""What the operations that steer an experiment answer."""

from tunery.backends.steering import Steered
from tunery.display.experiments import best_so_far
from tunery.display.text import pairs, printable
from tunery.hints import command
from tunery.spec.model.editable import limit_fields
from tunery.spec.model.experiment import Experiment, ExperimentSpec


def answer(steered: Steered, *, on_page: bool = False) -> str:
    """A page shows how things go, and has a button to resume, so its answers name no command."""
    experiment, wish = steered.experiment, steered.wish
    name = experiment.metadata.name
    if not steered.trials:
        return f"{name} has no failed trial to rerun"
    if not steered.is_confirmed:
        where = "" if on_page else f"; {command('show', name)} says how it goes"
        return printable(f"recorded, but not carried out yet: {wish}{where}")
    return printable("; ".join(filter(None, [_done(steered), _what_follows(steered, on_page)])))


def budget_answer(experiment: Experiment) -> str:
    """Only a page changes the budget by itself."""
    name, spec = experiment.metadata.name, experiment.spec.to_dict()
    limits = ", ".join(f"{each} {spec[each]}" for each in limit_fields(ExperimentSpec) if each in spec)
    held = "; the search does not go on before you resume it" * bool(experiment.spec.desired_state)
    return f"{name} now has {limits or 'no limit'}{held}"


def _resuming(name: str, on_page: bool) -> str:
    return "you resume it" if on_page else command("resume", name)


def _done(steered: Steered) -> str:
    wish = steered.wish
    if wish.enqueue:
        return f"enqueued {pairs(wish.enqueue)}"
    if wish.confirm:
        return f"repeating {', '.join(wish.confirm.trials)}, {wish.confirm.repeats} times each"
    if wish.kill:
        return f"{wish.kill} has ended"
    if wish.exclude:
        return f"{wish.exclude} is excluded"
    if wish.include:
        return f"{wish.include} counts again"
    return "1 trial runs again" if steered.trials == 1 else f"{steered.trials} trials run again"


def _what_follows(steered: Steered, on_page: bool) -> str:
    experiment, wish = steered.experiment, steered.wish
    name, state = experiment.metadata.name, experiment.spec.desired_state
    if wish.kill:
        return ""
    if wish.marked_trial:
        best = experiment.status.current_optimal_trial
        text = f"the best trial is {best.best_trial_name}, with {best_so_far(experiment)}" if best else ""
        goes_on = f", and {name} goes on" * bool(experiment.status.true_condition("Restarting"))
        return (text or "no trial can be the best now") + goes_on
    if state == "Paused":
        return f"{name} is paused, so nothing starts before {_resuming(name, on_page)}"
    if state == "WishesOnly":
        return f"the rest of the search stays stopped until {_resuming(name, on_page)}"
    return "" if on_page else f"{command('trials', name)} shows how it goes"
