import random
import zipfile

import openpyxl
import pandas
import polars as pl
import pytest
from openpyxl.chart import BarChart, Reference

from kpreason import InputError, LimitError, fill
from tests.cli.commands import run
from tests.support.graphs import HEADER
from tests.tables.shop import NAMES, THESAURUS, read, records, saved


def filled(folder, rows=None, *more, **options):
    fill(saved(folder / "in.csv", rows), "category", *more, output=folder / "out.csv", **options)
    return read(folder / "out.csv")


def turtle(folder, text):
    (folder / "terms.ttl").write_text(HEADER + text, encoding="utf-8")
    return folder / "terms.ttl"


@pytest.mark.parametrize(
    "how",
    [
        {"encoding": "utf-8-sig"},
        {"delimiter": ";", "encoding": "cp1252", "above": "sep=;\r\n"},
        {"delimiter": "\t", "encoding": "utf-16"},
        {"delimiter": "|", "lineterminator": "\n", "quoting": 1, "above": "Export of Monday\n\nPage|1\n"},
    ],
    ids=str,
)
def test_each_line_comes_back_as_it_was_saved_with_the_same_guesses(tmp_path, how):
    source, encoding = saved(tmp_path / "saved.csv", **how), how.get("encoding", "utf-8")
    report = fill(source, "category", output=tmp_path / "done.csv")
    before, after = (path.read_bytes().decode(encoding).splitlines() for path in (source, tmp_path / "done.csv"))
    assert all(new.startswith(old) for old, new in zip(before, after, strict=True))
    assert source.read_bytes()[:3] == (tmp_path / "done.csv").read_bytes()[:3]
    rows = read(tmp_path / "done.csv", encoding, delimiter=how.get("delimiter", ","))[-15:]
    assert [row[4] for row in rows] == NAMES * 5 and rows == filled(tmp_path)[-15:]
    assert (report.examples, report.blanks) == (60, 15) and all(row[6] for row in rows)
    assert sum("its title has the word" in row[6] for row in rows) > 10


def test_decimal_commas_short_rows_and_the_order_of_rows_change_no_guess(tmp_path):
    head, *rows = records()
    random.Random(1).shuffle(rows)
    rows = [[id, title, price.replace(".", ","), *filter(None, [cls])] for id, title, price, cls in rows]
    fill(
        saved(tmp_path / "de.csv", [head, [], *rows, ["", ""]], delimiter=";"), "category", output=tmp_path / "de2.csv"
    )
    found = sorted(row for row in read(tmp_path / "de2.csv", delimiter=";")[1:] if row and row[0])
    assert [row[4:6] for row in found[60:]] == [[row[4], row[5].replace(".", ",")] for row in filled(tmp_path)[61:]]


def test_a_guess_is_never_a_formula_and_a_cell_stays_one(tmp_path):
    rows = [[id, "=1+1 " + title, price, cls.replace("Health", "=cmd()")] for id, title, price, cls in records()]
    found = filled(tmp_path, [records()[0], *rows[1:]])
    assert found[62][1].startswith("=1+1") and found[62][4] == "'=cmd()"


def test_a_workbook_keeps_its_other_sheets_charts_and_formulas(tmp_path):
    book = openpyxl.Workbook()
    book.active["A1"], sheet = "=1+1", book.create_sheet("records")
    for row in [["Title"], [], *records()]:
        sheet.append([cell.replace("Health", "+ve") or None for cell in row])
    (chart := BarChart()).add_data(Reference(sheet, 3, 4, 3, 9))
    sheet.add_chart(chart)
    book.save(tmp_path / "in.xlsx")
    fill(tmp_path / "in.xlsx", "category", output=tmp_path / "out.xlsx")
    old, new = (zipfile.ZipFile(tmp_path / name) for name in ("in.xlsx", "out.xlsx"))
    assert [name for name in old.namelist() if old.read(name) != new.read(name)] == ["xl/worksheets/sheet2.xml"]
    rows = list(openpyxl.load_workbook(tmp_path / "out.xlsx")["records"].iter_rows())
    assert rows[2][5].value == "category_confidence" and rows[10][0].value == "0007" and rows[10][4].value is None
    assert (rows[64][4].value, rows[64][4].data_type) == ("+ve", "s") and 0.5 < rows[64][5].value < 1


@pytest.mark.parametrize("library", [pandas, pl], ids=lambda own: own.__name__)
def test_a_frame_comes_back_as_one(tmp_path, library):
    head, *rows = records()
    frame = library.DataFrame({name: [row[i] or None for row in rows] for i, name in enumerate(head)})
    found = fill(frame, "category")
    assert type(found) is type(frame) and found[head].equals(frame) and list(frame.columns) == head
    assert list(found["category_confidence"][60:]) == [float(row[5]) for row in filled(tmp_path)[61:]]


