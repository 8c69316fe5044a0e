"""A warm start's CSV file, as people, spreadsheets and other tuners write it."""

import csv
import io
import json
from unittest import mock

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.manifests import with_template
from tunery.errors import InvalidInput
from tunery.spec.files import spreadsheet
from tunery.spec.files.results_csv import with_csv_results
from tunery.spec.files.spreadsheet import Numbers
from tunery.spec.model.parse import parse_experiment
from tunery.spec.model.problems import InvalidDocument

KINDS = ["sgd", "true", "café, au lait", "=1+1", "0.10"]
PARAMETERS = [
    {"name": "lr", "parameterType": "double", "feasibleSpace": {"min": 0, "max": 1}},
    {"name": "units", "parameterType": "int", "feasibleSpace": {"min": 1, "max": 10_000}},
    {"name": "kind", "parameterType": "categorical", "feasibleSpace": {"list": KINDS}},
]
PLAIN = "lr,units,kind,loss\n0.25,1024,sgd,-1.5\n0.001,64,true,2\n"
EXPECTED = [(0.25, 1024, "sgd", -1.5), (0.001, 64, "true", 2)]


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    folder = tmp_path_factory.mktemp("csv")

    def read(content, parameters=PARAMETERS, **spec):
        (folder / "old.csv").write_bytes(content if isinstance(content, bytes) else content.encode())
        text = with_template(
            {"command": ["true"]}, parameters=parameters, warmStart={"csv": "old.csv"}, **spec
        )
        experiment, selection = with_csv_results(parse_experiment(json.loads(text)), folder)
        return experiment.spec.warm_start.results, selection.note

    return read


def values(results):
    return [
        (float(row["lr"]), int(row["units"]), row["kind"], float(row["loss"]))
        for row in (each.parameters | each.metrics for each in results)
    ]


@pytest.mark.parametrize(
    "content",
    [
        PLAIN,
        PLAIN.replace("\n", "\r").rstrip(),
        PLAIN.replace(",", "\t").replace("\n", "\r\n").encode("utf-16"),
        "\ufeffsep=;\nMy runs;;;\n\nLR; Units ;kind;Loss;\n"
        "0,25;1.024;SGD;\u22121,5;\n;;;\n1,00E-03;64;TRUE;2;\n",
        'loss,note,kind,units,lr\n-1.5,"two\nlines",sgd,"1,024",.25\n2,,true,64.0,1e-3\n',
        "state,loss,lr,units,kind\nSucceeded,-1.5,0.25,1024,sgd\nKilled,0,0.5,1,sgd\n"
        "EarlyStopped,2,0.001,64,true",
        ",number,value_loss,params_kind,params_lr,params_units,state\n"
        "0,0,-1.5,sgd,0.25,1024,COMPLETE\n1,1,2.0,True,0.001,64,COMPLETE\n",
        "NUMBER,VALUE,PARAMS_KIND,PARAMS_LR,PARAMS_UNITS\n0,-1.5,sgd,0.25,1024\n1,2.0,True,0.001,64\n",
        PLAIN + PLAIN.partition("\n")[0],
    ],
    ids=[
        "plain",
        "cr",
        "utf-16",
        "german-excel",
        "reordered",
        "exported",
        "optuna",
        "capitals",
        "header-again",
    ],
)
def test_each_spelling_gives_the_same_results(read, content):
    results, note = read(content)
    assert values(results) == EXPECTED
    assert not note or note.endswith("takes 2 from old.csv, and leaves out 1 that got killed")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        (b"PK\x03\x04", "is a workbook or an archive: save it as CSV"),
        ("lr,units,kind,loss\n", "has no results"),
        (PLAIN.replace("units", "unit"), "no column for the parameter units.*did you mean unit"),
        (PLAIN.replace("loss", "value"), "no column for the metric loss"),
        (PLAIN.replace("loss", "loss,lr"), "has 2 columns for the parameter lr"),
        (PLAIN.replace("-1.5", "85%"), "line 2, loss: '85%' is not a number"),
        (PLAIN.replace("0.25", "0,25"), "line 2 has 5 cells under a header of 4"),
        ("lr;units;kind;loss\n1;8;sgd;1,234\n", "line 2, loss: '1,234' may mean 1234 or 1.234"),
        ("lr;units;kind;loss\n1;1.024;sgd;2\n", "line 2, units: '1.024' may mean 1.024 or 1024: leave out"),
        ("lr\tunits\tkind\tloss\n1\t8\tsgd\t2.048\n", "line 2, loss: '2.048' may mean 2.048 or 2048"),
        (PLAIN + '0.5,8,"sgd,1\n0.5,9,sgd,1\n', "line 4 opens a quote that is never closed"),
    ],
)
def test_a_file_that_cannot_be_read_for_certain_is_refused_with_the_cause(read, content, message):
    with pytest.raises(InvalidDocument, match=f"spec.warmStart.csv: old.csv .*{message}"):
        read(content)


