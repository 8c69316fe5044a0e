"""What loading an experiment ends in, be it from a file, from `tune` or from a cluster's object."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from tunery.errors import InvalidInput
from tunery.spec.checks.new_search import new_search_faults
from tunery.spec.checks.validation import check_experiment
from tunery.spec.checks.warnings import experiment_warnings
from tunery.spec.files.config_file import with_config_text
from tunery.spec.files.results_csv import with_csv_results
from tunery.spec.model.experiment import Experiment, TrialTemplate
from tunery.spec.model.problems import InvalidDocument
from tunery_algorithms.faults import Fault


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
