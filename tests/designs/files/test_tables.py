import csv

import numpy as np
import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from designs.tables import read_table, write_csv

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
    found, rest = table_of(tmp_path, f"run,x,y\n{row}\nb,1,2\n", expect=["y"]).split_units()
    assert (found, rest.rows) == (units, (3,) if units else (2, 3))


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
        (b"\xb5,y\n1,2\n", "UTF-8"),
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
