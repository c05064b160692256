"""The mapping from OBO to OWL, as OBO 1.4 gives it.

The libraries' own say what is false: horned-owl's reads a cardinality or `all_only` as "some", and fastobo's drops the
condition of a `gci_relation`. Both drop `owl-axioms`, and refuse escapes that released ontologies have.
"""

from collections.abc import Callable, Sequence
from difflib import get_close_matches
from functools import cache, partial
from typing import Any
from urllib.parse import quote

import pyoxigraph as ox

from kpreason.model.progress import log
from kpreason.model.vocabulary import RESERVED_NAMESPACES
from kpreason.store.formats.coding import tabled
from kpreason.store.formats.obo_syntax import Clause, Stanza, described, read_stanzas, text, unescaped
from kpreason.store.formats.source import Reading, Source
from kpreason.store.formats.triples import NAMESPACES, OBO, Triples, named

_KINDS = {"Term": "owl:Class", "Typedef": "owl:ObjectProperty", "Instance": "owl:NamedIndividual"}
_PROPERTIES = {
    "name": "rdfs:label",
    "comment": "rdfs:comment",
    "remark": "rdfs:comment",
    "is_obsolete": "owl:deprecated",
    "def": "obo:IAO_0000115",
    "replaced_by": "obo:IAO_0100001",
    "expand_expression_to": "obo:IAO_0000424",
    "expand_assertion_to": "obo:IAO_0000425",
    "is_anti_symmetric": "obo:IAO_0000427",
    "namespace": "oboInOwl:hasOBONamespace",
    "alt_id": "oboInOwl:hasAlternativeId",
    "xref": "oboInOwl:hasDbXref",
    "subset": "oboInOwl:inSubset",
    "format-version": "oboInOwl:hasOBOFormatVersion",
}
"""Any other tag that makes no axiom is the property of its own name in oboInOwl."""
_LABELS = {"def": "definition", "replaced_by": "term replaced by"}  # since their IRIs tell nothing
_TEXTS = """id name comment remark namespace alt_id created_by creation_date format-version data-version date
    saved-by auto-generated-by default-namespace namespace-id-rule default-relationship-id-prefix id-mapping"""
_FLAGS = "is_obsolete is_anonymous builtin is_anti_symmetric is_cyclic is_metadata_tag is_class_level"
_TRAITS = ("reflexive", "symmetric", "asymmetric", "transitive", "functional", "inverse_functional")
_SCOPES = ("EXACT", "BROAD", "NARROW", "RELATED")
_LINKS = {
    "Term": {"is_a": "rdfs:subClassOf", "equivalent_to": "owl:equivalentClass", "disjoint_from": "owl:disjointWith"},
    "Typedef": {
        "is_a": "rdfs:subPropertyOf",
        "equivalent_to": "owl:equivalentProperty",
        "disjoint_from": "owl:propertyDisjointWith",
        "inverse_of": "owl:inverseOf",
        "domain": "rdfs:domain",
        "range": "rdfs:range",
        "intersection_of": "rdfs:subPropertyOf",  # as much of it as OWL can say
    },
    "Instance": {"instance_of": "rdf:type"},
}
_NOT_IN_IRIS = {ord(mark): quote(mark) for mark in ' <>"{}|\\^`[]'}
_CHAINS = ("holds_over_chain", "equivalent_to_chain", "transitive_over")
_COUNTS = {"cardinality": "qualified", "minCardinality": "minQualified", "maxCardinality": "maxQualified"}
_CONDITION = ("gci_relation", "gci_filler")
_LOGICAL = {*_COUNTS, *_CONDITION, "all_only", "all_some"}


def read_obo(source: Source) -> Reading:
    header, *stanzas = read_stanzas(source)
    mapping = _Obo(header, stanzas, source)
    if header.clauses or stanzas:
        mapping.header(header)
    for stanza in stanzas:
        mapping.stanza(stanza)
    for tag, line in mapping.unknown.items():
        known = {*_PROPERTIES, *_FLAGS.split(), *_CHAINS, *_LINKS["Typedef"], "relationship", "synonym", "union_of"}
        hint = "".join(f" Did you mean {near}?" for near in get_close_matches(tag.lower(), sorted(known), 1, 0.8))
        log.warning("%s", source.placed(f"OBO has no tag {tag} there, so it is kept as a mere annotation.{hint}", line))
    return tabled(mapping.quads, source.name), {"obo": OBO, "oboInOwl": NAMESPACES["oboInOwl"], **mapping.spaces}


