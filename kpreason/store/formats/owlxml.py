"""The W3C mapping from OWL/XML to RDF.

Functional syntax comes through here as well. The libraries' own mappings lose axioms: owlready2's has no keys
or negative assertions, and horned-owl's makes only the first of three disjoint classes disjoint with the others.
"""

import re
from functools import lru_cache
from itertools import pairwise
from typing import Any
from urllib.parse import urljoin

import pyoxigraph as ox
from lxml import etree

from kpreason.model.errors import InputError
from kpreason.model.vocabulary import OWL, PREFIXES, RDF
from kpreason.store.formats.source import Source
from kpreason.store.formats.triples import Triples, named

_XML = "{http://www.w3.org/XML/1998/namespace}"
_ENTITIES = {
    "Class": "owl:Class",
    "Datatype": "rdfs:Datatype",
    "ObjectProperty": "owl:ObjectProperty",
    "DataProperty": "owl:DatatypeProperty",
    "AnnotationProperty": "owl:AnnotationProperty",
    "NamedIndividual": "owl:NamedIndividual",
    "Variable": "swrl:Variable",
}
# The tables below are keyed by element names without the words Object, Data and Annotation.
_LINKS = {
    "SubClassOf": "rdfs:subClassOf",
    "SubPropertyOf": "rdfs:subPropertyOf",
    "PropertyDomain": "rdfs:domain",
    "PropertyRange": "rdfs:range",
    "EquivalentClasses": "owl:equivalentClass",
    "EquivalentProperties": "owl:equivalentProperty",
    "InverseProperties": "owl:inverseOf",
    "SameIndividual": "owl:sameAs",
    "typeDefinition": "owl:equivalentClass",
}
_APART = {
    "DisjointClasses": ("owl:disjointWith", "owl:AllDisjointClasses"),
    "DisjointProperties": ("owl:propertyDisjointWith", "owl:AllDisjointProperties"),
    "DifferentIndividuals": ("owl:differentFrom", "owl:AllDifferent"),
}
_TRAITS = ("Functional", "InverseFunctional", "Reflexive", "Irreflexive", "Symmetric", "Asymmetric", "Transitive")
_ATOMS = {
    "ClassAtom": ("ClassAtom", "classPredicate", "argument1"),
    "DataRangeAtom": ("DataRangeAtom", "dataRange", "argument1"),
    "ObjectPropertyAtom": ("IndividualPropertyAtom", "propertyPredicate", "argument1", "argument2"),
    "DataPropertyAtom": ("DatavaluedPropertyAtom", "propertyPredicate", "argument1", "argument2"),
    "SameIndividualAtom": ("SameIndividualAtom", "argument1", "argument2"),
    "DifferentIndividualsAtom": ("DifferentIndividualsAtom", "argument1", "argument2"),
}


def _names(element: etree._Element) -> tuple[str, str]:
    return _names_of_tag(str(element.tag))


@lru_cache(256)
def _names_of_tag(tag: str) -> tuple[str, str]:
    name = tag.rpartition("}")[2]
    return name, name.replace("Object", "").replace("Data", "").replace("Annotation", "")


def _lower_first(word: str) -> str:
    return word[0].lower() + word[1:]