def test_a_column_is_not_lent_to_a_parameter_that_differs_only_in_case(read):
    with pytest.raises(InvalidDocument, match="no column for the parameter LR"):
        read(PLAIN, [*PARAMETERS, PARAMETERS[0] | {"name": "LR"}])


def test_rows_without_a_result_are_counted(read):
    results, note = read(PLAIN + "0.5,8,sgd,#DIV/0!\n0.5,9,sgd,\n0.5,9,adam,1\n")
    assert values(results) == EXPECTED
    assert note.endswith("leaves out 2 without a number for loss, 1 with kind outside the search space")


def test_an_inactive_parameters_cell_may_be_empty(read):
    conditions = [{"parameter": "lr", "when": "kind", "in": ["sgd"]}]
    results, _ = read(PLAIN.replace("0.001", ""), parameterConditions=conditions)
    assert results[1].parameters == {"units": "64", "kind": "true"}


@pytest.mark.parametrize(
    ("word", "encoding"), [("адам", "cp1251"), ("café", "mac_roman"), ("café", "cp1252")]
)
def test_another_encoding_is_named_as_the_cause_where_it_matters(read, word, encoding):
    kinds = {"name": "kind", "parameterType": "categorical", "feasibleSpace": {"list": ["sgd", "true", word]}}
    with pytest.raises(InvalidDocument, match=r"line 2, kind: .* save the file as CSV UTF-8"):
        read(PLAIN.replace("sgd", word).encode(encoding), [*PARAMETERS[:2], kinds])
    with pytest.raises(InvalidDocument, match=r"line 1: .* save the file as CSV UTF-8"):
        read(PLAIN.replace("kind", word).encode(encoding), [*PARAMETERS[:2], kinds | {"name": word}])
    with_notes = f"{word}\n" + PLAIN.replace("\n", f",{word}\n")
    assert values(read(with_notes.encode(encoding))[0]) == EXPECTED


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("lr;units;kind;loss\n0,5;1.024;sgd;2.048\n", (0.5, 1024, "sgd", 2048)),
        ("lr;units;kind;loss\n0.5;1024;sgd;2.048\n", (0.5, 1024, "sgd", 2.048)),
        ("lr,units,kind,loss\n1,1024,sgd,2.048\n", (1, 1024, "sgd", 2.048)),
    ],
)
def test_the_other_numbers_or_commas_between_cells_tell_what_a_point_means(read, content, expected):
    assert values(read(content)[0]) == [expected]


ROWS = st.tuples(st.floats(0, 1), st.integers(1, 10_000), st.sampled_from(KINDS), st.floats(-1e300, 1e300))


@given(
    st.lists(ROWS, min_size=1, max_size=5),
    st.sampled_from(",;\t|"),
    st.sampled_from(".,"),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "utf-32"]),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
)
def test_what_a_spreadsheet_writes_is_read_exactly_or_called_ambiguous(
    read, rows, delimiter, mark, encoding, quoting
):
    file = io.StringIO()
    writer = csv.writer(file, delimiter=delimiter, quoting=quoting)
    writer.writerow(["lr", "units", "kind", "loss"])
    writer.writerows([str(cell).replace(".", mark) for cell in row] for row in rows)
    try:
        found = values(read(file.getvalue().encode(encoding))[0])
    except InvalidDocument as refusal:
        found = str(refusal)
    assert found == rows or ((mark, delimiter) != (".", ",") and "may mean" in found)


PIECES = [*',;\t"\n\r.-e\0\ufeff\u0663\u00b2', "lr", "loss", "sgd", "1", "1e999", "9" * 5000, '="', "nan"]


@given(st.lists(st.tuples(st.integers(0, len(PLAIN)), st.sampled_from(PIECES)), max_size=5))
def test_a_damaged_file_gives_results_in_the_space_or_a_refusal(read, insertions):
    content = PLAIN
    for position, piece in insertions:
        content = content[:position] + piece + content[position:]
    try:
        found = values(read(content)[0])
    except InvalidDocument:
        return
    assert all(
        0 <= lr <= 1 and 1 <= units <= 10_000 and abs(loss) < float("inf") for lr, units, _, loss in found
    )


def selection(folder, content, **warm_start):
    (folder / "old.csv").write_text(content)
    text = with_template(
        {"command": ["true"]}, parameters=PARAMETERS[:1], warmStart={"csv": "old.csv"} | warm_start
    )
    return with_csv_results(parse_experiment(json.loads(text)), folder)[1]


