"""Functional syntax, OBO, zip archives and JSON-LD contexts."""

import gzip
import io
import json
import re
import zipfile

import pyoxigraph as ox
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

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
        ("a.obo", "[Term]\nid: A:1\nis_obsolete: yes\n", "line 3.*true or false.*--skip-bad"),
        ("a.obo", "[Term]\nid: A:1\nis_a: A:2 A:3\n", "line 3.*too many"),
        ("a.obo", "[Term]\nid: A:1\n[Trem]\nid: A:2\n", "line 3: a stanza"),
        ("a.obo", "owl-axioms: SubClassOf(:A)\n", "line 1.*expected"),
        ("a.nt", b'<urn:a> <urn:p> "' + b"x" * (17 << 20) + b'" .\n', "too long to read"),
        ("a.json", '{"graphs": [{"nodes": []}]}', "OBO Graphs JSON"),
        ("a.jsonld", '{"@context": {"p": "urn:p"}, "@type": "Person", "p": 1}', "no IRI for 'Person'"),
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


def asks(path, pattern):
    store = ox.Store()
    store.extend(parsed(path))
    names = {"": E, "owl": OWL, "rdfs": RDFS, "rdf": RDF, "obo": "http://purl.obolibrary.org/obo/"}
    return store.query(f"ASK {{ {pattern} }}", prefixes=names | {"in": "http://www.geneontology.org/formats/oboInOwl#"})


@pytest.mark.parametrize(
    ("clauses", "pattern"),
    [
        (
            'intersection_of: E:b\nintersection_of: E:r E:c {minCardinality="2", maxCardinality=3}',
            """:a owl:equivalentClass/owl:intersectionOf (:b [ owl:minQualifiedCardinality 2 ; owl:onClass :c ]
                [ owl:maxQualifiedCardinality 3 ; owl:onProperty :r ])
                FILTER NOT EXISTS { ?r owl:someValuesFrom ?c }""",
        ),
        ("intersection_of: E:b", ":a rdfs:subClassOf :b FILTER NOT EXISTS { ?a owl:equivalentClass ?b }"),
        ("alt_id: E:b", ':b owl:deprecated true ; obo:IAO_0100001 :a . :a in:hasOBONamespace "zoo"'),
        ("union_of: E:b\nunion_of: E:c", ":a owl:equivalentClass/owl:unionOf (:b :c)"),
        ("relationship: E:level E:b", ":a rdfs:subClassOf [ owl:onProperty :level ; owl:hasValue :b ]"),
        ("relationship: E:note E:b", ":a :note :b . :note a owl:AnnotationProperty"),
        (
            'is_a: E:b {gci_relation="E:r", gci_filler="E:c", source="me"}',
            """?x rdfs:subClassOf :b ; owl:intersectionOf (:a [ owl:someValuesFrom :c ]) .
                [] owl:annotatedSource ?x ; in:source "me" FILTER NOT EXISTS { :a rdfs:subClassOf :b }""",
        ),
        (
            r'def: "A \"b\" ! {c}.\n" [X:1, http\://a.org/b\,c "why, then"] ! comment',
            r""":a obo:IAO_0000115 'A "b" ! {c}.\n' . [] in:hasDbXref "X:1", "http://a.org/b,c" """,
        ),
        (r"xref: http://a.org/Heath\,_scrub", ':a in:hasDbXref "http://a.org/Heath,_scrub"'),
        ('name: 5" nail, Yahoo!', """:a rdfs:label '5" nail, Yahoo!'"""),
        (
            'exact_synonym: "s" []\ncreation_date: 27/11/2020',
            ':a in:hasExactSynonym "s" ; in:creation_date "27/11/2020"',
        ),
        ('property_value: E:p "3" xsd:integer\nproperty_value: E:p E:b', ":a :p 3, :b"),
    ],
)
def test_obo_clauses_mean_what_obo_says(tmp_path, clauses, pattern):
    relations = "[Typedef]\nid: E:level\nis_class_level: true\n[Typedef]\nid: E:note\nis_metadata_tag: true\n"
    assert asks(
        saved(tmp_path, "a.obo", f"idspace: E {E}\ndefault-namespace: zoo\n[Term]\nid: E:a\n{clauses}\n{relations}"),
        pattern,
    )


