"""Which column holds which parameter or metric, in Tunery's tables and in those of other tools."""

import re
from collections.abc import Sequence, Set
from itertools import chain

from tunery.errors import InvalidInput
from tunery.spec.files.spreadsheet import Sheet, loosely, undamaged, unguarded
from tunery.spec.model.experiment import Experiment
from tunery.spec.search.definition import search_space
from tunery_algorithms.text import did_you_mean

# `tunery trials --csv` puts the kind before a name that another column has. The prefixes after the bare name
# are those of Optuna, scikit-learn, Ray Tune and a flattened export of Weights & Biases.
_PREFIXES = {
    "parameter": ("parameter:", "", "params_", "param_", "config/", "config."),
    "metric": ("metric:", "", "values_", "value_", "user_attrs_", "summary."),
}
PARAMETER_PREFIX = re.compile(rf"^({'|'.join(map(re.escape, filter(None, _PREFIXES['parameter'])))})", re.I)


class Header:
    def __init__(self, cells: Sequence[str], names: Set[str]) -> None:
        """A column that has one of the names exactly is not taken for another that resembles it."""
        self._exact: dict[str, list[int]] = {}
        self._loose: dict[str, list[int]] = {}
        self._nested: dict[str, list[int]] = {}
        for at, cell in enumerate(map(unguarded, cells)):
            self._exact.setdefault(cell, []).append(at)
            if cell not in names:
                self._loose.setdefault(loosely(cell), []).append(at)
            if cell.startswith("config/"):
                path = cell.split("/")[1:]
                tails = (".".join(path[start:]) for start in range(min(len(path), 10)))
                # The longest tail that is a name, so that `opt/lr` is not also `lr`.
                if name := next(filter(names.__contains__, tails), None):
                    self._nested.setdefault(name, []).append(at)

    def columns(self, kind: str, name: str) -> list[int]:
        titles = [prefix + name for prefix in _PREFIXES[kind]]
        if kind == "parameter":
            # Beside `config/lr` or `params_number`, the bare name is a metric or a fact about the run.
            titles.append(titles.pop(1))
        exact = (self._exact.get(title) for title in titles)
        loose = (self._loose.get(loosely(title)) for title in titles)
        nested = [self._nested.get(name) if kind == "parameter" else None]
        return next(filter(None, chain(exact, loose, nested)), [])


def open_sheet(experiment: Experiment, content: bytes) -> Sheet:
    wanted = _wanted(experiment)
    names = {name for _, name in wanted}

    def score(cells: list[str]) -> int:
        header = Header(cells, names)
        return sum(bool(header.columns(*each)) for each in wanted[:20])

    return Sheet(content, score)


def _wanted(experiment: Experiment) -> list[tuple[str, str]]:
    metrics = [("metric", name) for name in experiment.spec.objective.judged_metric_names]
    return metrics + [("parameter", each.name) for each in search_space(experiment).dimensions]


def is_optunas(header: Sequence[str]) -> bool:
    titles = set(map(str.casefold, header))
    return any(each.startswith("params_") for each in titles) and bool(
        titles & {"number", "value", "values_0"}
    )


def is_other_tools(header: Sequence[str]) -> bool:
    """Whether Optuna, Ray Tune or Weights & Biases wrote it."""
    is_wandbs = "Name" in header and any(each in header for each in ("State", "Sweep", "Runtime", "Created"))
    return is_wandbs or is_optunas(header) or any(each.startswith(("config/", "config.")) for each in header)


class Columns:
    """Raises InvalidInput if one that the search needs is missing, or is there twice."""

    def __init__(self, experiment: Experiment, sheet: Sheet, *, has_order: bool) -> None:
        self._sheet = sheet
        self.positions: dict[tuple[str, str], int] = {}
        """By kind and name."""
        self.remarks: list[str] = []
        wanted, space = _wanted(experiment), search_space(experiment)
        header = Header(sheet.header, {name for _, name in wanted})
        optional = {space.dimensions[activation.child].name for activation in space.activations}
        optional.update((experiment.spec.warm_start and experiment.spec.warm_start.defaults) or ())
        objectives = [term.metric_name for term in experiment.spec.objective.terms]
        if is_optunas(sheet.header):
            self._find_unnamed(objectives, header, has_order=has_order)
        for kind, name in wanted:
            found = header.columns(kind, name)
            if len(found) > 1:
                raise InvalidInput(f"has {len(found)} columns for the {kind} {name}: keep one")
            if found:
                self.positions.setdefault((kind, name), found[0])
            elif (kind, name) not in self.positions:
                if not name.isascii():
                    self._check_encoding()
                if kind == "metric" or name not in optional:
                    raise self._lacking(kind, name)

    def _find_unnamed(self, objectives: Sequence[str], header: Header, *, has_order: bool) -> None:
        """Unless a study was given its metrics' names, they are `value`, or `values_0` and so on."""
        titles = [each for each in self._sheet.header if re.fullmatch(r"(?i)value|values_\d+", each)]
        if not titles or any(header.columns("metric", name) for name in objectives):
            return
        if len(titles) != len(objectives) or (len(titles) > 1 and not has_order):
            raise InvalidInput(
                f"does not say which of its columns {', '.join(titles)[:200]} is {', '.join(objectives)}: "
                "rename them, or call set_metric_names on the study"
            )
        pairs = list(zip(objectives, titles, strict=True))
        self.positions = {("metric", name): self._sheet.header.index(title) for name, title in pairs}
        if len(pairs) > 1:
            self.remarks.append(f"it reads {', '.join(f'{title} as {name}' for name, title in pairs)}")

    def _check_encoding(self) -> None:
        """A column that seems to be missing may be there, under a title that could not be decoded."""
        try:
            for title in self._sheet.header:
                undamaged(title)
        except ValueError as error:
            raise InvalidInput(f"line {self._sheet.header_line}: {error}") from None

    def _lacking(self, kind: str, name: str) -> InvalidInput:
        titles = self._sheet.header
        hint = did_you_mean(name, titles) or f" among {', '.join(titles)[:200]!r}"
        otherwise = ", or state the value that was used under warmStart.defaults" * (kind == "parameter")
        return InvalidInput(f"has no column for the {kind} {name}{hint}: name one so{otherwise}")
