"""One curve gives the same points however it is written, cut into chunks and read."""

import json
from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.metrics.reader import JSON_FILE, Reader, append, collector, curve, record
from tests.support.curves import objective
from tunery.backends.kubernetes.operator.logs.lines import ResumeFilter, Splitter
from tunery.backends.kubernetes.operator.logs.points import Backlog, LogPoints
from tunery.metrics.formats.lines import LineParser
from tunery.results.trial_result import score_trial
from tunery.timestamps import format_time
from tunery_algorithms.stopping.rules import Rule, why_stop


def plain(epoch, value, _before):
    return f"epoch={epoch} loss={value}\n"


def windows(epoch, value, _before):
    return f"Epoch {epoch}/9, loss: {value}\r\n"


def _bar(label, done, value):
    postfix = "" if value is None else f", loss={value}"
    return f"\r{label}: {done * 50:3}%|█████     | {done}/2 [00:01<00:01, 9.0it/s{postfix}]"


def tqdm(epoch, value, _before):
    redraws = [(0, None), (0, 0.001), (1, 0.002), (2, value), (2, value)]
    return "".join(_bar(f"Epoch {epoch}", *each) for each in redraws) + "\n"


def tqdm_and_summary(epoch, value, before):
    return tqdm(epoch, 0.003, before) + plain(epoch, value, before)


def lightning(epoch, value, before):
    training = "".join(_bar(f"Epoch {epoch}", done, before) for done in range(3))
    validation = "".join(f"\n{_bar('Validation DataLoader 0', done, None)}\x1b[A" for done in range(3))
    return f"{training}{validation}\n\r    \x1b[A{_bar(f'Epoch {epoch}', 2, value) * 2}"


def keras_2(epoch, value, _before):
    redraws = ["1/2 [=>..] - ETA: 1s - loss: 0.001", f"2/2 [====] - 0s 1ms/step - loss: {value}"]
    return f"Epoch {epoch}/9\n" + "".join("\b" * 9 + "\r" + each for each in redraws) + "\n"


def keras_3(epoch, value, _before):
    line = "\b\b\r\x1b[1m{}/2\x1b[0m \x1b[32m━━━━\x1b[0m \x1b[1m{}s\x1b[0m 1ms/step - loss: {}".format
    return f"Epoch {epoch}/9\n{line(1, 1, 0.001)}{line(2, 0, 0.002)}\nsaving\n{line(2, 2, value)}\n"


def json_lines(epoch, value, _before):
    return json.dumps({"epoch": epoch, "loss": value}) + "\n"


def reports(epoch, value, _before):
    return f"loss=None\ntunery-report {json.dumps({'step': epoch, 'loss': value})}\n"


@st.composite
def curves(draw):
    """Values repeat, and steps start again, as over folds."""
    folds = draw(
        st.lists(
            st.lists(st.sampled_from([0.25, 0.5, 3e-05]), min_size=1, max_size=4), min_size=1, max_size=3
        )
    )
    return [each for fold in folds for each in enumerate(fold, 1)]


def written(write, points):
    befores = [None, *(value for _, value in points)]
    return "".join(write(*point, before) for point, before in zip(points, befores, strict=False)).encode()


def spec_of(write):
    return JSON_FILE if write is json_lines else collector()


def cuts_in(data, size):
    return [*sorted(data.draw(st.sets(st.integers(0, size), max_size=8))), size]


every_way = pytest.mark.parametrize(
    "write", [plain, windows, tqdm, tqdm_and_summary, lightning, keras_2, keras_3, json_lines, reports]
)


@every_way
@settings(max_examples=20)
@given(points=curves(), data=st.data())
async def test_from_a_file(tmp_path_factory, write, points, data):
    path, output = tmp_path_factory.mktemp("curve") / "log", written(write, points)
    reader, start = Reader(spec_of(write), ["loss"], path=path, restarting=True), 0
    for end in cuts_in(data, len(output)):
        append(path, output[start:end])
        await reader.read()
        start = end
    await reader.read(final=True)
    assert curve(reader.points) == points


