"""RDF/XML and OWL/XML, in any encoding and with internal entities only."""

import copy
import re
from collections.abc import Sequence

import pyoxigraph as ox
from lxml import etree

from kpreason.model.errors import InputError
from kpreason.model.vocabulary import OWL, RDF
from kpreason.store.formats.coding import tabled
from kpreason.store.formats.owlxml import OwlXml
from kpreason.store.formats.source import Reading, Source, bisecting


def read_xml(source: Source) -> Reading:
    root = _root(source)
    if root.tag == f"{{{OWL}}}Ontology" and f"{{{RDF}}}about" not in root.attrib:
        return read_owl_xml(root, source)
    try:
        table = tabled(_quads(root, source), source.name)
    except SyntaxError as error:
        if not _prune(root, source):
            raise InputError(source.placed(error.msg, root.sourceline)) from None
        table = tabled(_quads(root, source), source.name)
    return table, {prefix or "": namespace for prefix, namespace in root.nsmap.items()}


def read_owl_xml(root: etree._Element, source: Source) -> Reading:
    ontology = OwlXml(root, source)
    return tabled(ontology.quads, source.name), ontology.prefixes


def xml_parser(*, recover: bool = False) -> etree.XMLParser:
    """libxml2 refuses entity bombs and nesting deeper than 256 by itself."""
    return etree.XMLParser(
        resolve_entities="internal", no_network=True, remove_comments=True, remove_pis=True, recover=recover
    )


def _root(source: Source) -> etree._Element:
    data = source.stream.read()
    while True:
        try:
            return etree.fromstring(data, xml_parser())
        except etree.XMLSyntaxError as error:
            mended = data if source.skipped is None else _without_broken_elements(data, source)
            if mended == data:
                hint = " External entities are never read." if "not defined" in error.msg else ""
                raise InputError(f"{source.name}: {error.msg}.{hint}") from None
            data = mended


def _without_broken_elements(data: bytes, source: Source) -> bytes:
    """Blank each element that starts on a line with a fault, if its layout shows where it ends.

    What libxml2 itself recovers cannot be used: it drops characters from the text.
    """
    parser, lines = xml_parser(recover=True), data.split(b"\n")
    try:
        root = etree.fromstring(data, parser)
    except etree.XMLSyntaxError:
        return data
    if root is None or not len(root):
        return data
    end = f"</{root.prefix + ':' if root.prefix else ''}{etree.QName(root).localname}>".encode()
    if end not in data and b"\0" not in data and (last_line := root[-1].sourceline):
        source.fault("the file is cut short, so its end is missing.", last_line)
        return b"\n".join([*lines[: last_line - 1], end])
    for fault in parser.error_log.filter_from_errors():
        first = fault.line - 1
        if first >= len(lines) or not (tag := re.match(rb"([ \t]*)<([\w:.-]+)", lines[first])):
            continue
        last: int | None = first
        if not lines[first].rstrip().endswith((b"/>", b"</%s>" % tag[2])):
            closing = b"%s</%s>" % tag.groups()
            last = next((n for n in range(first, len(lines)) if lines[n].rstrip() == closing), None)
        if last is not None and not tag[2].endswith((b"RDF", b"Ontology")):
            source.fault(fault.message, fault.line)
            lines[first : last + 1] = [b""] * (last + 1 - first)
            if fault.type_name == "ERR_TAG_NAME_MISMATCH":  # the faults after it may be its echoes
                break
    return b"\n".join(lines)


def _quads(element: etree._Element, source: Source) -> ox.QuadParser:
    return ox.parse(etree.tostring(element, encoding="utf-8"), ox.RdfFormat.RDF_XML, base_iri=source.base_iri)


def _prune(parent: etree._Element, source: Source) -> bool:
    """Remove the faulty elements below this one, and say whether it is sound then. Oxigraph gives no place for a
    fault in RDF/XML, so parts of the tree are tried alone.
    """

    def read(children: Sequence[etree._Element]) -> None:
        content = list(map(copy.deepcopy, children))
        for element in (parent, *parent.iterancestors()):
            shell = etree.Element(element.tag, element.attrib, element.nsmap)
            shell.extend(content)
            content = [shell]
        list(_quads(content[0], source))

    def on_fault(child: etree._Element, error: SyntaxError) -> None:
        noted = len(source.skipped or ())
        if not (len(child) and _prune(child, source)):
            if len(source.skipped or ()) == noted:
                source.fault(error.msg, child.sourceline)
            parent.remove(child)

    # A property that lost its node would be left with an empty text, and a list that lost a member would be false.
    is_whole = _is_property(parent) and parent.get(f"{{{RDF}}}parseType") != "Resource"
    size = len(parent)
    try:
        read([])
        list(bisecting(list(parent), read, on_fault))
        read(list(parent))
    except SyntaxError:
        return False
    return not is_whole or len(parent) == size


def _is_property(element: etree._Element) -> bool:
    parent = element.getparent()
    if parent is None or parent.tag == f"{{{RDF}}}RDF":
        return False
    return parent.get(f"{{{RDF}}}parseType") == "Resource" or not _is_property(parent)
