"""A warm start's CSV files: a row for each result, and a column for each parameter and metric."""

from pathlib import Path

from tunery.errors import InvalidInput
from tunery.spec.files.results_table.reader import read_table
from tunery.spec.model.experiment import Experiment
from tunery.spec.model.problems import InvalidDocument
from tunery.spec.search.selection import PATH, Selection, select
from tunery.spec.search.selector import Selector
from tunery.spec.search.warm_start import selectors_by_source
from tunery_algorithms.faults import Fault

_MOST_BYTES = 64 << 20


def with_csv_results(experiment: Experiment, folder: Path) -> tuple[Experiment, Selection]:
    """The experiment with its files' results in its spec, and how they were selected.

    Raises InvalidDocument. An experiment that names no file, or has its results already, comes back as it is.
    """
    warm_start = experiment.spec.warm_start
    if not warm_start or not warm_start.files:
        return experiment, Selection([], "")
    written = warm_start.results or []
    if any(each.source and file.endswith(each.source) for each in written for file in warm_start.files):
        return experiment, Selection([], "")
    selectors = [read_file(experiment, folder, name) for name in warm_start.files]
    selection = select(experiment, [*selectors, *selectors_by_source(experiment, written)], "csv")
    read = warm_start.model_copy(update={"results": selection.results})
    spec = experiment.spec.model_copy(update={"warm_start": read})
    return experiment.model_copy(update={"spec": spec}), selection


def read_file(experiment: Experiment, folder: Path, name: str, *, has_order: bool = True) -> Selector:
    """Raises InvalidDocument. `has_order` is as for `read_table`."""
    try:
        return read_table(experiment, _content(folder, name), name, has_order=has_order)
    except InvalidInput as error:
        raise InvalidDocument([Fault(f"{PATH}.csv", f"{name} {error}")]) from None


def _content(folder: Path, name: str) -> bytes:
    try:
        with (folder / Path(name).expanduser()).open("rb") as file:
            content = file.read(_MOST_BYTES + 1)
    except (OSError, ValueError, RuntimeError) as error:
        raise InvalidInput(
            f"cannot be read: {getattr(error, 'strerror', error)}. If the experiment has started, it has "
            "its own copy of the results: remove warmStart to go on with that"
        ) from None
    if len(content) > _MOST_BYTES:
        raise InvalidInput(f"is larger than {_MOST_BYTES >> 20} MiB: keep only the columns that are needed")
    return content
