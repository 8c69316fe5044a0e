from datetime import UTC, datetime, timedelta

from hypothesis import given
from hypothesis import strategies as st

from tests.metrics.reader import collector
from tunery.metrics.formats.lines import LineParser
from tunery.timestamps import format_time, parse_time

NOON = datetime(2030, 1, 1, 12, tzinfo=UTC)


def test_a_line_that_begins_with_a_time_keeps_it():
    lines = b"2029-01-01T01:00:00.25+01:00 loss=1\n[2028-01-01 00:00:00+0000] loss=2\n"
    lines += b"2029-13-01T00:00:00Z acc=3\n"
    times = [point.time for point in LineParser(collector(), ["loss", "acc"]).parse(lines, NOON)]
    assert times == ["2029-01-01T00:00:00.25Z", "2028-01-01T00:00:00Z", "2030-01-01T12:00:00.000001Z"]


def test_one_metrics_lack_of_times_leaves_anothers_alone():
    points = LineParser(collector(), ["loss", "acc"]).parse(b"loss=1\n2029-01-01T00:00:00Z acc=2\n", NOON)
    assert points[1].time == "2029-01-01T00:00:00Z"


@given(st.lists(st.tuples(st.booleans(), st.integers(-5, 5)), min_size=1), st.integers(-9999, 9999))
def test_the_order_of_lines_holds_when_only_some_carry_a_time(lines, skew):
    state, times = "", []
    for index, (stamped, jitter) in enumerate(lines):
        parser = LineParser(collector(), ["loss"])
        parser.restore(state)
        own = format_time(NOON + timedelta(seconds=skew + index)) if stamped else ""
        (point,) = parser.parse(f"{own} loss={index}".encode(), NOON + timedelta(seconds=index + jitter))
        state = parser.state()
        times.append(parse_time(point.time))
    assert times == sorted(times)


def test_the_state_stays_small_however_many_metrics_there_are():
    names = ["😀" * 255, *(f"metric{index}" for index in range(399))]
    parser = LineParser(collector(), names)
    output = f"{names[0]}={'😀' * 99}\n" + " ".join(f"{name}=1" for name in names)
    assert len(parser.parse(output.encode(), NOON)) == 400
    assert len(parser.state().encode()) < 20_000
