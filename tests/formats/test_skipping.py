"""`--skip-bad` loses only what is bad, and stores nothing that the file does not say."""

import gzip
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kpreason import InputError
from kpreason.model.vocabulary import OWL, RDF
from kpreason.store.formats.parsing import parse_file
from tests.support.files import HEAD, E, parsed, same_graph, saved, turtle

BAD_TERMS = ['"never closed', "<never/closed", "<a b>", '"x"@en_US', '"x"^^rdf:langString', "no:prefix", '"caf\udce9"']
GOOD_TERMS = [":o", '"a. b; #c"', "'''one .\ntwo'''", "1.5", "<urn:a#b.>", '"\\""@en', "[ :q 1, 2 ; :r (3) ]", ":a.b"]


@settings(max_examples=60)
@given(
    st.lists(st.tuples(st.sampled_from(GOOD_TERMS + BAD_TERMS), st.sampled_from(".;,")), min_size=1, max_size=6),
    st.booleans(),
)
def test_turtle_loses_exactly_the_triples_with_a_bad_term(tmp_path_factory, objects, in_graph):
    text, good, subject, predicate, mark = "", "", 0, 0, "."
    for term, following in objects:
        subject, predicate = subject + (mark == "."), predicate + (mark != ",")
        text += {".": f"# it's {subject}.\n:s{subject} :p{predicate}", ";": f"  :p{predicate}", ",": "   "}[mark]
        text += f" {term} {(mark := following)}\n"
        good += f":s{subject} :p{predicate} {term} ." * (term in GOOD_TERMS)
    text, good = text[:-2] + ".\n:z :p 1 .", good + ":z :p 1 ."
    if in_graph:
        text, good = f":g {{\n{text} }}", f":g {{ {good} }}"
    file = saved(tmp_path_factory.getbasetemp(), "spoilt.trig", HEAD + text)
    assert same_graph(parsed(file, skip_bad=True), turtle(good))
    assert len(parse_file(file, skip_bad=True).skipped) == sum(term in BAD_TERMS for term, _ in objects)


def rdf_xml(middle):
    first, last = (f'<rdf:Description rdf:about="{E}{x}">\n  <p>&lt;</p>\n</rdf:Description>' for x in "ab")
    return f'<rdf:RDF xmlns:rdf="{RDF}" xmlns="{E}">\n{first}\n{middle}\n{last}\n</rdf:RDF>'


def about_a(properties):
    return rdf_xml(f'<rdf:Description rdf:about="{E}a">\n{properties}\n<q>ok</q>\n</rdf:Description>')


def json_ld(*middle):
    nodes = [{"@id": E + "a", "p": "<"}, *middle, {"@id": E + "b", "p": "<"}]
    return json.dumps({"@context": {"p": E + "p", "q": E + "q"}, "@graph": nodes})


