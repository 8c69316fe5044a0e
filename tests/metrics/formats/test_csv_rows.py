import pytest

from tests.metrics.reader import Reader, append, collector, curve, read_output
from tunery.metrics.formats.lines import LineParser

CSV_FILE = collector("File", fileSystemPath={"format": "CSV"})


@pytest.mark.parametrize(
    "text",
    [
        "epoch,step,train_loss,loss\n0,9,0.7,\n0,9,,0.5\n1,19,0.6,\n1,19,,0.25\n",
        "      epoch,       loss,   lr\n          0,        0.5,  0.1\n          1,       0.25,  0.1\n",
        '\ufeff"Epoch","note","loss"\r\n"0","a, b","0.5"\r\n"1","","0.25"\r\n',
        "epoch;loss\n0;0,5\n1;0,25\n",
        "epoch\tloss\n0\t0.5\n\n1\t0.25",
        "My run\n# lr,0.1\nepoch,loss,\n0,0.5,\n,,\n1,0.25\n2,NA\n",
        "epoch,loss\n0,0.5\nacc,loss,epoch\n0.9,0.25,1\nepoch,acc\n2,0.9\n",
        ",epoch,loss\n0,0.0,0.5\n1,1.0,0.25\n",
    ],
)
def test_a_column_is_read_however_the_file_is_written(text):
    points, issues = read_output(text, spec=CSV_FILE)
    assert (curve(points), issues.skipped_lines) == ([(0, 0.5), (1, 0.25)], 0)


@pytest.mark.parametrize(
    ("text", "why"),
    [
        ("epoch,loss,acc\n0,0.5\n", "has 2 cells under a header of 3"),
        ("epoch,loss\n0,0,5\n", "has 3 cells under a header of 2"),
        ("loss,loss\n1,2\n", "several columns"),
        ("epoch;loss\n0;1,234\n", "comma"),
    ],
)
def test_a_row_that_can_be_read_in_two_ways_is_skipped_with_the_reason(text, why):
    points, issues = read_output(text, spec=CSV_FILE)
    assert (points, issues.unreadable) == ([], ("loss",))
    assert why in issues.first_skip


def test_a_split_column_names_the_series():
    text = "epoch,split,loss\n0,train,1\n0,val,2\n"
    assert read_output(text, spec=CSV_FILE)[1].series == (("loss", ("[train] loss", "[val] loss")),)
    assert curve(read_output(text, "[val] loss", spec=CSV_FILE)[0], "[val] loss") == [(0, 2)]


def test_the_names_seen_are_the_titles():
    assert LineParser(CSV_FILE, ["loss"]).names_in(b"epoch, val_loss\n0,0.5\n") == ["epoch", "val_loss"]


@pytest.mark.parametrize("restarting", [False, True])
async def test_a_file_is_read_as_it_grows_and_when_it_gains_a_column(tmp_path, restarting):
    path = tmp_path / "metrics.csv"
    reader = Reader(CSV_FILE, ["loss", "acc"], path=path, restarting=restarting)
    append(path, "epoch,loss\n0,0.5\n1,0.")
    assert await reader.read() == ["0.5"]
    append(path, "4\n")
    assert await reader.read() == ["0.5", "0.4"]
    path.write_text("")
    assert await reader.read() == ["0.5", "0.4"]
    append(path, "acc,epoch,loss\n,0,0.5\n,1,0.4\n0.9,1,\n")
    assert await reader.read(final=True) == ["0.5", "0.4", "0.9"]
    assert not reader.issues.gap
