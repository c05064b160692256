"""Functional syntax, OBO, zip archives and JSON-LD contexts."""

import gzip
import io
import json
import zipfile

import pyoxigraph as ox
import pytest

from kpreason import InputError, LimitError, Plugin
from kpreason.model.vocabulary import OWL, RDF, RDFS, XSD
from tests.support.files import E, parsed, same_graph, saved, turtle
from tests.support.graphs import public_data


def zipped(members):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return packed.getvalue()


FUNCTIONAL = f"""# saved by Protégé
Prefix(:=<{E}>)
Ontology(<{E}o> <{E}v> Import(<{E}other>)
DisjointClasses(:A :B :C)
SubClassOf(Annotation(rdfs:comment "why (not") :A ObjectSomeValuesFrom(:p owl:Thing))
ClassAssertion(:A _:x) ObjectPropertyAssertion(ObjectInverseOf(:p) _:x :b)
DataPropertyAssertion(:d :b " <é> & \\"q\\"
"@fr) DataPropertyAssertion(:d :b "2"^^xsd:integer) DataPropertyAssertion(:d :b "ja@de"^^rdf:PlainLiteral)
)"""


@pytest.mark.parametrize("name", ["a.ofn", "a.owl"])
def test_functional_syntax_maps_to_rdf_as_the_w3c_says(tmp_path, name):
    expected = turtle(""":o a owl:Ontology ; owl:versionIRI :v ; owl:imports :other .
        [] a owl:AllDisjointClasses ; owl:members (:A :B :C) .
        :A rdfs:subClassOf _:r . _:r a owl:Restriction ; owl:onProperty :p ; owl:someValuesFrom owl:Thing .
        [] a owl:Axiom ; owl:annotatedSource :A ; owl:annotatedProperty rdfs:subClassOf ; owl:annotatedTarget _:r ;
            rdfs:comment "why (not" .
        _:x a :A . :b :p _:x ; :d " <é> & \\"q\\"\\n"@fr, 2, "ja"@de .""")
    assert same_graph(parsed(saved(tmp_path, name, FUNCTIONAL.replace("\n", "\r\n").encode("utf-8-sig"))), expected)


@pytest.mark.parametrize(
    ("base", "name", "iri"),
    [
        ("zoo#", "Cat", "zoo#Cat"),
        ("zoo", "#Cat", "zoo#Cat"),
        ("zoo", "/Cat", "zoo/Cat"),
        ("zoo/", "a/b:c", "zoo/a/b:c"),
    ],
)
def test_owl_xml_appends_a_relative_name_to_the_base(tmp_path, base, name, iri):
    text = f'<Ontology xmlns="{OWL}" xml:base="{E}{base}"><Declaration><Class IRI="{name}"/></Declaration></Ontology>'
    assert turtle(f"<{E}{iri}> a owl:Class .") < parsed(saved(tmp_path, "a.owx", text))


OBO = f"""format-version: 1.2
ontology: zoo
idspace: E {E}

[Term]
id: E:cat
name: cat
is_a: E:pet ! a comment
relationship: part_of E:home
relationship: E:eats E:meat {{all_only="true"}}
relationship: E:has E:wing {{cardinality="0"}} ! none

[Typedef]
id: part_of
xref: BFO:0000050
is_transitive: true

[Typedef]
id: E:in
transitive_over: part_of
disjoint_from: E:eats

[Instance]
id: E:tom
instance_of: E:cat
"""


def test_obo_keeps_its_logic(tmp_path):
    store = ox.Store()
    store.extend(parsed(saved(tmp_path, "zoo.obo", OBO)))
    names = {"": E, "owl": OWL, "rdfs": RDFS, "rdf": RDF, "obo": "http://purl.obolibrary.org/obo/"}
    pattern = """:tom a :cat . :cat rdfs:label "cat" ; rdfs:subClassOf :pet,
        [ owl:onProperty obo:BFO_0000050 ; owl:someValuesFrom :home ],
        [ owl:onProperty :eats ; owl:allValuesFrom :meat ],
        [ owl:onProperty :has ; owl:qualifiedCardinality 0 ; owl:onClass :wing ] .
        :in owl:propertyChainAxiom (:in obo:BFO_0000050) ; owl:propertyDisjointWith :eats .
        FILTER NOT EXISTS { ?r owl:someValuesFrom ?c FILTER(?c != :home) }"""
    assert store.query(f"ASK {{ {pattern} }}", prefixes=names)


def test_obo_as_older_tools_write_it(tmp_path):
    text = '[Term]\nid: A:1\nname: 2-{[a]b}c {by="me"}\nxref: Wiki:a b "why" ! c\nsynonym: "s" []\n'
    values = {quad.object.value for quad in parsed(saved(tmp_path, "a.obo", text))}
    assert values >= {"2-{[a]b}c", "me", "Wiki:a b", "s"}


