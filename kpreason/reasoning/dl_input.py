"""The graph as a DL reasoner needs it.

Every name becomes `urn:term:ID`, blank individuals too, since they would get no types. Every class and property is
declared, since nothing is inferred from undeclared ones. Imports and annotations are left out.
"""

import re

import numpy as np
import polars as pl

from kpreason.compute.arrays import Ints, concat, distinct, ints
from kpreason.model import vocabulary as v
from kpreason.model.facts import Facts
from kpreason.model.paths import transitive_closure
from kpreason.model.terms import Kind, Terms
from kpreason.reasoning.closure import Closure

_LOGICAL = """rdf:type rdf:first rdf:rest rdfs:subClassOf rdfs:subPropertyOf rdfs:domain rdfs:range owl:sameAs
    owl:differentFrom owl:equivalentClass owl:equivalentProperty owl:disjointWith owl:disjointUnionOf owl:complementOf
    owl:intersectionOf owl:unionOf owl:oneOf owl:members owl:distinctMembers owl:inverseOf owl:propertyChainAxiom
    owl:propertyDisjointWith owl:hasKey owl:onProperty owl:onClass owl:onDataRange owl:hasValue owl:hasSelf
    owl:someValuesFrom owl:allValuesFrom owl:onDatatype owl:withRestrictions owl:datatypeComplementOf
    owl:sourceIndividual owl:assertionProperty owl:targetIndividual owl:targetValue"""
_LOGICAL_TYPES = """owl:Thing owl:Nothing owl:Class owl:Restriction rdfs:Datatype owl:FunctionalProperty
    owl:InverseFunctionalProperty owl:TransitiveProperty owl:SymmetricProperty owl:AsymmetricProperty
    owl:ReflexiveProperty owl:IrreflexiveProperty owl:AllDisjointClasses owl:AllDisjointProperties owl:AllDifferent
    owl:NegativePropertyAssertion"""
_CARDINALITIES = """owl:cardinality owl:minCardinality owl:maxCardinality owl:qualifiedCardinality
    owl:minQualifiedCardinality owl:maxQualifiedCardinality"""
_NEGATING = "owl:disjointWith owl:complementOf owl:disjointUnionOf owl:members owl:distinctMembers owl:differentFrom"
_BEYOND_CLASS_LEVEL = "owl:complementOf owl:unionOf owl:disjointUnionOf owl:intersectionOf owl:oneOf owl:onProperty"


def ontology_for_java(closure: Closure) -> str:
    terms = closure.terms
    asserted = _without_contradictions(closure)
    annotations = asserted[v.TYPE].subjects(v.ANNOTATION_PROPERTY)
    own = ints([p for p in asserted.predicates if terms.kinds[p] == Kind.IRI and p not in annotations])
    facets = [p for p in asserted.predicates if terms[p].startswith(f"<{v.XSD}")]
    cardinalities = terms.named(_CARDINALITIES)
    axioms = asserted.only([*terms.named(_LOGICAL).tolist(), *cardinalities.tolist(), *facets])
    subjects, predicates, objects = axioms.columns()
    about_nothing = (
        (predicates == v.TYPE)
        & (terms.kinds[objects] == Kind.RESERVED)
        & ~np.isin(objects, terms.named(_LOGICAL_TYPES))
    )
    kept = ~about_nothing & ~np.isin(subjects, annotations) & (terms.kinds[objects] != Kind.TRIPLE)
    axioms = Facts.of(subjects[kept], predicates[kept], objects[kept])

    data_properties, object_properties = _properties(asserted, axioms, own, terms)
    subjects, predicates, objects = asserted.only(own.tolist()).columns()
    fitting = np.where(
        np.isin(predicates, data_properties), terms.kinds[objects] == Kind.LITERAL, terms.kinds[objects] < Kind.LITERAL
    )
    links = Facts.of(subjects[fitting], predicates[fitting], objects[fitting])
    typed, types = axioms[v.TYPE].columns
    members = typed[(terms.kinds[types] != Kind.RESERVED) | (types == v.THING)]
    individuals = distinct(
        concat([members, *links.columns()[::2], *axioms[v.SAME_AS].columns, *axioms[v.DIFFERENT_FROM].columns])
    )
    individuals = individuals[np.isin(terms.kinds[individuals], (Kind.IRI, Kind.BLANK))]
    classes = _classes(closure, axioms, data_properties)
    declarations = {
        v.CLASS: classes,
        v.DATATYPE_PROPERTY: data_properties,
        v.OBJECT_PROPERTY: object_properties,
        v.NAMED_INDIVIDUAL: individuals,
    }
    facts = Facts.union([axioms, links, *(Facts.of(ids, v.TYPE, kind) for kind, ids in declarations.items())])

    is_named = (terms.kinds == Kind.IRI) | terms.mask(individuals)
    names = pl.select(
        pl.when(pl.Series(is_named)).then(pl.format("<urn:term:{}>", pl.int_range(len(terms)))).otherwise(terms.text)
    ).to_series()
    subjects, predicates, objects = facts.columns()
    frame = pl.DataFrame({"s": names.gather(subjects), "p": names.gather(predicates), "o": names.gather(objects)})
    counted = pl.col("o").str.replace("#integer>", "#nonNegativeInteger>")
    frame = frame.with_columns(o=pl.when(pl.Series(np.isin(predicates, cardinalities))).then(counted).otherwise("o"))
    lines = frame.select(pl.format("{} {} {} .\n", "s", "p", "o").sort().str.join("")).item()
    header = f"<urn:ontology:input> {terms[v.TYPE]} {terms[v.ONTOLOGY]} .\n"
    complements = "".join(_complement(c, terms) for c in _negatable(closure, axioms, classes).tolist())
    return _ascii(header + lines + complements)