@pytest.mark.parametrize(
    "content",
    [
        "trial,state,loss,lr,batch\na,Succeeded,1,0.1,32\nb,Succeeded,2,0.2,64\n",
        "trial,state,loss,acc,best_step,diverged,partial,batch,lr\n"
        "a,Succeeded,1,0.5,1,false,false,32,0.1\nb,Succeeded,2,0.6,2,false,false,64,0.2\n",
        "value_loss,params_batch,params_lr,user_attrs_a\n1,32,0.1,x\n2,64,0.2,y\n",
        "batch,lr,loss\n32,0.1,1\n64,0.2,2\n64,0.3,2\n64,0.4,2\n",
    ],
    ids=["exported-by-0.1.0", "exported", "optuna", "repeated"],
)
def test_a_column_of_a_dropped_parameter_needs_the_value_to_keep(tmp_path, content):
    [fault] = selection(tmp_path, content).faults
    assert "batch is not in this search, and varies in old.csv" in fault.message
    results, _, faults = selection(tmp_path, content, keep={"batch": 32})
    assert ([each.parameters for each in results], faults) == ([{"lr": "0.1"}], [])
    assert selection(tmp_path, content, ignore=["batch"])[1:] == ("", [])


def test_a_column_that_may_be_a_parameter_or_a_metric_is_named(tmp_path):
    _, note, faults = selection(tmp_path, "lr,loss,size\n0.1,1,3.5\n0.2,2,4.5\n")
    assert "ignores these columns, which vary: size" in note
    assert not faults


def test_a_row_that_is_marked_as_diverged_or_partial_is_no_evidence(tmp_path):
    content = "lr,loss,diverged,partial\n0.1,1,true,false\n0.2,1,,TRUE\n0.3,2,false,\n"
    assert [each.parameters for each in selection(tmp_path, content).results] == [{"lr": "0.3"}]


@given(st.lists(st.text("0123456789.,-e\n", max_size=7), max_size=6), st.sampled_from(",;"))
def test_a_column_of_numbers_reads_as_its_cells_do(cells, delimiter):
    def outcome(reading):
        try:
            return list(reading())
        except ValueError:
            return "refused"

    whole, by_cell = Numbers(delimiter), Numbers(delimiter)
    whole.learn(cells)
    for cell in reversed(cells):
        by_cell.learn([cell])
    assert outcome(lambda: whole.read_all(cells)) == outcome(lambda: map(by_cell.read, cells))


def test_a_late_row_may_be_the_one_that_shows_the_decimal_mark(read):
    results, _ = read("lr,units,kind,loss\n" + "1,1.024,sgd,2\n" * 5000 + '"0,5",8,sgd,1\n')
    assert set(values(results)) == {(1, 1024, "sgd", 2), (0.5, 8, "sgd", 1)}


def test_a_long_file_gives_its_best_rows_that_fit_and_exact_counts(read):
    rows = [f'{n % 3}.0,{n % 50 + 1},sgd,{n * 7919 % 12_000},"a\r\nnote"\r\n' for n in range(12_000)]
    content = "lr,units,kind,loss,note\r\n" + "".join(rows)
    results, note = read(content)
    losses = sorted(loss for *_, loss in values(results))
    assert losses[:250] == sorted(n * 7919 % 12_000 for n in range(12_000) if n % 3 < 2)[:250]
    assert 5000 < losses[375] < 7000
    assert note.endswith("4000 with lr outside the search space, 7500 of the worse ones, for room")
    with pytest.raises(InvalidDocument, match="line 24002, loss: '1%' is not a number"):
        read(content + "1,1,sgd,1%\n")


@pytest.mark.parametrize(
    ("header", "message"),
    [("," * 2_000_000, "has a line of more than 1 MiB"), ("a," * 6000, "has more than 5000 columns")],
    ids=["long", "wide"],
)
def test_an_endless_header_is_refused(read, header, message):
    with pytest.raises(InvalidDocument, match=message):
        read(header + PLAIN)


@given(st.lists(st.sampled_from(["1,2\n", "3, 4\r\n", "5,6\r", "7", ",", "\n", "\ufeff"]), max_size=12))
def test_a_file_without_quotes_has_the_rows_that_the_csv_module_finds(pieces):
    def rows(title):
        sheet = spreadsheet.Sheet(f"{title},b\n{''.join(pieces)}".encode(), lambda cells: cells == ["a", "b"])
        try:
            blocks = list(sheet.blocks())
        except InvalidInput as error:
            return str(error)
        return [row for lines, columns in blocks for row in zip(lines, *columns, strict=True) if any(row[1:])]

    with mock.patch.object(spreadsheet, "_BLOCK_CHARACTERS", 3):
        assert rows("a") == rows('"a"')
