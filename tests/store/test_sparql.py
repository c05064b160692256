"""Queries over the right default graph, and updates whose effect is worked out beforehand."""

import io

import pyoxigraph as ox
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kpreason import ForbiddenError, InputError, KpreasonError, LimitError, Plugin
from kpreason.model.vocabulary import KP
from kpreason.store.sparql import refuse_network
from kpreason.store.updates import effect_of, using
from tests.support.graphs import HEADER, NAMES, loaded, reasoned, short

DATA = HEADER + ":a :p :b, 1 . _:n :p :a . :g { :a :p :c . :c :q 2 } :h { :d :p :e }"
UPDATES = [
    "INSERT DATA { :a :p 'where { ; delete' . GRAPH :new { :a :p 01 } }",
    "INSERT DATA { :x :p :y } ; DELETE DATA { :x :p :y . :a :p :b }",
    "DELETE DATA { :a :p :b } ; INSERT DATA { :a :p :b, :x }",
    "DELETE WHERE { ?s :p :a }",
    "delete { ?s :p ?o } insert { GRAPH :g { ?o :r ?s } } where { ?s :p ?o } # the end",
    "WITH :g DELETE { ?s :p ?o } INSERT { ?s :r ?z } WHERE { ?s :p ?o GRAPH :h { ?z ?y ?x } }",
    "INSERT { ?s :r ?o } USING :g USING NAMED :h WHERE { { ?s :p ?o } UNION { GRAPH ?g { ?s :p ?o } } }",
    "INSERT { ?s :count ?n } WHERE { { SELECT ?s (COUNT(*) AS ?n) { ?s :p ?o } GROUP BY ?s } }",
    "INSERT { :a :is :empty } WHERE { }",
    "INSERT DATA { :x :p :y } ; INSERT { ?s :r ?o } WHERE { ?s :p ?o }",
    "MOVE :g TO :h",
    "DROP ALL",
]


def filled():
    store = ox.Store()
    store.extend(ox.parse(DATA, ox.RdfFormat.TRIG))
    return store


def own(store):
    return {quad for quad in store if not str(quad.graph_name).startswith(f"<{KP}")}


@pytest.mark.parametrize("update", UPDATES)
def test_an_update_does_what_oxigraph_would(update):
    ours, theirs = filled(), filled()
    Plugin(ours).update(f"PREFIX : <{NAMES['']}> {update}")
    theirs.update(update, prefixes=NAMES)
    assert own(ours) == own(theirs)


@settings(max_examples=300)
@given(
    st.sampled_from(UPDATES),
    st.integers(0, 30),
    st.sampled_from(["", "{", "}", ";", "#", "'", "<", "WHERE", "WITH", "PREFIX"]),
)
def test_a_mangled_update_is_refused_exactly_when_oxigraph_refuses_it(update, place, word):
    words = update.split()
    words[place % len(words)] = word
    try:
        filled().update(" ".join(words), prefixes=NAMES)
    except (SyntaxError, RuntimeError):
        with pytest.raises(KpreasonError):
            effect_of(" ".join(words), filled, NAMES)
    else:
        assert isinstance(effect_of(" ".join(words), filled, NAMES).added, bytes)


def test_the_protocols_dataset_becomes_using_clauses():
    effect = effect_of(using("INSERT { ?s :r ?o } WHERE { ?s :q ?o }", [":g"], []), filled, NAMES)
    assert effect.added.count(b"\n") == 1
    with pytest.raises(InputError, match="USING or WITH"):
        using("WITH :g INSERT { ?s :r ?o } WHERE { ?s :q ?o }", [":g"], [])


def test_the_default_graph_has_each_triple_once_and_no_guess(reserve):
    reserve.update("INSERT DATA { GRAPH ex:g { ex:splash ex:seenAt ex:river ; a ex:Otter } ex:splash a ex:Otter }")
    reserve.accept("ex:puddle", "ex:Bird")
    for with_predicted in (False, True):
        rows = reserve.query("SELECT * { ?s ?p ?o }", with_predicted=with_predicted)
        assert len(rows) == len({tuple(row.values()) for row in rows})
        assert bool(reserve.query("ASK { ex:puddle a ex:Duck }", with_predicted=with_predicted)) == with_predicted
    assert reserve.query("ASK { ex:puddle a ex:Bird }")
    graphs = {short(row["g"]) for row in reserve.query("SELECT DISTINCT ?g { GRAPH ?g {} }")}
    assert graphs == {":g", "kp:inferred", "kp:predicted", "kp:decisions", "kp:meta"}


def test_deductions_stay_attached_to_their_blank_node(tmp_path):
    loaded(":A rdfs:subClassOf :B . [] a :A ; :name 'x' .", tmp_path / "store").reason()
    assert Plugin(tmp_path / "store").query("ASK { ?x a :B ; :name 'x' }")


def test_csv_quotes_an_iri_with_a_comma():
    output = io.BytesIO()
    reasoned("<urn:a,b> :p 'c' .").write_query("SELECT ?s ?o ?none { ?s :p ?o }", output, "csv")
    assert output.getvalue() == b's,o,none\r\n"urn:a,b",c,\r\n'


@pytest.mark.parametrize("update", ["CLEAR GRAPH kp:inferred", "INSERT DATA { GRAPH kp:predicted { ex:a a ex:B } }"])
def test_the_derived_graphs_cannot_be_updated(reserve, update):
    with pytest.raises(ForbiddenError, match="Only kpreason writes"):
        reserve.update(update)


def test_bad_sparql_has_its_place_and_deep_sparql_is_refused(reserve):
    with pytest.raises(InputError, match="line 2, column"):
        reserve.query("SELECT *\n{ ?s ?p }")
    with pytest.raises(LimitError, match="nest"):
        reserve.query("SELECT * " + "{" * 5000 + "}" * 5000)


@pytest.mark.parametrize(
    "call", ["SERVICE <urn:x> {}", "sErViCe SILENT ?v {}", "servicex:y{}", r"\u0053ERVICE <urn:x> {}"]
)
def test_service_is_found_however_it_is_spelled(call):
    with pytest.raises(ForbiddenError):
        refuse_network(f"PREFIX x: <urn:x> ASK {{ {call} }}", {}, is_update=False)


def test_service_and_load_as_mere_words_are_let_through():
    text = "PREFIX service: <urn:s> ASK { ?service service:load 'SERVICE <urn:x> {}' } # LOAD"
    assert refuse_network(text, {}, is_update=False) is None
