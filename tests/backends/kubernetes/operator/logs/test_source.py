"""Following a log, against a kubelet that misbehaves on demand."""

import asyncio
import zlib
from dataclasses import replace
from datetime import timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.waiting import eventually
from tunery.backends.kubernetes.api.tasks import Background
from tunery.backends.kubernetes.operator.logs.lines import Place, ResumeFilter, Splitter
from tunery.backends.kubernetes.operator.logs.points import Backlog
from tunery.backends.kubernetes.operator.logs.source import ContainerRun, End, LogSource, Timing
from tunery.errors import NotFound, TemporaryError
from tunery.metrics.formats.lines import LineParser
from tunery.spec.model.collector import MetricsCollectorSpec
from tunery.timestamps import format_time, now, parse_time

START = now().replace(microsecond=0) - timedelta(hours=1)
TIMING = Timing(pause=0.01, quiet=600)


def stamped(second, text):
    return f"{format_time(START + timedelta(seconds=second))} {text}".encode()


class Kubelet:
    """Serves the newest log file. A followed stream lasts until `hang_up`."""

    def __init__(self):
        self.file = []
        self.error = None
        self.requests = 0
        self._streams = []

    def write(self, second, text):
        self.file.append(stamped(second, text))
        for stream in self._streams:
            stream.put_nowait(self.file[-1])

    def report(self, *seconds):
        for second in seconds:
            self.write(second, f"loss={second}\n")

    def hang_up(self, last_words=b""):
        for stream in self._streams:
            stream.put_nowait(last_words)
            stream.put_nowait(None)
        self._streams = []

    async def log(self, _namespace, _pod, query):
        self.requests += 1
        if self.error:
            raise self.error
        since = parse_time(query["sinceTime"]) if query["sinceTime"] else START
        kept = [line for line in self.file if parse_time(line.split()[0].decode()) >= since]
        stream = asyncio.Queue()
        for line in kept:
            stream.put_nowait(line)
        if query["follow"]:
            self._streams.append(stream)
        else:
            stream.put_nowait(None)
        while (chunk := await stream.get()) is not None:
            yield chunk


class Follower:
    def __init__(self, kubelet, background):
        self._kubelet, self._background = kubelet, background
        self.cursor, self.values = "", []
        self.source, self.succeeded = None, True
        self.restart()

    def restart(self, timing=TIMING, backlog=None, **options):
        if self.source:
            self.source.close()
        run = ContainerRun("ns", "pod", "main", "containerd://abc", START, **options)
        parser = LineParser(MetricsCollectorSpec(), ["loss"])
        self.source = LogSource(self._kubelet, run, parser, "", self._background, timing, backlog)

    async def read(self, final=False):
        batch = await self.source.read(self.cursor, final=final, succeeded=self.succeeded)
        self.cursor = batch.cursor
        self.values += [int(point.value) for point in batch.points]
        return batch.caught_up

    async def until(self, count):
        async def has_enough():
            await self.read()
            return len(self.values) >= count

        await eventually(has_enough, f"{count} points")

    async def finish(self, how=End.EXITED):
        """The gap, if there is one."""
        self.source.end(how)
        self._kubelet.hang_up()
        while not await self.read(final=True):
            pass
        return self.source.issues(self.cursor).gap


@pytest.fixture
def kubelet():
    return Kubelet()


@pytest.fixture
async def follower(kubelet):
    background = Background()
    yield Follower(kubelet, background)
    await background.aclose()


async def test_a_new_process_goes_on_from_the_stored_line_though_stamps_go_backwards(kubelet, follower):
    kubelet.report(1, 20, 22)
    await follower.until(3)
    follower.source.close()
    kubelet.report(21, 23)
    follower.restart()
    assert await follower.finish() == ""
    assert follower.values == [1, 20, 22, 21, 23]


async def test_a_last_line_without_a_newline_counts_once_it_is_whole(kubelet, follower):
    kubelet.report(1)
    kubelet.write(2, "loss=2")
    await follower.until(1)
    kubelet.hang_up()
    await eventually(lambda: kubelet.requests == 2, "a new stream")
    kubelet.file[-1] += b"5"
    assert await follower.finish() == ""
    assert follower.values == [1, 25]


async def test_lines_that_were_rotated_away_unread_are_a_gap_and_the_rest_is_kept(kubelet, follower):
    kubelet.report(1)
    await follower.until(1)
    kubelet.hang_up()
    kubelet.file.clear()
    kubelet.report(3, 4)
    assert "rotated while nobody was reading it" in await follower.finish()
    assert follower.values == [1, 3, 4]