class OwlXml(Triples):
    def __init__(self, root: etree._Element, source: Source) -> None:
        super().__init__()
        self.prefixes = {p.get("name", ""): p.get("IRI", "") for p in root.iterfind(f"{{{OWL}}}Prefix")}
        self._stem = root.get(f"{_XML}base")
        self._base = self._stem or root.get("ontologyIRI") or source.base_iri
        self._anonymous: dict[str, ox.BlankNode] = {}
        try:
            ontology = self._iri(root.attrib["ontologyIRI"]) if "ontologyIRI" in root.attrib else ox.BlankNode()
            self._add(ontology, "rdf:type", "owl:Ontology")
            if version := root.get("versionIRI"):
                self._add(ontology, "owl:versionIRI", self._iri(version))
        except ValueError as error:
            raise InputError(source.placed(f"the ontology's IRI is not valid ({error}).")) from None
        for element in root:
            name, sound = _names(element)[0], len(self.quads)
            try:
                if name == "Import":
                    self._add(ontology, "owl:imports", self._iri(element.text or ""))
                elif name == "Annotation":
                    self._annotation(ontology, element)
                elif name != "Prefix":
                    self._axiom(element)
            except (ValueError, KeyError, IndexError, TypeError) as error:
                del self.quads[sound:]
                line = element.sourceline if source.format in ("rdfxml", "owlxml") else None
                source.fault(f"this <{name}> is not valid OWL ({error}).", line)

    def _iri(self, text: str) -> ox.NamedNode:
        text = text.strip()
        if text.startswith("#"):
            return ox.NamedNode(self._base.partition("#")[0] + text)
        if re.match(r"[A-Za-z][A-Za-z0-9+.-]*:", text):
            return ox.NamedNode(text)
        # The OWL API, and so Protégé, writes what follows the base, and reads it back by appending it.
        return ox.NamedNode(self._stem + text if self._stem else urljoin(self._base, text))

    def _expand(self, text: str) -> ox.NamedNode:
        prefix, _, local = (text.strip() if ":" in text else f":{text.strip()}").partition(":")
        return ox.NamedNode((PREFIXES | self.prefixes)[prefix] + local)

    def _parts(self, element: etree._Element) -> list[Any]:
        return [self._term(child) for child in element if child.tag != f"{{{OWL}}}Annotation"]

    def _annotate(self, subject: Any, element: etree._Element) -> None:
        for annotation in element.iterfind(f"{{{OWL}}}Annotation"):
            self._annotation(subject, annotation)

    def _annotation(self, subject: Any, annotation: etree._Element) -> None:
        self._reify(self._add(subject, *self._parts(annotation)), annotation, "owl:Annotation")

    def _reify(self, quad: ox.Quad, element: etree._Element, kind: str = "owl:Axiom") -> None:
        if element.find(f"{{{OWL}}}Annotation") is not None:
            self._annotate(self._reified(quad, kind), element)

    def _term(self, element: etree._Element) -> Any:
        name, text = _names(element)[0], element.text or ""
        if name in _ENTITIES:
            iri = element.get("IRI")
            term = self._expand(element.attrib["abbreviatedIRI"]) if iri is None else self._iri(iri)
            if name == "Variable":
                self._add(term, "rdf:type", _ENTITIES[name])
            return term
        if name in ("IRI", "AbbreviatedIRI"):
            return self._iri(text) if name == "IRI" else self._expand(text)
        if name == "AnonymousIndividual":
            return self._anonymous.setdefault(element.attrib["nodeID"], ox.BlankNode())
        if name == "Literal":
            language, datatype = element.get(f"{_XML}lang"), element.get("datatypeIRI")
            if language or datatype in (None, RDF + "PlainLiteral"):
                return ox.Literal(text, language=language or None)
            return ox.Literal(text, datatype=self._iri(datatype or ""))
        return self._expression(element, self._parts(element))

    def _expression(self, element: etree._Element, parts: list[Any]) -> Any:
        name, short = _names(element)
        of_data = name.startswith("Data")
        kind, link = "rdfs:Datatype" if of_data else "owl:Class", f"owl:{_lower_first(short)}"
        match short:
            case "IntersectionOf" | "UnionOf" | "OneOf":
                return self._node(kind, (link, self._list(parts)))
            case "ComplementOf":
                return self._node(kind, ("owl:datatypeComplementOf" if of_data else link, parts[0]))
            case "InverseOf":
                return self._node(None, (link, parts[0]))
            case "SomeValuesFrom" | "AllValuesFrom" | "HasValue" | "HasSelf":
                value = ox.Literal(True) if short == "HasSelf" else parts[1]
                return self._node("owl:Restriction", ("owl:onProperty", parts[0]), (link, value))
            case "MinCardinality" | "MaxCardinality" | "ExactCardinality":
                # horned-owl gives each unqualified cardinality one of these, which qualify nothing.
                parts = [part for part in parts if part not in (named("owl:Thing"), named("rdfs:Literal"))]
                bound = short[:3].replace("Exa", "") + ("Qualified" if parts[1:] else "") + "Cardinality"
                count = ox.Literal(element.attrib["cardinality"], datatype=named("xsd:nonNegativeInteger"))
                filler = [("owl:onDataRange" if of_data else "owl:onClass", part) for part in parts[1:]]
                links = [("owl:onProperty", parts[0]), (f"owl:{_lower_first(bound)}", count), *filler]
                return self._node("owl:Restriction", *links)
            case "typeRestriction":
                return self._node(kind, ("owl:onDatatype", parts[0]), ("owl:withRestrictions", self._list(parts[1:])))
            case "FacetRestriction":
                return self._node(None, (self._iri(element.attrib["facet"]), parts[0]))
            case "PropertyChain" | "Body" | "Head":
                return self._list(parts)
            case "BuiltInAtom":
                builtin = self._iri(element.attrib["IRI"])
                return self._node("swrl:BuiltinAtom", ("swrl:builtin", builtin), ("swrl:arguments", self._list(parts)))
        atom, *roles = (f"swrl:{word}" for word in _ATOMS[name])
        return self._node(atom, *zip(roles, parts, strict=True))

    def _axiom(self, element: etree._Element) -> None:
        (name, short), parts = _names(element), self._parts(element)
        inner = [_names(child)[0] for child in element]
        if short == "NegativePropertyAssertion":
            target = "owl:targetValue" if "Data" in name else "owl:targetIndividual"
            links = zip(("owl:assertionProperty", "owl:sourceIndividual", target), parts, strict=True)
            self._annotate(self._node("owl:NegativePropertyAssertion", *links), element)
        elif short == "DLSafeRule":
            self._annotate(self._node("swrl:Imp", ("swrl:body", parts[0]), ("swrl:head", parts[1])), element)
        elif short in _APART and len(parts) != 2:
            self._annotate(self._node(_APART[short][1], ("owl:members", self._list(parts))), element)
        else:
            for triple in self._triples(short, inner, parts):
                self._reify(self._add(*triple), element)

    def _triples(self, short: str, inner: list[str], parts: list[Any]) -> list[tuple[Any, Any, Any]]:
        if "ObjectPropertyChain" in inner:
            return [(parts[1], "owl:propertyChainAxiom", parts[0])]
        if short in _LINKS or short in _APART:
            return [(left, _LINKS.get(short) or _APART[short][0], right) for left, right in pairwise(parts)]
        if short.removesuffix("Property") in _TRAITS:
            return [(parts[0], "rdf:type", f"owl:{short}")]
        match short:
            case "Declaration":
                return [(parts[0], "rdf:type", _ENTITIES[inner[-1]])]
            case "ClassAssertion":
                return [(parts[1], "rdf:type", parts[0])]
            case "PropertyAssertion" if "ObjectInverseOf" in inner:
                predicate = self.quads.pop().object  # the inverse was the last part to add a triple
                return [(parts[2], predicate, parts[1])]
            case "PropertyAssertion" | "Assertion":
                return [(parts[1], parts[0], parts[2])]
            case "DisjointUnion" | "HasKey":
                return [(parts[0], "owl:hasKey" if short == "HasKey" else "owl:disjointUnionOf", self._list(parts[1:]))]
        raise ValueError("no such axiom")