def test_the_relation_ontology_says_the_same_in_obo_and_in_owl():
    obo, owl = ox.Store(), ox.Store()
    for store, name in ((obo, "ro.obo.gz"), (owl, "ro.owl.gz")):
        store.extend(parsed(public_data(f"real/whole/{name}")))

    def pairs(store, path):
        query = f"""SELECT ?a ?b {{ ?a {path} ?b ; a ?kind
            FILTER(isIRI(?a) && isIRI(?b) && ?b != owl:topObjectProperty)
            FILTER(?kind IN (owl:Class, owl:ObjectProperty)) }}"""
        return set(map(tuple, store.query(query, prefixes={"owl": OWL, "rdfs": RDFS, "rdf": RDF})))

    for path in ("rdfs:subClassOf", "rdfs:subPropertyOf", "owl:inverseOf", "rdfs:domain", "rdfs:range"):
        assert pairs(obo, path) == pairs(owl, path) != set(), path
    # OBO cannot say a longer chain, nor one with an inverse in it.
    for path in ("owl:propertyChainAxiom/rdf:rest*/rdf:first", "rdfs:subClassOf/owl:someValuesFrom"):
        assert set() < pairs(obo, path) <= pairs(owl, path), path


def test_the_files_of_a_zip_share_no_blank_node(tmp_path):
    line = f"_:x <{E}p> <{E}b> .\n"
    context = {"@context": {"@vocab": E}}
    members = {
        "d/a.nt": line,
        "d/b.nt.gz": gzip.compress(line.encode()),
        "d/in/c.jsonld": json.dumps({"@context": "../context.json", "@id": E + "c", "p": 1}),
        "d/context.json": json.dumps(context),
        "d/README": "hello",
        "__MACOSX/d/._a.nt": "\0",
    }
    assert same_graph(parsed(saved(tmp_path, "a.ZIP", zipped(members))), turtle("[] :p :b . [] :p :b . :c :p 1 ."))


def test_literals_in_a_zip_come_back_as_they_were_spelt(tmp_path):
    line, plugin, output = f'<{E}a> <{E}p> "01"^^<{XSD}int> .\n', Plugin(), io.BytesIO()
    plugin.load(saved(tmp_path, "a.zip", zipped({"a.nt": line, "b.nt": ""})))
    plugin.export(output, "ntriples")
    assert output.getvalue().decode() == line


def test_a_bad_file_in_a_zip_costs_only_itself(tmp_path):
    file = saved(tmp_path, "a.zip", zipped({"a.jsonld": "{", "b.nt": f"<{E}a> <{E}p> <{E}b> ."}))
    assert parsed(file, skip_bad=True) == turtle(":a :p :b .")


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.zip", zipped({"d/a.ttl": "\noops ."}), "a.zip/d/a.ttl, line 2"),
        ("a.zip", zipped({"README": "hello"}), "holds no RDF file"),
        ("a.zip", b"PK\3\4", "cannot be read"),
        ("a.zip", zipped({f"{i}.nt": b"#" * 999 + b"\n" * (1 << 20) for i in range(70)}), "archive bomb"),
        ("a.ofn", "Ontology(\nSubClassOf(x:A x:B))", "line 2: undefined prefix"),
        ("a.ofn", f"Ontology(SubClassOf(<urn:a> {'ObjectComplementOf(' * 999}", "nests more than"),
        ("a.obo", "[Term]\nid: A:1\n\n[Term]\nid: A:2\nis_a A:1\n", "a.obo, line 6"),
        ("a.obo", "[Typedef]\nid: r\nholds_over_chain: r\n", "a.obo, line 3"),
        ("a.jsonld", '{"@context": "urn:x/terms"}', "never fetched. Save it as terms.jsonld"),
        ("a.jsonld", '{"@context": "c.jsonld"}', "c.jsonld is not there"),
        ("a.jsonld", '{"@context": "a.jsonld", "p": 1}', "no IRI for 'p'"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "",
)
def test_refusals_name_cause_and_place(tmp_path, name, content, message):
    with pytest.raises((InputError, LimitError), match=message):
        parsed(saved(tmp_path, name, content))


def test_contexts_are_read_from_files_beside_the_document(tmp_path):
    saved(tmp_path, "terms/base.jsonld", json.dumps({"@context": {"@vocab": E}}))
    saved(tmp_path, "terms/all.jsonld", json.dumps({"@context": {"@import": "base.jsonld", "p": {"@type": "@id"}}}))
    saved(tmp_path, "dates.jsonld", json.dumps({"@context": {"d": {"@id": E + "d", "@type": XSD + "date"}}}))
    inner = {"@context": "urn:example/dates.jsonld", "@id": E + "c", "d": "2020-01-01"}
    file = saved(
        tmp_path, "a.jsonld", json.dumps({"@context": "terms/all.jsonld", "@id": E + "a", "p": [E + "b", inner]})
    )
    assert parsed(file) == turtle(':a :p :b, :c . :c :d "2020-01-01"^^xsd:date .')


@pytest.mark.parametrize("address", ["https://schema.org", "http://schema.org/", ["https://schema.org/", {}]])
def test_the_context_of_schema_org_is_built_in(tmp_path, address):
    page = {"@context": address, "id": E + "a", "type": "Book", "url": E + "b", "name": "N", "dateCreated": "2020"}
    expected = 'PREFIX s: <http://schema.org/> :a a s:Book ; s:url :b ; s:name "N" ; s:dateCreated "2020"^^s:Date .'
    assert parsed(saved(tmp_path, "a.json", json.dumps(page))) == turtle(expected)
