"""Files as people save them, and files that must be refused."""

import bz2
import gzip
import io
import json
import lzma

import owlready2
import pyoxigraph as ox
import pytest
import rdflib
from hypothesis import given, settings
from hypothesis import strategies as st

from kpreason import InputError, KpreasonError, LimitError, Plugin
from kpreason.model.vocabulary import OWL, RDF, RDFS
from tests.support.graphs import EX, HEADER, public_data, quads

TURTLE = HEADER + ':zoë a :Heron ;\n  :name "Zoë" .\n'
NTRIPLES = f'<{EX}zoë> <{RDF}type> <{EX}Heron> .\n<{EX}zoë> <{EX}name> "Zoë" .\n'
XML = f"""<?xml version="1.0" encoding="{{}}"?>
<!DOCTYPE rdf:RDF [ <!ENTITY ex '{EX}'> ]>
<rdf:RDF xmlns:rdf="{RDF}" xmlns="{EX}"><Heron rdf:about="&ex;zoë"><name>Zoë</name></Heron></rdf:RDF>"""
JSONLD = {"@context": {"@vocab": EX}, "@id": f"{EX}zoë", "@type": "Heron", "name": "Zoë"}
FILES = {
    "a.ttl": TURTLE.encode(),
    "bom-crlf.TTL": TURTLE.replace("\n", "\r\n").encode("utf-8-sig"),
    "turtle.owl": TURTLE.encode(),
    "a.ttl.gz": gzip.compress(TURTLE.encode()),
    "a.nt.BZ2": bz2.compress(NTRIPLES.encode()),
    "a.nq.xz": lzma.compress(NTRIPLES.replace(" .", f" <{EX}g> .").encode()),
    "a.trig": (HEADER + ':g { :zoë a :Heron ; :name "Zoë" }').encode(),
    "a.jsonld": json.dumps(JSONLD).encode("utf-8-sig"),
    **{f"{code}.owl": XML.format(code).encode(code) for code in ("UTF-8", "ISO-8859-1", "UTF-16")},
}


def lines(plugin):
    return {f"{row['s']} {row['p']} {row['o']} ." for row in plugin.query("SELECT * { ?s ?p ?o }")}


def written(folder, name, content):
    (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder / name


@pytest.mark.parametrize("name", FILES)
def test_every_way_of_saving_gives_the_same_triples(name, tmp_path):
    plugin = Plugin()
    plugin.load(written(tmp_path, name, FILES[name]))
    assert lines(plugin) == set(NTRIPLES.splitlines())


def test_folders_standard_input_and_graphs_in_memory(tmp_path, monkeypatch):
    written(tmp_path, "a.nt", NTRIPLES), written(tmp_path, "notes.txt", "not RDF")
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(FILES["UTF-8.owl"])))
    world = owlready2.World()
    world.get_ontology("urn:o").graph.parse(io.BytesIO(NTRIPLES.encode()), format="ntriples")
    for source in (tmp_path, "-", rdflib.Graph().parse(data=TURTLE), world):
        plugin = Plugin()
        plugin.load(source)
        assert lines(plugin) >= set(NTRIPLES.splitlines())


OWL_XML = f"""<?xml version="1.0"?><Ontology xmlns="{OWL}" xml:base="{EX}" ontologyIRI="{EX}">
<Prefix name="ex" IRI="{EX}"/><Declaration><Class IRI="Bird"/></Declaration>
<SubClassOf><ObjectSomeValuesFrom><ObjectProperty IRI="lays"/><Class IRI="Egg"/></ObjectSomeValuesFrom>
<Class abbreviatedIRI="ex:Bird"/></SubClassOf>
<ClassAssertion><Class IRI="Egg"/><NamedIndividual IRI="egg"/></ClassAssertion>
<ObjectPropertyAssertion><ObjectProperty IRI="lays"/><NamedIndividual IRI="hen"/><NamedIndividual IRI="egg"/>
</ObjectPropertyAssertion><AnnotationAssertion><AnnotationProperty IRI="{RDFS}label"/><IRI>hen</IRI>
<Literal xml:lang="de">Henne</Literal></AnnotationAssertion></Ontology>"""


def test_owl_xml_keeps_its_meaning(tmp_path):
    plugin = Plugin()
    plugin.materialize(written(tmp_path, "a.owl", OWL_XML))
    assert plugin.query("ASK { ex:hen a ex:Bird ; rdfs:label 'Henne'@de }")


@settings(max_examples=150)
@given(st.lists(st.tuples(st.integers(0, 60), st.sampled_from(["drop", "empty", "bare", "move"])), max_size=3))
def test_mangled_owl_xml_is_read_or_refused_clearly(tmp_path_factory, edits):
    from lxml import etree

    root = etree.fromstring(OWL_XML.encode())
    for place, edit in edits:
        if elements := list(root.iterdescendants()):
            element = elements[place % len(elements)]
            actions = {"drop": element.getparent().remove, "move": root.append, "empty": lambda e: e.clear()}
            actions.get(edit, lambda e: e.attrib.clear())(element)
    try:
        assert Plugin().load(written(tmp_path_factory.getbasetemp(), "fuzz.owx", etree.tostring(root))).added
    except InputError as error:
        assert "fuzz.owx" in str(error)


