import csv

import numpy as np
import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from designs.tables import read_table, write_csv
from designs.tables.inputs import choose_inputs

CLEAN = [[1.5, -2000.0], [0.25, 1234.5]]


def table_of(tmp_path, text, **options):
    path = tmp_path / "table.csv"
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return read_table(path, **options)


def workbook(tmp_path, **sheets):
    book = openpyxl.Workbook()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(tmp_path / "table.xlsx")
    return tmp_path / "table.xlsx"


@pytest.mark.parametrize("expect", [(), ["load"]])
@pytest.mark.parametrize(
    "text",
    [
        "wing span,load\n1.5,-2000\n0.25,1234.5",
        "\ufeffwing span;load\r\n1,5;-2.000\r\n0,25;1.234,5\r\n",
        "sep=;\nwing span;load\n1,5;−2 000\n25%;1234,5\n;\n",
        'Run 4\n\nWING_SPAN , Load,\n\n1.5, "-2,000",\n,,\n.25,1.2345D+03,\n\nMade on Monday\n',
        "Run 4\t\nwing span\tload\n1,5\t-2e3\nwing span\tload\n0,25\t1234,5\nTotal\t-765,5\n",
        "# wing_span  load\n  1.5  -2000\n 0.25  1234.5\n",
        ",wing span,load\n0,1.5,-2000\n1,0.25,1234.5\n",
        'wing span,note,load\n1.5,"a; b",-2000\n0.25,c; d,1234.5\n',
        "wing span,load,modes\n1.5,-2000,38;240;672\n0.25,1234.5,39;244;680\n",
        "Boom, May\nBy A, B\nRig 2, hall 3\nwing span;load\n1,5;-2000,0\n0,25;1234,5\n",
        "run,wing span,load\na,1.5,-2000\nb,0.25,1234.5\nMin,0.25,-2000\nMean:,1,-383\nStd. dev.,1,2287\n",
        "run,wing span,load\nmax,1.5,-2000\nmin,0.25,1234.5\n",
    ],
)
def test_tables_as_people_save_them_give_the_clean_numbers(tmp_path, text, expect):
    table = table_of(tmp_path, text, expect=expect)
    np.testing.assert_array_equal(table.matrix(["wing span", "load"]), CLEAN)


@pytest.mark.parametrize("name", ["x", "wing span", "span, m"])
@pytest.mark.parametrize("cells", ["1.5\n0.25", "1,5\n0,25"])
def test_a_table_of_one_column_is_not_split(tmp_path, name, cells):
    assert table_of(tmp_path, f"{name}\n{cells}\n", expect=[name]).numbers(name).tolist() == [1.5, 0.25]


@pytest.mark.parametrize(("row", "units"), [(",m,[kN]", ["m", "[kN]"]), (",,%", ["%"]), ("a,1,n/a", []), ("a,,", [])])
def test_a_row_of_units_is_told_from_a_faulty_run(tmp_path, row, units):
    table = table_of(tmp_path, f"run,x,y\n{row}\nb,1,2\n", expect=["y"]).without_unit_row()
    assert (list(table.unit_row.values()), table.rows) == (units, (3,) if units else (2, 3))


def test_the_table_is_found_in_a_workbook(tmp_path):
    rows = [["Run 4"], [], [None, "Wing span", "Load", "Joint"], [None, 1.5, "-2000", 7], [None, *CLEAN[1], "B"]]
    table = read_table(workbook(tmp_path, notes=[["By", "me"], ["On", "Monday"]], runs=rows), expect=["load"])
    np.testing.assert_array_equal(table.matrix(["wing span", "load"]), CLEAN)
    assert (table.text("joint"), table.rows) == (["7", "B"], (4, 5))


def test_one_of_several_sheets_must_be_chosen(tmp_path):
    path = workbook(tmp_path, old=[["x", "y"], [1, 2]], new=[["x", "y"], [3, 4]])
    with pytest.raises(ValueError, match="'old', 'new'"):
        read_table(path)
    assert read_table(path, sheet="New").numbers("y") == [4]


