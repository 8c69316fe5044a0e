"""Stores a submission in a home folder: first what needs no lock and may refuse it, then the writing."""

import uuid
from contextlib import closing, suppress
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from tunery.backends.changes import changes_between
from tunery.backends.client import Observer
from tunery.backends.local.store.database import database_url, new_placement
from tunery.backends.local.store.function_files import remove_other_functions, write_files
from tunery.backends.local.store.home import ExperimentFolder, Home
from tunery.backends.local.store.state import Placement, StateFile
from tunery.backends.local.trials import admission, inputs
from tunery.backends.resubmission import Action, aside_name, aside_notice, decide, edited
from tunery.backends.revisions import InputsChanged, has_nothing_to_mix, revision_notice
from tunery.errors import InvalidInput, Refused, TuneryError
from tunery.host_lock import HostLock
from tunery.inputs import command
from tunery.inputs.files import stamp
from tunery.inputs.imports import with_imports
from tunery.spec.model.experiment import Experiment
from tunery.spec.model.status import ExperimentStatus
from tunery.spec.model.trial import Trial
from tunery.spec.search.selection import PATH
from tunery.spec.search.warm_start import sources_to_copy, with_copied_results
from tunery.spec.submission import Revise, Submission
from tunery.timestamps import now_text


class Admitted(NamedTuple):
    submission: Submission
    folder: ExperimentFolder
    placement: Placement
    db: str | None
    """The URL that the user gave this time, if any."""
    notices: list[str]


def admit(submission: Submission, home: Home, db: str | None) -> Admitted:
    """Raises InvalidInput if it cannot run on this machine. Otherwise the home exists afterwards."""
    HostLock(home.path).close()
    folder = home.folder(submission.experiment.metadata.name)
    stored = None
    if folder.state.exists():
        with closing(StateFile(folder.state)) as state:
            stored = state.experiment()
    else:
        submission.check_may_begin()
    submission = with_inputs(submission, stored, folder)
    experiment = submission.experiment
    if status := stored and _first_version_status(stored, submission):
        experiment = experiment.model_copy(update={"status": status})
    experiment, notices = admission.admit(experiment, folder, submission.folder)
    experiment = experiment.model_copy(update={"status": submission.experiment.status})
    placement = new_placement(submission.folder, db)
    home.create()
    return Admitted(replace(submission, experiment=experiment), folder, placement, db, notices)


def with_inputs(submission: Submission, stored: Experiment | None, folder: ExperimentFolder) -> Submission:
    workdir = submission.folder
    return replace(
        submission,
        experiment=inputs.with_file_digests(submission.experiment, stored, workdir, submission.modules),
        unsettled=inputs.unsettled(stored, folder, workdir) if stored else (),
    )


def with_present_files(
    stored: Experiment, folder: ExperimentFolder, workdir: Path, revise: Revise | None
) -> Experiment:
    """For a command that runs trials without the manifest. Raises InputsChanged, unless told to revise."""
    known = [command.path_of(name, workdir) for name in inputs.recorded_files(stored)]
    if not known or not workdir.is_dir():
        return stored
    submission = Submission(stored, folder=workdir, modules=with_imports(filter(stamp, known), [workdir]))
    submission = with_inputs(submission, stored, folder)
    if not (names := changes_between(stored, submission.experiment, submission.unsettled).inputs):
        return stored
    if revise is None and not has_nothing_to_mix(stored):
        raise InputsChanged(stored, names)
    # Not superseded, or its failures could not be rerun.
    return edited(stored, replace(submission, revise=revise or Revise("Compete")))


def _first_version_status(stored: Experiment, submission: Submission) -> ExperimentStatus | None:
    """That of an experiment of release 0.1.0 which the submission resumes, and is admitted as."""
    if stored.status.has_first_template_version:
        # A refusal is raised once the lock is held, and the stored format is the current one.
        with suppress(TuneryError):
            return stored.status if decide(stored, submission) is Action.EDIT else None
    return None


def store(admitted: Admitted, observer: Observer) -> StateFile:
    """The open state file, with the experiment or its new budgets. The caller holds the experiment's lock."""
    submission, folder, placement, db, notices = admitted
    stored = _stored(folder)
    action = decide(stored, submission)
    if stored and action is Action.EDIT:
        with closing(StateFile(folder.state)) as state:
            placement = state.placement()._replace(workdir=placement.workdir)
        database_url(folder.home, folder.name, placement, db)
        experiment = edited(stored, submission)
    else:
        experiment, note = _new_experiment(submission.experiment, folder.home)
        notices = [*notices, *filter(None, [note])]
    if stored and action is Action.SET_ASIDE:
        _rename(folder, aside_name(folder.name, stored))
        observer.notice(aside_notice(folder.name, stored))

    write_files(folder, submission.files)
    state = StateFile(folder.state, create=True)
    if action is Action.EDIT:
        experiment = state.edit_experiment(lambda current: with_new_budgets(current, submission), placement)
        if stored and experiment.revision > stored.revision:
            observer.notice(revision_notice(experiment))
            remove_other_functions(folder, submission.files)
    else:
        state.put_experiment(experiment, placement)
    folder.halt.unlink(missing_ok=True)
    if action is Action.RESTART:
        state.put_experiment_status(experiment)
    for notice in notices:
        observer.notice(notice)
    observer.experiment_changed(experiment)
    return state


def with_new_budgets(stored: Experiment, submission: Submission) -> Experiment:
    """It is decided again, since a command that needs no lock may have come in between."""
    decide(stored, submission)
    return edited(stored, submission)


def _stored(folder: ExperimentFolder) -> Experiment | None:
    """In the current format, so that it compares with a submission."""
    if not folder.state.exists():
        return None
    with closing(StateFile(folder.state, create=not (has_run := bool(folder.records())))) as state:
        if has_run:
            if state.experiment() is None:
                raise state.damaged("it holds no experiment")
            state.migrate()
        return state.experiment()


def _new_experiment(experiment: Experiment, home: Home) -> tuple[Experiment, str]:
    """With its identity and its warm start, which a local controller cannot copy: it sees one experiment."""
    identity = {"uid": str(uuid.uuid4()), "creation_timestamp": now_text()}
    experiment = experiment.model_copy(update={"metadata": experiment.metadata.model_copy(update=identity)})
    if not (names := sources_to_copy(experiment)):
        return experiment, ""
    return with_copied_results(experiment, (_source(home, name) for name in names))


def _source(home: Home, name: str) -> tuple[Experiment, list[Trial]]:
    if name in home.names():
        with closing(StateFile(home.folder(name).state)) as state:
            if source := state.experiment():
                return source, list(state.trials())
    raise InvalidInput(f"{PATH}.experiment: {home.no_experiment(name)}")


def _rename(folder: ExperimentFolder, name: str) -> None:
    """The documents go first: if the folder's move is cut short, the next submission does it again."""
    target = folder.home.folder(name)
    if target.path.exists():
        raise Refused(
            f"{folder.name} has failed, and cannot be kept as {name}, which exists: delete one of them"
        )
    with closing(StateFile(folder.state, create=True)) as state:
        state.rename(name)
    folder.path.rename(target.path)
