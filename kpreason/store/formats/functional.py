"""OWL functional syntax, parsed by horned-owl and handed on as OWL/XML."""

import re
from collections.abc import Sequence
from itertools import accumulate, chain

import pyhornedowl
import pyoxigraph as ox
from lxml import etree

from kpreason.model.errors import InputError, LimitError
from kpreason.model.vocabulary import OWL, RDF, RDFS, XSD
from kpreason.store.formats.owlxml import OwlXml
from kpreason.store.formats.source import MAX_DEPTH, Reading, Source, bisecting
from kpreason.store.formats.text import leniently_decoded
from kpreason.store.formats.xml import read_owl_xml, xml_parser

# The syntax predeclares these, and horned-owl does not. They take no line, so that faults keep theirs.
_STANDARD = f"Prefix(rdf:=<{RDF}>) Prefix(rdfs:=<{RDFS}>) Prefix(xsd:=<{XSD}>) Prefix(owl:=<{OWL}>) "
_NOT_SYNTAX = r'"(?:[^"\\]++|\\.)*+"|<[^<>\s]*>|#[^\n]*'


def read_functional(source: Source) -> Reading:
    text = leniently_decoded(source).read()
    try:
        try:
            root = _as_owl_xml(text, source)
        except SyntaxError:
            if source.skipped is None:
                raise
            root = _as_owl_xml(_sound_axioms(text, source), source)
    except SyntaxError as error:
        raise InputError(source.placed(error.msg, error.lineno)) from None
    return read_owl_xml(root, source)


def axioms_of(text: str, namespace: str, source: Source) -> list[ox.Quad]:
    """Of an ontology, or of bare axioms, within another file. `namespace` is that of the empty prefix."""
    text = text if re.match(r"\s*(Prefix|Ontology)\s*\(", text) else f"Ontology({text})"
    try:
        quads = OwlXml(_as_owl_xml(f"Prefix(:=<{namespace}>) {text}", source), source).quads
    except SyntaxError as error:
        raise ValueError(error.msg) from None
    return quads[1:]  # the first says that there is an ontology


def _as_owl_xml(text: str, source: Source) -> etree._Element:
    """Raises SyntaxError, with the line if it is known."""
    brackets = re.sub(r"[^()]+", "", re.sub(_NOT_SYNTAX, "", text))
    if max(accumulate(1 if bracket == "(" else -1 for bracket in brackets), default=0) > MAX_DEPTH:
        raise LimitError(f"{source.name} nests more than {MAX_DEPTH} levels deep.")
    text = _STANDARD + text
    try:
        ontology = pyhornedowl.open_ontology_from_string(text, "ofn")
        prefixes = dict(iter(ontology.prefix_mapping))
        for name in prefixes:  # or it writes prefixed names where IRIs belong
            ontology.prefix_mapping.remove_prefix(name)
        root = etree.fromstring(ontology.save_to_string("owx").encode(), xml_parser())
    except UnicodeEncodeError as error:
        raise _fault("the text is not UTF-8", text, text.count("\n", 0, error.start)) from None
    except etree.XMLSyntaxError as error:
        raise SyntaxError(f"a text cannot be read: {error.msg.partition(', line')[0]}") from None
    except ValueError as error:
        if not (found := re.search(r"(?:BytePosition|ByteSpan)\((\d+)[\d.]*\)+$", str(error))):
            raise SyntaxError(str(error)) from None
        expected, stated = re.search(r"positives: \[(.+?)\]", str(error)), re.search('"(.*?)"', str(error))
        reason = f"expected {expected[1]}" if expected else stated[1] if stated else "not valid"
        raise _fault(reason, text, text.encode().count(b"\n", 0, int(found[1]))) from None
    root.extend(etree.Element(f"{{{OWL}}}Prefix", name=name, IRI=iri) for name, iri in prefixes.items())
    for literal in root.iterfind(f".//{{{OWL}}}Literal[@datatypeIRI='{RDF}PlainLiteral']"):
        form, at, language = (literal.text or "").rpartition("@")
        if at:
            literal.text, literal.attrib["{http://www.w3.org/XML/1998/namespace}lang"] = form, language
    return root


def _fault(reason: str, text: str, line: int) -> SyntaxError:
    shown = text.split("\n")[line].removeprefix(_STANDARD).strip()[:100]
    return SyntaxError(f"{reason}, in {shown!r}", (None, line + 1, None, None))


def _sound_axioms(text: str, source: Source) -> str:
    """An axiom starts on a line of its own, indented like the first."""
    opening = re.search(r"^\s*Ontology\s*\((?s:.*?)^([ \t]*)(?=[A-Z]\w+\s*\()", text, re.MULTILINE)
    if opening is None:
        return text
    head, body = text[: opening.start(1)], re.sub(r"\)(\s|^#.*)*\Z", "", text[opening.start(1) :], flags=re.MULTILINE)
    axioms = re.split(rf"(?m)^(?={opening[1]}[A-Z]\w+\s*\()", body)
    lines = accumulate((axiom.count("\n") for axiom in axioms), initial=head.count("\n") + 1)
    _as_owl_xml(head + ")", source)

    def read(run: Sequence[tuple[int, str]]) -> list[str]:
        _as_owl_xml("".join([head, *(axiom for _, axiom in run), "\n)"]), source)
        return [axiom for _, axiom in run]

    runs = bisecting(list(zip(lines, axioms, strict=False)), read, lambda bad, error: source.fault(error.msg, bad[0]))
    return "".join([head, *chain.from_iterable(runs), "\n)"])
