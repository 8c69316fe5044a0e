import json
import shutil
from pathlib import Path

import pytest

from tests.metrics.reader import Reader, append, collector, record
from tunery.metrics.sources import tfevent
from tunery.timestamps import parse_time

EVENTS = Path(__file__).parents[1] / "events"
FILE = "events.out.tfevents.1.host"
WRITERS = ["tensorflow", "pytorch", "tensorboardx"]
TRAIN, TEST = ["0.5", "0.75", "0.9"], ["0.4", "0.6", "0.8"]


def events(folder, *names, **options):
    return Reader(collector("TensorFlowEvent"), names, path=folder, **options)


@pytest.mark.parametrize("writer", WRITERS)
@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("train/accuracy", TRAIN),
        ("test/accuracy", TEST),
        ("tfevent/test/accuracy", TEST),
        ("accuracy", TEST + TRAIN),
        ("val/loss", ["nan", "2.5e-06"]),
        ("train/val/loss", ["nan", "2.5e-06"]),
        ("loss", []),
        ("est/accuracy", []),
    ],
)
async def test_real_writers_files_are_read(writer, name, values):
    reader = events(EVENTS / writer, name)
    assert await reader.read(final=True) == values
    assert reader.issues.skipped_lines == 0
    assert {point.name for point in reader.points} <= {name}


@pytest.mark.parametrize(
    "dtype", ["float16", "bfloat16", "float64", "int8", "int32", "int64", "uint8", "uint64"]
)
async def test_a_tensor_of_any_numeric_type_is_read(dtype):
    assert await events(EVENTS / "tensorflow", dtype).read() == ["3.0" if "float" in dtype else "3"]


@pytest.mark.parametrize("writer", WRITERS)
async def test_a_summary_that_is_no_number_is_skipped_and_not_offered(writer):
    reader = events(EVENTS / writer, "weights")
    assert await reader.read(final=True) == []
    assert reader.issues.first_skip == "the summary `weights` is not a single number"
    names = await reader.source.names_seen()
    assert names[:3] == ["test/accuracy", "train/accuracy", "train/val/loss"]
    assert not [name for name in names if "weights" in name or "notes" in name]


@pytest.mark.parametrize("restarting", [False, True])
async def test_a_half_written_record_waits(tmp_path, restarting):
    reader = events(tmp_path / "late", "accuracy", restarting=restarting)
    await reader.read()
    assert "no event file" in reader.issues.note
    (tmp_path / "late").mkdir()
    data = (EVENTS / "pytorch" / "test" / FILE).read_bytes()
    for start in range(0, len(data), 5):
        append(tmp_path / "late" / FILE, data[start : start + 5])
        await reader.read()
    assert await reader.read(final=True) == TEST
    assert reader.issues.skipped_lines == 0


async def test_a_record_that_is_never_finished_is_counted_once(tmp_path):
    append(tmp_path / FILE, record("a", 1) + record("a", 2)[:-1])
    reader = events(tmp_path, "a", restarting=True)
    await reader.read(final=True, succeeded=False)
    assert await reader.read(final=True, succeeded=False) == ["1.0"]
    assert reader.issues.skipped_lines == 1
    assert "close the writer" in reader.issues.first_skip
    assert reader.issues.unreadable == ()


async def test_a_program_that_succeeded_has_lost_what_its_writer_did_not_finish(tmp_path):
    append(tmp_path / FILE, record("a", 1) + record("a", 2)[:-1])
    source = events(tmp_path, "a").source
    issues = source.issues((await source.read("", final=True, succeeded=True)).cursor)
    assert issues.unreadable == issues.ends_unreadable == ("a",)


async def test_damage_puts_the_metrics_of_its_folder_in_doubt_and_their_ends_until_they_are_read_again(
    tmp_path,
):
    damaged = record("a", 2)[:-1] + b"?"
    for folder, data in (
        ("train", record("a", 1) + record("b", 1) + damaged + record("a", 3)),
        ("val", record("c", 1)),
    ):
        (tmp_path / folder).mkdir()
        append(tmp_path / folder / FILE, data)
    reader = events(tmp_path, "a", "b", "c", restarting=True)
    await reader.read()
    assert (reader.issues.unreadable, reader.issues.ends_unreadable) == (("a", "b"), ("b",))


async def test_a_file_that_cannot_be_opened_is_a_gap(tmp_path):
    append(tmp_path / FILE, record("a", 1))
    (tmp_path / "events.out.tfevents.2").symlink_to("events.out.tfevents.2")
    reader = events(tmp_path, "a")
    assert await reader.read(final=True) == ["1.0"]
    assert ("tfevents.2" in reader.issues.gap, reader.issues.gap_is_past) == (True, False)