def test_an_obo_header_counts_and_an_unknown_tag_is_named(tmp_path, caplog):
    text = rf"""date: 11:27:2020 09:30
ontology: zoo
import: farm
property_value: owl:versionInfo "1" xsd:string {{comment="new"}}
owl-axioms: Prefix(e:=<{E}>)\n\nOntology(\nDisjointClasses(e:a :A_1)\nAnnotationAssertion(rdfs:label e:a \"a\")\n)
[Term]
id: A:1
Is_a: A:2"""
    pattern = """obo:zoo.owl a owl:Ontology ; owl:imports obo:farm.owl ; owl:versionInfo "1" . obo:A_1 in:Is_a "A:2" .
        :a owl:disjointWith obo:A_1 ; rdfs:label "a" FILTER NOT EXISTS { ?x a owl:Ontology FILTER(isBlank(?x)) }"""
    assert asks(saved(tmp_path, "a.obo", text), pattern)
    assert "line 8: OBO has no tag Is_a" in caplog.text and "Did you mean is_a?" in caplog.text


@settings(max_examples=150)
@given(st.lists(st.tuples(st.integers(0, len(OBO)), st.sampled_from([*'"\\{}[]!:=, \n\udce9', ""])), max_size=3))
def test_mangled_obo_loses_at_most_its_bad_parts(tmp_path_factory, edits):
    text = OBO
    for place, mark in edits:
        text = text[:place] + mark + text[place + 1 :]
    assert len(parsed(saved(tmp_path_factory.getbasetemp(), "fuzz.obo", text), skip_bad=True)) > 5


def test_a_cardinality_without_a_class_stays_so(tmp_path):
    axioms = "SubClassOf(:A DataMaxCardinality(0 :d)) SubClassOf(:B ObjectMinCardinality(1 :p))"
    file = saved(tmp_path, "a.ofn", f"Prefix(:=<{E}>) Ontology({axioms})")
    assert asks(file, ":A rdfs:subClassOf/owl:maxCardinality 0 . :B rdfs:subClassOf/owl:minCardinality 1")


@pytest.mark.parametrize(
    ("document", "expected"),
    [
        ({"@context": "https://schema.org", "@type": "gs1:Beverage"}, ":a a <https://ref.gs1.org/voc/Beverage> ."),
        ({"@context": {"@base": E, "@vocab": ""}, "p": 1}, ":a :p 1 ."),
        (
            {"@context": {"@vocab": E, "T": {"@context": {"@propagate": True, "q": {"@type": "@id"}}}}}
            | {"@type": "T", "p": {"@id": E + "b", "q": E + "c"}},
            ":a a :T ; :p :b . :b :q :c .",
        ),
        (
            {"@context": {"j": {"@id": E + "j", "@type": "@json"}}, "j": {"@context": "urn:nowhere"}},
            """:a :j '{"@context":"urn:nowhere"}'^^rdf:JSON .""",
        ),
    ],
)
def test_contexts_reach_the_parser_as_they_are(tmp_path, document, expected):
    assert parsed(saved(tmp_path, "a.jsonld", json.dumps(document | {"@id": E + "a"}))) == turtle(expected)


def test_relative_iris_of_json_ld_link_files_and_keep_them_apart_but_tell_no_path(tmp_path):
    friends = [{"@id": "../secret/a.jsonld#me"}, {"@id": "b.jsonld#me"}]
    saved(tmp_path, "private/a.jsonld", json.dumps({"@id": "#me", E + "knows": friends}))
    saved(tmp_path, "secret/a.jsonld", json.dumps({"@id": "#me", E + "age": 1}))
    saved(tmp_path, "private/b.jsonld", json.dumps({"@id": "#me", E + "age": 2}))
    (plugin := Plugin()).load(tmp_path)
    plugin.export(output := io.BytesIO(), "trig")
    assert len(plugin.query(f"SELECT ?age {{ ?me <{E}knows>/<{E}age> ?age }}")) == 2
    assert not plugin.query(f"ASK {{ ?me <{E}knows> ?friend ; <{E}age> ?age }}")
    assert not re.search(f"private|secret|relative|{tmp_path.name}", output.getvalue().decode())


def test_relative_iris_of_turtle_resolve_against_the_file(tmp_path):
    saved(tmp_path, "a.ttl", f"<#me> <{E}age> 1 .")
    (plugin := Plugin()).load(tmp_path)
    assert plugin.query(f"ASK {{ <{(tmp_path / 'a.ttl').as_uri()}#me> <{E}age> 1 }}")


def test_a_prefix_that_two_files_define_differently_is_reported(tmp_path, caplog):
    files = {"a.ttl": f"PREFIX e: <{E}> e:a e:p 1 .", "b.ttl": "PREFIX e: <urn:e:> e:a e:p 1 ."}
    Plugin().load(*(saved(tmp_path, name, text) for name, text in files.items()))
    Plugin().load(saved(tmp_path, "both.zip", zipped(files)))
    assert len(re.findall(f"b.ttl defines the prefix e: as <urn:e:>.* stays <{E}>", caplog.text)) == 2
