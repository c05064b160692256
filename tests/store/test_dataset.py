"""Queries, updates and exports see one dataset, and it is never stale."""

import io

import pyoxigraph as ox
import pytest

from kpreason import LimitError, Plugin
from tests.support.graphs import EX, loaded, reasoned, triples

ZOO = ":Cat rdfs:subClassOf :Pet . :tom a :Cat ; :age 3 . :g { :rex a :Pet ; :age 4 }"
IS_PET = "ASK { :tom a :Pet }"


def test_an_updates_where_sees_deductions_named_graphs_and_verdicts():
    plugin = reasoned(ZOO + ":kit :age 1 . :rock :age 9 . :rex :age 4 .")
    plugin.accept(":kit", ":Cat")
    assert plugin.update("DELETE { ?x :age ?n } WHERE { ?x :age ?n FILTER NOT EXISTS { ?x a :Pet } }").removed == 1


def test_each_operation_sees_the_deductions_of_those_before():
    plugin = reasoned(ZOO)
    plugin.update(
        "DELETE DATA { :tom a :Cat } ; INSERT DATA { :kit a :Cat } ; INSERT { ?x :fed 1 } WHERE { ?x a :Pet }"
    )
    assert {row["x"].value for row in plugin.query("SELECT ?x { ?x :fed 1 }")} == {EX + "kit", EX + "rex"}


def test_a_graph_variable_passes_over_the_derived_graphs():
    plugin = reasoned(ZOO)
    assert plugin.update("DELETE WHERE { GRAPH ?g { ?x a :Pet } }").removed == 1 and plugin.query(IS_PET)


def test_a_deletion_that_misses_a_named_graph_says_so():
    assert "Named graphs still hold 1" in str(loaded(ZOO).update("DELETE WHERE { ?x :age ?n }"))


@pytest.mark.parametrize("in_folder", [True, False])
def test_deductions_follow_another_programs_write(tmp_path, in_folder):
    plugin = loaded(ZOO, store := tmp_path / "store" if in_folder else ox.Store())
    plugin.reason()
    assert plugin.query(IS_PET)
    swap = f"DELETE DATA {{ <{EX}tom> a <{EX}Cat> }} ; INSERT DATA {{ <{EX}kit> a <{EX}Cat> }}"
    (ox.Store(store) if in_folder else store).update(swap)
    plugin.export(output := io.BytesIO(), "ntriples", parts=["inferred"])
    assert b"kit" in output.getvalue() and b"tom" not in output.getvalue() and not plugin.query(IS_PET)


def test_deductions_that_cannot_be_renewed_are_not_used(caplog):
    plugin = reasoned(ZOO, reasoner="rdfs", budget=100)
    plugin.update(
        f"DELETE DATA {{ :tom a :Cat }} ; INSERT DATA {{ {' '.join(f':c{i} a :Cat .' for i in range(300))} }}"
    )
    assert not plugin.query(IS_PET) and "--budget" in caplog.text
    plugin.export(output := io.BytesIO(), "nquads")
    assert b"c299" in output.getvalue() and b"<urn:kpreason:inferred> .\n" not in output.getvalue()


def test_a_write_past_a_limit_neither_stops_queries_nor_blocks_its_repair():
    plugin = reasoned(ZOO + ":mail a owl:InverseFunctionalProperty . :a :mail 1 . :b :mail 1 .")
    plugin.update(f"INSERT DATA {{ {' '.join(f':u{i} :mail 0 .' for i in range(600))} }}")
    assert plugin.query(IS_PET) and "--max-aliases" in plugin.status().shortfall and plugin.status().stale
    absent = "{ ?x :age ?n FILTER NOT EXISTS { ?x a :Pet } }"
    for call, text in ((plugin.query, f"ASK {absent}"), (plugin.update, f"DELETE {{ ?x :age ?n }} WHERE {absent}")):
        with pytest.raises(LimitError, match="said to be absent"):
            call(text)
    assert plugin.update("DELETE WHERE { ?x :mail 0 }").removed == 600
    assert plugin.query("ASK { :a owl:sameAs :b }") and not plugin.status().shortfall


@pytest.mark.parametrize(
    ("update", "stays"),
    [
        ("DELETE WHERE { GRAPH ?g { :kit ?p ?o } }", True),
        ("DELETE { GRAPH ?g { ?x ?p ?o } } WHERE { GRAPH kp:decisions { ?x a :Cat } GRAPH ?g { ?x ?p ?o } }", True),
        ("DROP NAMED", True),
        ("CLEAR NAMED", True),
        ("DELETE { GRAPH ?g { ?x ?p ?o } } WHERE { VALUES ?g { kp:decisions } GRAPH ?g { ?x ?p ?o } }", False),
        ("DELETE WHERE { GRAPH kp:decisions { :kit ?p ?o } }", False),
        ("DROP ALL", False),
    ],
)
def test_verdicts_go_only_when_they_are_meant(update, stays):
    plugin = loaded(ZOO + ":g { :kit :age 1 }")
    plugin.accept(":kit", ":Cat")
    plugin.update(update)
    assert triples(plugin, "kp:decisions") == ({":kit a :Cat"} if stays else set())


def test_an_update_that_asserts_what_was_deduced_says_so():
    report = reasoned(ZOO).update("DELETE { :tom ?p ?o } INSERT { GRAPH :old { :tom ?p ?o } } WHERE { :tom ?p ?o }")
    assert (report.added, report.removed, report.deduced) == (3, 2, 1) and "1 that were only deduced" in str(report)


@pytest.mark.parametrize("graphs", [2, 5, 100])
def test_a_triple_counts_once_in_any_number_of_graphs(graphs):
    plugin = loaded(" ".join(f":g{i} {{ :a :p :b . :x{i} :p :b }}" for i in range(graphs)))
    every = " ".join(f"FROM :g{i}" for i in range(graphs))
    assert [len(plugin.query(f"SELECT * {dataset} {{ ?s ?p :b }}")) for dataset in ("", every)] == [graphs + 1] * 2
    assert len(plugin.query("SELECT * { :a :p ?o GRAPH ?g { :a :p ?o } }")) == graphs


def test_settings_stay_until_they_are_overruled_or_reset(reserve, store, caplog):
    def kept():
        plugin = Plugin(store)
        report = plugin.materialize(dry_run=True)
        return report.reasoning.reasoner, report.predicting.threshold

    caplog.set_level("INFO")
    reserve.materialize(reasoner="rdfs", target_precision=0.9)
    assert kept() == ("rdfs", "for a precision of 0.9") and "reasoner rdfs. --defaults" in caplog.text
    reserve.predict(min_confidence=0.8)
    assert kept() == ("rdfs", "at confidence 0.8 or more")
    reserve.materialize(defaults=True)
    assert kept() == ("owl2rl", "at confidence 0.5 or more")
