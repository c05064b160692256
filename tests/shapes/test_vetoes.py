"""Guesses that would break a shape: by hand, and against the validator."""

from collections import Counter

import numpy as np
import pytest

from kpreason.compute.arrays import ints
from kpreason.lint.shapes import validate
from kpreason.model import vocabulary as v
from kpreason.model.facts import Facts
from kpreason.model.settings import Reasoning
from kpreason.reasoning.reasoner import Reasoner
from kpreason.reasoning.shapes.graph import shape_and_rule_terms
from kpreason.reasoning.shapes.spelling import Spelling
from kpreason.reasoning.shapes.vetoes import broken_shapes
from tests.shapes.generated import CLASSES, NODES, SHACL, generated
from tests.support.graphs import communities, loaded, run, scores


class Graph:
    def __init__(self, turtle, reasoner="owl2rl"):
        with loaded(SHACL + turtle).connection.session() as self.connection:
            self.terms, asserted = self.connection.terms, self.connection.dataset.asserted
        self.reasoner = Reasoner(Reasoning(reasoner=reasoner), self.terms)
        self.closure = self.reasoner.close(asserted)

    def coded(self, guesses):
        names = [name for guess in guesses for name in guess.replace(" a ", " rdf:type ").split()]
        return self.terms.encode(map(self.connection.expand, names)).reshape(-1, 3).T

    def breaches(self, *guesses):
        return broken_shapes(self.closure, Spelling(), *self.coded(guesses))


def on(path, constraint):
    return f"sh:property [ sh:path {path} ; {constraint} ]"


DATA = """:Thrower rdfs:subClassOf :Potter . :Potter rdfs:subClassOf :Maker . :Wheel rdfs:subClassOf :Tool .
    :x a :Human ; :licence :iron ; :age "7"^^xsd:int ; :name "Al"@en, "Bo"@en ; :uses :hammer ; :owns :thing, :tool .
    :hammer a :Hammer ; :weighs 3 . :tool a :Tool . :shop :employs :x ; :staff :x, :y ."""
SHAPES = {
    on(":licence", "sh:in (:clay)"): True,
    on(":licence", "sh:in (:iron)"): False,
    on(":licence", "sh:in (:clay) ; sh:severity sh:Warning"): False,
    on(":licence", "sh:in (:clay) ; sh:deactivated true"): False,
    on(":licence", "sh:hasValue :clay"): False,
    on(":licence", "sh:nodeKind sh:BlankNodeOrLiteral"): True,
    on(":kiln", "sh:minCount 1"): False,
    on(":owns", "sh:maxCount 1"): True,
    on(":age", "sh:datatype xsd:int"): True,
    on(":age", "sh:not [ sh:datatype xsd:integer ]"): True,
    on(":age", "sh:datatype xsd:string"): True,
    on(":age", "sh:minInclusive 18"): True,
    on("(:uses :weighs)", "sh:maxExclusive 3"): True,
    on(":age", "sh:lessThan :age"): True,
    on(":name", "sh:uniqueLang true"): True,
    on(":name", "sh:languageIn ('de')"): True,
    on(":name", "sh:pattern '^[ab]' ; sh:flags 'i'"): False,
    on(":name", "sh:pattern '^A'"): True,
    on(":name", "sh:pattern '('"): False,
    on(":name", "sh:minLength 3"): True,
    on(":uses", "sh:class :Wheel"): True,
    on(":owns", "sh:class :Wheel"): False,  # one has no class yet, and the other may be a wheel
    on(":uses", f"sh:node [ {on(':weighs', 'sh:minInclusive 5')} ]"): True,
    on(":uses", f"sh:node [ {on(':colour', 'sh:minCount 1')} ]"): False,
    on(":uses", "sh:qualifiedValueShape [ sh:class :Hammer ] ; sh:qualifiedMaxCount 0"): True,
    on(":uses", "sh:qualifiedValueShape [ sh:class :Wheel ] ; sh:qualifiedMinCount 1"): False,
    on("[ sh:inversePath :employs ]", "sh:maxCount 0"): True,
    on("[ sh:inversePath :employs ]", f"sh:node [ {on(':employs', 'sh:class :Potter')} ]"): False,
    "sh:class :Maker, :Licensed": False,
    "sh:not [ sh:class :Human ]": True,
    "sh:not [ sh:path :kiln ; sh:maxCount 0 ]": False,
    "sh:not [ sh:path :licence ; sh:minCount 1 ]": True,
    "sh:or ([ sh:path :kiln ; sh:minCount 1 ] [ sh:path :licence ; sh:in (:clay) ])": False,
    "sh:or ([ sh:path :age ; sh:maxCount 0 ] [ sh:path :licence ; sh:in (:clay) ])": True,
    "sh:xone ([ sh:path :age ; sh:minCount 1 ] [ sh:path :name ; sh:minCount 1 ])": True,
    "sh:xone ([ sh:path :kiln ; sh:minCount 1 ] [ sh:path :oven ; sh:minCount 1 ])": False,
    f"sh:closed true ; sh:ignoredProperties (rdf:type) ; {on(':licence', '')}": True,
    "sh:sparql [ sh:select 'SELECT $this { FILTER NOT EXISTS { $this <urn:p> ?o } }' ]": False,
    "sh:node :S ; sh:property [ sh:path _:p ; sh:maxCount 0 ] . _:p sh:inversePath _:p": False,
}


