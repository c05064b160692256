"""RDF/XML and OWL/XML, in any encoding and with internal entities only."""

import io

import pyoxigraph as ox
from lxml import etree

from kpreason.model.errors import InputError
from kpreason.model.vocabulary import OWL, RDF
from kpreason.store.formats.files import Source
from kpreason.store.formats.owlxml import OwlXml
from kpreason.store.nquads import QuadTable


def read_xml(source: Source) -> tuple[QuadTable, dict[str, str]]:
    # libxml2 refuses entity bombs and nesting deeper than 256 by itself.
    parser = etree.XMLParser(resolve_entities="internal", no_network=True, remove_comments=True, remove_pis=True)
    try:
        root = etree.parse(source.stream, parser).getroot()
    except etree.XMLSyntaxError as error:
        hint = " External entities are never read." if "not defined" in error.msg else ""
        raise InputError(f"{source.name}: {error.msg}.{hint}") from None
    if root.tag == f"{{{OWL}}}Ontology" and f"{{{RDF}}}about" not in root.attrib:
        ontology = OwlXml(root, source)
        return QuadTable.of_quads(ontology.quads), ontology.prefixes

    try:
        table = QuadTable.of_quads(_quads(etree.tostring(root, encoding="utf-8"), source), f"Reading {source.name}")
    except SyntaxError as error:
        raise InputError(f"{source.name}, line {_line_of_error(root, source)}: {error.msg}") from None
    return table, {prefix or "": namespace for prefix, namespace in root.nsmap.items()}


def _quads(document: bytes | io.BytesIO, source: Source) -> ox.QuadParser:
    return ox.parse(document, ox.RdfFormat.RDF_XML, base_iri=source.base_iri)


def _line_of_error(root: etree._Element, source: Source) -> int | None:
    """Oxigraph gives no place for a fault in RDF/XML, so try each description alone."""
    for description in root if root.tag == f"{{{RDF}}}RDF" else ():
        try:
            list(_quads(etree.tostring(description, encoding="utf-8", with_tail=False), source))
        except SyntaxError:
            return description.sourceline
    return root.sourceline