def read_log(spec, log, cuts, *, succeeded):
    """At each cut, a new process reads the log from its start, and goes on from the cursor."""
    cursor, points = "", []
    for end in cuts:
        reading = LogPoints(LineParser(spec, ["loss"]), cursor, Backlog())
        splitter, seeker = Splitter(), ResumeFilter(reading.place)
        lines = [line for chunk in (log[: end // 2], log[end // 2 : end]) for line in splitter.feed(chunk)]
        if lines := seeker.after(lines + (splitter.finish() if end == len(log) else [])):
            reading.add(lines)
        if end == len(log):
            reading.end(succeeded=succeeded)
        batch = reading.take(caught_up=True)
        cursor = batch.cursor
        points += batch.points
    return points, LogPoints.issues(cursor)


def as_pod_log(output):
    start, lines = datetime(2030, 1, 1, tzinfo=UTC), output.replace(b"\n", b"\n\0").split(b"\0")
    stamps = (format_time(start + timedelta(milliseconds=index // 2)) for index in range(len(lines)))
    return b"".join(f"{stamp} ".encode() + line for stamp, line in zip(stamps, lines, strict=True) if line)


@every_way
@settings(max_examples=20)
@given(points=curves(), data=st.data())
def test_through_the_pod_log(write, points, data):
    log = as_pod_log(written(write, points))
    found, _ = read_log(spec_of(write), log, [*cuts_in(data, len(log)), len(log)], succeeded=True)
    assert curve(found) == points


async def fate(points):
    """The result's step and value, and at which evaluation a rule stops the trial."""

    async def pages():
        yield [each[:4] for each in points]

    result = (await score_trial(objective(), pages)).result
    losses = [float(each.value) for each in points if each.name == "loss"]
    rules = [Rule("loss", 0.3, "greater", 2, True), Rule("loss", 0.1, "greater", 4, True)]
    cause = why_stop(rules, {"loss": losses}, objective_metric="loss", maximize=False)
    return result.step, float(result.metrics[0].value), result.evaluations, cause


@settings(max_examples=20)
@given(points=curves())
async def test_a_trial_gets_one_score_and_one_stop_however_it_tells_its_curve(tmp_path_factory, points):
    folder, fates = tmp_path_factory.mktemp("curve"), set()
    for write in (plain, tqdm, lightning, keras_2, keras_3, json_lines, reports):
        append(folder / write.__name__, written(write, points))
        reader = Reader(spec_of(write), ["loss"], path=folder / write.__name__)
        await reader.read(final=True)
        log = as_pod_log(written(write, points))
        from_pod, _ = read_log(spec_of(write), log, [len(log)], succeeded=True)
        fates |= {await fate(reader.points), await fate(from_pod)}
    events = (record("loss", value, 1e9 + time, step) for time, (step, value) in enumerate(points))
    append(folder / "events.out.tfevents.1.host", b"".join(events))
    reader = Reader(collector("TensorFlowEvent"), ["loss"], path=folder)
    await reader.read(final=True)
    fates.add(await fate(reader.points))

    [(step, value, evaluations, _)] = fates
    assert ((step, value), evaluations) == (min(points, key=lambda point: point[1]), len(points))


@pytest.mark.parametrize("succeeded", [True, False])
@pytest.mark.parametrize(
    "last",
    ["epoch=2 loss=0", 'tunery-report {"step": 2, "loss": 0}', _bar("Epoch 2", 0, 7) + _bar("Epoch 2", 1, 0)],
)
async def test_what_is_unfinished_counts_only_after_a_success(tmp_path, last, succeeded):
    output = f"epoch=1 loss=0.9\n{last}".encode()
    reader = Reader(collector(), ["loss"], path=tmp_path / "log", restarting=True)
    append(tmp_path / "log", output)
    for _ in range(2):
        await reader.read(final=True, succeeded=succeeded)
    log = as_pod_log(output)
    for points, issues in [
        (reader.points, reader.issues),
        read_log(collector(), log, [len(log)] * 2, succeeded=succeeded),
    ]:
        assert curve(points) == [(1, 0.9), (2, 0)][: 1 + succeeded]
        assert (issues.skipped_lines, issues.unreadable) == (not succeeded, ())
        assert succeeded or "was cut short" in issues.first_skip
