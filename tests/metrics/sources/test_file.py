import logging
import logging.handlers
import os
import shutil

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.metrics.reader import JSON_FILE, Reader, append, collector
from tunery.metrics.formats.prefilter import MAX_LINE_BYTES


@pytest.fixture
def path(tmp_path):
    return tmp_path / "metrics.log"


@pytest.fixture(params=["in one process", "restarting"])
def reader(request, path):
    return Reader(collector("File"), ["loss"], path=path, restarting=request.param == "restarting")


def lines(*values):
    return "".join(f"loss={value}\n" for value in values)


def numbers(start, stop):
    return [str(number) for number in range(start, stop)]


async def test_a_file_may_appear_late(reader, path):
    assert await reader.read() == []
    assert reader.issues.note == f"the trial never wrote {path}"
    append(path, lines(1))
    assert await reader.read() == ["1"]


async def test_a_last_line_without_a_newline_waits_for_the_end(reader, path):
    append(path, "loss=1\nloss=0.")
    assert await reader.read() == ["1"]
    append(path, "25")
    assert await reader.read(final=True) == ["1", "0.25"]
    assert await reader.read(final=True) == ["1", "0.25"]


OUTPUT = (
    "loss=1.e-05\r\n\x1b[1mточность=0.9\x1b[0m\r 1/2 loss=0.25]\r 2/2 loss=1,234.5]\nloss=1,5\n".encode()
    + b"\xff\nloss=\xff\n{'loss': '12'}\nval_loss=3 loss=nan"
)


@settings(max_examples=40)
@given(cuts=st.sets(st.integers(0, len(OUTPUT))), restarting=st.booleans())
async def test_chunk_boundaries_change_nothing(tmp_path_factory, cuts, restarting):
    path = tmp_path_factory.mktemp("chunks") / "log"
    reader = Reader(collector(), ["loss", "точность"], path=path, restarting=restarting)
    for start, end in zip([0, *sorted(cuts)], [*sorted(cuts), None], strict=True):
        append(path, OUTPUT[start:end])
        await reader.read()
    assert await reader.read(final=True) == ["1e-05", "0.9", "1234.5", "12", "nan"]
    assert reader.issues.skipped_lines == 2


