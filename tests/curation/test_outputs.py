"""The verdict sheet, data frames and rdflib graphs."""

import csv
import io

import polars as pl
import pytest
import rdflib

from kpreason import InputError
from tests.support.graphs import EX, loaded

TRADES = """:Potter rdfs:subClassOf :Maker ; <http://www.w3.org/2004/02/skos/core#prefLabel> "ceramicist"@en .
    :Smith rdfs:subClassOf :Maker . :Ceramist owl:equivalentClass :Potter . :Maker rdfs:subClassOf :Agent .
    :n0 <http://xmlns.com/foaf/0.1/name> "Kiln Works" .
    :both a :Maker ; :worksAt :shop0, :shop1 ; :uses :tool0, :tool1 . """ + "".join(
    f":{stem}{i} a :{('Potter', 'Smith')[i % 2] if stem == 'm' else 'Maker'} . "
    f":{stem}{i} :worksAt :shop{i % 6} ; :uses :tool{i % 4} . "
    for stem, count in (("m", 80), ("n", 4))
    for i in range(count)
)


@pytest.fixture(scope="module")
def trades():
    plugin = loaded(TRADES)
    plugin.materialize(min_confidence=0.02)
    return plugin


def sheet_rows(plugin, individual):
    return list(csv.DictReader(io.StringIO(plugin.sheet(plugin.predictions(individuals=[individual])))))


def test_equivalent_classes_are_one_row_under_the_name_in_use(trades):
    assert [p.cls for p in trades.predictions(individuals=[":n0"], min_confidence=0.5)] == [EX + "Potter"]
    assert trades.predictions(individuals=[":n0"], classes=[":Ceramist"])


def test_the_sheet_has_what_a_reviewer_needs(trades):
    row = sheet_rows(trades, ":n0")[0]
    assert list(row)[-1] == "verdict"
    assert (row["label"], row["class_label"], row["present_type"]) == ("Kiln Works", "ceramicist", "Maker")
    assert trades.names([":Potter", EX + "Smith"]) == ["ceramicist", "Smith"]
    assert "shop0" in row["evidence"] or "tool0" in row["evidence"]
    first, second = sheet_rows(trades, ":both")
    assert first["runner_up"] == f"{second['class_label']} ({second['confidence']})"


def test_a_mark_beside_the_verdict_column_is_not_passed_over(trades, tmp_path):
    (tmp_path / "a.csv").write_text(
        f"individual,class,runner_up,verdict\n{EX}n0,{EX}Potter,,yes\n{EX}n1,{EX}Smith,no,\n"
    )
    with pytest.raises(InputError, match="line 3"):
        trades.decide_from_csv(tmp_path / "a.csv")


def test_predictions_and_answers_as_data_frames(trades):
    found = trades.predictions()
    for frame in (found.to_polars(), found.to_pandas()):
        assert list(zip(frame["class"], frame["confidence"], strict=True)) == [(p.cls, p.confidence) for p in found]
    assert trades.predictions(limit=0).to_polars().schema == found.to_polars().schema
    answer = trades.query("SELECT * { VALUES (?x ?n ?mixed) { (:a 1 1) (:b UNDEF 'two'@en) } }")
    assert answer.to_polars().equals(pl.DataFrame({"mixed": ["1", "two"], "n": [1, None], "x": [EX + "a", EX + "b"]}))


def test_results_as_an_rdflib_graph(trades):
    guess, deduced = ((rdflib.URIRef(EX + "n0"), rdflib.RDF.type, rdflib.URIRef(EX + c)) for c in ("Potter", "Agent"))
    certain, output = trades.to_rdflib(), io.BytesIO()
    trades.export(output, "turtle")
    assert set(certain) == set(rdflib.Graph().parse(data=output.getvalue()))
    assert deduced in certain and guess not in certain
    assert guess in trades.to_rdflib(parts=["predicted"], min_confidence=0.5, reify=False)
    assert deduced in trades.query("DESCRIBE :n0").to_rdflib()
