"""Guesses that the definitions rule out, and terms that are never guessed about."""

import pytest

from tests.support.graphs import loaded, scores

BASE = "".join(f":k{i} a :C{i % 2} ; :from :f{i % 4} ; :via :v{i % 6} ." for i in range(60))
LIKE = ":from :f0 ; :via :v0"
DEFINITIONS = {
    "hasValue": (
        ":C0 rdfs:subClassOf [ owl:onProperty :p ; owl:hasValue :a ] . :p a owl:FunctionalProperty .",
        ":p :b",
        ":p :a",
    ),
    "hasValue with a cardinality": (
        ":C0 rdfs:subClassOf [ owl:onProperty :p ; owl:hasValue :a ], [ owl:onProperty :p ; owl:cardinality 1 ] .",
        ":p :b",
        ":p :a",
    ),
    "closed list": (
        ":C0 rdfs:subClassOf [ owl:onProperty :p ; owl:allValuesFrom [ owl:oneOf (:a :c) ] ] .",
        ":p :b",
        ":p :c",
    ),
    "disjoint value": (
        ":C0 rdfs:subClassOf [ owl:onProperty :p ; owl:allValuesFrom :X ] . :b a :Y . :X owl:disjointWith :Y .",
        ":p :b",
        ":p :a",
    ),
    "at most two": (":C0 rdfs:subClassOf [ owl:onProperty :p ; owl:maxCardinality 2 ] .", ":p :a, :b, :c", ":p :a, :b"),
    "qualified": (
        ":C0 rdfs:subClassOf [ owl:onProperty :p ; owl:qualifiedCardinality 1 ; owl:onClass :X ] . :a a :X . :b a :X .",
        ":p :a, :b",
        ":p :a, :c",
    ),
    "by a chain of deductions": (
        ":C0 rdfs:subClassOf [ owl:onProperty :p ; owl:hasValue :a ] . :p owl:propertyDisjointWith :q .",
        ":q :a",
        ":q :b",
    ),
}


def guessed(turtle):
    plugin = loaded(BASE + turtle)
    plugin.materialize()
    return plugin, {x for x, c in scores(plugin) if c == ":C0"}


@pytest.mark.parametrize("kind", DEFINITIONS)
def test_a_guess_against_the_definition_is_not_published(kind):
    axioms, breaking, fitting = DEFINITIONS[kind]
    plugin, found = guessed(f"{axioms} :odd {LIKE} ; {breaking} . :fine {LIKE} ; {fitting} .")
    assert found == {":fine"}
    assert plugin.explain(":odd", ":C0").status == "ruled out"


def test_a_closed_class_gets_no_new_member():
    members = " ".join(f":k{i}" for i in range(0, 60, 2))
    assert guessed(f":C0 owl:equivalentClass [ owl:oneOf ({members}) ] . :odd {LIKE} .")[1] == set()
    assert guessed(f":odd {LIKE} .")[1] == {":odd"}


def test_every_guess_is_tried():
    """Among hundreds, those few go that the reasoner refutes."""
    axioms = """:C0 rdfs:subClassOf [ owl:onProperty :r ; owl:hasValue :a ] . :r owl:propertyDisjointWith :s ."""
    text = "".join(f":n{i} {LIKE} {'; :s :a' * (i % 30 == 0)} ." for i in range(300))
    assert guessed(text + axioms)[1] == {f":n{i}" for i in range(300) if i % 30}


def test_terms_of_the_ontology_are_never_candidates():
    text = "".join(f":k{i} a :C{i % 2} ; rdfs:label 'sort{'ab'[i % 2]}' ; :note 'n' ." for i in range(40))
    text += """:note a owl:AnnotationProperty ; rdfs:label 'sorta' . :inSubset a owl:AnnotationProperty .
        :C0 :inSubset :slim ; :note 'n' . :slim rdfs:label 'sorta' . :imported rdfs:label 'sorta' ; :note 'n' .
        :onto a owl:Ontology ; rdfs:label 'sorta' . [] a owl:Axiom ; rdfs:label 'sorta' . :plain rdfs:label 'sorta' ."""
    plugin = loaded(text)
    plugin.materialize(min_confidence=0.01)
    assert {x for x, _ in scores(plugin)} == {":plain"}
