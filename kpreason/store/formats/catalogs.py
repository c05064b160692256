"""Imports, found through the `catalog-v001.xml` that Protégé and ROBOT keep beside an ontology. None is fetched."""

from collections.abc import Iterable
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from urllib.parse import urljoin, urlsplit

import numpy as np

from kpreason.model.errors import KpreasonError
from kpreason.model.progress import log
from kpreason.model.vocabulary import FIXED_TERMS, IMPORTS
from kpreason.store.formats.files import sources_in
from kpreason.store.formats.parsing import parse_file

CATALOG = "catalog-v001.xml"


def with_imports(files: Iterable[Path]) -> list[Path]:
    """The files, and then those that they import. A catalogue serves the files beside it, and all that they import."""
    found = list(files)
    catalogs = {folder: _entries(folder / CATALOG) for folder in {file.parent for file in found}}
    waiting = [(file, catalogs[file.parent]) for file in found if catalogs[file.parent] and file.is_file()]
    seen = {file.resolve() for file in found} if waiting else set()
    for file, entries in waiting:
        for iri in _imports(file, _stamp(file)) if set(entries.values()) - seen else ():
            if iri in entries and (other := entries[iri]) not in seen:
                seen.add(other)
                found.append(other)
                waiting.append((other, _entries(other.parent / CATALOG) | entries))
    return found


def _entries(catalog: Path) -> dict[str, Path]:
    listed = _listed(catalog, _stamp(catalog)) if catalog.is_file() else {}
    return {iri: path for iri, path in listed.items() if path.is_file()}


def _stamp(file: Path) -> tuple[int, int]:
    """By which a watcher reads a file again only if it has changed."""
    return (stat := file.stat()).st_mtime_ns, stat.st_size


@lru_cache(1024)
def _listed(catalog: Path, _stamp: object) -> dict[str, Path]:
    """The entries that lead to a path on this machine."""
    from urllib.request import url2pathname

    from lxml import etree

    from kpreason.store.formats.xml import xml_parser

    try:
        root = etree.fromstring(catalog.read_bytes(), xml_parser(), base_url=catalog.absolute().as_uri())
    except (OSError, etree.XMLSyntaxError) as error:
        log.warning("%s cannot be read, so no import is found by it: %s", catalog, error)
        return {}
    entries = {}
    for entry in reversed(root.findall(".//{*}uri")):  # the first entry for a name counts
        with suppress(ValueError, OSError):
            address = urlsplit(urljoin(entry.base or "", entry.get("uri", "")))
            path = Path(url2pathname(address.path))
            is_local = address.scheme == "file" and not address.netloc and not str(path).startswith(("//", "\\\\"))
            if is_local and not path.is_dir():
                entries[entry.get("name", "")] = path.resolve()
    return entries


@lru_cache(1024)
def _imports(file: Path, _stamp: object) -> list[str]:
    """What is wrong with the file is left for its loading to say."""
    with suppress(KpreasonError):
        if _speaks_of_imports(file):
            table = parse_file(file, skip_bad=True, is_quiet=True).table
            rows = np.asarray(table.texts == FIXED_TERMS[IMPORTS])[table.columns[1]]
            return sorted(table.texts.gather(table.columns[2][rows]).str.strip_chars("<>"))
    return []


def _speaks_of_imports(file: Path) -> bool:
    """So that a large file of data is not parsed twice."""
    for open_source in sources_in(file, None):
        with open_source() as source:
            while chunk := source.stream.read(1 << 24) + source.stream.readline():
                if b"mport" in chunk.replace(b"\0", b""):  # in any syntax and encoding
                    return True
    return False