AROUND = ':a :p "<" . :b :p "<" .'
WITH_Q = AROUND + ' :a :q "ok" .'
BAD_NODE = f'<r><rdf:Description rdf:about="{E}x y"/></r>'
DECLARED = "[] a owl:Ontology . :A a owl:Class . :B a owl:Class ."
CASES = {
    "no-full-stop.ttl": (HEAD + ':a :p "<" .\n:x :p 1\n:b :p "<" ;\n  :q 2 .', AROUND + ":b :q 2 ."),
    "no-semicolon.ttl": (HEAD + ':a :p "<" ;\n  :q 1\n  :r 2 ;\n  :s 3 .\n:b :p "<" .', AROUND),
    "cut.trig": (HEAD + f":g {{ {AROUND} :c :p 12", f":g {{ {AROUND} }}"),
    "base.ttl": (HEAD + f'@base <{E}> .\n<a> :p "<" .\nbad .\n@prefix n: <{E}> .\nn:b <p> "<" .', AROUND),
    "byte.nt": (f'<{E}a> <{E}p> "<" .\n<{E}x> <{E}p> "\udce9" .\n<{E}b> <{E}p> "<" .', AROUND),
    "cut.nt.gz": (gzip.compress(f'<{E}a> <{E}p> "<" .\n<{E}b> <{E}p> "<" .\n'.encode())[:-6], AROUND),
    "subject.rdf": (rdf_xml(f'<rdf:Description rdf:about="{E}x y"><p>1</p><q>2</q></rdf:Description>'), AROUND),
    "object.rdf": (about_a(f'<r rdf:resource="{E}x y"/>'), WITH_Q),
    "language.rdf": (about_a('<r xml:lang="en_US">x</r>'), WITH_Q),
    "nested.rdf": (about_a(BAD_NODE), WITH_Q),
    "ampersand.rdf": (about_a("<r>salt & pepper</r>"), WITH_Q),
    "byte.rdf": (about_a("<r>caf\udce9</r>"), WITH_Q),
    "query.rdf": (rdf_xml(f'<rdf:Description rdf:about="{E}?a&b">\n  <p>1</p>\n</rdf:Description>'), AROUND),
    "cut.rdf": (rdf_xml("").replace("</rdf:RDF>", f'<rdf:Description rdf:about="{E}c">\n<p>ha'), AROUND),
    "iri.jsonld": (json_ld({"@id": E + "x y", "p": 1}), AROUND),
    "key.jsonld": (json_ld({"@id": E + "a", "q": "ok", "unmapped": 1}), WITH_Q),
    "value.jsonld": (json_ld({"@id": E + "a", "q": "ok", "p": {"@value": "x", "@language": 1}}), WITH_Q),
    "axiom.owx": (
        f'<Ontology xmlns="{OWL}" xml:base="{E}"><Declaration><Class IRI="A"/></Declaration><SubClassOf>'
        '<ObjectComplementOf><Class IRI="A"/></ObjectComplementOf><Class IRI="x y"/></SubClassOf>'
        '<Declaration><Class IRI="B"/></Declaration></Ontology>',
        DECLARED,
    ),
    "axiom.ofn": (
        f"Prefix(:=<{E}>)\nOntology(\n Declaration(Class(:A))\n SubClassOf(:A\n Declaration(Class(x:C))\n"
        " Declaration(\n   Class(:B))\n)\n# the end\n",
        DECLARED,
    ),
}


@pytest.mark.parametrize("name", CASES)
def test_every_format_keeps_what_is_good(tmp_path, name):
    file = saved(tmp_path, name, CASES[name][0])
    with pytest.raises(InputError, match=name):
        parsed(file)
    assert same_graph(parsed(file, skip_bad=True), turtle(CASES[name][1]))
    skipped = parse_file(file, skip_bad=True).skipped
    assert skipped and all(name in message for message in skipped)


def test_a_file_that_is_all_bad_is_skipped_line_by_line(tmp_path):
    document = parse_file(saved(tmp_path, "a.ttl", HEAD + ":a :p 1\n" * 2000), skip_bad=True)
    assert (len(document.table), len(document.skipped)) == (0, 2000) and "line 2001" in document.skipped[-1]


def test_obo_loses_a_clause_and_never_half_a_definition(tmp_path):
    good = "[Term]\nid: A:1\nname: one\n{}is_a: A:2\n\n[Term]\nid: A:2\n"
    bad = "def: no quotes\nintersection_of: A:3\nintersection_of: A:4\nintersection_of A:5\n"
    spoilt = saved(tmp_path, "bad.obo", good.format(bad) + "\n[Term]\nname: no id\n")
    assert same_graph(parsed(spoilt, skip_bad=True), parsed(saved(tmp_path, "good.obo", good.format(""))))
    assert [text.split(", ")[1][:7] for text in parse_file(spoilt, skip_bad=True).skipped] == [
        "line 4:",
        "line 7:",
        "line 13",
    ]
