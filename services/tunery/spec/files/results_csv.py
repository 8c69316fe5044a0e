"""A warm start's CSV file: a row for each result, and a column for each parameter and metric."""

import re
import sys
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence, Set
from contextlib import suppress
from itertools import chain, compress, islice
from pathlib import Path
from typing import cast

from tunery.errors import InvalidInput
from tunery.spec.files.spreadsheet import Block, Numbers, Sheet, loosely, undamaged, unguarded
from tunery.spec.model.experiment import Experiment
from tunery.spec.model.problems import InvalidDocument
from tunery.spec.model.scalars import as_flag
from tunery.spec.model.search_options import WarmStart
from tunery.spec.search.definition import search_space
from tunery.spec.search.warm_start import PATH, Column, Selection, Selector, row_of
from tunery_algorithms.faults import Fault
from tunery_algorithms.space.dimensions import Continuous, Dimension, Listed
from tunery_algorithms.text import did_you_mean, finite_number, listed_number

_MOST_BYTES = 64 << 20
_MOST_VALUES_COUNTED = 100_000
_LARGEST = sys.float_info.max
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
        selector = table.read()
    except InvalidInput as error:
        raise InvalidDocument([Fault(f"{PATH}.csv", f"{warm_start.csv} {error}")]) from None
    results, note, faults = selector.selection("csv", warm_start.csv)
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