def _values(stanza: Stanza, tag: str) -> list[str]:
    return [clause.value for clause in stanza.clauses if clause.tag == tag]


def _words(clause: Clause, least: int, most: int | None = None) -> list[str]:
    if not least <= len(words := clause.words) <= (most or least):
        raise ValueError(f"it has {'too few' if len(words) < least else 'too many'} parts")
    return words


def _flag(clause: Clause) -> bool:
    if clause.value not in ("true", "false"):
        raise ValueError("it must be true or false")
    return clause.value == "true"


class _Obo(Triples):
    def __init__(self, header: Stanza, stanzas: Sequence[Stanza], source: Source) -> None:
        super().__init__()
        self._source, self._iri = source, cache(self._new_iri)
        self._name = next(iter(_values(header, "ontology")), "TEMP")
        self._namespaces = _values(header, "default-namespace")[:1]
        self.spaces = {words[0]: words[1] for value in _values(header, "idspace") if (words := value.split())[1:]}
        self.unknown: dict[str, int] = {}
        """The first line of each tag that OBO does not define."""
        self._known: set[Any] = set()
        relations = {name: s for s in stanzas if s.kind == "Typedef" for name in _values(s, "id")}
        self._class_level = {name for name, s in relations.items() if "true" in _values(s, "is_class_level")}
        self._kinds = {
            name: "owl:AnnotationProperty" if "true" in _values(stanza, "is_metadata_tag") else "owl:ObjectProperty"
            for name, stanza in relations.items()
        }
        # A relation with a bare name takes the id of its cross-reference, best one into BFO or RO.
        self._shorthands = {
            name: min(found, key=lambda xref: not xref.startswith(("BFO:", "RO:")))
            for name, stanza in relations.items()
            if ":" not in name and (found := [value.split()[0] for value in _values(stanza, "xref") if ":" in value])
        }

    def _new_iri(self, word: str) -> ox.NamedNode:
        if word.startswith('"') or ("!" in word and "//" not in word):
            raise ValueError(f"{word} is no id")
        space, colon, local = (name := unescaped(self._shorthands.get(word, word))).partition(":")
        if not colon:
            name = f"{self._name if ':' in self._name else OBO + self._name.removesuffix('.obo')}#{name}"
        elif not local.startswith("//") and space != "urn":
            name = self.spaces.get(space, NAMESPACES.get(space, f"{OBO}{space}_")) + local
        return ox.NamedNode(name.translate(_NOT_IN_IRIS))

    def _entity(self, word: str, kind: str) -> ox.NamedNode:
        """Declared as its stanza says, or else as `kind`."""
        return self._declared(self._iri(word), self._kinds.get(word, kind))

    def _declared(self, term: ox.NamedNode, kind: str) -> ox.NamedNode:
        if term not in self._known and not term.value.startswith(RESERVED_NAMESPACES):
            self._known.add(term)
            self._add(term, "rdf:type", kind)
        return term

    def _property(self, tag: str) -> ox.NamedNode:
        term = named(_PROPERTIES.get(tag, f"oboInOwl:{tag}"))
        if tag in _LABELS and term not in self._known:
            self._say(term, "rdfs:label", _LABELS[tag])
        return self._declared(term, "owl:AnnotationProperty")

    def _say(self, subject: Any, predicate: Any, value: Any, notes: Sequence[tuple[str, Any]] = ()) -> ox.Quad:
        """With each note, a tag and its value, as an annotation of the axiom."""
        quad = self._add(subject, predicate, ox.Literal(value) if isinstance(value, str | bool) else value)
        if notes := [(tag, note) for tag, note in notes if tag not in _LOGICAL]:
            axiom = self._reified(quad)
            for tag, note in notes:
                self._say(axiom, self._iri(tag) if ":" in tag else self._property(tag), note)
        return quad

    def _each(self, clauses: Sequence[Clause], translate: Callable[[Clause], Any]) -> list[Any]:
        """A bad clause leaves no triple."""
        results = []
        for clause in clauses:
            sound = len(self.quads)
            try:
                if not clause.is_sound:
                    raise ValueError("a clause is a tag, a colon and a value")
                results.append(translate(clause))
            except ValueError as error:
                self._undo(sound)
                self._source.fault(
                    f"the clause {clause.tag} {clause.value[:100]!r} is not valid: {error}.", clause.line
                )
        return results

    def _undo(self, size: int) -> None:
        self._known -= {quad.subject for quad in self.quads[size:] if quad.predicate == named("rdf:type")}
        del self.quads[size:]

    def header(self, header: Stanza) -> None:
        def translate(clause: Clause) -> None:
            match clause.tag:
                case "data-version" if ":" not in self._name:
                    version = f"{OBO}{self._name}/{quote(unescaped(clause.value))}/{self._name}.owl"
                    self._add(ontology, "owl:versionIRI", self._iri(version))
                case "import":
                    self._add(ontology, "owl:imports", self._ontology(_words(clause, 1)[0]))
                case "subsetdef" | "synonymtypedef":
                    name, label, *scope = _words(clause, 2, 3)
                    is_subset, term = clause.tag == "subsetdef", self._entity(name, "owl:AnnotationProperty")
                    parent = self._property("SubsetProperty" if is_subset else "SynonymTypeProperty")
                    self._add(term, "rdfs:subPropertyOf", parent)
                    self._say(term, "rdfs:comment" if is_subset else "rdfs:label", text(label), clause.qualifiers)
                    for word in scope:
                        self._add(term, self._property("hasScope"), self._property(f"has{word.title()}Synonym"))
                case "owl-axioms":
                    from kpreason.store.formats.functional import axioms_of

                    self.quads += axioms_of(unescaped(clause.value), OBO, self._source)
                case "idspace":
                    _words(clause, 2, 3)
                case _:
                    self._annotation(ontology, clause)

        names = self._each([c for c in header.clauses if c.tag == "ontology"], lambda c: self._ontology(c.value))
        self._add(ontology := next(iter(names), ox.BlankNode()), "rdf:type", "owl:Ontology")
        self._each([clause for clause in header.clauses if clause.tag != "ontology"], translate)

    def _ontology(self, name: str) -> ox.NamedNode:
        return self._iri(name if ":" in name else f"{OBO}{name.removesuffix('.obo').removesuffix('.owl')}.owl")

    def stanza(self, stanza: Stanza) -> None:
        ids = [clause for clause in stanza.clauses if clause.tag == "id"]
        if stanza.kind not in _KINDS or len(ids) != 1:
            self._source.fault("a stanza must be a [Term], a [Typedef] or an [Instance], with one id.", stanza.line)
            return
        for subject in self._each(ids, lambda c: self._entity(_words(c, 1)[0], _KINDS[stanza.kind])):
            parts = ("intersection_of", "union_of") if stanza.kind == "Term" else ()
            self._each([c for c in stanza.clauses if c.tag not in parts], partial(self._clause, subject, stanza))
            if ids[0].value in self._shorthands and stanza.kind == "Typedef":
                self._say(subject, self._property("shorthand"), ids[0].value)
            for name in () if _values(stanza, "namespace") else self._namespaces:
                self._say(subject, self._property("namespace"), name)
            for tag in parts:
                self._definition(subject, stanza, tag)

    def _definition(self, subject: ox.NamedNode, stanza: Stanza, tag: str) -> None:
        """All of it or nothing. One part alone is no definition, but a subclass or a superclass."""
        sound, clauses = len(self.quads), [clause for clause in stanza.clauses if clause.tag == tag]
        found = self._each(clauses, self._classes)
        parts = [part for some in found for part in some]
        notes = [note for clause in clauses for note in clause.qualifiers]
        if len(found) < len(clauses):
            self._undo(sound)
        elif len(parts) > 1:
            whole = self._node("owl:Class", (f"owl:{tag[:-3]}Of", self._list(parts)))
            self._say(subject, "owl:equivalentClass", whole, notes)
        elif parts:
            narrow, broad = (parts[0], subject) if tag == "union_of" else (subject, parts[0])
            self._add(narrow, "rdfs:subClassOf", broad)

    def _classes(self, clause: Clause) -> list[Any]:
        """A class, or the restrictions that a relation, a class and their qualifiers make."""
        *relation, name = _words(clause, 1, 2)
        filler, said = self._entity(name, "owl:Class"), dict(clause.qualifiers)
        if not relation:
            return [filler]
        found: list[list[tuple[str, Any]]] = []
        for tag in filter(said.__contains__, _COUNTS):
            number = ox.Literal(str(int(said[tag])), datatype=named("xsd:nonNegativeInteger"))
            found.append([(f"owl:{_COUNTS[tag]}Cardinality", number), ("owl:onClass", filler)])
        found += [[("owl:allValuesFrom", filler)]] * (said.get("all_only") == "true")
        if not found or said.get("all_some") == "true":
            found.append([("owl:hasValue" if relation[0] in self._class_level else "owl:someValuesFrom", filler)])
        link = self._entity(relation[0], "owl:ObjectProperty")
        return [self._node("owl:Restriction", ("owl:onProperty", link), *links) for links in found]

    def _clause(self, subject: Any, stanza: Stanza, clause: Clause) -> None:
        tag, notes, said, kind = clause.tag, clause.qualifiers, dict(clause.qualifiers), stanza.kind
        if "gci_relation" in said:  # it holds only of the members that have this link
            (some,) = self._classes(Clause(0, "", " ".join(said.get(key, "!") for key in _CONDITION), []))
            subject = self._node("owl:Class", ("owl:intersectionOf", self._list([subject, some])))
        if tag in _LINKS[kind]:
            other = "owl:ObjectProperty" if kind == "Typedef" and tag not in ("domain", "range") else "owl:Class"
            self._say(subject, _LINKS[kind][tag], self._entity(_words(clause, 1)[0], other), notes)
        elif tag == "relationship":
            link, value = _words(clause, 2)
            if kind == "Term" and self._kinds.get(link) != "owl:AnnotationProperty":
                for restriction in self._classes(clause):
                    self._say(subject, "rdfs:subClassOf", restriction, notes)
            else:
                self._say(subject, self._entity(link, "owl:ObjectProperty"), self._iri(value), notes)
        elif kind == "Typedef" and tag in _CHAINS:
            words = _words(clause, 1 if tag == "transitive_over" else 2)
            links = [self._entity(word, "owl:ObjectProperty") for word in words]
            self._say(subject, "owl:propertyChainAxiom", self._list([subject, *links][-2:]), notes)
        elif kind == "Typedef" and tag.removeprefix("is_") in _TRAITS and _flag(clause):
            self._say(subject, "rdf:type", named(f"owl:{tag[3:].title().replace('_', '')}Property"), notes)
        else:
            self._annotation(subject, clause)
        if tag == "alt_id" and len(clause.words) == 1:  # a term that was merged into this one
            merged = self._entity(clause.value, _KINDS[kind])
            self._say(merged, self._property("is_obsolete"), True)
            self._say(merged, self._property("replaced_by"), subject)
            self._say(merged, self._entity("IAO:0000231", "owl:AnnotationProperty"), self._iri("IAO:0000227"))

    def _annotation(self, subject: Any, clause: Clause) -> None:
        tag, notes = clause.tag, list[tuple[str, Any]](clause.qualifiers)
        value: Any = unescaped(clause.value)
        if tag == "property_value":
            link, word, *datatype = _words(clause, 2, 3)
            if datatype or word.startswith('"'):
                value = ox.Literal(text(word), datatype=self._iri(datatype[0]) if datatype else None)
            else:
                value = self._iri(word)
            self._say(subject, self._entity(link, "owl:AnnotationProperty"), value, notes)
            return
        if tag == "def" or tag.endswith("synonym") or tag.startswith("expand_"):
            value, words, found = described(clause.value)
            notes += [("xref", name) for name in found]
            if tag.endswith("synonym"):  # OBO 1.0 has the scope in the tag
                scope = words.pop(0) if words and words[0] in _SCOPES else tag[:-8] or "related"
                tag, notes = f"has{scope.title()}Synonym", notes + [("hasSynonymType", self._iri(w)) for w in words]
        elif tag in ("xref", "xref_analog"):
            name, quoted, description = clause.value.partition(' "')
            tag, value = "xref", unescaped(name.strip())
            notes += [("name", text('"' + description))] * bool(quoted)
        elif tag in ("subset", "replaced_by", "consider", "disjoint_over", "union_of"):
            value = self._iri(_words(clause, 1)[0])
        elif tag in _FLAGS.split() or tag.removeprefix("is_") in _TRAITS:
            value = _flag(clause)
        elif tag not in _TEXTS.split() and not tag.startswith("treat-xrefs-as-"):
            self.unknown.setdefault(tag, clause.line)
        self._say(subject, self._property(tag), value, notes)
