"""OBO, translated to OWL by horned-owl.

That library passes over chains and some other axioms about relations, and reads every relationship as "some", which
is false of those marked `all_only` or with a cardinality. Those clauses are translated here, as OBO 1.4 says.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain
from typing import NamedTuple

from lxml import etree

from kpreason.model.errors import InputError
from kpreason.model.vocabulary import OWL
from kpreason.store.formats.functional import as_owl_xml, from_functional
from kpreason.store.formats.source import Reading, Source, bisecting
from kpreason.store.formats.text import leniently_decoded
from kpreason.store.formats.xml import read_owl_xml
from kpreason.store.nquads import QuadTable

_OBO = "http://purl.obolibrary.org/obo/"
_ID = "http://www.geneontology.org/formats/oboInOwl#id"
_OF_RELATIONS = {
    "holds_over_chain": "SubObjectPropertyOf(ObjectPropertyChain({1} {2}) {0})",
    "equivalent_to_chain": "SubObjectPropertyOf(ObjectPropertyChain({1} {2}) {0})",
    "transitive_over": "SubObjectPropertyOf(ObjectPropertyChain({0} {1}) {0})",
    "equivalent_to": "EquivalentObjectProperties({0} {1})",
    "disjoint_from": "DisjointObjectProperties({0} {1})",
}
_QUANTIFIERS = {
    "all_only": "ObjectAllValuesFrom({1} {2})",
    "all_some": "ObjectSomeValuesFrom({1} {2})",
    "cardinality": "ObjectExactCardinality({count} {1} {2})",
    "minCardinality": "ObjectMinCardinality({count} {1} {2})",
    "maxCardinality": "ObjectMaxCardinality({count} {1} {2})",
}
_QUALIFIER = re.compile(rf'[{{,]\s*({"|".join(_QUANTIFIERS)})\s*=\s*"?(true|\d+)')
# horned-owl takes a known clause of the wrong shape for an unknown one, and drops it without a word.
_MALFORMED = re.compile(
    r"""(is_a|instance_of|intersection_of|union_of|equivalent_to|disjoint_from|domain|range|inverse_of):\s*($|[{!])
    |(relationship|property_value):\s*\S*\s*($|[{!])|(def|synonym):\s*+(?!")|is_(?!a:)\w+:\s*+(?!true|false)""",
    re.VERBOSE,
)
_IN_PARTS = ("intersection_of:", "union_of:")  # clauses that make one definition together


class _Line(NamedTuple):
    number: int
    text: str


def read_obo(source: Source) -> Reading:
    stanzas: list[list[_Line]] = [[]]  # the header is the first
    for number, line in enumerate(leniently_decoded(source), 1):
        if line.lstrip().startswith("["):
            stanzas.append([])
        if line.strip() and not line.lstrip().startswith("!"):
            stanzas[-1].append(_Line(number, _regular(line.strip())))
    if not any(stanzas):
        return QuadTable.of_quads([]), {}
    try:
        root = _translated(stanzas)
    except SyntaxError:
        try:
            root = _translated(_sound(stanzas, source))
        except SyntaxError as error:
            raise InputError(source.placed(error.msg)) from None
    return read_owl_xml(root, source)


def _regular(clause: str) -> str:
    """As OBO 1.4 wants what older tools write: a synonym with a scope, and braces and spaces escaped."""
    tag, _, value = clause.partition(":")
    if tag == "synonym":
        return re.sub(r'^(synonym:\s*"(?:[^"\\]|\\.)*")\s*(?=\[|$)', r"\1 RELATED ", clause).strip()
    if tag in ("name", "comment"):
        return re.sub(r'(?<!\\)\{(?!\s*[^\s=]+\s*=\s*")', r"\\{", clause)
    if tag == "xref" and (found := re.match(r'\s*([^"{!]*[^"{!\s])', value)):
        return "xref: " + re.sub(r"(?<!\\) ", r"\\ ", found[1]) + value[found.end() :]
    return clause


def _translated(stanzas: Sequence[list[_Line]]) -> etree._Element:
    kept, axioms = [], []
    for stanza in stanzas:
        for line in stanza:
            if _MALFORMED.match(line.text):
                raise SyntaxError(f"the clause {line.text[:100]!r} is not well formed")
            if ours := list(_axioms(stanza, line.text)):
                axioms += ours
            else:
                kept.append(line.text + "\n")
    root = as_owl_xml("".join(kept), "obo")
    if axioms:
        iri = _Iris(root, kept)
        try:
            texts = [pattern.format(*(f"<{iri(name)}>" for name in names)) for pattern, names in axioms]
        except IndexError:
            raise SyntaxError("the clause lacks a relation or a term") from None
        root.extend(e for e in from_functional(f"Ontology({' '.join(texts)})") if e.tag != f"{{{OWL}}}Prefix")
    return root


def _axioms(stanza: list[_Line], clause: str) -> Iterator[tuple[str, list[str]]]:
    """In functional syntax, with the ids that fill each in."""
    tag, _, value = clause.partition(":")
    if tag in _OF_RELATIONS and stanza[0].text.startswith("[Typedef]"):
        patterns = [_OF_RELATIONS[tag]]
    elif tag == "relationship" and stanza[0].text.startswith("[Term]") and "gci_relation" not in value:
        patterns = [
            f"SubClassOf({{0}} {_QUANTIFIERS[name].replace('{count}', count)})"
            for name, count in _QUALIFIER.findall(value)
        ]
    else:
        return
    for pattern in patterns:
        subject = next((line.text[3:] for line in stanza if line.text.startswith("id:")), "")
        yield pattern, [*_ids(subject), *_ids(value)]


def _ids(value: str) -> list[str]:
    return re.split(r"[{!]", value)[0].split()


class _Iris:
    """The IRI of an id: the one that horned-owl gave it, or else by the rules of OBO."""

    def __init__(self, root: etree._Element, lines: Sequence[str]) -> None:
        self._spaces: Mapping[str, str] = {
            words[1]: words[2] for line in lines if line.startswith("idspace:") and len(words := line.split()) > 2
        }
        self._ontology = root.get("ontologyIRI", _OBO + "TEMP").removesuffix(".owl")
        assertions = (assertion[-3:] for assertion in root.iterfind(f"{{{OWL}}}AnnotationAssertion"))
        self._given = {value.text: subject.text or "" for by, subject, value in assertions if by.get("IRI") == _ID}

    def __call__(self, name: str) -> str:
        space, colon, local = name.partition(":")
        if name in self._given or local.startswith("//"):
            return self._given.get(name, name)
        return self._spaces.get(space, f"{_OBO}{space}_") + local if colon else f"{self._ontology}#{name}"


def _sound(stanzas: list[list[_Line]], source: Source) -> list[list[_Line]]:
    """Without the bad clauses, and without a stanza whose type or id is bad."""

    def read(run: Sequence[list[_Line]]) -> Sequence[list[_Line]]:
        _translated(run)
        return run

    def mended(stanza: list[_Line], error: SyntaxError) -> list[list[_Line]]:
        head = stanza[:2] if stanza is not stanzas[0] else []
        if (fault := _fault_of(head)) or len(head) == len(stanza):
            source.fault(fault or error.msg, stanza[0].number)
            return []
        bad = {line: fault for line in stanza[len(head) :] if (fault := _fault_of([*head, line]))}
        for line, fault in bad.items() or [(stanza[0], error.msg)]:
            source.fault(fault, line.number)
        broken = tuple(tag for tag in _IN_PARTS if any(line.text.startswith(tag[:-1]) for line in bad))
        return [[line for line in stanza if line not in bad and not line.text.startswith(broken)]] if bad else []

    return list(chain.from_iterable(bisecting(stanzas, read, mended)))


def _fault_of(stanza: list[_Line]) -> str:
    try:
        _translated([stanza])
    except SyntaxError as error:
        return error.msg
    return ""