async def test_a_rotation_after_the_last_line_is_no_gap(kubelet, follower):
    follower.restart(replace(TIMING, quiet=0))
    kubelet.report(1)
    await follower.until(1)
    kubelet.file.clear()
    assert await follower.finish() == ""


async def test_the_next_runs_log_is_not_taken_for_this_ones(kubelet, follower):
    follower.restart(replace(TIMING, status_lag=600), may_restart=True)
    kubelet.report(1)
    await follower.until(1)
    kubelet.hang_up()
    kubelet.file.clear()
    kubelet.report(30)
    requests = kubelet.requests
    await eventually(lambda: kubelet.requests > requests, "a new stream")
    assert (await follower.finish(End.GONE), follower.values) == ("", [1])


async def test_a_log_first_read_late_may_lack_its_beginning(kubelet, follower):
    kubelet.report(600)
    assert "may have been rotated before it was first read" in await follower.finish()


async def test_the_kubelets_complaint_is_not_taken_for_output(kubelet, follower):
    kubelet.report(1)
    await follower.until(1)
    kubelet.hang_up(b"failed to create fsnotify watcher: loss=9")
    kubelet.report(2)
    assert await follower.finish() == ""
    assert follower.values == [1, 2]


async def test_a_deleted_pod_that_was_followed_to_its_end_keeps_its_points_and_last_lines(kubelet, follower):
    kubelet.report(1, 2)
    await follower.until(2)
    kubelet.error = NotFound("no such pod")
    assert await follower.finish() == ""
    assert await follower.source.last_output() == "loss=1\nloss=2"


async def test_a_log_that_is_gone_unread_is_a_gap(kubelet, follower):
    kubelet.error = NotFound("no such pod")
    follower.restart()
    assert "was gone before it had been read" in await follower.finish()


async def test_a_trial_waits_with_the_cause_while_its_log_cannot_be_read(kubelet, follower):
    follower.restart(replace(TIMING, complain=0))
    kubelet.report(1)
    kubelet.error = TemporaryError("no route to the node")
    with pytest.raises(TemporaryError, match="cannot read the log of pod pod: no route to the node"):
        await follower.finish()
    kubelet.error = None
    await eventually(lambda: not follower.source.read_error, "the log to be read")
    assert (await follower.finish(), follower.values) == ("", [1])


async def test_points_that_wait_are_bounded_and_none_is_lost_or_doubled(kubelet, follower):
    follower.restart(backlog=Backlog(batches=3, points_per_batch=2))
    kubelet.report(*range(40))
    assert await follower.finish() == ""
    assert follower.values == list(range(40))
    assert kubelet.requests > 1


@given(st.lists(st.tuples(st.integers(0, 3), st.sampled_from(["a", "b", ""])), min_size=1), st.data())
def test_any_line_is_found_again_under_any_chunking(lines, data):
    log = b"".join(stamped(second, f"{text}\n") for second, text in lines)
    whole = Splitter().feed(log)
    stored = data.draw(st.integers(0, len(whole) - 1))
    place = whole[stored].place
    cuts = sorted(data.draw(st.sets(st.integers(0, len(log)))))
    splitter, seeker = Splitter(), ResumeFilter(place)
    chunks = (log[start:end] for start, end in zip([0, *cuts], [*cuts, None], strict=True))
    assert [line for chunk in chunks for line in seeker.after(splitter.feed(chunk))] == whole[stored + 1 :]
    assert not seeker.missed


async def test_a_last_line_without_a_newline_is_skipped_unless_the_program_succeeded(kubelet, follower):
    follower.succeeded = False
    kubelet.report(1)
    kubelet.write(2, "loss=2")
    await follower.finish()
    assert (follower.values, follower.source.issues(follower.cursor).skipped_lines) == ([1], 1)


def test_a_bar_is_passed_on_before_its_newline_and_a_place_of_the_first_release_is_found_in_it():
    splitter = Splitter()
    parts = (
        splitter.feed(stamped(1, "a\rb\rc")) + splitter.feed(b"\r") + splitter.feed(b"\n" + stamped(2, "d\n"))
    )
    assert [part.text for part in parts] == [b"a\rb\r", b"c\r\n", b"d\n"]
    place = Place(parts[0].stamp, 0, zlib.crc32(b"a\rb\rc\r"))
    assert ResumeFilter(place).after(parts) == parts[2:]


def test_the_rest_of_a_line_that_began_before_the_read_is_no_complaint():
    splitter = Splitter()
    assert len(splitter.feed(b"50%|#\r100%|##\n" + stamped(1, "a\n"))) == 1
    assert splitter.finish() == []