@pytest.mark.parametrize("said", SHAPES)
def test_what_an_individual_has_vetoes_and_what_it_lacks_does_not(said):
    breaches = Graph(f"{DATA} :S sh:targetClass :Potter ; {said} .").breaches(":x a :Thrower", ":x a :Maker")
    assert (breaches.shapes >= 0).tolist() == [SHAPES[said], False]


def test_a_violation_that_is_there_already_is_not_the_guesss():
    shape = f"{on(':licence', 'sh:in (:clay)')} ; {on(':uses', 'sh:class :Wheel')} ; sh:not [ sh:class :Robot ]"
    graph = Graph(f"{DATA} :Human a owl:Class, sh:NodeShape ; {shape} . :x owl:sameAs :alias .")
    assert (graph.breaches(":x a :Potter", ":x a :Robot", ":alias a :Robot").shapes >= 0).tolist() == [
        False,
        True,
        True,
    ]


def test_guesses_of_another_property_each_by_itself():
    graph = Graph(f""":S sh:targetClass :Book ; {on(":about", "sh:in (:art :law :war) ; sh:maxCount 1")} .
        :T sh:targetObjectsOf :about ; sh:class :Topic . :art a :Topic . :law a :Topic . :sea a :Topic .
        :new a :Book . :old a :Book ; :about :art .""")
    breaches = graph.breaches(*(f":new :about :{c}" for c in ("art", "law", "sea", "war")), ":old :about :law")
    assert [breaches.sentence(row, graph.connection.show) for row in range(5)] == [
        "",
        "",
        "it would break the shape :S, whose sh:in ( :art :law :war ) does not allow :sea as :about.",
        "it would break the shape :T, whose sh:class :Topic does not allow :war.",
        "it would break the shape :S, whose sh:maxCount 1 does not allow these values as :about.",
    ]


@pytest.mark.parametrize("seed", range(8))
def test_the_validator_finds_a_new_violation_after_each_vetoed_guess(seed):
    graph = Graph(generated(seed).replace('"7"^^xsd:int', "8"), reasoner="none")
    guesses = [f"{x} {said}" for x in NODES for said in [*(f"a {cls}" for cls in CLASSES), ":q :n1"]]
    columns, shapes = graph.coded(guesses), graph.breaches(*guesses).shapes

    def found(facts):
        findings, _ = validate(graph.reasoner.close(facts), Spelling(), {})
        return Counter(tuple(finding.terms) for finding in findings)

    before = found(graph.closure.asserted)
    for row in np.flatnonzero(shapes >= 0)[:6].tolist():
        assert graph.breaches(guesses[row]).shapes[0] == shapes[row]
        after = found(graph.closure.asserted | Facts.of(*columns[:, [row]]))
        assert any(shape == graph.terms.value(shapes[row]) for _, shape in after - before), guesses[row]


def test_a_vetoed_guess_is_not_published_and_explain_names_the_shape():
    turtle, hidden = communities(loyalty=1)
    odd, other = [x for x, cls in hidden.items() if cls == ":C0"][:2]
    shape = f":S sh:targetClass :C0 ; {on(':licence', 'sh:in (:clay)')} ; {on(':kiln', 'sh:minCount 1')} ."
    plugin = run(f"{SHACL}{turtle}{shape} {odd} :licence :iron .")
    assert (odd, ":C0") not in scores(plugin) and (other, ":C0") in scores(plugin)
    explanation = plugin.explain(odd, ":C0")
    assert explanation.status == "ruled out" and "the shape :S" in explanation.summary


def test_the_terms_of_shapes_and_rules():
    graph = Graph(f"""{DATA} :S sh:targetNode :x ; {on("(:uses :weighs)", "sh:in (:iron)")} ; rdfs:label "mine" .
        :Potter a sh:NodeShape ; sh:closed true . :v a <{v.SWRL}Variable> . :x :list (1) .""")
    marked = graph.terms.decode(ints(np.flatnonzero(shape_and_rule_terms(graph.closure.asserted, graph.terms))))
    named = {graph.connection.show(term) for term in graph.terms.find(marked) if "w3.org" not in graph.terms[term]}
    assert {name for name in named if name[0] != "_"} == {":S", ":v"} and len(named) == 2 + 4
    assert sum("shacl#" in text for text in marked) == 6
    assert not shape_and_rule_terms((plain := Graph(DATA)).closure.asserted, plain.terms).any()
