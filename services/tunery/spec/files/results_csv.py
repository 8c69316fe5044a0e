"""A warm start's CSV file: a row for each result, and a column for each parameter and metric."""

from collections.abc import Iterator, Sequence, Set
from itertools import chain
from pathlib import Path

from tunery.errors import InvalidInput
from tunery.spec.files.spreadsheet import Numbers, Row, loosely, rows_from_header, undamaged, unguarded
from tunery.spec.model.experiment import Experiment
from tunery.spec.model.problems import InvalidDocument
from tunery.spec.search.definition import search_space
from tunery.spec.search.warm_start import PATH, Candidate, select
from tunery_algorithms.faults import Fault
from tunery_algorithms.space.dimensions import Dimension, Listed
from tunery_algorithms.text import did_you_mean, finite_number, listed_number

_MOST_BYTES = 64 << 20
_WITHOUT_RESULT = ("created", "running", "failed", "killed", "metricsunavailable")
# `tunery trials --csv` puts the kind before a name that another column has. The prefixes after the bare name
# are those of Optuna's and scikit-learn's tables.
_PREFIXES = {
    "parameter": ("parameter:", "", "params_", "param_"),
    "metric": ("metric:", "", "values_", "value_"),
}


def with_csv_results(experiment: Experiment, folder: Path) -> tuple[Experiment, str]:
    """The experiment with its file's results in its spec, and a note of what was left out.

    Raises InvalidDocument. An experiment that names no file, or has its results already, comes back as it is.
    """
    warm_start = experiment.spec.warm_start
    if not warm_start or not warm_start.csv or warm_start.results is not None:
        return experiment, ""
    try:
        candidates = list(_Table(experiment, _content(folder, warm_start.csv)).candidates())
    except InvalidInput as error:
        raise InvalidDocument([Fault(f"{PATH}.csv", f"{warm_start.csv} {error}")]) from None
    results, note = select(experiment, candidates, "csv", warm_start.csv)
    spec = experiment.spec.model_copy(
        update={"warm_start": warm_start.model_copy(update={"results": results})}
    )
    return experiment.model_copy(update={"spec": spec}), note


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


class _Header:
    def __init__(self, cells: Sequence[str], names: Set[str]) -> None:
        """A column that has one of the names exactly is not taken for another that resembles it."""
        self._exact: dict[str, list[int]] = {}
        self._loose: dict[str, list[int]] = {}
        for at, cell in enumerate(map(unguarded, cells)):
            self._exact.setdefault(cell, []).append(at)
            if cell not in names:
                self._loose.setdefault(loosely(cell), []).append(at)

    def columns(self, kind: str, name: str) -> list[int]:
        titles = [prefix + name for prefix in _PREFIXES[kind]]
        exact = (self._exact.get(title) for title in titles)
        loose = (self._loose.get(loosely(title)) for title in titles)
        return next(filter(None, chain(exact, loose)), [])


class _Table:
    def __init__(self, experiment: Experiment, content: bytes) -> None:
        spec, space = experiment.spec, search_space(experiment)
        self._dimensions = {each.name: each for each in space.dimensions}
        wanted = [("metric", name) for name in spec.objective.judged_metric_names]
        wanted += [("parameter", name) for name in self._dimensions]
        names = {name for _, name in wanted}

        def score(cells: list[str]) -> int:
            header = _Header(cells, names)
            return sum(bool(header.columns(*each)) for each in wanted[:20])

        self._delimiter, rows = rows_from_header(content, score)
        (self._header_line, self._header), *self._rows = rows
        header = _Header(self._header, names)
        optional = {space.dimensions[activation.child].name for activation in space.activations}
        optional.update((spec.warm_start and spec.warm_start.defaults) or ())
        self._positions: dict[tuple[str, str], int] = {}
        for kind, name in wanted:
            found = header.columns(kind, name)
            if len(found) > 1:
                raise InvalidInput(f"has {len(found)} columns for the {kind} {name}: keep one")
            if found:
                self._positions[kind, name] = found[0]
                continue
            if not name.isascii():
                self._check_encoding()
            if kind == "metric" or name not in optional:
                raise self._lacking(kind, name)

    def _check_encoding(self) -> None:
        """A column that seems to be missing may be there, under a title that could not be decoded."""
        try:
            for title in self._header:
                undamaged(title)
        except ValueError as error:
            raise InvalidInput(f"line {self._header_line}: {error}") from None

    def _lacking(self, kind: str, name: str) -> InvalidInput:
        hint = did_you_mean(name, self._header) or f" among {', '.join(self._header)[:200]!r}"
        otherwise = ", or state the value that was used under warmStart.defaults" * (kind == "parameter")
        return InvalidInput(f"has no column for the {kind} {name}{hint}: name one so{otherwise}")

    def candidates(self) -> Iterator[Candidate]:
        rows = [row for row in self._rows if self._is_result(row)]
        numeric = [at for (kind, name), at in self._positions.items() if self._is_numeric(kind, name)]
        numbers = Numbers(
            {cells[at] for _, cells in rows for at in numeric if at < len(cells)}, self._delimiter
        )
        for line, cells in rows:
            values: dict[str, dict[str, str]] = {"parameter": {}, "metric": {}}
            for (kind, name), at in self._positions.items():
                cell = cells[at] if at < len(cells) else ""
                try:
                    if self._is_numeric(kind, name):
                        value = numbers.read(undamaged(cell))
                    else:
                        value = _listed(self._dimensions[name], undamaged(cell))
                except ValueError as error:
                    raise InvalidInput(f"line {line}, {name}: {error}") from None
                if value is not None:
                    values[kind][name] = value
            yield values["parameter"], values["metric"]

    def _is_result(self, row: Row) -> bool:
        line, cells = row
        if cells == self._header or sum(map(bool, cells)) < 2 or cells[0].startswith("# "):
            return False
        if any(cells[len(self._header) :]):
            raise InvalidInput(
                f"line {line} has {len(cells)} cells under a header of {len(self._header)}: "
                "quote the values that hold the separator"
            )
        return not any(
            name.casefold() == "state" and cell.casefold() in _WITHOUT_RESULT
            for at, (name, cell) in enumerate(zip(self._header, cells, strict=False))
            if at not in self._positions.values()
        )

    def _is_numeric(self, kind: str, name: str) -> bool:
        dimension = self._dimensions.get(name)
        if kind == "metric" or not isinstance(dimension, Listed):
            return True
        return dimension.ordered and all(listed_number(each) is not None for each in dimension.values[:100])


def _listed(dimension: Dimension, cell: str) -> str | None:
    """A spreadsheet turns `true` into TRUE, and `0.10` into 0.1 or 0,1."""
    values = dimension.values if isinstance(dimension, Listed) else ()
    for text in (cell, unguarded(cell)):
        if text in values:
            return text
    text = unguarded(cell)
    number = finite_number(text.replace(",", "."))
    alike = [
        each
        for each in values
        if loosely(each) == loosely(text) or (number is not None and listed_number(each) == number)
    ]
    return alike[0] if len(alike) == 1 else text or None
