"""Imports, found through the `catalog-v001.xml` that Protégé and ROBOT keep beside an ontology. None is fetched."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urljoin, urlsplit

import numpy as np

from kpreason.compute.arrays import Ints
from kpreason.model.errors import KpreasonError
from kpreason.model.progress import log
from kpreason.model.vocabulary import OWL
from kpreason.store.formats.files import sources_in
from kpreason.store.formats.parsing import parse_file

CATALOG = "catalog-v001.xml"
_MOST_CATALOGS = 1000


class _Entry(NamedTuple):
    name: str
    address: str
    is_prefix: bool


def with_imports(files: Iterable[Path]) -> list[Path]:
    """The files, and then those that they import. A catalogue serves the files beside it, and all that they import."""
    found = list(files)
    catalogs = {folder: _entries(folder / CATALOG) for folder in {file.parent for file in found}}
    waiting = [(file, file.parent, catalogs[file.parent]) for file in found if catalogs[file.parent] and file.is_file()]
    seen = {file.resolve() for file in found} if waiting else set()
    for file, home, entries in waiting:
        is_spent = all(not entry.is_prefix and _file(entry, entry.name) in {None, *seen} for entry in entries)
        for iri in () if is_spent else _imports(file, _stamp(file))[0]:
            other = next(filter(None, (_file(entry, iri) for entry in entries)), None)
            if other is None or other in seen:
                continue
            if other.is_relative_to(home.resolve()) or _is_it(other, iri, _stamp(other)):
                seen.add(other)
                found.append(other)
                waiting.append((other, home, entries + _entries(other.parent / CATALOG)))
    return found


@lru_cache(1024)
def _is_it(file: Path, iri: str, stamp: object) -> bool:
    """A catalogue may come from anybody. So outside its folder, it brings only the very ontology, and says so."""
    if is_it := iri in _imports(file, stamp)[1]:
        log.warning("A catalogue brings %s from outside its folder, as <%s>.", file, iri)
    else:
        log.warning(
            "A catalogue names %s as <%s>, which it does not declare itself to be. To load it, name it.", file, iri
        )
    return is_it


def _file(entry: _Entry, iri: str) -> Path | None:
    """The file on this machine that the entry gives for the IRI."""
    from urllib.request import url2pathname

    if iri.startswith(entry.name) if entry.is_prefix else iri == entry.name:
        with suppress(ValueError, OSError):
            address = urlsplit(entry.address + iri.removeprefix(entry.name))
            path = Path(url2pathname(address.path))
            is_local = address.scheme == "file" and not address.netloc and not str(path).startswith(("//", "\\\\"))
            return path.resolve() if is_local and path.is_file() else None
    return None


def _entries(catalog: Path) -> list[_Entry]:
    """In the order in which they count, with those of each `nextCatalog`."""
    catalogs, entries = [catalog.resolve()] if catalog.is_file() else [], list[_Entry]()
    for one in islice(catalogs, _MOST_CATALOGS):
        own, following = _listed(one, _stamp(one))
        entries += own
        catalogs += [path for entry in following if (path := _file(entry, "")) and path not in catalogs]
    return entries


def _stamp(file: Path) -> tuple[int, int]:
    """By which a watcher reads a file again only if it has changed."""
    return (stat := file.stat()).st_mtime_ns, stat.st_size


@lru_cache(1024)
def _listed(catalog: Path, _stamp: object) -> tuple[list[_Entry], list[_Entry]]:
    """Whole names, and then prefixes, the longest first; and the catalogues that follow."""
    from lxml import etree

    from kpreason.store.formats.xml import xml_parser

    try:
        root = etree.fromstring(catalog.read_bytes(), xml_parser(), base_url=catalog.as_uri())
    except (OSError, etree.XMLSyntaxError) as error:
        log.warning("%s cannot be read, so no import is found by it: %s", catalog, error)
        return [], []

    def read(tag: str, name: str, address: str) -> Iterator[_Entry]:
        for entry in root.findall(f".//{{*}}{tag}"):
            with suppress(ValueError):
                yield _Entry(
                    entry.get(name, ""), urljoin(entry.base or "", entry.get(address, "")), tag == "rewriteURI"
                )

    prefixes = sorted(read("rewriteURI", "uriStartString", "rewritePrefix"), key=lambda entry: -len(entry.name))
    return [*read("uri", "name", "uri"), *prefixes], list(read("nextCatalog", "name", "catalog"))


@lru_cache(1024)
def _imports(file: Path, _stamp: object) -> tuple[list[str], list[str]]:
    """With the IRIs that the file gives its own ontology. What is wrong with it is left for its loading to say."""
    with suppress(KpreasonError):
        if _speaks_of_ontologies(file):
            table = parse_file(file, skip_bad=True, is_quiet=True).table
            s, p, o = table.columns[:3]

            def where(term: str, column: Ints, shown: Ints) -> list[str]:
                rows = np.asarray(table.texts == f"<{OWL}{term}>")[column]
                return sorted(table.texts.gather(shown[rows]).str.strip_chars("<>"))

            return where("imports", p, o), where("Ontology", o, s) + where("versionIRI", p, o)
    return [], []


def _speaks_of_ontologies(file: Path) -> bool:
    """So that a large file of data is not parsed twice."""
    for open_source in sources_in(file, None):
        with open_source() as source:
            while chunk := source.stream.read(1 << 24) + source.stream.readline():
                text = chunk.replace(b"\0", b"")  # in any syntax and encoding
                if re.search(rb"mport|[#:<]Ontology|Ontology *\(|ontology:", text):
                    return True
    return False