class _Tally:
    """What a column's cells say about whether it holds a parameter."""

    def __init__(self, most_values: int) -> None:
        self._most_values = most_values
        self._hashes: set[int] = set()
        self._cells = 0
        self.is_full = True

    def add(self, cells: Sequence[str]) -> None:
        self._cells += len(cells)
        self.is_full = self.is_full and all(cells)
        if len(self._hashes) <= self._most_values:
            self._hashes.update(map(hash, filter(None, cells)))

    @property
    def varies(self) -> bool:
        return len(self._hashes) > 1

    @property
    def repeats(self) -> bool:
        return self.is_full and len(self._hashes) <= min(self._cells // 2, self._most_values)


def _tallied(blocks: Iterator[Block], tallies: Mapping[int, _Tally]) -> Iterator[Block]:
    for lines, columns in blocks:
        for at, tally in tallies.items():
            tally.add(columns[at])
        yield lines, columns


def _within(column: Column, low: float, high: float) -> Sequence[object]:
    if all(column):
        numbers = list(map(float, cast(Sequence[str], column)))
        if low <= min(numbers) and max(numbers) <= high:
            return [True] * len(numbers)
        return [low <= number <= high for number in numbers]
    return [text and low <= float(text) <= high for text in column]


class _Table:
    """It works on a block's columns, and not on its rows, since a file may have millions."""

    def __init__(self, experiment: Experiment, content: bytes) -> None:
        spec, space = experiment.spec, search_space(experiment)
        objective = spec.objective
        first = objective.objective_metric_name
        self._stopping_is_partial = objective.strategy(first) != objective.default_strategy(first)
        self._warm_start = spec.warm_start or WarmStart()
        self._known = {*objective.metric_names, *(each.name for each in spec.parameters)}
        self.doubtful: list[str] = []
        """Columns that vary, and may or may not be parameters. They are known once `read` has run."""
        self._dimensions = {each.name: each for each in space.dimensions}
        wanted = [("metric", name) for name in spec.objective.judged_metric_names]
        wanted += [("parameter", name) for name in self._dimensions]
        names = {name for _, name in wanted}

        def score(cells: list[str]) -> int:
            header = _Header(cells, names)
            return sum(bool(header.columns(*each)) for each in wanted[:20])

        self._sheet = Sheet(content, score)
        self._experiment, self._header = experiment, self._sheet.header
        self._parents = {space.dimensions[activation.parent].name for activation in space.activations}
        self._fitting: dict[str, dict[str | None, bool | None]] = {name: {} for name in self._dimensions}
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
            raise InvalidInput(f"line {self._sheet.header_line}: {error}") from None

    def _lacking(self, kind: str, name: str) -> InvalidInput:
        hint = did_you_mean(name, self._header) or f" among {', '.join(self._header)[:200]!r}"
        otherwise = ", or state the value that was used under warmStart.defaults" * (kind == "parameter")
        return InvalidInput(f"has no column for the {kind} {name}{hint}: name one so{otherwise}")

    def read(self) -> Selector:
        """The whole file tells how numbers are spelt and which columns are parameters.

        Its first rows nearly always tell the same, and then one pass is enough.
        """
        numbers = Numbers(self._sheet.delimiter)
        dropped = self._survey(numbers, islice(self._results(), 1))
        marks, tallies = numbers.marks, self._tallies()
        with suppress(InvalidInput):
            selector = self._select(numbers, dropped, _tallied(self._results(), tallies))
            if (marks, dropped) == (numbers.marks, dict(self._dropped_parameters(tallies))):
                return selector
        return self._select(numbers, self._survey(numbers, self._results()), self._results())

    def _tallies(self) -> dict[int, _Tally]:
        most_values, used = max(_MOST_VALUES_COUNTED // len(self._header), 100), set(self._positions.values())
        return {at: _Tally(most_values) for at in range(len(self._header)) if at not in used}

    def _survey(self, numbers: Numbers, blocks: Iterator[Block]) -> dict[str, int]:
        tallies = self._tallies()
        for _, columns in _tallied(blocks, tallies):
            for (kind, name), at in self._positions.items():
                if self._is_numeric(kind, name):
                    numbers.learn(columns[at])
        return dict(self._dropped_parameters(tallies))

    def _select(self, numbers: Numbers, dropped: Mapping[str, int], blocks: Iterator[Block]) -> Selector:
        selector = Selector(self._experiment)
        for lines, columns in blocks:
            values: dict[str, dict[str, Column]] = {"parameter": {}, "metric": {}}
            for (kind, name), at in self._positions.items():
                values[kind][name] = self._read(kind, name, numbers, lines, columns[at])
            for name, at in dropped.items():
                texts = {cell: self._as_kept(name, unguarded(cell)) or None for cell in set(columns[at])}
                values["parameter"][name] = list(map(texts.get, columns[at]))
            self._offer(selector, values["parameter"], values["metric"])
        return selector

    def _read(self, kind: str, name: str, numbers: Numbers, lines: Sequence[int], cells: list[str]) -> Column:
        try:
            if self._is_numeric(kind, name):
                return numbers.read_all(cells)
            values = {cell: _listed(self._dimensions[name], undamaged(cell)) for cell in set(cells)}
            return list(map(values.get, cells))
        except ValueError as error:
            if len(cells) > 1:
                for line, cell in zip(lines, cells, strict=True):
                    self._read(kind, name, numbers, [line], [cell])
            raise InvalidInput(f"line {lines[0]}, {name}: {error}") from None

    def _offer(self, selector: Selector, parameters: dict[str, Column], metrics: dict[str, Column]) -> None:
        """Rows that are alike in all that decides whether they fit are judged once."""
        deciding = [self._deciding(name, column) for name, column in parameters.items()]
        deciding += [_within(column, -_LARGEST, _LARGEST) for column in metrics.values()]
        varying = [each for each in deciding if each and each.count(each[0]) < len(each)] or deciding[-1:]
        kinds = varying[0] if len(varying) == 1 else list(zip(*varying, strict=True))
        counts, fitting, at = Counter(kinds), set(), 0
        for kind, count in counts.items():
            at = kinds.index(kind, at)
            if reason := selector.why_not((row_of(parameters, at), row_of(metrics, at))):
                selector.left_out[reason] += count
            else:
                fitting.add(kind)
        if len(fitting) < len(counts):
            fits = list(map(fitting.__contains__, kinds))
            parameters = {name: list(compress(column, fits)) for name, column in parameters.items()}
            metrics = {name: list(compress(column, fits)) for name, column in metrics.items()}
        if fitting:
            selector.take(parameters, metrics)

    def _deciding(self, name: str, column: Column) -> Sequence[object]:
        """For each value, as much of it as bears on whether its row fits; nothing if none does."""
        if name not in self._dimensions:
            return column if name in (self._warm_start.keep or ()) else ()
        dimension = self._dimensions[name]
        if isinstance(dimension, Continuous) and name not in self._parents:
            return _within(column, dimension.nearest(-_LARGEST), dimension.nearest(_LARGEST))
        known = self._fitting[name]
        if len(known) > _MOST_VALUES_COUNTED // len(self._fitting):
            known.clear()
        for text in set(column).difference(known):
            known[text] = None if text is None else dimension.parse(text) is not None
        return column if name in self._parents else list(map(known.__getitem__, column))

    def _as_kept(self, name: str, cell: str) -> str:
        """The value under `keep`, if the cell is a spreadsheet's spelling of it."""
        kept = (self._warm_start.keep or {}).get(name)
        return (
            cell if kept is None or not cell else _listed(Listed(name, [kept], ordered=False), cell) or cell
        )

    def _dropped_parameters(self, tallies: Mapping[int, _Tally]) -> Iterator[tuple[str, int]]:
        """The columns of parameters that this search lacks. A file need not say which those are."""
        header, ignored = _Header(self._header, self._known), self._warm_start.ignore or ()
        taken = set(self._positions.values())
        for name in self._warm_start.keep or ():
            if not (found := header.columns("parameter", name)):
                raise InvalidInput(f"has no column for {name}, under warmStart.keep: remove it there")
            taken.add(found[0])
            yield name, found[0]
        self.doubtful = []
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
                tally = tallies[at]
                if (tally.repeats and not is_own) or (at in among_parameters and (is_own or tally.is_full)):
                    yield name, at
                elif tally.varies and not is_exact:
                    self.doubtful.append(title)

    def _results(self) -> Iterator[Block]:
        """Only the rows that hold a result."""
        for lines, columns in self._sheet.blocks():
            if skipped := set(self._not_results(columns)):
                kept = [at not in skipped for at in range(len(lines))]
                lines, columns = list(compress(lines, kept)), [list(compress(each, kept)) for each in columns]
            if lines:
                yield lines, columns

    def _not_results(self, columns: list[list[str]]) -> Iterator[int]:
        """The places of comments, repeated headers, rows of one cell or none, and rows with no result."""
        first = columns[0]
        if self._header[0] in first or "#" in "".join(first):
            for at, cell in enumerate(first):
                is_header = cell == self._header[0] and [each[at] for each in columns] == self._header
                if is_header or cell.startswith("# "):
                    yield at
        if sum(map(all, columns)) < 2:
            rows = enumerate(zip(*columns, strict=True))
            yield from (at for at, cells in rows if cells.count("") > len(cells) - 2)
        for position, (title, column) in enumerate(
            zip(map(str.casefold, self._header), columns, strict=True)
        ):
            if title in ("state", *_NO_EVIDENCE) and position not in self._positions.values():
                marks = {cell for cell in set(column) if self._is_no_evidence(title, cell.casefold())}
                yield from compress(range(len(column)), map(marks.__contains__, column))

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
