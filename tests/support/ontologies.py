"""Generated OWL 2 RL ontologies, as lists of Turtle statements."""

from hypothesis import strategies as st

_SLOTS = {
    "C": st.sampled_from([f":C{i}" for i in range(5)]),
    "p": st.sampled_from([f":p{i}" for i in range(3)]),
    "x": st.sampled_from([f":x{i}" for i in range(5)]),
}
DATA = ["{x} a {C}", "{x} {p} {x}", "{x} {p} {x}"]
PLAIN_AXIOMS = [
    "{C} rdfs:subClassOf {C}",
    "{C} owl:equivalentClass {C}",
    "{p} rdfs:subPropertyOf {p}",
    "{p} owl:equivalentProperty {p}",
    "{p} owl:inverseOf {p}",
    "{p} rdfs:domain {C}",
    "{p} rdfs:range {C}",
    "{p} a owl:TransitiveProperty",
    "{p} a owl:SymmetricProperty",
    "{p} a owl:FunctionalProperty",
    "{p} a owl:InverseFunctionalProperty",
    "{x} owl:sameAs {x}",
]
AXIOMS = [
    *PLAIN_AXIOMS,
    "[ owl:onProperty {p} ; owl:someValuesFrom {C} ] rdfs:subClassOf {C}",
    "{C} rdfs:subClassOf [ owl:onProperty {p} ; owl:allValuesFrom {C} ]",
    "{C} owl:equivalentClass [ owl:onProperty {p} ; owl:hasValue {x} ]",
    "{C} rdfs:subClassOf [ owl:onProperty {p} ; owl:maxCardinality 1 ]",
    "{C} rdfs:subClassOf [ owl:onProperty {p} ; owl:maxQualifiedCardinality 1 ; owl:onClass {C} ]",
    "{C} owl:equivalentClass [ owl:intersectionOf ({C} {C}) ]",
    "[ owl:unionOf ({C} {C}) ] rdfs:subClassOf {C}",
    "[ owl:oneOf ({x} {x}) ] rdfs:subClassOf {C}",
    "{p} owl:propertyChainAxiom ({p} {p})",
    "{C} owl:hasKey ({p})",
]


@st.composite
def statement(draw, templates):
    first, *rest = draw(st.sampled_from(templates)).split("{")
    return first + "".join(draw(_SLOTS[part[0]]) + part[2:] for part in rest) + " .\n"


def ontologies(axioms=AXIOMS):
    parts = st.lists(statement(axioms), min_size=2, max_size=8), st.lists(statement(DATA), min_size=4, max_size=12)
    return st.tuples(*parts).map(lambda both: "".join(both[0] + both[1]))