def test_an_ambiguous_number_needs_its_decimal_mark(tmp_path):
    text = "x;y\n1;1.234\n"
    with pytest.raises(ValueError, match=r"row 2, column 'y'.* 1\.234 or 1234"):
        table_of(tmp_path, text).numbers("y")
    assert table_of(tmp_path, text, decimal=",").numbers("y") == [1234]
    assert table_of(tmp_path, text.replace(";", ",")).numbers("y") == [1.234]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "no header"),
        ("1,2\n3,4\n", "no header"),
        ("x,y\n", "no rows"),
        ("x,y\n1,2\n\n3,\n", "row 4, column 'y': the cell is empty"),
        ("x,y\n1,nan\n", "row 2, column 'y'"),
        ("x,y\n1,1e999\n", "not a finite number"),
        ("x,y\n1,5,2,5\n", "row 2: '2' is in column 3"),
        ("x,y,y\n1,2,3\n", "two columns named 'y'"),
        ("x,yy\n1,2\n", "did you mean 'yy'"),
        (b"x,y\n\0\x81,2\n", "UTF-8"),
        ('note,y\n"6 pipe,1\nplain,2\n"8 pipe,3\n', "quotation mark in row 2"),
        ('y,note\n1,"open\n2,plain\n', "quotation mark in row 2"),
    ],
)
def test_a_faulty_table_is_refused_with_its_cause(tmp_path, text, cause):
    with pytest.raises(ValueError, match=cause):
        table_of(tmp_path, text, expect=["y"]).numbers("y")


def test_one_column_cannot_serve_two_names(tmp_path):
    with pytest.raises(ValueError, match="both 'a b' and 'a_b'"):
        table_of(tmp_path, "a_b,y\n1,2\n").matrix(["a b", "a_b"])


@given(st.floats(allow_nan=False, allow_infinity=False), st.sampled_from(["=1+1", "-a", "@b", "'=c", "d,e", "+f"]))
def test_written_text_stays_text_and_reads_back(tmp_path, value, text):
    path = tmp_path / "out.csv"
    with path.open("w", newline="") as file:
        write_csv(file, ["=name", "value", "gap"], [[text, np.float64(value), np.nan]])
    header, row = csv.reader(path.read_text().splitlines())
    assert not {header[0][0], row[0][0]} & set("=+-@")
    table = read_table(path)
    assert (table.text("=name"), table.numbers("value"), table.numbers("gap", blank=0)) == ([text], [value], [0])


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("name", ["Länge (µm)", "ÉÈ", "A×B ½", "x"])
def test_every_encoding_that_excel_saves_is_read(tmp_path, name, encoding):
    table = table_of(tmp_path, f"{name}\tT (°C)\r\n0,5\t–1\r\n".encode(encoding))
    assert table.columns == (name, "T (°C)")
    assert table.matrix(table.columns).tolist() == [[0.5, -1]]


def test_symbols_in_utf8_are_not_taken_for_another_encoding(tmp_path):
    assert table_of(tmp_path, "a;b\n−1;−2\n").numbers("b") == [-2]


@pytest.mark.parametrize("name", ["std", "Mean", "total", "sum", "average"])
@pytest.mark.parametrize("count", [1, 8])
def test_runs_that_are_named_like_statistics_are_data(tmp_path, name, count):
    rows = [f"{'light' if span <= 12 else name},{span},{span**2}" for span in range(1, 13 + count)]
    table = table_of(tmp_path, "\n".join(["variant,span,sag", *rows]))
    assert table.numbers("span").tolist() == list(range(1, 13 + count))


@pytest.mark.parametrize(
    ("above", "below", "rows"),
    [
        ("", "Total,6,14", "row 6"),
        ("", "mean,2,4.67\nstd,1,4.04\nmax,3,9", "rows 6, 7, 8"),
        ("", "Total,,14", "row 6"),
        ("", "Total,2,14", "row 6"),
        ("", "Subtotal,6,14", "row 6"),
        ("", "# checked", "row 6"),
        ("", "\nMade in May", "row 7"),
        ("z,0,0", "", "row 1"),
    ],
)
def test_every_row_that_is_left_out_gets_a_note(tmp_path, above, below, rows):
    table = table_of(tmp_path, f"{above}\nrun,x,y\na,1,1\nb,2,4\nc,3,9\n{below}", expect=["y"])
    assert table.rows == (3, 4, 5)
    assert [note.split(":")[0] for note in table.notes] == [f"left out {rows}"]


def test_a_column_is_found_without_its_unit_but_never_with_another(tmp_path):
    table = table_of(tmp_path, "span (mm),T_in\n1,2\n")
    assert (table.column("Span"), table.unit("span")) == ("span (mm)", "mm")
    assert "span (m)" not in table
    assert "T" not in table


def test_orders_of_runs_are_no_inputs_and_a_nameless_column_is_listed(tmp_path):
    (tmp_path / "runs.csv").write_text(",StdOrder,RunOrder,span,sag\n0.5,2,1,3,4\n0.7,1,2,5,6\n")
    table = read_table(tmp_path / "runs.csv")
    assert choose_inputs(table, ["sag"], [], []) == ["span"]
    assert table.notes == ("left out the first column: it has no name",)
