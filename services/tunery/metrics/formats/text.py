"""Text lines: `name=value`, `name: value`, and `name value` where that is no sentence."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice

from tunery.metrics.formats.columns import Columns
from tunery.metrics.formats.file_names import is_in_file_name
from tunery.metrics.formats.labels import tag_label
from tunery.metrics.formats.line_format import Reading, leading_time
from tunery.metrics.formats.notations import ASSIGNED, ROW, SPACED, WHOLE_NUMBER
from tunery.metrics.formats.prefilter import LinePrefilter
from tunery.metrics.formats.prose import COUNTER, Verdict, judge
from tunery.metrics.formats.running_means import running_mean
from tunery.metrics.formats.sections import GROUP_ENTRY
from tunery.metrics.formats.series import NAME_START, MetricNames, Series, names_for
from tunery.metrics.formats.shapes import Shapes
from tunery.metrics.formats.steps import StepFinder
from tunery.metrics.formats.values import BARS, PLAIN_NUMBER, SEPARATORS, Unreadable, read_number
from tunery.metrics.formats.wrapping import ENDS_LINE

_MAX_NAMES_TO_FIND = 16
_MAX_NAMES_ON_A_LINE = 100

_GAP = rf"[ \t{BARS}]++"
_VALUE_START = r"[-+\u2212]?(?:\.?[0-9]|(?i:nan|inf)\b)|[\w.]{0,20}(?:[tT]ensor|[aA]rray|float\d\d)\("
_ANY_NAME = r"[^\W\d][\w/@.-]{0,100}+(?:\(\w{1,10}\))?"
# tqdm draws `desc:  40%|####`, and its description may well be a metric's name.
_PROGRESS_BAR = re.compile(
    r"[0-9]{1,3}%(?:\|(?!\ ?[A-Za-z])|\ [0-9]+/[0-9]+\ \[|\ [\u2500-\u257f])|[0-9]+it\ \["
)
_WORD = re.compile(r"\S{0,61}(?: [(\[]?[^\W\d][\w/]{0,15}[)\]]?(?![^\s,;]))?")
_VERSION_OR_TIME = re.compile(r"\d+(?:\.\d+\.|[-:])\w|\d+\.\d+(?:[ab]|rc)\d|[\d.]+:+\Z")
_ANOTHER_NUMBER = re.compile(
    rf"%?{_GAP}(?:[-+]?\d++(?P<fraction>\.\d++(?:e[-+]?\d++)?%?)?|nan)(?![^\s,{BARS}])"
)
_A_COUNT = re.compile(rf"\W*{COUNTER}\W*[\d/]+\W*", re.IGNORECASE)


def _pair(name: str) -> str:
    """A match ends where the value begins."""
    return (
        rf"""(?:(?P<quote>["'])|{NAME_START})(?P<name>{name})"""
        r"(?(quote)(?P=quote)|(?P<qualifier> ?\([^()]{1,30}\)| \[[^\[\]]{1,30}\])??)"
        rf"(?:[ \t]*+(?P<separator>[{SEPARATORS}])(?!(?<==)=)[ \t\u00a0]*+"
        rf"|(?(quote)(?!))(?P<gap>{_GAP})(?={_VALUE_START}))"
    )


_ANY_PAIR = re.compile(_pair(_ANY_NAME))
_SPACED_WORDS = re.compile(
    _pair(rf"(?<!\w )(?:[^\W\d]\w{{0,30}}+ ){{1,2}}{_ANY_NAME}(?=[ \t]++[^\s{SEPARATORS}])")
)


class DefaultFormat:
    assigns = True

    def __init__(self, metric_names: Sequence[str], step_names: Sequence[str]) -> None:
        self._names = MetricNames(metric_names)
        self._steps = StepFinder(step_names)
        written = sorted(self._names.written, key=len, reverse=True)
        self.prefilter = LinePrefilter(written, assigned=True)
        self.shapes = Shapes([*written, *step_names])
        self.columns = Columns(self._names, step_names)
        names = "|".join(map(re.escape, written)) or "(?!)"
        # The look-ahead lets most places on a line fail at once.
        initials = re.escape("".join({name[0] for name in written}))
        self._pair = re.compile(rf"""(?=["'{initials}]){_pair(names)}""")
        self._longer_name = re.compile(_pair(rf"(?i:{names})(?: [\w-]+){{1,8}}"))

    def read(self, line: str, heading: str = "") -> list[Reading]:
        if not heading and (known := self.shapes.read(line)):
            return [known]
        reading = Reading()
        if heading.endswith("/") and (entry := GROUP_ENTRY.fullmatch(line)):
            series = self._names.in_group(heading, entry["name"])
            if series and re.match(_VALUE_START, entry["value"]):
                reading.add_text(series, entry["value"].strip())
            return [reading]
        lower_case = line.lower()
        matches, notations, starts = [], [], []
        for match in _outermost(line, list(self._pair.finditer(line, self._first_place(line)))):
            if (notation := _notation(match)) is not None:
                matches.append(match)
                notations.append(notation)
        found = [(match["name"], match.start("name")) for match in matches]
        all_series = self._names.on_line(line, lower_case, found, heading)
        for match, notation, series in zip(matches, notations, all_series, strict=True):
            if notation != ASSIGNED:
                series = self._qualified(series, match)
                series = series and series._replace(notation=notation)
            if series is None:
                continue
            starts.append(match.end())
            if plain := PLAIN_NUMBER.match(line, match.end()):
                reading.values.append((series, plain[0]))
            else:
                _add_any_spelling(reading, series, match)
        reading.step = self._steps.find(lower_case)
        reading.time = leading_time(line)
        is_plain = (
            not heading and len(lower_case) == len(line) and not any(each["qualifier"] for each in matches)
        )
        if is_plain and self.shapes.is_worth_learning(line):
            self.shapes.learn(line, reading, starts, self._steps.span(lower_case))
        return [reading]

    def _qualified(self, series: Series | None, match: re.Match[str]) -> Series | None:
        qualifier = match["qualifier"]
        if not qualifier or _A_COUNT.fullmatch(qualifier):
            return series
        if tag := tag_label(qualifier.strip(" ()[]").removesuffix(" set")):
            return self._names.labelled(match["name"], tag)
        return series if series and series.label else self._names.labelled(match["name"], qualifier)

    def _first_place(self, line: str) -> int:
        """Where the first name may begin, with its quote. Finding text is far quicker than the pattern."""
        if len(self._names.written) > _MAX_NAMES_TO_FIND:
            return 0
        first = len(line)
        for name in self._names.written:
            if 0 <= (place := line.find(name)) < first:
                first = place
        return first and first - 1

    def names(self, line: str) -> Iterator[str]:
        for pattern in (_ANY_PAIR, _SPACED_WORDS, self._longer_name):
            for match in islice(pattern.finditer(line), _MAX_NAMES_ON_A_LINE):
                try:
                    notation = _notation(match) if read_number(line, match.end()) else None
                except Unreadable:
                    continue
                name = match["name"] + (match["qualifier"] or "")
                if notation is not None and (notation != WHOLE_NUMBER or name in self._names.written):
                    yield from names_for(name, line, match.start("name"))


def _notation(match: re.Match[str]) -> int | None:
    """None if the name has no measurement after it, though it may have a number."""
    line, start, value_start = match.string, match.start("name"), match.end()
    if match["separator"] != "=" and _PROGRESS_BAR.match(line, value_start):
        return None
    if match["separator"] and not match["qualifier"]:
        return None if is_in_file_name(line, start, value_start) else ASSIGNED
    if _VERSION_OR_TIME.match(line, value_start) or not re.match(
        _VALUE_START, line[value_start : value_start + 40]
    ):
        return None
    verdict = judge(line, start, value_start, is_spread=match["gap"] != " ")
    if verdict is Verdict.PROSE:
        return None
    return WHOLE_NUMBER if verdict is Verdict.DOUBTFUL else SPACED


def _add_any_spelling(reading: Reading, series: Series, match: re.Match[str]) -> None:
    line, start = match.string, match.end()
    try:
        if number := read_number(line, start):
            value, end = number
            if running := running_mean(series, line, start, value, end):
                reading.running_means += (running,)
                return
            if match["gap"] and (another := _ANOTHER_NUMBER.match(line, end)):
                series = series._replace(notation=min(series.notation, ROW))
                # A whole number after a fraction is a count of something else.
                if another["fraction"] or another[0].endswith("nan") or "." not in value:
                    why = Unreadable("is several numbers; print one, or the name before each")
                    reading.refuse(
                        series.name, " ".join(line[start : another.end()].split()), why, series.notation
                    )
                    return
            reading.add(series, value, in_percent=line.startswith(("%", " %"), end))
        # With a colon or spaces it is more likely prose, or source code in a warning.
        elif match[0].endswith(f"{match['name']}="):
            raise Unreadable("is not a number; text needs a metricsFormat", is_number=False)
        elif ENDS_LINE.match(line, match.end("separator")):
            reading.wrapped = series
    except Unreadable as error:
        word = _WORD.match(line, start)
        reading.refuse(series.name, word[0] if word else "", error, series.notation)


def _outermost(line: str, matches: list[re.Match[str]]) -> list[re.Match[str]]:
    """In `{"loss": 2, "best": {"loss": 1}}`, the inner one is another metric."""
    if len(matches) < 2 or "{" not in line:
        return matches
    depths, depth, position = [], 0, 0
    least: dict[str, int] = {}
    for match in matches:
        depth += line.count("{", position, match.start()) - line.count("}", position, match.start())
        position = match.start()
        depths.append(depth)
        least[match["name"]] = min(depth, least.get(match["name"], depth))
    return [match for match, depth in zip(matches, depths, strict=True) if depth == least[match["name"]]]
