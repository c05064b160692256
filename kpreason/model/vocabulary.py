"""The terms that the code names. Every dictionary starts with them, so their integers are constants."""

RDF = "http://www.w3.org/1999/02/22-rdf-syntax-ns#"
RDFS = "http://www.w3.org/2000/01/rdf-schema#"
OWL = "http://www.w3.org/2002/07/owl#"
XSD = "http://www.w3.org/2001/XMLSchema#"
PROV = "http://www.w3.org/ns/prov#"
SWRL = "http://www.w3.org/2003/11/swrl#"
SKOS = "http://www.w3.org/2004/02/skos/core#"
CONCEPT = f"<{SKOS}Concept>"
SH = "http://www.w3.org/ns/shacl#"
KP = "urn:kpreason:"

PREFIXES = {"kp": KP, "rdf": RDF, "rdfs": RDFS, "owl": OWL, "xsd": XSD}
RESERVED_NAMESPACES = (RDF, RDFS, OWL, XSD, SWRL, KP)

FIXED_TERMS: list[str] = []


def _fixed(text: str) -> int:
    FIXED_TERMS.append(text)
    return len(FIXED_TERMS) - 1


def _iri(namespace: str, name: str) -> int:
    return _fixed(f"<{namespace}{name}>")


DEFAULT_GRAPH = _fixed("")
INFERRED = _iri(KP, "inferred")
PREDICTED = _iri(KP, "predicted")
DECISIONS = _iri(KP, "decisions")
META = _iri(KP, "meta")
VIEW = _iri(KP, "view")
CONFIDENCE = _iri(KP, "confidence")
NOT_A = _iri(KP, "notA")

TYPE = _iri(RDF, "type")
FIRST = _iri(RDF, "first")
REST = _iri(RDF, "rest")
NIL = _iri(RDF, "nil")
STATEMENT = _iri(RDF, "Statement")
SUBJECT = _iri(RDF, "subject")
PREDICATE = _iri(RDF, "predicate")
OBJECT = _iri(RDF, "object")

LABEL = _iri(RDFS, "label")
SUBCLASS_OF = _iri(RDFS, "subClassOf")
SUBPROPERTY_OF = _iri(RDFS, "subPropertyOf")
DOMAIN = _iri(RDFS, "domain")
RANGE = _iri(RDFS, "range")
RESOURCE = _iri(RDFS, "Resource")

THING = _iri(OWL, "Thing")
NOTHING = _iri(OWL, "Nothing")
NAMED_INDIVIDUAL = _iri(OWL, "NamedIndividual")
CLASS = _iri(OWL, "Class")
ONTOLOGY = _iri(OWL, "Ontology")
OBJECT_PROPERTY = _iri(OWL, "ObjectProperty")
DATATYPE_PROPERTY = _iri(OWL, "DatatypeProperty")
ANNOTATION_PROPERTY = _iri(OWL, "AnnotationProperty")
SYMMETRIC_PROPERTY = _iri(OWL, "SymmetricProperty")
ALL_DISJOINT_CLASSES = _iri(OWL, "AllDisjointClasses")
IMPORTS = _iri(OWL, "imports")
VERSION_IRI = _iri(OWL, "versionIRI")
SAME_AS = _iri(OWL, "sameAs")
DIFFERENT_FROM = _iri(OWL, "differentFrom")
EQUIVALENT_CLASS = _iri(OWL, "equivalentClass")
EQUIVALENT_PROPERTY = _iri(OWL, "equivalentProperty")
DISJOINT_WITH = _iri(OWL, "disjointWith")
DISJOINT_UNION_OF = _iri(OWL, "disjointUnionOf")
COMPLEMENT_OF = _iri(OWL, "complementOf")
INTERSECTION_OF = _iri(OWL, "intersectionOf")
UNION_OF = _iri(OWL, "unionOf")
ONE_OF = _iri(OWL, "oneOf")
MEMBERS = _iri(OWL, "members")
INVERSE_OF = _iri(OWL, "inverseOf")
PROPERTY_CHAIN = _iri(OWL, "propertyChainAxiom")
ON_PROPERTY = _iri(OWL, "onProperty")
HAS_VALUE = _iri(OWL, "hasValue")
SOME_VALUES_FROM = _iri(OWL, "someValuesFrom")
ALL_VALUES_FROM = _iri(OWL, "allValuesFrom")
CARDINALITIES = (_iri(OWL, "maxCardinality"), _iri(OWL, "maxQualifiedCardinality"))

# Relations that the reasoner keeps for itself. No RDF triple has a blank predicate, so they can neither be
# asserted nor published.
LIST_CELL = _fixed("_:kp-cell")
LIST_MEMBER = _fixed("_:kp-member")
IS_DATATYPE = _fixed("_:kp-datatype")
ILL_TYPED = _fixed("_:kp-ill-typed")

REMOVED_FROM = _iri(KP, "removedFrom")
VERDICT = _iri(KP, "verdict")
REJECTED = _iri(KP, "rejected")
REMOVED = _iri(KP, "removed")
PROVISIONAL = _iri(KP, "provisional")

OWN_GRAPHS = frozenset({INFERRED, PREDICTED, META, VIEW})
"""The graphs that only kpreason writes."""
