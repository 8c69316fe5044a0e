"""From a table's bytes to the results that fit a search."""

import sys
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import compress, islice
from typing import cast

from tunery.errors import InvalidInput
from tunery.spec.files.results_table import nested
from tunery.spec.files.results_table.choices import listed_value
from tunery.spec.files.results_table.columns import Columns, is_other_tools, open_sheet
from tunery.spec.files.results_table.dropped import MOST_VALUES_COUNTED, OtherColumns
from tunery.spec.files.results_table.rows import Rows
from tunery.spec.files.spreadsheet import Block, Numbers, Sheet, undamaged, unguarded
from tunery.spec.model.experiment import Experiment
from tunery.spec.model.search_options import WarmStart
from tunery.spec.search.definition import search_space
from tunery.spec.search.selector import Column, Selector, row_of
from tunery_algorithms.space.dimensions import Continuous, Listed
from tunery_algorithms.text import listed_number

_LARGEST = sys.float_info.max


def read_table(experiment: Experiment, content: bytes, source: str, *, has_order: bool = True) -> Selector:
    """Raises InvalidInput with a message that can follow the source's name.

    With `has_order`, the objectives are in the user's own order, so unnamed columns are taken in that order.
    """
    sheet, remarks = open_sheet(experiment, content), []
    if nested.is_nested(sheet):
        if "state" not in map(str.casefold, sheet.header):
            remarks.append(f"{source} has no column `state`, so it takes crashed and running runs too")
        metrics = set(experiment.spec.objective.judged_metric_names)
        sheet = open_sheet(experiment, nested.flattened(sheet, metrics))
    selector = _Table(experiment, sheet, source, has_order=has_order).read()
    selector.remarks += remarks
    return selector


def _within(column: Column, low: float, high: float) -> Sequence[object]:
    """Nothing if all are."""
    if not all(column):
        return [text and low <= float(text) <= high for text in column]
    within = [low <= number <= high for number in map(float, cast(Sequence[str], column))]
    return () if all(within) else within


def _finite(column: Column) -> Sequence[object]:
    """Nothing if all are. Only a number with an exponent, or with hundreds of digits, can overflow."""
    if all(column):
        text = "".join(cast(Sequence[str], column))
        if "e" not in text and "E" not in text and max(map(len, cast(Sequence[str], column))) < 300:
            return ()
    return _within(column, -_LARGEST, _LARGEST)


