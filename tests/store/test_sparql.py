"""Queries over the right default graph, and updates whose effect is worked out beforehand."""

import io

import pyoxigraph as ox
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kpreason import ForbiddenError, InputError, KpreasonError, LimitError, Plugin
from kpreason.model.vocabulary import KP
from kpreason.store.sparql.guards import refuse_network
from kpreason.store.sparql.scope import Scope
from kpreason.store.sparql.updates import plan
from tests.support.graphs import HEADER, NAMES, loaded, reasoned, short

DATA = HEADER + ":a :p :b, 1 . _:n :p :a . :g { :a :p :c . :c :q 2 } :h { :d :p :e }"
UPDATES = [
    "INSERT DATA { :a :p 'where { ; delete' . GRAPH :new { :a :p 01 } }",
    "INSERT DATA { :x :p :y } ; DELETE DATA { :x :p :y . :a :p :b }",
    "DELETE DATA { :a :p :b } ; INSERT DATA { :a :p :b, :x }",
    "DELETE WHERE { ?s :p :a }",
    "delete { ?s :p ?o } insert { GRAPH :g { ?o :r ?s } } where { ?s :p ?o FILTER(?o NOT IN (:c, :e)) } # the end",
    "WITH :g DELETE { ?s :p ?o } INSERT { ?s :r ?z } WHERE { ?s :p ?o GRAPH :h { ?z ?y ?x } }",
    "INSERT { ?s :r ?o } USING :g USING NAMED :h WHERE { { ?s :p ?o } UNION { GRAPH ?g { ?s :p ?o } } }",
    "INSERT { ?s :count ?n } WHERE { { SELECT ?s (COUNT(*) AS ?n) { GRAPH :g { ?s ?p ?o } } GROUP BY ?s } }",
    "INSERT { :a :is :empty } WHERE { }",
    "INSERT DATA { :x :p :y } ; INSERT { :x :r ?o } WHERE { :x :p ?o }",
    "MOVE :g TO :h",
    "DROP ALL",
    "DROP NAMED",
    "CLEAR NAMED ; INSERT { ?g :is :empty } WHERE { GRAPH ?g { } }",
    "CLEAR DEFAULT",
    "CLEAR GRAPH :g",
    "DROP GRAPH :g ; CREATE GRAPH :g ; CREATE GRAPH :new",
    "DROP GRAPH :g ; INSERT DATA { GRAPH :g { :a :p :c, :z } }",
    "CREATE GRAPH :new ; DROP GRAPH :new ; DROP SILENT GRAPH :new ; CREATE SILENT GRAPH :h",
    "COPY DEFAULT TO :g ; ADD GRAPH :h TO DEFAULT",
    "MOVE DEFAULT TO GRAPH :new ; MOVE :g TO :g",
    "ADD :absent TO :g",
    "INSERT DATA { GRAPH :new { :a :p 1 } } ; CLEAR GRAPH :new ; DROP GRAPH :new",
    "INSERT DATA { GRAPH :new { :a :p 1 } } ; DELETE WHERE { GRAPH :new { ?s ?p ?o } }",
    "WITH :g DELETE { ?s :p ?o } USING :h WHERE { ?s ?p ?o }",
    "DELETE WHERE { GRAPH ?g { :a :p ?o } }",
    "INSERT { :a :has ?n } USING :g USING :h WHERE { { SELECT (COUNT(*) AS ?n) { ?s ?p ?o } } } ;",
    "INSERT { ?s :r ?o } USING NAMED :g WHERE { ?s :p ?o }",
]
"""None matches in the default graph what a named graph adds to it, which is where the two are meant to differ."""


def filled():
    store = ox.Store()
    store.extend(ox.parse(DATA, ox.RdfFormat.TRIG))
    return store


def own(store):
    """Its quads and its graphs, without kpreason's."""
    graphs = {graph for graph in store.named_graphs() if not graph.value.startswith(KP)}
    return {quad for quad in store if quad.graph_name in {*graphs, ox.DefaultGraph()}}, graphs


