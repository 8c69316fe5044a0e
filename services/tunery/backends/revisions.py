"""Turns a changed submission into the next revision of a stored experiment. It stores nothing."""

from collections.abc import Collection, Iterable, Iterator, Mapping

from tunery.backends.changes import Changes, calls_function, changes_between
from tunery.backends.client import with_spec
from tunery.errors import Refused
from tunery.hints import option, pairs_option
from tunery.inputs import digests
from tunery.spec.checks import revisions as rules
from tunery.spec.checks.validation import check_for_cluster
from tunery.spec.model.experiment import Experiment
from tunery.spec.model.problems import InvalidDocument
from tunery.spec.model.revisions import EarlierResults, RevisionNote
from tunery.spec.model.status import ExperimentStatus
from tunery.spec.search.values import (
    choices_annotations,
    merged_choices,
    nesting_annotations,
    stored_choices,
    stored_paths,
)
from tunery.spec.submission import Revise, resolve
from tunery_algorithms.definition import Extension


class RevisionRefused(Refused):
    reason = "RevisionRefused"


class InputsChanged(Refused):
    reason = "InputsChanged"

    def __init__(self, experiment: Experiment, names: Iterable[str]) -> None:
        self.what = " and ".join(names)
        compete, exclude = (option("earlier-results", each) for each in ("compete", "exclude"))
        name, status = experiment.metadata.name, experiment.status
        rerun = (
            "If the change fixes the failed trials, and the other results still hold, run "
            f"`tunery rerun --failed {name} --earlier-results compete`. Otherwise, run"
            if status.failures > (status.trials_replaced or 0) + (status.trials_superseded or 0)
            else "Run"
        )
        super().__init__(
            f"{name} starts no more trials: {self.what} changed. {rerun} it again with "
            f"{option('revise', True)}, adding {compete} if the results so far still hold, or {exclude} if "
            "they do not. You can also undo the change and run it again. If the trials write that file "
            "themselves, list it under spec.inputs.ignore"
        )


def needs_an_answer(stored: Experiment, new: Experiment, changes: Changes) -> bool:
    """Only the user knows whether the earlier results still compete."""
    return changes.of_program and not _plain_fate(stored, new, changes, {})


def has_nothing_to_mix(stored: Experiment) -> bool:
    return not stored.status.has_results and not stored.status.trials_running


def revised(
    stored: Experiment, new: Experiment, changes: Changes, answers: Revise, *, with_kubectl: bool = False
) -> Experiment | None:
    """None if nothing changes. Raises RevisionRefused with all that is in the way, or still to be said."""
    number = max(stored.revision + 1, new.revision)
    notes = {each.revision: each for each in stored.spec.revisions or ()}
    written = {each.revision: each for each in new.spec.revisions or () if each.revision <= number}
    own = _joined([written.pop(each) for each in sorted(written) if each > stored.revision], number)
    added = [each.name for each in rules.added_parameters(stored, new)]
    is_new = bool(changes.lines) or new.revision > stored.revision
    lines = [*changes.lines, *_amend(notes, written, answers, added, is_new=is_new)]
    if not (lines or is_new):
        return None

    stated = {**(own.ran_with or {}), **answers.ran_with}
    known = {} if changes.of_program else answers.defaults
    ran_with = {name: text for name, text in {**known, **stated}.items() if name in added}
    fate = (answers.earlier_results if is_new else None) or own.earlier_results
    questions = list(rules.wrong_values(new, {**ran_with, **stated}))
    if any(rules.changes_scoring(each, new) for each in changes.differences):
        if fate in (None, "Compete") and not has_nothing_to_mix(stored):
            way = _saying("Exclude", number, with_kubectl)
            questions.append(f"the earlier results were scored in another way, and cannot compete: add {way}")
        fate = "Incomparable"
    elif changes.of_program and not (fate := fate or _plain_fate(stored, new, changes, ran_with)):
        compete, exclude = (_saying(each, number, with_kubectl) for each in ("Compete", "Exclude"))
        questions.append(f"say whether the earlier results still compete: add {compete}, or {exclude}")
    # The operator cannot tell that a function which is packed anew is the same.
    is_packed_anew = calls_function(new) and stored.spec.trial_template.env != new.spec.trial_template.env
    if is_packed_anew and not (fate or questions):
        fate = "Compete"
    note = RevisionNote(revision=number, earlier_results=fate, ran_with=ran_with or None)
    if (lacking := [name for name in added if name not in ran_with]) and not note.supersedes:
        way = pairs_option("ran-with", lacking)
        if with_kubectl:
            way = f"ranWith: {{{', '.join(f'{name}: VALUE' for name in lacking)}}} to that revision's note"
        questions += [f"state the value that the earlier trials ran with: add {way}"] * bool(
            stored.status.trials
        )
    if stored.status.trials:
        questions += rules.obstacles(stored, new, changes.differences, supersedes=note.supersedes)
    if questions:
        raise RevisionRefused(
            f"{stored.metadata.name} is not revised, and nothing has changed. The differences:"
            f"{listed(lines)}\nTo go on:{listed(questions)}"
        )

    lines += [f"the earlier trials ran with {name}={text}" for name, text in ran_with.items()]
    lines += [_fate_text(note, "the earlier results")] if fate and not has_nothing_to_mix(stored) else []
    kept = [each.model_copy(update={"summary": None}) for _, each in sorted(notes.items())]
    summary = own.summary if with_kubectl and own.summary else "\n".join(lines) or "nothing else has changed"
    kept = [each for each in kept if each.earlier_results or each.ran_with]
    return _next(stored, new, number, [*kept, note.model_copy(update={"summary": summary})])


