"""Small files that could unfold into great work are read quickly, or refused with the limit's name."""

import io
import tracemalloc
import zipfile

import openpyxl
import pytest

import designs
import truss

SHEET = "xl/worksheets/sheet1.xml"
HEADER = '<row r="1"><c r="A1" t="inlineStr"><is><t>x</t></is></c></row>'


def workbook(path, rows):
    empty = io.BytesIO()
    openpyxl.Workbook().save(empty)
    with zipfile.ZipFile(empty) as source, zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as target:
        for name in set(source.namelist()) - {SHEET}:
            target.writestr(name, source.read(name))
        space = "http://schemas.openxmlformats.org/spreadsheetml/2006/main"
        target.writestr(SHEET, f'<worksheet xmlns="{space}"><sheetData>{HEADER}{rows}</sheetData></worksheet>')
    return path


def test_formatted_cells_in_the_last_column_take_no_memory(tmp_path):
    rows = "".join(f'<row r="{n}"><c r="A{n}"><v>{n}</v></c><c r="XFD{n}" s="0"/></row>' for n in range(2, 1002))
    path = workbook(tmp_path / "wide.xlsx", rows)
    tracemalloc.start()
    table = designs.read_table(path)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert table.numbers("x").tolist() == list(range(2, 1002))
    assert peak < 10e6  # The cells that the rows span would take 130 MB.


@pytest.mark.parametrize(
    "rows",
    [
        '<row r="2000000000"><c r="A2000000000"><v>1</v></c></row>',
        "<row>" + "<c/>" * 2_000_000 + "</row>",
        '<row r="2"><c r="XFD2"><v>1</v></c></row>' + "<row><c><v>1</v></c></row>" * 2000,
    ],
    ids=["a distant row", "a zip bomb", "a distant value"],
)
def test_an_oversized_workbook_is_refused(tmp_path, rows):
    with pytest.raises(ValueError, match="limit"):
        designs.read_table(workbook(tmp_path / "big.xlsx", rows))


@pytest.mark.parametrize(
    "text",
    ["x,y\n1," + "2" * 200_000, "x,y\n" + "," * 2_000_000, "x,y" + "," * 10_000 + "\n1,2" * 3000],
    ids=["a cell", "a line", "a ragged table"],
)
def test_oversized_text_is_refused(tmp_path, text):
    (tmp_path / "big.csv").write_text(text)
    with pytest.raises(ValueError, match="limit"):
        designs.read_table(tmp_path / "big.csv")


@pytest.mark.parametrize("part", ["a", '"a"', " 'a.b' ", "1"])
@pytest.mark.parametrize("form", ["{} = 1", "[{}]", "[[{}]]", 'x = {{ y = "#", {} = 1 }}'])
def test_a_key_of_many_dotted_parts_is_refused(tmp_path, part, form):
    (tmp_path / "model.toml").write_text('title = """\n"""\n' + form.format(".".join([part] * 20_000)))
    with pytest.raises(truss.ModelError, match="line 3 has a key with more than the limit"):
        designs.load(tmp_path / "model.toml")


def test_dots_in_text_are_no_key(tmp_path):
    dotted = ".".join("abcdefghijklmnop")
    (tmp_path / "model.toml").write_text(f'title = "{dotted}"  # it\'s {dotted}\n[joints]\nA = [0, 0]')
    assert designs.load(tmp_path / "model.toml").title == dotted


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("model.toml", "a = " + "[" * 100_000, "nested too deeply"),
        ("model.toml", "a = " + "{ a = " * 100_000, "nested too deeply"),
        ("model.json", '{"a":' * 100_000, "nested too deeply"),
        ("model.json", "[" + "[]," * 5_000_000, "limit"),
        ("model.json", '{"a": ' + "9" * 10_000 + "}", "limit"),
    ],
    ids=["lists", "tables", "objects", "entries", "digits"],
)
def test_an_oversized_model_is_refused(tmp_path, name, text, cause):
    (tmp_path / name).write_text(text)
    with pytest.raises(truss.ModelError, match=cause):
        designs.load(tmp_path / name)