def test_cells_meet_concepts_by_label_synonym_or_notation_and_the_others_are_named(tmp_path, caplog):
    rows = records()
    rows[1][3], rows[4][3], rows[7][3], rows[2][3], rows[3][3] = "T0", "mobility", "TRANSPORT ", "Care", "Powr"
    rows.append(["0100", "rainfall and weather", "1.5", ""])
    more = ':c0 skos:altLabel "Mobility" . :c1 skos:altLabel "Care" .'
    more += ':c3 a skos:Concept ; skos:prefLabel "Weather" ; skos:altLabel "Care" .'
    found = filled(tmp_path, rows, turtle(tmp_path, THESAURUS + more))
    assert [row[4] for row in found[61:]] == [*NAMES * 5, "Weather"] and "only its name" in found[-1][6]
    assert 'no concept: "Powr" (line 4)' in caplog.text and 'several concepts: "Care" (line 3: ' in caplog.text
    assert "mobility" not in caplog.text and "T0" not in caplog.text


@pytest.mark.parametrize("examples", [60, 0])
def test_a_class_of_a_flat_ontology_needs_no_example(tmp_path, examples):
    rows = [[*row[:3], row[3] * (i <= examples)] for i, row in enumerate(records())] + [
        ["0100", "sea level", "1.5", ""]
    ]
    classes = ":Transport a owl:Class . :Health a owl:Class . :Énergie a owl:Class . :SeaLevel a owl:Class ."
    assert filled(tmp_path, rows, turtle(tmp_path, classes))[-1][4] == "SeaLevel"


def test_a_cell_may_hold_several_values_and_a_name_may_hold_a_comma(tmp_path):
    rows = [
        [id, title, price, cls and f"{cls}; Recent" if "new" in title else cls] for id, title, price, cls in records()
    ]
    for row in filled(tmp_path, rows)[61:]:
        assert set(row[4].split("; ")) == {NAMES[int(row[0]) % 3], *["Recent"] * ("new" in row[1])}
    rows = [[*row[:3], row[3] and f"Data, {row[3]}"] for row in records()[1:]]
    assert [row[4] for row in filled(tmp_path, [records()[0], *rows])[61:]] == [f"Data, {name}" for name in NAMES] * 5


def test_na_is_blank_only_where_nothing_is_empty(tmp_path):
    assert [row[4] for row in filled(tmp_path, [[*row[:3], row[3] or "NA"] for row in records()])[61:]] == NAMES * 5
    assert filled(tmp_path, [[*row[:3], row[3].replace("Health", "NA")] for row in records()])[62][4] == "NA"


def test_another_table_teaches_and_an_ignored_column_does_not(tmp_path):
    head, *rows = [row[1:] for row in records()]
    examples = saved(tmp_path / "examples.tsv", [head, *rows[:60]], delimiter="\t")
    assert [row[3] for row in filled(tmp_path, [head, *rows[60:]], examples)[1:]] == NAMES * 5
    assert max(float(row[5]) for row in filled(tmp_path, ignore=["title"])[61:]) < 0.5


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            "id,title,categry\n1,a,b\n",
            "line 1: no column is named category, only id, title, categry. Did you mean categry",
        ),
        ("a,a,category\n1,2,b\n", "line 1: columns 1 and 2 are both named a"),
        ("id,title,category\n1,a,b\n2,a,c,d\n", "line 3: the row has more cells"),
        ('id,title,category\n1,a,b\n2,"a,c\n3,a,\n', "line 3: a quote is never closed"),
        ("id,category,category_predicted\n1,a,b\n", "from an earlier fill"),
        ("id,title,category\n1,a,b\n2,c,\n", "fewer than two rows have a category"),
        ("\n,,\n", "the table is empty"),
    ],
)
def test_a_bad_table_is_refused_with_its_cause_and_nothing_is_written(tmp_path, text, message):
    (tmp_path / "in.csv").write_text(text)
    assert (
        message in run("fill", tmp_path / "in.csv", "--column", "category", "-o", tmp_path / "out.csv", code=1).output
    )
    assert not (tmp_path / "out.csv").exists()


def test_what_is_no_workbook_or_is_too_wide_is_refused(tmp_path):
    with pytest.raises(InputError, match=r"is no \.xlsx workbook"):
        fill(saved(tmp_path / "in.xlsx"), "category", output=tmp_path / "out.xlsx")
    with pytest.raises(InputError, match="the same extension"):
        fill(saved(tmp_path / "in.csv"), "category", output=tmp_path / "out.xlsx")
    (book := openpyxl.Workbook()).active["XFD9"] = 1
    book.save(tmp_path / "in.xlsx")
    with pytest.raises(LimitError, match="2,000 columns"):
        fill(tmp_path / "in.xlsx", "category", output=tmp_path / "out.xlsx")
