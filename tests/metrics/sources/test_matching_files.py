import pytest

from tests.metrics.reader import Reader, append, collector


@pytest.fixture(params=[False, True], ids=["running", "restarting"])
def reading(request, tmp_path):
    """The folder's own name has characters that are special in a pattern."""
    folder = tmp_path / "a[1]*"

    def write(name, text):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        append(folder / name, text)
        return folder / name

    def reading(pattern):
        spec = collector("File", fileSystemPath={"path": f"logs/{pattern}", "format": "CSV"})
        return Reader(spec, ["loss", "acc"], path=folder / pattern, restarting=request.param), write

    return reading


async def test_numbered_files_continue_one_curve(reading):
    reader, write = reading("*/m.csv")
    assert await reader.read() == []
    assert "never wrote" in reader.issues.note
    write("version_10/m.csv", "loss\n2\n")
    first = write("version_9/m.csv", "loss\n1\n")
    (first.parents[1] / "latest").symlink_to("version_10")
    write("version_9/other.csv", "loss\n7\n")
    assert await reader.read() == ["1", "2"]
    write("version_10/m.csv", "3\n4")
    assert await reader.read() == ["1", "2", "3"]
    assert await reader.read(final=True) == ["1", "2", "3", "4"]
    assert not reader.issues.series


async def test_a_file_that_is_written_anew_leaves_the_others_points(reading):
    reader, write = reading("**/*.csv")
    write("a/b/acc.csv", "acc\n0.9\n")
    rewritten = write("loss.csv", "loss\n1\n")
    assert await reader.read() == ["0.9", "1"]
    rewritten.write_text("epoch,loss\n0,1\n1,2\n")
    assert await reader.read(final=True) == ["0.9", "1", "2"]
    assert await reader.source.names_seen() == ["acc", "epoch", "loss"]
    assert not reader.issues.series


async def test_a_metric_in_two_unlike_files_is_ambiguous(reading):
    reader, write = reading("*.csv")
    write("train.csv", "loss\n1\n")
    write("val.csv", "loss\n2\n")
    await reader.read(final=True)
    assert reader.issues.series == (("loss", ("train.csv", "val.csv")),)


async def test_more_files_than_a_cursor_holds_count_as_lost_points(reading):
    reader, write = reading("*.csv")
    for number in range(70):
        write(f"{number}.csv", f"{'x' * 300},loss\n0,1\n")
    await reader.read(final=True)
    assert "matches too many files" in reader.issues.gap


@pytest.mark.parametrize(
    ("path", "pushes"),
    [({}, False), ({"format": "CSV"}, True), ({"path": "/a/*.log"}, True), ({"path": "a/b.log"}, True)],
)
def test_reports_stay_out_of_a_file_that_is_the_programs_own(path, pushes):
    assert collector("File", fileSystemPath=path).trial_may_push is pushes


async def test_an_ended_attempts_files_are_not_read_again_when_the_next_writes_one_anew(reading):
    reader, write = reading("*/m.csv")
    write("version_0/m.csv", "loss\n1\n2\n")
    cursor = ""
    source = reader.source
    while not (batch := await source.read(cursor, final=True)).caught_up:
        cursor = batch.cursor
    later = write("version_1/m.csv", "loss\n3\n")
    batch = await source.read(batch.cursor, final=False)
    later.write_text("acc,loss\n,3\n0.5,\n")

    batch = await source.read(batch.cursor, final=True)
    assert batch.replaces
    assert [point.value for point in (await source.read(batch.cursor, final=True)).points] == ["3", "0.5"]
