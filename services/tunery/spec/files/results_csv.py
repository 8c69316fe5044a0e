"""A warm start's CSV file: a row for each result, and a column for each parameter and metric."""

import re
from collections.abc import Iterator, Sequence, Set
from itertools import chain
from pathlib import Path

from tunery.errors import InvalidInput
from tunery.spec.files.spreadsheet import Numbers, Row, loosely, rows_from_header, undamaged, unguarded
from tunery.spec.model.experiment import Experiment
from tunery.spec.model.problems import InvalidDocument
from tunery.spec.model.scalars import as_flag
from tunery.spec.model.search_options import WarmStart
from tunery.spec.search.definition import search_space
from tunery.spec.search.warm_start import PATH, Candidate, Selection, select
from tunery_algorithms.faults import Fault
from tunery_algorithms.space.dimensions import Dimension, Listed
from tunery_algorithms.text import did_you_mean, finite_number, listed_number

_MOST_BYTES = 64 << 20
_WITHOUT_RESULT = ("created", "running", "failed", "killed", "metricsunavailable", "diverged")
_NO_EVIDENCE = ("diverged", "partial")
_OWN_HEADER = ["trial", "state"]
_ABOUT_THE_RUN = re.compile(
    r"(?i)|trial|state|status|number|id|name|notes?|comments?|user|tags|created|runtime|duration|best_step"
    r"|diverged|partial|\w*(date|time)\w*|(metric:|values?_).*"
)
# `tunery trials --csv` puts the kind before a name that another column has. The prefixes after the bare name
# are those of Optuna's and scikit-learn's tables.
_PREFIXES = {
    "parameter": ("parameter:", "", "params_", "param_"),
    "metric": ("metric:", "", "values_", "value_"),
}


def with_csv_results(experiment: Experiment, folder: Path) -> tuple[Experiment, Selection]:
    """The experiment with its file's results in its spec, and how they were selected.

    Raises InvalidDocument. An experiment that names no file, or has its results already, comes back as it is.
    """
    warm_start = experiment.spec.warm_start
    if not warm_start or not warm_start.csv or warm_start.results is not None:
        return experiment, Selection([], "")
    try:
        table = _Table(experiment, _content(folder, warm_start.csv))
        candidates = list(table.candidates())
    except InvalidInput as error:
        raise InvalidDocument([Fault(f"{PATH}.csv", f"{warm_start.csv} {error}")]) from None
    results, note, faults = select(experiment, candidates, "csv", warm_start.csv)
    if table.doubtful:
        doubt = (
            f"the warm start ignores these columns, which vary: {', '.join(table.doubtful)[:200]}. State a "
            "parameter's value under warmStart.keep, and list the others under warmStart.ignore"
        )
        note = f"{note}; {doubt}" if note else doubt
    spec = experiment.spec.model_copy(
        update={"warm_start": warm_start.model_copy(update={"results": results})}
    )
    return experiment.model_copy(update={"spec": spec}), Selection(results, note, faults)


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
        objective = spec.objective
        first = objective.objective_metric_name
        self._stopping_is_partial = objective.strategy(first) != objective.default_strategy(first)
        self._warm_start = spec.warm_start or WarmStart()
        self._known = {*objective.metric_names, *(each.name for each in spec.parameters)}
        self.doubtful: list[str] = []
        """Columns that vary, and may or may not be parameters. They are known once `candidates` has run."""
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
        optional.update(self._warm_start.defaults or ())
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
        dropped = dict(self._dropped_parameters(rows))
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
            for name, at in dropped.items():
                if cell := unguarded(cells[at]) if at < len(cells) else "":
                    values["parameter"][name] = self._as_kept(name, cell)
            yield values["parameter"], values["metric"]

    def _as_kept(self, name: str, cell: str) -> str:
        """The value under `keep`, if the cell is a spreadsheet's spelling of it."""
        kept = (self._warm_start.keep or {}).get(name)
        return cell if kept is None else _listed(Listed(name, [kept], ordered=False), cell) or cell

    def _dropped_parameters(self, rows: Sequence[Row]) -> Iterator[tuple[str, int]]:
        """The columns of parameters that this search lacks. A file need not say which those are."""
        header, ignored = _Header(self._header, self._known), self._warm_start.ignore or ()
        taken = set(self._positions.values())
        for name in self._warm_start.keep or ():
            if not (found := header.columns("parameter", name)):
                raise InvalidInput(f"has no column for {name}, under warmStart.keep: remove it there")
            taken.add(found[0])
            yield name, found[0]
        titles = list(map(unguarded, self._header))
        names = [re.sub(r"^(parameter:|params?_)", "", title) for title in titles]
        searched = [at for (kind, _), at in self._positions.items() if kind == "parameter"] or [len(titles)]
        is_own = titles[:2] == _OWN_HEADER
        has_prefixes = not is_own and any(titles[at] != names[at] for at in searched if at < len(titles))
        # `tunery trials --csv` ends with the parameters. Since release 0.2.0, `partial` comes before them.
        is_exact = is_own and "partial" in titles
        first = titles.index("partial") if is_exact else min(searched)
        among_parameters = range(first, len(titles) if is_own else max(searched))
        for at, (title, name) in enumerate(zip(titles, names, strict=True)):
            if at in taken or name in self._known or name in ignored or title in ignored:
                continue
            if title != name:
                yield name, at
            elif not has_prefixes and not _ABOUT_THE_RUN.fullmatch(title):
                column = [cells[at] if at < len(cells) else "" for _, cells in rows]
                distinct = len(set(column) - {""})
                repeats = not is_own and all(column) and 2 * distinct <= len(column)
                if repeats or (at in among_parameters and (is_own or all(column))):
                    yield name, at
                elif distinct > 1 and not is_exact:
                    self.doubtful.append(title)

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
            self._is_no_evidence(name.casefold(), cell.casefold())
            for at, (name, cell) in enumerate(zip(self._header, cells, strict=False))
            if at not in self._positions.values()
        )

    def _is_no_evidence(self, title: str, cell: str) -> bool:
        if title == "state":
            return cell in _WITHOUT_RESULT or (cell == "earlystopped" and self._stopping_is_partial)
        return title in _NO_EVIDENCE and bool(as_flag(cell))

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