@pytest.mark.parametrize("writer", WRITERS)
async def test_a_point_has_its_events_step(writer):
    reader = events(EVENTS / writer, "test/accuracy")
    await reader.read()
    assert [point.step for point in reader.points] == [0, 1, 2]


@pytest.mark.parametrize(
    ("name", "series", "full_names"),
    [
        ("acc", [("0101/train", "acc"), ("0101/validation", "acc")], ["train/acc", "validation/acc"]),
        ("acc", [("a/val", "acc"), ("b/val", "acc")], ["a/val/acc", "b/val/acc"]),
        ("acc", [(".", "acc"), ("val", "acc")], ["tfevent/acc", "val/acc"]),
        ("val/acc", [(".", "val/acc"), ("val", "acc")], [".//val/acc", "acc"]),
    ],
)
async def test_a_name_with_two_series_is_ambiguous_and_each_full_name_reads_one(
    tmp_path, name, series, full_names
):
    for value, (folder, tag) in enumerate(series):
        (tmp_path / folder).mkdir(parents=True, exist_ok=True)
        append(tmp_path / folder / FILE, record(tag, value))
    reader = events(tmp_path, name, restarting=True)
    await reader.read(final=True)
    assert reader.issues.series == ((name, tuple(full_names)),)
    for value, full_name in enumerate(full_names):
        reader = events(tmp_path, full_name)
        assert (await reader.read(final=True), reader.issues.series) == ([f"{value}.0"], ())


async def test_a_cursor_of_the_first_release_goes_on(tmp_path):
    append(tmp_path / FILE, record("a", 1))
    reader = events(tmp_path, "a", restarting=True)
    await reader.read()
    kept = ("skipped", "first_skip", "gap", "step", "offsets", "matched", "stand_ins")
    reader.cursor = json.dumps({name: json.loads(reader.cursor)[name] for name in kept})
    append(tmp_path / FILE, record("a", 2))
    assert await reader.read(final=True) == ["1.0", "2.0"]


@pytest.mark.parametrize("position", [0, 9, -6], ids=["length", "length's checksum", "value"])
async def test_damage_costs_only_its_own_record(tmp_path, position):
    damaged = bytearray(record("a", 2))
    damaged[position] ^= 0x10
    append(tmp_path / FILE, record("a", 1) + damaged + record("a", 3))
    reader = events(tmp_path, "a")
    assert await reader.read() == ["1.0", "3.0"]
    assert reader.issues.skipped_lines == 1


async def test_a_point_has_its_events_time_if_that_is_a_time(tmp_path):
    append(tmp_path / FILE, record("a", 1, 10.25) + record("a", 2, float("inf")))
    reader = events(tmp_path, "a")
    await reader.read()
    assert reader.points[0].time == "1970-01-01T00:00:10.25Z"
    assert parse_time(reader.points[1].time).year > 2020


async def test_a_file_that_is_replaced_is_read_from_its_start(tmp_path):
    reader = events(tmp_path, "accuracy", restarting=True)
    for split in ("test", "train"):
        shutil.copy(EVENTS / "pytorch" / split / FILE, tmp_path)
        await reader.read()
    assert await reader.read() == TEST + TRAIN


@pytest.mark.parametrize(
    ("tags", "values"),
    [(["acc_1"], ["0.0"]), (["acc_1", "acc"], ["1.0"]), (["acc_1", "acc_2"], [])],
    ids=["one longer tag", "the exact tag too", "two longer tags"],
)
async def test_a_name_stands_for_a_longer_tag_only_if_nothing_else_can_be_meant(tmp_path, tags, values):
    (tmp_path / "test").mkdir()
    reader = events(tmp_path, "test/acc", restarting=True)
    for index, tag in enumerate(tags):
        append(tmp_path / "test" / FILE, record(tag, index))
        await reader.read()
    await reader.read(final=True)
    assert await reader.read(final=True) == values


async def test_a_long_file_comes_in_bounded_batches(tmp_path):
    append(tmp_path / FILE, record("a", 1) * 4500)
    reader = events(tmp_path, "a", restarting=True)
    assert len((await reader.source.read("", final=True)).points) <= 2000
    assert len(await reader.read()) == 4500


async def test_the_cursor_stays_within_its_limit_and_files_past_it_are_reported(tmp_path):
    for index in range(tfevent.MAX_FILES + 5):
        append(tmp_path / f"events.out.tfevents.{index}", record("a", 1))
    reader = events(tmp_path, "a")
    assert len(await reader.read()) == tfevent.MAX_FILES
    assert "more than 1,500 event files" in reader.issues.gap
    assert reader.issues.series == ()
