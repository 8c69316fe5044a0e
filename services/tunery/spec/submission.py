"""What loading an experiment ends in, be it from a file, from `tune` or from a cluster's object."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from tunery.errors import InvalidInput
from tunery.hints import option
from tunery.spec.checks.new_search import new_search_faults
from tunery.spec.checks.validation import check_experiment
from tunery.spec.checks.warnings import experiment_warnings
from tunery.spec.files.config_file import with_config_text
from tunery.spec.files.results_csv import with_csv_results
from tunery.spec.model.experiment import Experiment, TrialTemplate
from tunery.spec.model.problems import InvalidDocument
from tunery.spec.model.revisions import EarlierResults
from tunery_algorithms.faults import Fault


@dataclass(frozen=True, slots=True)
class Revise:
    """The user's wish to go on with a changed experiment, and what it means for the earlier trials."""

    earlier_results: EarlierResults | None = None
    ran_with: Mapping[str, str] = field(default_factory=dict)
    defaults: Mapping[str, str] = field(default_factory=dict)
    """What the program takes for a parameter that it is not given, as far as that is known."""


def wish_to_revise(revise: bool, earlier_results: str | None, ran_with: Mapping[str, str]) -> Revise | None:
    """From the options of that name. Raises InvalidInput."""
    fates: dict[str | None, EarlierResults | None] = {None: None, "compete": "Compete", "exclude": "Exclude"}
    if earlier_results not in list(fates):
        raise InvalidInput(f"{option('earlier-results')} takes compete or exclude, got {earlier_results!r}")
    if not isinstance(revise, bool):
        raise InvalidInput(f"{option('revise')} takes True or False, got {revise!r}")
    if not revise and (earlier_results or ran_with):
        given = option("earlier-results" if earlier_results else "ran-with")
        raise InvalidInput(f"{given} is about a revision: add {option('revise', True)}")
    return Revise(fates[earlier_results], ran_with) if revise else None


@dataclass(frozen=True, slots=True)
class Submission:
    experiment: Experiment
    """Checked, with the template of its ConfigMap and the results of its CSV file in it."""
    warnings: Sequence[Fault] = ()
    folder: Path = field(default_factory=Path)
    """Where its trials run on this machine."""
    files: Mapping[str, bytes | memoryview] = field(default_factory=dict)
    """By name, what its trials need in the experiment's folder. They are written once it is accepted."""
    written_template: TrialTemplate | None = None
    """The template as it was written, if that named the ConfigMap."""
    refusal: InvalidInput | None = None
    """Why it may not begin a new experiment. It may still resume one that an earlier release accepted."""
    revise: Revise | None = None
    modules: Collection[Path] = ()
    """The user's files that its function imports."""
    unsettled: Collection[str] = ()
    """The files, among the digests, that its trials may be writing themselves."""

    def check_may_begin(self) -> None:
        if self.refusal:
            raise self.refusal


def resolve(experiment: Experiment, folder: Path | None, *, check_algorithm: bool = True) -> Submission:
    """Check the experiment, and read what it names in `folder`. Raises InvalidDocument with its faults.

    This is the only time that it is checked: a stricter check in a later release must not fail an experiment
    that is running. With no folder, as on a cluster, it can name no file. The caller must still call
    `check_may_begin`, unless the submission resumes a stored experiment.
    """
    faults: list[Fault] = []
    try:
        experiment = with_config_text(experiment, folder)
    except InvalidDocument as unreadable:
        faults = unreadable.faults
    if faults := faults + check_experiment(experiment, check_algorithm=check_algorithm):
        raise InvalidDocument(faults)
    refusals = new_search_faults(experiment)
    warnings = experiment_warnings(experiment)
    warm_start = experiment.spec.warm_start
    path = "spec.warmStart.csv"
    if folder is not None:
        experiment, selection = with_csv_results(experiment, folder)
        warnings += [Fault(path, selection.note)] if selection.note else []
        refusals += selection.faults
    elif warm_start and warm_start.files and warm_start.results is None:
        message = (
            f"the cluster cannot read {warm_start.files[0]}; submit the manifest with Tunery's command line "
            "or Python client, which send the file's results along"
        )
        raise InvalidDocument([Fault(path, message)])
    refusal = InvalidDocument(refusals) if refusals else None
    return Submission(experiment, warnings, (folder or Path()).absolute(), refusal=refusal)