class _Table:
    """It works on a block's columns, and not on its rows, since a file may have millions."""

    def __init__(self, experiment: Experiment, sheet: Sheet, source: str, *, has_order: bool) -> None:
        space = search_space(experiment)
        self._experiment, self._sheet, self._source = experiment, sheet, source
        self._keep = (experiment.spec.warm_start or WarmStart()).keep or {}
        self._dimensions = {each.name: each for each in space.dimensions}
        self._parents = {space.dimensions[activation.parent].name for activation in space.activations}
        self._fitting: dict[str, dict[str | None, bool | None]] = {name: {} for name in self._dimensions}
        self._columns = Columns(experiment, sheet, has_order=has_order)
        self._positions = self._columns.positions
        self._rows = Rows(sheet, experiment.spec.objective, set(self._positions.values()))

    def read(self) -> Selector:
        """The whole file tells how numbers are spelt and which columns are parameters.

        Its first rows nearly always tell the same, and then one pass is enough.
        """
        numbers = Numbers(self._sheet.delimiter)
        dropped, _ = self._survey(numbers, islice(self._rows.blocks(), 1))
        marks, others = numbers.marks, self._other_columns()
        with suppress(InvalidInput):
            selector = self._select(numbers, dropped, others.tallied(self._rows.blocks()))
            found, doubtful = others.judge()
            if (marks, dropped) == (numbers.marks, found):
                return self._explained(selector, doubtful)
        dropped, doubtful = self._survey(numbers, self._rows.blocks())
        return self._explained(self._select(numbers, dropped, self._rows.blocks()), doubtful)

    def _explained(self, selector: Selector, doubtful: Sequence[str]) -> Selector:
        selector.left_out += self._rows.left_out
        selector.remarks += [*self._columns.remarks, *self._rows.remarks]
        if doubtful:
            selector.remarks.append(
                f"it ignores these columns, which vary: {', '.join(doubtful)[:200]}. State a parameter's "
                "value under warmStart.keep, and list the others under warmStart.ignore"
            )
        return selector

    def _other_columns(self) -> OtherColumns:
        return OtherColumns(self._experiment, self._sheet.header, self._positions)

    def _survey(self, numbers: Numbers, blocks: Iterator[Block]) -> tuple[dict[str, int], list[str]]:
        others = self._other_columns()
        for _, columns in others.tallied(blocks):
            for (kind, name), at in self._positions.items():
                if self._is_numeric(kind, name):
                    numbers.learn(columns[at])
        return others.judge()

    def _select(self, numbers: Numbers, dropped: Mapping[str, int], blocks: Iterator[Block]) -> Selector:
        selector = Selector(self._experiment, self._source, is_other_tools=is_other_tools(self._sheet.header))
        for lines, columns in blocks:
            values: dict[str, dict[str, Column]] = {"parameter": {}, "metric": {}}
            for (kind, name), at in self._positions.items():
                values[kind][name] = self._read(kind, name, numbers, lines, columns[at])
            for name, at in dropped.items():
                texts = {cell: self._as_kept(name, cell) for cell in set(columns[at])}
                values["parameter"][name] = list(map(texts.get, columns[at]))
            self._offer(selector, len(lines), values["parameter"], values["metric"])
        return selector

    def _read(self, kind: str, name: str, numbers: Numbers, lines: Sequence[int], cells: list[str]) -> Column:
        try:
            if self._is_numeric(kind, name):
                return numbers.read_all(cells)
            listed = cast(Listed, self._dimensions[name]).values
            values = {cell: listed_value(listed, undamaged(cell)) for cell in set(cells)}
            is_exact = all(cell == value for cell, value in values.items())
            return cells if is_exact else list(map(values.get, cells))
        except ValueError as error:
            if len(cells) > 1:
                for line, cell in zip(lines, cells, strict=True):
                    self._read(kind, name, numbers, [line], [cell])
            raise InvalidInput(f"line {lines[0]}, {name}: {error}") from None

    def _offer(
        self, selector: Selector, size: int, parameters: dict[str, Column], metrics: dict[str, Column]
    ) -> None:
        """Rows that are alike in all that decides whether they fit are judged once."""
        deciding = [self._deciding(name, column) for name, column in parameters.items()]
        deciding += map(_finite, metrics.values())
        varying = list(filter(None, deciding)) or [[True] * size]
        kinds = varying[0] if len(varying) == 1 else list(zip(*varying, strict=True))
        counts, fitting, at = Counter(kinds), set(), 0
        for kind, count in counts.items():
            at = kinds.index(kind, at)
            if reason := selector.why_not((row_of(parameters, at), row_of(metrics, at))):
                selector.left_out[reason] += count
            else:
                fitting.add(kind)
        if len(fitting) == len(counts):
            selector.take(parameters, metrics, range(size))
        elif fitting:
            selector.take(parameters, metrics, list(compress(range(size), map(fitting.__contains__, kinds))))

    def _deciding(self, name: str, column: Column) -> Sequence[object]:
        """For each value, as much of it as bears on whether its row fits; nothing if all are alike."""
        if name not in self._dimensions:
            return column if name in self._keep else ()
        dimension = self._dimensions[name]
        if isinstance(dimension, Continuous) and name not in self._parents:
            return _within(column, dimension.nearest(-_LARGEST), dimension.nearest(_LARGEST))
        if name in self._parents:
            return column
        known, texts = self._fitting[name], set(column)
        if len(known) > MOST_VALUES_COUNTED // len(self._fitting):
            known.clear()
        for text in texts.difference(known):
            known[text] = None if text is None else dimension.parse(text) is not None
        return list(map(known.__getitem__, column)) if len(set(map(known.__getitem__, texts))) > 1 else ()

    def _as_kept(self, name: str, cell: str) -> str | None:
        """The value under `keep`, if the cell is another spelling of it."""
        return listed_value([self._keep[name]], cell) if name in self._keep else unguarded(cell) or None

    def _is_numeric(self, kind: str, name: str) -> bool:
        dimension = self._dimensions.get(name)
        if kind == "metric" or not isinstance(dimension, Listed):
            return True
        return dimension.ordered and all(listed_number(each) is not None for each in dimension.values[:100])
