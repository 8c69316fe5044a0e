"""The operations that the page offers for an experiment or a trial as it stands, each with its form."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from tunery.controller.rules import wishes
from tunery.display.experiments import state
from tunery.errors import TuneryError
from tunery.inputs import digests
from tunery.spec.model.editable import limit_fields
from tunery.spec.model.experiment import Experiment, ExperimentSpec, Parameter
from tunery.spec.model.limits import DEFAULT_FINALISTS, DEFAULT_REPEATS
from tunery.spec.model.trial import Trial
from tunery.spec.model.wishes import Wish
from tunery.spec.search.enqueued import why_no_point


@dataclass(frozen=True)
class Field:
    name: str
    value: str | None = None
    hint: str = ""
    blank: str = ""
    """What giving no value means."""
    options: list[str] | None = None
    label: str = ""
    """If not its name."""
    option_labels: list[str] | None = None


@dataclass(frozen=True)
class Offer:
    """One without a `question` is carried out at a click."""

    operation: str
    label: str
    question: str = ""
    effect: str = ""
    fields: list[Field] = field(default_factory=list)
    destructive: bool = False


def experiment_offers(experiment: Experiment, *, has_failures: bool) -> Iterator[Offer]:
    name, status, desired = experiment.metadata.name, experiment.status, experiment.spec.desired_state
    yield _budget(experiment)
    if not why_no_point(experiment):
        yield _enqueue(experiment, "Enqueue", "Enqueue a point", {})
    if has_failures:
        effect = "Each trial that failed or gave no result is replaced by a new one at the same point."
        question = f"Rerun the failed trials of {name}?"
        yield Offer("rerun-failed", "Rerun failed", question, effect, _after_a_fix(experiment))
    if status.current_optimal_trial and not experiment.checkpoint_dir:
        effect = "The best trials run again, each time with another TUNERY_SEED, and the best mean wins."
        counts = [
            Field("top", str(DEFAULT_FINALISTS), "How many of the best trials to run again."),
            Field("repeats", str(DEFAULT_REPEATS), "How often to run each."),
        ]
        yield Offer("confirm", "Confirm finalists", "Confirm the finalists", effect, counts)
    # Last, since they come and go, and must not move under a click that is meant for another.
    is_interrupted = state(experiment) == "Interrupted"
    if desired or is_interrupted:
        yield Offer("resume", "Resume")
    if not (status.outcome or is_interrupted) and desired in (None, "WishesOnly"):
        yield Offer("pause", "Pause")
    if not status.outcome and desired != "Stopped":
        effect = "Its results are kept. The trials under way are ended now, and run again if you resume it."
        yield Offer("stop", "Stop", f"Stop {name}?", effect, destructive=True)


def trial_offers(experiment: Experiment, trial: Trial) -> Iterator[Offer]:
    name = trial.name

    def allows(wish: Wish) -> bool:
        try:
            wishes.check(wish, experiment, {name: trial})
        except TuneryError:
            return False
        return True

    if not why_no_point(experiment):
        yield _enqueue(
            experiment, "Enqueue from here", f"Enqueue a point, starting from {name}", trial.parameters
        )
    if allows(Wish(rerun=[name])):
        effect = "A new trial at the same point takes its place for good. It keeps its log, points and files."
        yield Offer("rerun", "Rerun", f"Rerun {name}?", effect, _after_a_fix(experiment), destructive=True)
    if allows(Wish(kill=name)):
        effect = "It ends for good, and its point is not suggested again. The search goes on."
        yield Offer("kill", "Kill", f"Kill {name}?", effect, destructive=True)
    if trial.status.excluded and allows(Wish(include=name)):
        yield Offer("include", "Undo exclusion")
    if not trial.status.is_discarded:
        effect = "It is kept, but out of the best, the front and the algorithm's model. You can undo this."
        yield Offer("exclude", "Exclude", f"Exclude {name}?", effect, destructive=True)


def _budget(experiment: Experiment) -> Offer:
    stated = experiment.spec.to_dict()
    fields = [
        Field(
            name,
            str(stated[name]) if name in stated else None,
            (about.description or "").replace("`", ""),
            "no limit",
        )
        for name, about in limit_fields(ExperimentSpec).items()
    ]
    effect = (
        "Raising the limit that ended it sets it going again. A limit that it has reached ends it now, with "
        "the trials under way. Enqueued trials, reruns and repeats bring their own budget."
    )
    return Offer(
        "budget", "Change budget", f"Change the budget of {experiment.metadata.name}", effect, fields
    )


def _enqueue(experiment: Experiment, label: str, question: str, values: Mapping[str, str]) -> Offer:
    fields = [_parameter(each, values.get(each.name)) for each in experiment.spec.parameters]
    effect = "It runs next, on top of the budget."
    if experiment.spec.early_stopping:
        effect += " It may be stopped early, like any other trial."
    return Offer("enqueue", label, question, effect, fields)


def _parameter(parameter: Parameter, value: str | None) -> Field:
    space, blank = parameter.feasible_space, "the algorithm chooses"
    if space.values:
        # A trial from before a revision may have a value that the list has lost.
        options = list(dict.fromkeys([*space.values, *([] if value is None else [value])]))
        return Field(parameter.name, value, blank=blank, options=options)
    steps = f", in steps of {space.step}" if space.step else ""
    return Field(parameter.name, value, f"From {space.min} to {space.max}{steps}.", blank)


def _after_a_fix(experiment: Experiment) -> list[Field]:
    if not digests.recorded(experiment):
        return []
    return [
        Field(
            "earlier-results",
            label="Have you changed the program?",
            blank="No",
            options=["compete"],
            option_labels=["Yes, and the other results still hold"],
            hint="Yes is the same as --earlier-results compete on the command line.",
        )
    ]