def revised_with_kubectl(stored: Experiment, written: Experiment) -> Experiment:
    """`written` has a higher revision, and nobody has checked it. Raises InvalidInput too."""
    alone = with_spec(written, warm_start=None).with_status(ExperimentStatus())
    if faults := check_for_cluster(alone):
        raise InvalidDocument(faults)
    if not written.spec.trial_template.config_map:
        resolve(alone, None, check_algorithm=bool(rules.algorithm_of(alone))).check_may_begin()
    # The digests are of the last call of `tune`, whatever the template holds now.
    stored = digests.with_digests(stored, {})
    new = with_spec(stored, **(dict(written.spec) | {"warm_start": stored.spec.warm_start}))
    return revised(stored, new, changes_between(stored, new), Revise(), with_kubectl=True) or stored


def listed(lines: Collection[str]) -> str:
    return "".join(f"\n  {line}" for line in lines)


def revision_notice(experiment: Experiment) -> str:
    summary = (experiment.spec.revisions or [])[-1].summary or ""
    return (
        f"{experiment.metadata.name} goes on as revision {experiment.revision}:{listed(summary.splitlines())}"
    )


def _joined(notes: list[RevisionNote], number: int) -> RevisionNote:
    """On a cluster, a second revision may be written before the operator has seen the first."""
    fates = [each.earlier_results for each in sorted(notes, key=lambda each: each.supersedes)]
    return RevisionNote(
        revision=number,
        earlier_results=next(filter(None, reversed(fates)), None),
        ran_with={name: text for each in notes for name, text in (each.ran_with or {}).items()},
        summary=notes[0].summary if len(notes) == 1 else None,
    )


def _saying(fate: str, number: int, with_kubectl: bool) -> str:
    if with_kubectl:
        return f"{{revision: {number}, earlierResults: {fate}}} to spec.revisions"
    return option("earlier-results", fate.lower())


def _fate_text(note: RevisionNote, results: str) -> str:
    if note.supersedes:
        return f"{results} no longer compete, and use none of the budget"
    return f"{results} still compete"


def _plain_fate(
    stored: Experiment, new: Experiment, changes: Changes, ran_with: Mapping[str, str]
) -> EarlierResults | None:
    """What becomes of the earlier results, where the user need not be asked."""
    if has_nothing_to_mix(stored):
        return "Compete" if rules.builds_on_its_trials(new) else "Exclude"
    was, now = digests.recorded(stored) or {}, digests.recorded(new) or {}
    pairs = [(was.get(name, ""), now.get(name, "")) for name in changes.inputs]
    # To state that value is to say that the new code, given it, does what the old one did.
    if ran_with and all(digests.is_of_python(after) for _, after in pairs):
        return "Compete"
    best = stored.status.current_optimal_trial
    is_reported = best and best.result and best.result.reported
    reads_no_output = is_reported and len(new.spec.objective.judged_metric_names) == 1
    only_prints = all(digests.differs_only_in_printing(*pair) for pair in pairs)
    is_same = only_prints and not any(map(rules.changes_program, changes.differences))
    return "Compete" if reads_no_output and is_same else None


def _amend(
    notes: dict[int, RevisionNote],
    written: Mapping[int, RevisionNote],
    answers: Revise,
    added: Collection[str],
    *,
    is_new: bool,
) -> Iterator[str]:
    """The user may correct what was said at an earlier revision. Changes `notes`, and says how."""
    last = max((number for number, note in notes.items() if note.earlier_results), default=None)
    for number in sorted(notes.keys() | written.keys()):
        note = notes.get(number) or RevisionNote(revision=number)
        other = written.get(number, note) if is_new else note
        fate = (answers.earlier_results if number == last and not is_new else None) or other.earlier_results
        if fate and note.earlier_results not in (fate, "Incomparable"):
            notes[number] = note = note.model_copy(update={"earlier_results": fate})
            yield _fate_text(note, f"the results from before revision {number}")
        for name, text in {**(other.ran_with or {}), **answers.ran_with}.items():
            if name not in added and (note.ran_with or {}).get(name, text) != text:
                notes[number] = note = note.model_copy(
                    update={"ran_with": {**(note.ran_with or {}), name: text}}
                )
                yield f"the trials from before revision {number} ran with {name}={text}"


def _next(stored: Experiment, new: Experiment, number: int, notes: list[RevisionNote]) -> Experiment:
    algorithm = rules.algorithm_of(new)
    can_learn = algorithm is None or Extension.WARM_START in algorithm.honours
    spec = new.spec.model_copy(
        update={
            "revision": number,
            "revisions": notes,
            "warm_start": stored.spec.warm_start if can_learn else None,
        }
    )
    # Earlier trials may have a choice that is dropped now.
    choices = merged_choices(stored_choices(stored), stored_choices(new))
    notes_of_tune = choices_annotations(choices) | nesting_annotations(
        {**stored_paths(stored), **stored_paths(new)}
    )
    return stored.model_copy(update={"spec": spec}).with_annotations(notes_of_tune)
