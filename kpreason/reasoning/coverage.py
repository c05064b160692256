"""The axioms that a reasoner cannot use, or can use only in part."""

from collections.abc import Iterator

from kpreason.compute.arrays import ints
from kpreason.model import vocabulary as v
from kpreason.model.facts import Triple
from kpreason.model.literals import OWL_DATATYPES
from kpreason.model.terms import Kind
from kpreason.reasoning.closure import Closure
from kpreason.reasoning.lists import MAX_UNROLLED
from kpreason.reasoning.profile import Faults

_OWL_AXIOMS = """owl:equivalentClass owl:equivalentProperty owl:disjointWith owl:inverseOf owl:sameAs owl:differentFrom
    owl:propertyChainAxiom owl:hasKey owl:propertyDisjointWith owl:disjointUnionOf owl:members owl:distinctMembers
    owl:onProperty owl:unionOf owl:intersectionOf owl:complementOf owl:oneOf owl:assertionProperty"""
_OWL_TRAITS = """owl:FunctionalProperty owl:InverseFunctionalProperty owl:TransitiveProperty owl:SymmetricProperty
    owl:AsymmetricProperty owl:ReflexiveProperty owl:IrreflexiveProperty"""


def unused_axioms(closure: Closure, reasoner: str) -> list[tuple[Triple, str]]:
    """Each with the reason."""
    if reasoner == "none":
        return []
    asserted, terms = closure.asserted, closure.terms
    found: list[tuple[Triple, str]] = []
    if reasoner == "rdfs":
        found += [(triple, "OWL is beyond RDFS") for triple in asserted.only(terms.named(_OWL_AXIOMS).tolist())]
        found += _typed(closure, terms.named(_OWL_TRAITS).tolist(), "OWL is beyond RDFS")
    elif reasoner == "owl2rl":
        found += _outside_rl(closure)
    elif reasoner == "hermit":
        for s, p, o in asserted.only([v.RANGE, v.SOME_VALUES_FROM, v.ALL_VALUES_FROM]):
            if terms[o].startswith(f"<{v.XSD}") and terms.value(o) not in OWL_DATATYPES:
                found.append(((s, p, o), "the datatype is not one of OWL 2"))
    return list(dict.fromkeys(found))


def _typed(closure: Closure, classes: list[int], reason: str) -> Iterator[tuple[Triple, str]]:
    return (((s, v.TYPE, c), reason) for c in classes for s in closure.asserted[v.TYPE].subjects(c).tolist())


def _outside_rl(closure: Closure) -> Iterator[tuple[Triple, str]]:
    asserted, terms = closure.asserted, closure.terms
    yield from _typed(closure, terms.named("owl:ReflexiveProperty").tolist(), "reflexivity is outside OWL 2 RL")
    for triple in asserted.only(
        terms.named("owl:disjointUnionOf owl:withRestrictions owl:datatypeComplementOf").tolist()
    ):
        yield triple, "it is outside OWL 2 RL"
    unrolled = terms.named("owl:intersectionOf owl:propertyChainAxiom owl:hasKey").tolist()
    for s, p, o in asserted.only([*unrolled, v.UNION_OF, v.ONE_OF, v.MEMBERS]):
        (length,) = closure.lists.length(ints([o]))
        if (not length and o != v.NIL) or (length > MAX_UNROLLED and p in unrolled):
            yield (s, p, o), f"its list is longer than {MAX_UNROLLED}" if length else "its list is not well formed"

    faults = Faults(asserted, terms)
    positions = {v.SUBCLASS_OF: ((False,), (True,)), v.EQUIVALENT_CLASS: ((False, True), (False, True))}
    positions |= {
        v.DISJOINT_WITH: ((False,), (False,)),
        v.DOMAIN: ((), (True,)),
        v.RANGE: ((), (True,)),
        v.TYPE: ((), (True,)),
    }
    for p, sides in positions.items():
        subjects, objects = asserted[p].columns
        anonymous = (terms.kinds[objects] == Kind.BLANK) | ((terms.kinds[subjects] == Kind.BLANK) & bool(sides[0]))
        for s, o in zip(subjects[anonymous].tolist(), objects[anonymous].tolist(), strict=True):
            for node, roles in zip((s, o), sides, strict=True):
                if terms.kinds[node] == Kind.BLANK:
                    yield from (((s, p, o), fault) for concluded in roles for fault in faults.of(node, concluded))
    for s, p, o in asserted.only([v.UNION_OF, v.INTERSECTION_OF, v.ONE_OF, v.COMPLEMENT_OF, v.ON_PROPERTY]):
        if terms.kinds[s] == Kind.IRI:  # a named class that is defined in place
            yield from (((s, p, o), fault) for concluded in (False, True) for fault in faults.of(s, concluded))