@pytest.mark.parametrize("update", UPDATES)
def test_an_update_does_what_oxigraph_would(update):
    ours, theirs = filled(), filled()
    Plugin(ours).update(f"PREFIX : <{NAMES['']}> {update}")
    theirs.update(update, prefixes=NAMES)
    assert own(ours) == own(theirs)


@pytest.mark.parametrize("update", ["DROP GRAPH :no", "CLEAR GRAPH :no", "CREATE GRAPH :g", "MOVE :no TO :g"])
def test_an_operation_fails_where_oxigraphs_does_and_takes_the_others_along(update):
    with pytest.raises(RuntimeError):
        filled().update(update, prefixes=NAMES)
    with pytest.raises(InputError, match="SILENT"):
        Plugin(ours := filled()).update(f"PREFIX : <{NAMES['']}> CLEAR DEFAULT ; {update}")
    assert own(ours) == own(filled())


@pytest.mark.parametrize(
    "query",
    [
        "SELECT (COUNT(*) AS ?n) FROM :g WHERE { ?s ?p ?o FILTER((?o<3)&&?o>1) FILTER(?o != 'x'@from) }",
        "SELECT * FROM :g FROM :h FROM :absent { ?s ?p ?o }",
        "SELECT * FROM :g { GRAPH ?g { ?s ?p ?o } }",
        "SELECT * FROM NAMED :g { { ?s ?p ?o } UNION { GRAPH ?g { ?s ?p ?o } } }",
        "SELECT * FROM :g FROM NAMED :h { ?s ?p ?o OPTIONAL { GRAPH :g { ?s ?q ?z } } }",
        "BASE <http://example.org/reserve/> SELECT ?from FROM <h> { ?from ?p ?o FILTER(?o != 'FROM :g') } # FROM :g",
    ],
)
def test_from_gives_oxigraphs_dataset(query):
    ours = Plugin(filled()).query(f"PREFIX : <{NAMES['']}> {query}")
    theirs = filled().query(query, prefixes=NAMES)
    assert sorted(str([row.get(v) for v in ours.variables]) for row in ours) == sorted(str(list(r)) for r in theirs)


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
    except SyntaxError:
        with pytest.raises(KpreasonError):
            plan(" ".join(words), NAMES)
        return
    except RuntimeError:
        pass
    assert isinstance(plan(" ".join(words), NAMES), list)


@pytest.mark.parametrize(
    "name", [":किताब", ":v1.%20draft", r":a.\-b", ":a..b", ":é·", ":", "<Land's_End_(cape)>", "<a_(b>"]
)
def test_any_valid_name_is_read_whole(name):
    plugin, head = Plugin(), f"BASE <{NAMES['']}> PREFIX : <{NAMES['']}>"
    plugin.update(f"{head} INSERT DATA {{ GRAPH {name} {{ {name} :p {name}. }} }} ; COPY {name} TO :copy")
    for graph in (name, ":copy"):
        assert len(plugin.query(f"{head} SELECT ?किताब FROM {graph} {{ {name} :p ?किताब }}")) == 1


@pytest.mark.parametrize(
    "update",
    [
        "INSERT DATA { :a :says <<( _:b :p :o )>> }",
        "INSERT { :a :says <<( :s :p <<( :s :p ?n )>> )>> } WHERE { ?n :p :a }",
        "INSERT DATA { :a :says 'x'^^rdf:langString }",
    ],
)
def test_what_no_export_could_bring_back_is_refused(update):
    with pytest.raises(InputError):
        loaded("_:n :p :a .").update(update)


def test_the_protocols_dataset_stands_for_using_clauses():
    (step,) = plan("INSERT { ?s :r ?o } WHERE { ?s :q ?o }", NAMES, Scope([f"<{NAMES['']}g>"], []))
    assert step.effect(filled(), Scope([""])).added.count(b"\n") == 1
    with pytest.raises(InputError, match="USING or WITH"):
        plan("WITH :g INSERT { ?s :r ?o } WHERE { ?s :q ?o }", NAMES, Scope([""], []))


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