async def test_a_line_of_megabytes_is_counted_once_however_it_arrives(reader, path):
    append(path, lines(1))
    for _ in range(5):
        append(path, b"x" * (MAX_LINE_BYTES // 2))
        await reader.read()
    append(path, " loss=2\n" + "y" * 500_000 + " " + lines(3))
    assert await reader.read() == ["1", "3"]
    assert (reader.issues.skipped_lines, reader.issues.first_skip) == (1, "a line is longer than 1 MiB")


async def test_a_batch_is_bounded(reader, path):
    append(path, lines(*range(30_000)))
    batch = await reader.source.read("", final=True)
    assert not batch.caught_up
    assert 0 < len(batch.points) < 20_000


async def test_a_renamed_files_unread_tail_comes_before_the_new_file(reader, path):
    append(path, lines(1))
    await reader.read()
    append(path, "loss=2\nloss=3")
    path.rename(path.with_name("old"))
    append(path, lines(4))
    assert await reader.read() == ["1", "2", "3", "4"]
    assert reader.issues.gap == ""


async def test_a_renamed_file_is_followed_until_the_new_one_is_begun(reader, path):
    append(path, lines(1))
    await reader.read()
    old = path.rename(f"{path}.1")
    path.touch()
    await reader.read()
    append(old, lines(2))
    assert await reader.read() == ["1", "2"]
    append(path, lines(3))
    assert await reader.read() == ["1", "2", "3"]


async def test_a_new_file_with_the_same_lines_is_not_taken_for_the_old(reader, path):
    append(path, lines(1))
    await reader.read()
    path.rename(f"{path}.1")
    append(path, lines(1))
    assert await reader.read() == ["1", "1"]


@pytest.mark.parametrize("polls", [[], [3], [0, 17, 18, 40], range(50)])
async def test_pythons_rotating_handler_loses_and_doubles_nothing(reader, path, polls):
    handler = logging.handlers.RotatingFileHandler(path, maxBytes=30, backupCount=99)
    for number in range(50):
        handler.emit(logging.makeLogRecord({"msg": f"loss={number}"}))
        if number in polls:
            await reader.read()
    handler.close()
    assert await reader.read(final=True) == numbers(0, 50)
    assert reader.issues.gap == ""


@pytest.mark.parametrize("suffix", [".1", ".old"])
async def test_copytruncate_loses_nothing_even_in_the_middle_of_a_line(reader, path, suffix):
    append(path, lines(1))
    await reader.read()
    append(path, "loss=2\nloss=0.")
    shutil.copy(path, f"{path}{suffix}")
    os.truncate(path, 0)
    assert await reader.read() == ["1", "2"]
    append(path, "25\nloss=4\n")
    assert await reader.read() == ["1", "2", "0.25", "4"]


async def test_a_copy_that_is_shorter_than_what_was_read_is_not_read_again(reader, path):
    append(path, lines(1))
    await reader.read()
    copy = path.read_bytes()
    append(path, lines(2))
    await reader.read()
    backup = path.with_name("metrics.log.1")
    backup.write_bytes(copy)
    os.utime(backup, (2**32, 2**32))
    path.write_text(lines(3))
    assert await reader.read() == ["1", "2", "3"]


async def test_the_hole_that_truncation_leaves_under_a_writer_is_passed_over(reader, path):
    with path.open("wb", buffering=0) as writer:
        writer.write(b"loss=1\n" + b"text\n" * 400_000)
        await reader.read()
        os.truncate(path, 0)
        writer.write(b"loss=2\n")
    assert await reader.read() == ["2"]


@pytest.mark.parametrize("again", [["5"], ["5", "6"], ["5", "6", "7"]], ids=["shorter", "as long", "longer"])
@pytest.mark.parametrize("deleted", [False, True], ids=["in place", "deleted first"])
async def test_of_a_rewritten_file_only_the_new_content_counts(reader, path, again, deleted):
    append(path, lines(1, 2))
    await reader.read()
    if deleted:
        path.unlink()
    path.write_text(lines(*again))
    assert await reader.read() == again


@pytest.mark.parametrize("replaced", [False, True], ids=["in place", "replaced"])
@pytest.mark.parametrize("polls", range(8))
async def test_a_file_written_anew_each_epoch_gives_the_same_whenever_it_is_polled(
    reader, path, polls, replaced
):
    for epoch, loss in enumerate(["0.9", "0.1", "0.8", "0.7"]):
        written = path.with_name("new") if replaced else path
        written.write_text(lines(loss))
        written.replace(path)
        if polls >> epoch & 1:
            await reader.read()
    assert (await reader.read(final=True), reader.issues.gap) == (["0.7"], "")


async def test_a_rotation_whose_copy_is_compressed_is_no_rewrite(reader, path):
    append(path, lines(1))
    await reader.read()
    path.with_name("metrics.log.1.gz").touch()
    path.write_text(lines(2))
    assert await reader.read() == ["1", "2"]


async def test_a_history_that_is_saved_again_and_again_is_read_once(reader, path):
    for epochs in range(1, 5):
        history = lines(*range(epochs * 200))
        if epochs % 2:
            path.with_name("new").write_text(history)
            path.with_name("new").replace(path)
        else:
            for size in (0, 100, 1100, len(history)):
                path.write_text(history[:size])
                await reader.read()
        assert await reader.read() == numbers(0, epochs * 200)


async def test_a_deleted_file_is_read_to_its_end(path):
    reader = Reader(collector("File"), ["loss"], path=path)
    append(path, lines(1))
    await reader.read()
    append(path, lines(2))
    path.unlink()
    assert await reader.read() == ["1", "2"]
    assert reader.issues.gap == ""


@pytest.mark.parametrize("replaced", [True, False])
async def test_a_file_that_vanished_while_nobody_followed_it_is_reported_unless_rewritten(path, replaced):
    reader = Reader(collector("File"), ["loss"], path=path, restarting=True)
    append(path, lines(1))
    await reader.read()
    path.with_name("new").write_text(lines(3))
    path.with_name("new").replace(path) if replaced else path.unlink()
    assert await reader.read(final=True) == (["3"] if replaced else ["1"])
    assert (str(path) in reader.issues.gap) != replaced


async def test_other_files_in_the_folder_are_left_alone(reader, path):
    for name in ("metrics.1.log", "metrics.log.bak", "metrics.log.1.gz", "other.log.1"):
        append(path.with_name(name), lines(9))
    append(path, lines(1))
    assert await reader.read(final=True) == ["1"]


@pytest.mark.parametrize("make", [os.mkdir, os.mkfifo])
async def test_a_path_that_is_no_file_ends_with_the_cause(reader, path, make):
    make(path)
    assert await reader.read(final=True) == []
    assert reader.issues.note == f"cannot read {path}: not a regular file"
    assert await reader.source.names_seen() == []


async def test_names_are_seen_at_both_ends_of_a_long_file(reader, path):
    append(path, "first=1\n" + "text\n" * 200_000 + "last=1")
    assert await reader.source.names_seen() == ["last", "first"]


async def test_the_hint_fits_the_format(path):
    reader = Reader(JSON_FILE, ["loss"], path=path)
    append(path, lines(1))
    await reader.read()
    assert reader.issues.note == 'write lines such as `{"loss": 0.93}`'


async def test_a_colour_code_inside_a_windows_line_ending_does_not_make_a_redraw(reader, path):
    for piece in ["loss=1\r", "\x1b[", "K", "\nloss=1\r\x1b[K", "\n"]:
        append(path, piece)
        await reader.read()
    assert await reader.read() == ["1", "1"]


async def test_output_is_read_once_it_grows_or_ends_and_no_file_beside_it_is(tmp_path):
    output = tmp_path / "output.log"
    (tmp_path / "output.log.1").write_text(lines(9))
    output.touch()
    reader = Reader(collector(), ["loss"], path=output)

    assert await reader.read() == await reader.read() == []
    append(output, "loss=1\nloss=2")
    assert await reader.read() == await reader.read() == ["1"]
    assert await reader.read(final=True) == ["1", "2"]
