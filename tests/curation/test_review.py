"""Listing predictions and deciding on them."""

import csv
import io

import pytest

from kpreason import InputError
from tests.support.graphs import EX, communities, loaded, scores, triples


def test_listing_filters_and_orders(reserve):
    assert [p.cls for p in reserve.predictions(individuals=["ex:puddle"])] == [EX + "Duck"]
    assert {p.cls for p in reserve.predictions(individuals=["ex:puddle"], all_classes=True)} == {
        EX + "Duck",
        EX + "Bird",
    }
    birds = [p.confidence for p in reserve.predictions(classes=["ex:Bird"], min_confidence=0.8)]
    assert birds == sorted((p for (_, c), p in scores(reserve).items() if c == ":Bird" and p >= 0.8), reverse=True)
    surest, asked = reserve.predictions(), reserve.predictions(order="ask")
    assert set(asked) == set(surest) and asked[0].confidence < 0.8


def test_an_accepted_type_is_a_fact_until_it_is_undone(reserve):
    reserve.accept("ex:puddle", "ex:Duck")
    assert triples(reserve, "kp:decisions") == {":puddle a :Duck"}
    assert reserve.query("ASK { ex:puddle a ex:Duck, ex:Bird }") and not reserve.predictions(individuals=["ex:puddle"])
    reserve.undo("ex:puddle", "ex:Duck")
    reserve.materialize()
    assert not reserve.query("ASK { ex:puddle a ex:Bird }") and (":puddle", ":Duck") in scores(reserve)


def test_a_rejected_guess_never_returns_and_takes_its_subclasses_along(reserve):
    reserve.reject("ex:puddle", "ex:Bird")
    assert not reserve.predictions(individuals=["ex:puddle"])
    reserve.clear()
    reserve.materialize(min_confidence=0.01)
    assert not {(":puddle", ":Bird"), (":puddle", ":Duck")} & scores(reserve).keys()
    assert triples(reserve, "kp:decisions") == {":puddle kp:notA :Bird"}


@pytest.mark.parametrize(
    ("verdicts", "message"),
    [
        (
            {"accept": [("ex:puddle", "ex:Duck"), ("ex:platypus", "ex:Duck")]},
            "ex:platypus a ex:Duck: by the rule cls-com",
        ),
        ({"accept": [("ex:puddle", "ex:Duck"), ("ex:puddle", "ex:Bat")]}, "cax-dw"),
        ({"accept": [("ex:puddle", "ex:Duck")], "reject": [("ex:puddle", "ex:Bird")]}, "rejected as a ex:Bird"),
        ({"reject": [("ex:splash", "ex:Otter")]}, "asserted or deduced"),
    ],
)
def test_verdicts_against_logic_are_refused_whole(reserve, verdicts, message):
    with pytest.raises(InputError, match=message):
        reserve.decide(**verdicts)
    assert not triples(reserve, "kp:decisions")


@pytest.mark.parametrize(
    ("delimiter", "encoding"), [(",", "utf-8"), (";", "utf-8-sig"), ("\t", "utf-16"), (";", "cp1252")]
)
def test_verdicts_from_a_sheet_that_was_saved_again(reserve, tmp_path, delimiter, encoding):
    header, *rows = csv.reader(io.StringIO(reserve.sheet(reserve.predictions(limit=3))))
    rows[0][-1], rows[1][-1], rows[2][1] = " Accept", "NO", "Zoë"
    with (tmp_path / "review.csv").open("w", encoding=encoding, newline="") as file:
        csv.writer(file, delimiter=delimiter).writerows([["My review"], header, *rows, [""] * 6])
    reserve.decide_from_csv(tmp_path / "review.csv")
    expected = {f"{rows[0][0]} a {rows[0][2]}", f"{rows[1][0]} kp:notA {rows[1][2]}"}
    assert triples(reserve, "kp:decisions") == {triple.replace(EX, ":") for triple in expected}


@pytest.mark.parametrize("column", ["confidence", "label", "mine", None])
def test_no_verdict_without_a_mark_in_its_column(reserve, tmp_path, column):
    rows = list(csv.DictReader(io.StringIO(reserve.sheet(reserve.predictions(limit=3)))))
    rows = [row | ({column: int(row is rows[0])} if column else {}) for row in rows]
    with (tmp_path / "review.csv").open("w", newline="") as file:
        csv.writer(file).writerows([rows[0], *(row.values() for row in rows)])
    with pytest.raises(InputError, match="column named verdict"):
        reserve.decide_from_csv(tmp_path / "review.csv")
    assert not triples(reserve, "kp:decisions")
    if column is None:
        assert reserve.decide_from_csv(tmp_path / "review.csv", accept=False, all_rows=True).rejected == 3


def test_opposite_verdicts_are_refused_however_they_come(reserve, tmp_path):
    reserve.reject("ex:puddle", "ex:Duck")
    (tmp_path / "theirs.ttl").write_text(f"<{EX}puddle> a <{EX}Duck> .")
    with pytest.raises(InputError, match="both accepted and rejected"):
        reserve.load(tmp_path / "theirs.ttl", graph="kp:decisions")
    with pytest.raises(InputError, match="both accepted and rejected"):
        reserve.update("INSERT DATA { GRAPH kp:decisions { ex:puddle a ex:Duck } }")
    assert triples(reserve, "kp:decisions") == {":puddle kp:notA :Duck"}


def test_a_formula_stays_text(reserve):
    reserve.update("INSERT DATA { ex:puddle rdfs:label '=1+1' }")
    assert ",'=1+1," in reserve.sheet(reserve.predictions(individuals=["ex:puddle"]))


def test_suspects_are_the_mislabelled():
    plugin = loaded(communities(300, loyalty=1)[0] + ":wrong a :C0 ; :in :club1x0, :club1x1 .")
    assert [(s.individual, s.asserted, s.instead) for s in plugin.suspects()] == [(EX + "wrong", EX + "C0", EX + "C1")]


def test_a_verdict_does_not_use_up_the_reasoners_warnings(reserve, caplog):
    reserve.update("INSERT DATA { ex:onto a owl:Ontology ; owl:imports ex:elsewhere }")
    reserve.accept("ex:puddle", "ex:Duck")
    reserve.reason()
    reserve.reason()
    assert caplog.text.count("Imports are never fetched") == 1


def test_a_group_is_described_alike_in_the_list_and_by_itself(reserve):
    groups = reserve.groups()
    assert any(group.shared for group in groups)
    assert [reserve.group(group.id) for group in groups] == list(groups)
