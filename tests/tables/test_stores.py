import pandas
import pytest

from kpreason import InputError, Plugin
from tests.support.graphs import EX, HEADER, RESERVE, exported, loaded, scores, short, verdicts
from tests.support.processes import serving
from tests.tables.shop import NAMES, THESAURUS, records, saved


def values(plugin, subject, column):
    return sorted(short(row["o"]) for row in plugin.query(f"SELECT ?o {{ <{EX}{subject}> <{EX}{column}> ?o }}"))


def test_cells_become_typed_terms(tmp_path):
    rows = [["id", "n", "x", "code", "big", "on", "see", "Long name", "n_predicted"]]
    rows += [["a b", "7", "1,5", "007", "1,234", "2021-02-03", "https://example.org/x", 'say "hi"\r\nto\x1b \\', "9"]]
    rows += [["urn:c", "8", "2", "8", "2,000", "", "http://[", "", ""]]
    (plugin := Plugin()).load(saved(tmp_path / "t.csv", rows), base=EX)
    found = {name: values(plugin, "a%20b", name.replace(" ", "_")) for name in rows[0]}
    xsd = "^^<http://www.w3.org/2001/XMLSchema#"
    assert found == {
        "id": [],
        "n": [f'"7"{xsd}integer>'],
        "x": [f'"1.5"{xsd}decimal>'],
        "code": ['"007"'],
        "big": ['"1,234"'],
        "on": [f'"2021-02-03"{xsd}date>'],
        "see": ["<https://example.org/x>"],
        "n_predicted": [],
        "Long name": [r'"say \"hi\"\nto\u001B \\"'],
    }
    assert plugin.query('ASK { <urn:c> table:see "http://[" }')


def test_a_row_keeps_its_verdicts_when_the_table_is_sorted_and_edited(tmp_path):
    head, *rows = [["key", *row[1:]] if i == 0 else row for i, row in enumerate(records())]
    table = saved(tmp_path / "t.csv", [row[::-1] for row in (head, *rows)])
    (plugin := loaded(THESAURUS, tmp_path / "store")).materialize(table, base=EX, id="key", property="category")
    assert sorted(cls for _, cls in scores(plugin)) == sorted([":c0", ":c1", ":c2"] * 5)
    plugin.reject(":0060", ":c0")
    rows[60][1] = "a new tram"
    saved(table, [row[::-1] for row in (head, *rows[::-1])])
    (plugin := Plugin(tmp_path / "store")).materialize(table, replace=True)
    assert values(plugin, "0060", "title") == ['"a new tram"'] and verdicts(plugin) == {"rejected :0060 :category :c0"}
    assert (":0060", ":c0") not in scores(plugin) and (":0063", ":c0") in scores(plugin)


def test_a_watched_table_follows_its_edits_and_its_vocabulary(tmp_path):
    (terms := tmp_path / "terms.ttl").write_text(HEADER + THESAURUS, encoding="utf-8")
    table, plugin, rows = saved(tmp_path / "t.csv"), Plugin(), records()
    with plugin.watch(table, terms, base=EX) as watcher:
        assert watcher.wait() and values(plugin, "0001", "category") == [":c1"]
        terms.write_text(HEADER + THESAURUS.replace(":c1", ":care"), encoding="utf-8")
        assert watcher.wait() and values(plugin, "0001", "category") == [":care"]
        saved(table, rows[:2] + rows[3:])
        assert watcher.wait() and values(plugin, "0001", "category") == []


def test_a_frame_loads_as_its_file_does(tmp_path):
    (of_file := Plugin()).load(table := saved(tmp_path / "t.csv"), base=EX)
    (of_frame := Plugin()).load(pandas.read_csv(table, dtype={"id": str}, index_col="id"), base=EX)
    assert exported(of_frame, "ntriples") == exported(of_file, "ntriples")


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("id,a\n1,x\n", {}, "is a table.*--base"),
        ("id,a\n1,x\n", {"base": "https://example.org/shop"}, "let it end in /"),
        ("id,a\n1,x\n2,y\n1,z\n", {"base": EX}, "lines 2 and 4: both have the id 1"),
        ("id,a\n1,x\n,y\n", {"base": EX}, "line 3: the row has no id"),
        ("text,a\nx y,1\nx y,2\n", {"base": EX}, "Add a column named id, or name one of a with --id"),
    ],
)
def test_a_table_whose_rows_have_no_sure_names_is_refused(tmp_path, text, options, message):
    (tmp_path / "t.csv").write_text(text)
    for command in (Plugin().load, Plugin().watch):
        with pytest.raises(InputError, match=message):
            command(tmp_path / "t.csv", **options)


def test_suggest_takes_the_rows_of_a_table(tmp_path):
    (plugin := Plugin()).materialize(saved(tmp_path / "t.csv"), base=EX, property="category")
    new = saved(tmp_path / "new.csv", [["id", "Title", "price"], ["x", "old ferry data, é", "1.5"]])
    assert [(own.individual, own.cls) for own in plugin.suggest(new, top=1)] == [(EX + "x", f'"{NAMES[0]}"')]


def test_suggest_takes_many_texts_with_ids(tmp_path):
    (plugin := Plugin(tmp_path / "store")).materialize(*RESERVE)
    texts = {"first one": "dabbling, flat bill", "2": "sleek fur, whiskers"}
    alone = {(id, own.cls, own.confidence) for id, text in texts.items() for own in plugin.suggest(text=text)}
    table = saved(tmp_path / "texts.csv", [["id", "text"], *texts.items()])
    for found in (plugin.suggest(text=texts), plugin.suggest(table)):
        assert len(alone) > 1 and {(own.individual, own.cls, own.confidence) for own in found} == alone
    with serving(tmp_path / "store") as client:
        for body in (
            {"json": {"texts": texts}},
            {"content": table.read_bytes(), "headers": {"content-type": "text/csv"}},
        ):
            found = client.post("suggest", **body).json()
            assert {(own["individual"], own["class"], own["confidence"]) for own in found} == alone
        assert client.post("suggest", json={"texts": {"a": 1}}).status_code == 400
