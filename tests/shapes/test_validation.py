"""`check` against the shapes in the graph, and against pySHACL."""

import http.server
import io
import subprocess
import sys
import threading
from collections import Counter

import pyshacl
import pytest
import rdflib

from kpreason import Plugin
from tests.shapes.generated import SHACL, generated
from tests.support.files import saved
from tests.support.graphs import EX, HEADER, RESERVE, loaded

CLAY = SHACL + ":S sh:targetClass :Potter ; sh:property [ sh:path :licence ; sh:in (:clay) {} ] ."


def violations(turtle):
    return [finding for finding in loaded(turtle).check().findings if finding.kind == "shape-violation"]


@pytest.mark.parametrize("seed", range(12))
def test_check_agrees_with_pyshacl(seed, monkeypatch):
    monkeypatch.setattr(rdflib, "NORMALIZE_LITERALS", False)
    plugin, closed = loaded(SHACL + generated(seed) + ":p rdfs:domain :D ."), io.BytesIO()
    plugin.reason()
    plugin.export(closed, "ntriples", parts=["asserted", "inferred"])
    _, report, _ = pyshacl.validate(rdflib.Graph().parse(data=closed.getvalue(), format="nt"))
    expected = (report.value(result, rdflib.SH.focusNode) for result in report.objects(None, rdflib.SH.result))
    found = (finding.terms[0] for finding in plugin.check().findings if finding.kind == "shape-violation")
    assert Counter(found) == Counter(node.n3().strip("<>") if node.n3()[0] == "<" else node.n3() for node in expected)


def test_a_finding_names_the_node_the_value_and_the_shape():
    report = loaded(CLAY.format("") + ":Thrower rdfs:subClassOf :Potter . :a a :Thrower ; :licence :iron .").check()
    (finding,) = report.findings
    assert finding.terms == [EX + "a", EX + "S"] and not report.passed and report.consistent
    assert f"error: 1 violation of a shape (:S)\n  {report.findings[0].file}: :a :licence :iron: " in str(report)


def test_a_lesser_severity_is_a_warning_with_the_authors_message():
    report = loaded(CLAY.format('; sh:severity sh:Warning ; sh:message "Ask"') + "[] a :Potter ; :licence 1 .").check()
    (finding,) = report.findings
    assert report.passed and "Ask" in finding.message and finding.terms[0].startswith("_:b")


def test_datatypes_are_judged_as_the_file_spelt_them():
    shape = ":S sh:targetSubjectsOf :size ; sh:property [ sh:path :size ; sh:datatype xsd:int ] ."
    data = ':height rdfs:subPropertyOf :size . :a :size "1"^^xsd:int . :b :height "1"^^xsd:int . :c :size 1 .'
    assert [finding.terms[0] for finding in violations(SHACL + shape + data)] == [EX + "c"]


def test_classes_as_shapes_sparql_and_components_of_ones_own():
    turtle = f""":A a owl:Class, sh:NodeShape ; :atLeast 5 . :a a :A ; :p 1 .
        :Least a sh:ConstraintComponent ; sh:parameter [ sh:path :atLeast ] ;
            sh:validator [ a sh:SPARQLAskValidator ; sh:ask "ASK {{ $value ?p ?n FILTER(?n >= $atLeast) }}" ] .
        :S sh:target [ a sh:SPARQLTarget ; sh:select "SELECT ?this {{ ?this <{EX}q> ?any }}" ] ;
            sh:sparql [ sh:select "SELECT $this {{ $this <{EX}q> 2 }}" ] . :b :q 2 . :c :q 3 ."""
    assert [finding.terms[0] for finding in violations(SHACL + turtle)] == [EX + "a", EX + "b"]


@pytest.mark.parametrize(
    ("constraint", "cause"),
    [
        ('sh:pattern "("', "sh:pattern"),
        ("sh:property [ sh:path :p ; sh:minCount 'one' ]", "sh:minCount"),
        ("sh:property [ sh:path _:p ; sh:minCount 1 ] . _:p sh:inversePath _:p", "Cyclic"),
        ("sh:sparql [ sh:select 'SELECT' ]", "SPARQL"),
    ],
)
def test_a_shape_that_is_not_valid_fails_the_check(constraint, cause):
    sound = ":S sh:nodeKind sh:Literal ."
    *faults, violation = loaded(f"{SHACL} {sound} :S sh:targetNode :a ; {constraint} .").check().findings
    assert {(fault.kind, fault.level) for fault in faults} == {("faulty-shape", "error")}
    assert any(cause in fault.message for fault in faults) and violation.terms == [EX + "a", EX + "S"]


def test_what_is_not_run_is_named_and_the_rest_is_checked():
    extras = """:S sh:js [ sh:jsFunctionName "f" ] ;
        sh:rule [ a sh:TripleRule ; sh:subject sh:this ; sh:predicate :licence ; sh:object :wood ] ."""
    report = loaded(CLAY.format("") + extras + ":a a :Potter ; :licence :iron .").check()
    assert [finding.kind for finding in report.findings].count("shape-violation") == 1
    assert {unused.axiom.split(",")[0] for unused in report.unused} == {"sh:js", "sh:jsFunctionName", "sh:rule"}


def test_shapes_open_no_connection():
    asked = []

    class Noting(http.server.BaseHTTPRequestHandler):
        def parse_request(self):
            asked.append(self.raw_requestline)
            return False

    with http.server.HTTPServer(("127.0.0.1", 0), Noting) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        there = f"<http://127.0.0.1:{server.server_port}/>"
        service = f"SERVICE {there} {{ ?this ?p ?o }}"
        for said in (
            f"sh:targetNode :a ; sh:sparql [ sh:select 'SELECT $this {{ {service} }}' ]",
            f"sh:class :A ; sh:target [ a sh:SPARQLTarget ; sh:select 'SELECT ?this {{ {service} }}' ]",
            f"sh:targetNode :a ; sh:sparql [ sh:select 'SELECT $this FROM {there} {{ $this ?p ?o }}' ]",
            f"sh:targetNode :a ; sh:class :A ; owl:imports {there} ; sh:shapesGraph {there}",
        ):
            loaded(f"{SHACL} :S {said} .").check()
        server.shutdown()
    assert not asked


def test_only_check_and_only_with_shapes_imports_the_validator(tmp_path):
    shapes = saved(tmp_path, "shapes.ttl", HEADER + CLAY.format(""))
    program = """import sys, kpreason
kpreason.Plugin().check(*sys.argv[2:])
kpreason.Plugin().materialize(*sys.argv[1:])
assert "pyshacl_turbo" not in sys.modules"""
    subprocess.run([sys.executable, "-c", program, shapes, *RESERVE], check=True)
    assert Plugin().check(shapes).passed
