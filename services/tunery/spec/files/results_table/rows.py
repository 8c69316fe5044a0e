"""Which rows of a table hold a result, and why the others do not."""

from collections import Counter
from collections.abc import Collection, Iterator
from itertools import compress, islice

from tunery.spec.files.spreadsheet import Block, Sheet
from tunery.spec.model.objective import Objective
from tunery.spec.model.scalars import as_flag
from tunery_algorithms.text import finite_number

FAILED = "that failed"
UNFINISHED = "that had not finished"
_PARTIAL = "that stopped early with a value that could still get worse"
_STATES = {
    **dict.fromkeys(("failed", "fail", "error", "errored"), FAILED),
    **dict.fromkeys(("created", "waiting", "pending", "running", "paused", "preempting"), UNFINISHED),
    **dict.fromkeys(("killed", "preempted"), "that got killed"),
    "crashed": "that crashed",
    "diverged": "that diverged",
    "metricsunavailable": "without metrics",
}
MARKS = {
    "diverged": _STATES["diverged"],
    "partial": _PARTIAL,
    "excluded": "marked as excluded",
}
"""By the column that marks such a row."""


def why_no_result(state: str, objective: Objective) -> str:
    """For a trial's state in any tool's words; empty if its metrics count."""
    state = state.casefold().removeprefix("trialstate.")
    if state in ("earlystopped", "pruned"):
        name = objective.objective_metric_name
        return _PARTIAL * (objective.strategy(name) != objective.default_strategy(name))
    return _STATES.get(state, "")


class Rows:
    def __init__(self, sheet: Sheet, objective: Objective, used: Collection[int]) -> None:
        """`used` are the columns of parameters and metrics, which say nothing of a row's state."""
        self._sheet, self._objective = sheet, objective
        self._titles = {at: title.casefold() for at, title in enumerate(sheet.header) if at not in used}
        self.left_out: Counter[str] = Counter()
        """Of the last pass over `blocks`."""
        self.remarks: list[str] = []
        header = sheet.header
        is_rays = "done" in header and any(each.startswith("config/") for each in header)
        self._done = header.index("done") if is_rays else None
        self._iteration = header.index("training_iteration") if "training_iteration" in header else None
        self._last_iteration: float | None = None
        if is_rays and ("logdir" in header or "experiment_tag" not in header):
            self._tell_finished_by_iterations()

    def _tell_finished_by_iterations(self) -> None:
        """Ray's `get_dataframe` has each trial's last report, where one that ran to its end is not done."""
        rows = Counter(row for _, columns in self._sheet.blocks() for row in self._progress(columns))
        self._last_iteration = max((iteration for _, iteration in rows if iteration), default=None)
        short = sum(count for row, count in rows.items() if self._is_short(*row))
        if 2 * short > rows.total():
            self._done = None
            self.remarks.append(
                "Ray's table does not say which trials crashed, so it takes their last reports too: in "
                "Python, give it the ResultGrid"
            )

    def _progress(self, columns: list[list[str]]) -> Iterator[tuple[bool, float | None]]:
        assert self._done is not None
        for at, done in enumerate(columns[self._done]):
            iteration = None if self._iteration is None else finite_number(columns[self._iteration][at])
            yield bool(as_flag(done)), iteration

    def _is_short(self, done: bool, iteration: float | None) -> bool:
        return not done and (iteration is None or iteration != self._last_iteration)

    def blocks(self) -> Iterator[Block]:
        """Only the rows that hold a result."""
        self.left_out = Counter()
        for lines, columns in self._sheet.blocks():
            skipped = dict.fromkeys(self._not_rows(columns), "")
            for at, reason in self._without_result(columns):
                skipped.setdefault(at, reason)
            if skipped:
                self.left_out.update(filter(None, skipped.values()))
                kept = [at not in skipped for at in range(len(lines))]
                lines, columns = list(compress(lines, kept)), [list(compress(each, kept)) for each in columns]
            if lines:
                yield lines, columns

    def _not_rows(self, columns: list[list[str]]) -> Iterator[int]:
        """The places of comments, repeated headers, and rows of one cell or none."""
        first, header = columns[0], self._sheet.header
        text = "".join(first)
        if "#" in text or (header[0] in text and header[0] in first):
            for at, cell in enumerate(first):
                if cell.startswith("# ") or (cell == header[0] and [each[at] for each in columns] == header):
                    yield at
        if len(list(islice(filter(all, columns), 2))) < 2:
            rows = enumerate(zip(*columns, strict=True))
            yield from (at for at, cells in rows if cells.count("") > len(cells) - 2)

    def _without_result(self, columns: list[list[str]]) -> Iterator[tuple[int, str]]:
        for position, title in self._titles.items():
            if title in ("state", "status") or title in MARKS:
                column = columns[position]
                reasons = {cell: reason for cell in set(column) if (reason := self._reason(title, cell))}
                for at in compress(range(len(column)), map(reasons.__contains__, column)):
                    yield at, reasons[column[at]]
        if self._done is not None:
            for at, progress in enumerate(self._progress(columns)):
                if self._is_short(*progress):
                    yield at, "that crashed or had not finished"

    def _reason(self, title: str, cell: str) -> str:
        return MARKS[title] * bool(as_flag(cell)) if title in MARKS else why_no_result(cell, self._objective)