def test_blank_nodes_load_once_and_stay_apart_between_files(tmp_path):
    plugin = Plugin(tmp_path / "store")
    first = written(tmp_path, "a.ttl", HEADER + ":a :p [ :q 1 ], [ :q 1 ] ; :list (1 2) . _:x :q 2 .")
    assert [plugin.load(first).added for _ in range(2)] == [10, 0]
    assert plugin.load(written(tmp_path, "b.ttl", HEADER + "_:x :q 2 . :b :q 3 .")).added == 2
    assert plugin.load(first).added == 0
    assert plugin.load(written(tmp_path, "a.ttl", first.read_text() + ":c :q 4 .")).added == 1


LAUGHS = "".join(f'<!ENTITY e{i + 1} "{f"&e{i};" * 10}">' for i in range(10))
RDF_WITH = f'<!DOCTYPE r [{{}}]><rdf:RDF xmlns:rdf="{RDF}" xmlns="{EX}"><A><p>&{{}};</p></A></rdf:RDF>'
BAD = {
    "broken.ttl": (HEADER + ":a :b .", r"broken.ttl, line 7, column \d+"),
    "latin.ttl": (TURTLE.encode("latin-1"), "not UTF-8"),
    "cut.nt.gz": (gzip.compress(NTRIPLES.encode())[:-12], "cannot be read"),
    "manchester.owl": ("Prefix: : <urn:a#>\nOntology: <urn:a>", "Manchester syntax.*Save as"),
    "functional.owl": ("Prefix(:=<urn:a#>)\nOntology(<urn:a>\nSubClassOf(:A))", "functional.owl, line 3: expected"),
    "laughs.rdf": (RDF_WITH.format('<!ENTITY e0 "ha">' + LAUGHS, "e10"), "laughs.rdf"),
    "external.rdf": (RDF_WITH.format('<!ENTITY e SYSTEM "good.nt">', "e"), "External entities are never read"),
    "unmapped.jsonld": ('{"@id": "urn:a", "name": "lost"}', "no IRI for 'name'"),
    "iri.jsonld": ('{"@id": "urn:a b", "urn:p": 1}', "not valid"),
    "remote.jsonld": ('{"@context": "urn:example:context", "@id": "urn:a"}', "remote.jsonld"),
    "deep.jsonld": ("[" * 300 + "]" * 300, "nests more than"),
}


@pytest.mark.parametrize("name", BAD)
def test_a_bad_file_is_named_and_nothing_is_loaded(name, tmp_path, store):
    before = quads(store)
    with pytest.raises(KpreasonError, match=BAD[name][1]):
        Plugin(store).load(written(tmp_path, "good.nt", NTRIPLES), written(tmp_path, name, BAD[name][0]))
    assert quads(store) == before


def test_an_archive_bomb_is_refused(tmp_path):
    with pytest.raises(LimitError, match="archive bomb"):
        Plugin().load(written(tmp_path, "a.nt.gz", gzip.compress(b"#" * 999 + b"\n" * (1 << 20)) * 70))


def test_skip_bad_reports_each_line(tmp_path):
    report = Plugin().load(written(tmp_path, "a.nt", "oops\n" + NTRIPLES + "<a b> <c> <d> .\n"), skip_bad=True)
    assert report.added == 2
    assert [message.split(", ")[1] for message in report.skipped] == ["line 1", "line 4"]


@settings(max_examples=60)
@given(st.text(), st.sampled_from([{}, {"language": "en-gb"}, {"datatype": ox.NamedNode("urn:t")}]), st.booleans())
def test_any_literal_survives_the_integer_coding(text, kind, named):
    store, graph = ox.Store(), ox.NamedNode("urn:g") if named else ox.DefaultGraph()
    quad = ox.Quad(ox.NamedNode("urn:s"), ox.NamedNode("urn:p"), ox.Literal(text + " <urn:g>" * named, **kind), graph)
    store.add(quad)
    output = io.BytesIO()
    Plugin(store).export(output, "nquads", parts=["asserted"])
    assert list(ox.parse(output.getvalue(), ox.RdfFormat.N_QUADS)) == [quad]


def test_real_files_load_as_they_are():
    for file in [*public_data("ontologies").iterdir(), public_data("w3c/owl2-test-cases.rdf")]:
        assert Plugin().load(file).added > 200, file


def test_small_files_loaded_together_are_as_if_loaded_one_by_one(tmp_path):
    texts = [':a :p [ :q "01"^^xsd:int ], [ :q 1 ] .', ":b :p 2 .", "_:x :p _:y . _:y :p 1.50 ."] * 2
    files = [written(tmp_path, f"{number}.ttl", HEADER + text) for number, text in enumerate(texts)]
    together, apart = Plugin(), Plugin()
    together.load(*files)
    for file in files:
        apart.load(file)
    for plugin, output in zip((together, apart), outputs := (io.BytesIO(), io.BytesIO()), strict=True):
        plugin.export(output, "ntriples")
    assert sorted(outputs[0].getvalue().splitlines()) == sorted(outputs[1].getvalue().splitlines())
    assert together.load(*files).added == 0