def _without_contradictions(closure: Closure) -> Facts:
    """One contradiction would make a DL reasoner answer nothing at all."""
    terms, asserted = closure.terms, closure.asserted
    broken = Facts.union(found.facts for found in closure.violations).columns()[0]
    bad = terms.mask(concat([closure.aliases.spread(closure.suspects)[1], broken[terms.kinds[broken] == Kind.LITERAL]]))
    subjects, predicates, objects = asserted.columns()
    is_data = (terms.kinds[predicates] == Kind.IRI) | np.isin(predicates, (v.SAME_AS, v.DIFFERENT_FROM))
    is_typing = (predicates == v.TYPE) & ((terms.kinds[objects] != Kind.RESERVED) | (objects == v.NOTHING))
    dropped = (is_data & (bad[subjects] | bad[objects])) | (is_typing & bad[subjects])
    return asserted - Facts.of(subjects[dropped], predicates[dropped], objects[dropped])


def _properties(asserted: Facts, axioms: Facts, used: Ints, terms: Terms) -> tuple[Ints, Ints]:
    """Data properties and object properties: as declared, or else as used."""
    of_data, of_objects = (asserted[v.TYPE].subjects(kind) for kind in (v.DATATYPE_PROPERTY, v.OBJECT_PROPERTY))
    by_use = [p for p in used.tolist() if (terms.kinds[asserted[p].columns[1]] == Kind.LITERAL).mean() > 0.5]
    ranged, ranges = axioms[v.RANGE].columns
    by_range = ranged[terms.decode(ranges).str.contains(f"^<({v.XSD}|{v.RDFS}Literal)").to_numpy()]
    related = axioms[v.SUBPROPERTY_OF] | axioms[v.EQUIVALENT_PROPERTY]
    data = np.setdiff1d(concat([of_data, ints(by_use), by_range]), of_objects)
    data = distinct(concat([data, transitive_closure(related | related.flipped()).objects(data)]))
    mentioned = [*related.columns, *axioms[v.INVERSE_OF].columns, axioms[v.ON_PROPERTY].columns[1], ranged]
    mentioned += [axioms[p].columns[0] for p in (v.DOMAIN, v.PROPERTY_CHAIN)]
    everything = distinct(concat([used, of_data, of_objects, *mentioned]))
    everything = everything[terms.kinds[everything] == Kind.IRI]
    return np.intersect1d(everything, data), np.setdiff1d(everything, data)


def _classes(closure: Closure, axioms: Facts, data_properties: Ints) -> Ints:
    terms, facts = closure.terms, closure.facts
    found = [axioms[v.TYPE].subjects(v.CLASS), axioms[v.TYPE].columns[1], axioms[v.DOMAIN].columns[1]]
    for p in (v.SUBCLASS_OF, v.EQUIVALENT_CLASS, v.DISJOINT_WITH, v.COMPLEMENT_OF):
        found += axioms[p].columns
    found += [
        axioms[p].columns[1] for p in (v.RANGE, v.SOME_VALUES_FROM, v.ALL_VALUES_FROM, *terms.named("owl:onClass"))
    ]
    disjoint = axioms[v.MEMBERS].objects(axioms[v.TYPE].subjects(v.ALL_DISJOINT_CLASSES))
    lists = concat([disjoint, *(axioms[p].columns[1] for p in (v.UNION_OF, v.INTERSECTION_OF, v.DISJOINT_UNION_OF))])
    found += [
        closure.lists.members(lists),
        *(facts[p].columns[0] for p in (v.UNION_OF, v.INTERSECTION_OF, v.ONE_OF, v.DISJOINT_UNION_OF)),
    ]
    datatypes = concat(
        [axioms[v.TYPE].subjects(terms.named("rdfs:Datatype")), axioms[v.RANGE].objects(data_properties)]
    )
    classes = np.setdiff1d(concat(found), datatypes)
    return np.asarray(classes[terms.kinds[classes] == Kind.IRI])


def _negatable(closure: Closure, axioms: Facts, classes: Ints) -> Ints:
    """The classes worth a complement, which is costly: those with members, if the ontology can prove a negative
    that plain disjointness does not."""
    terms = closure.terms
    negating = axioms.only(terms.named(f"{_NEGATING} {_CARDINALITIES}").tolist())
    if not (negating or len(axioms[v.SUBCLASS_OF].subjects(v.NOTHING))) or not axioms.only(
        terms.named(_BEYOND_CLASS_LEVEL).tolist()
    ):
        return classes[:0]
    return np.intersect1d(classes, closure.facts[v.TYPE].columns[1])


def _complement(cls: int, terms: Terms) -> str:
    triples = [
        (f"<urn:not:{cls}>", terms[v.TYPE], terms[v.CLASS]),
        (f"<urn:not:{cls}>", terms[v.EQUIVALENT_CLASS], f"_:not{cls}"),
        (f"_:not{cls}", terms[v.TYPE], terms[v.CLASS]),
        (f"_:not{cls}", terms[v.COMPLEMENT_OF], f"<urn:term:{cls}>"),
    ]
    return "".join(f"{s} {p} {o} .\n" for s, p, o in triples)


def _ascii(text: str) -> str:
    """With N-Triples escapes, so that Java's locale does not matter."""
    return re.sub(
        r"[^\x00-\x7f]",
        lambda found: "".join(f"\\u{unit}" for unit in found[0].encode("utf-16-be").hex(" ", 2).split()),
        text,
    )
