"""The columns of parameters that a search lacks. A table need not say which those are."""

import re
from collections.abc import Iterator, Mapping, Sequence

from tunery.errors import InvalidInput
from tunery.spec.files.results_table.columns import PARAMETER_PREFIX, Header
from tunery.spec.files.spreadsheet import Block, unguarded
from tunery.spec.model.experiment import Experiment
from tunery.spec.model.search_options import WarmStart

MOST_VALUES_COUNTED = 100_000
_OWN_HEADER = ["trial", "state"]
_ABOUT_THE_RUN = re.compile(
    r"(?i)|trial|state|status|number|id|name|notes?|comments?|user|tags|created|updated|runtime|duration"
    r"|sweep|group|hostname|best_step|diverged|partial|excluded|replaced_by|rerun_of|repeat_of|revision|message"
    r"|\w*(date|time)\w*|(metric:|trial:|values?_|_).*"
)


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


class OtherColumns:
    """Those that the search does not use, judged by the rows that have passed through `tallied`."""

    def __init__(
        self, experiment: Experiment, header: Sequence[str], used: Mapping[tuple[str, str], int]
    ) -> None:
        spec = experiment.spec
        self._warm_start = spec.warm_start or WarmStart()
        self._known = {*spec.objective.metric_names, *(each.name for each in spec.parameters)}
        self._header, self._used = header, used
        most_values, taken = max(MOST_VALUES_COUNTED // len(header), 100), set(used.values())
        self._tallies = {at: _Tally(most_values) for at in range(len(header)) if at not in taken}

    def tallied(self, blocks: Iterator[Block]) -> Iterator[Block]:
        for lines, columns in blocks:
            for at, tally in self._tallies.items():
                tally.add(columns[at])
            yield lines, columns

    def judge(self) -> tuple[dict[str, int], list[str]]:
        """The parameters' columns, and the titles of those that vary and may or may not be parameters."""
        dropped, doubtful = dict(self._kept()), []
        ignored, kept = self._warm_start.ignore or (), set(dropped.values())
        titles = list(map(unguarded, self._header))
        names = [PARAMETER_PREFIX.sub("", title) for title in titles]
        searched = [at for (kind, _), at in self._used.items() if kind == "parameter"] or [len(titles)]
        is_own = titles[:2] == _OWN_HEADER
        has_prefixes = not is_own and any(titles[at] != names[at] for at in searched if at < len(titles))
        # `tunery trials --csv` ends with the parameters. Since release 0.2.0, `partial` comes before them.
        is_exact = is_own and "partial" in titles
        first = titles.index("partial") if is_exact else min(searched)
        among_parameters = range(first, len(titles) if is_own else max(searched))
        for at, tally in self._tallies.items():
            title, name = titles[at], names[at]
            if at in kept or name in self._known or name in ignored or title in ignored:
                continue
            if title != name:
                dropped[name] = at
            elif not has_prefixes and not _ABOUT_THE_RUN.fullmatch(title):
                if (tally.repeats and not is_own) or (at in among_parameters and (is_own or tally.is_full)):
                    dropped[name] = at
                elif tally.varies and not is_exact:
                    doubtful.append(title)
        return dropped, doubtful

    def _kept(self) -> Iterator[tuple[str, int]]:
        warm_start = self._warm_start
        header = Header(self._header, self._known.union(warm_start.keep or ()))
        for name in warm_start.keep or ():
            if found := header.columns("parameter", name):
                yield name, found[0]
            elif len(warm_start.files) == 1 and not warm_start.experiments:
                raise InvalidInput(f"has no column for {name}, under warmStart.keep: remove it there")
