"""The formats and compressions that kpreason knows, and what a file's name says of them."""

from __future__ import annotations

import bz2
import gzip
import io
import lzma
import pkgutil
import re
import zipfile
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass
from functools import cache
from pathlib import PurePath
from typing import IO, TYPE_CHECKING, Any, cast

import pyoxigraph as ox

from kpreason.model.errors import FormatError, InputError

if TYPE_CHECKING:
    from kpreason.store.formats.source import Reading, Source

_NOT_XML = re.compile(rb"[\x00-\x08\x0b\x0c\x0e-\x1f]|\xef\xbf[\xbe\xbf]")
_resolved = cache(pkgutil.resolve_name)


@dataclass(frozen=True)
class Format:
    name: str
    extensions: tuple[str, ...]
    reader: str
    """`module:function` in this package, imported on first use."""
    writer: ox.RdfFormat | None = None

    @property
    def has_graphs(self) -> bool:
        return self.writer is not None and self.writer.supports_datasets

    def read(self, source: Source) -> Reading:
        reading: Reading = _resolved(f"{__package__}.{self.reader}")(source)
        return reading

    def write(self, quads: Iterable[ox.Quad | ox.Triple], output: IO[bytes], prefixes: Mapping[str, str]) -> None:
        if self.writer is None:
            raise InputError(f"kpreason reads {self.name}, but does not write it. Choose from {', '.join(WRITERS)}.")
        try:
            ox.serialize(quads, for_format(output, self.name), self.writer, prefixes=dict(prefixes))  # type: ignore[arg-type]
        except ValueError as error:
            raise InputError(f"The data cannot be written as {self.name}: {error}. Use --format trig.") from None


FORMATS = {
    format.name: format
    for format in (
        Format("trig", (".trig",), "text:read_turtle", ox.RdfFormat.TRIG),
        Format("nquads", (".nq",), "lines:read_lines", ox.RdfFormat.N_QUADS),
        Format("turtle", (".ttl", ".turtle", ".n3"), "text:read_turtle", ox.RdfFormat.TURTLE),
        Format("ntriples", (".nt",), "lines:read_lines", ox.RdfFormat.N_TRIPLES),
        Format("rdfxml", (".rdf", ".rdfs", ".owl", ".xml"), "xml:read_xml", ox.RdfFormat.RDF_XML),
        Format("jsonld", (".jsonld", ".json"), "jsonld:read_jsonld", ox.RdfFormat.JSON_LD),
        Format("owlxml", (".owx",), "xml:read_xml"),
        Format("functional", (".ofn", ".omn"), "functional:read_functional"),  # Manchester syntax is refused by content
        Format("obo", (".obo",), "obo:read_obo"),
    )
}
WRITERS = {name: format.writer for name, format in FORMATS.items() if format.writer}
EXTENSIONS = {extension: format for format in FORMATS.values() for extension in format.extensions}

WORKBOOKS, OTHER_WORKBOOKS = (".xlsx", ".xlsm"), (".xls", ".xlsb", ".ods", ".numbers")
TABLES = (".csv", ".tsv", ".tab", *WORKBOOKS, *OTHER_WORKBOOKS)
ZIP = ".zip"
COMPRESSIONS: dict[str, Callable[[IO[bytes], str], Any]] = {
    # No name and no time in the header, so that the same data gives the same bytes. Level 6 is gzip's own default.
    ".gz": lambda file, mode: gzip.GzipFile("", mode, 6, file, mtime=0),
    ".bz2": bz2.open,
    ".xz": lzma.open,
}


class _Xml(io.RawIOBase):
    """Oxigraph writes characters that XML forbids, and then no parser reads the file."""

    def __init__(self, output: IO[bytes]) -> None:
        self._output, self._last = output, b""

    def write(self, data: Any) -> int:
        if found := _NOT_XML.search(text := self._last + bytes(data)):
            near = text[max(found.start() - 40, 0) : found.start()].decode(errors="ignore").rpartition(">")[2]
            raise FormatError(
                f"XML cannot hold the character U+{ord(found[0].decode()):04X}, which a literal has after {near!r}. "
                "Choose another format."
            )
        self._last = text[-40:]
        return self._output.write(data)


def for_format(output: IO[bytes], name: str) -> IO[bytes]:
    return cast("IO[bytes]", _Xml(output)) if name.endswith("xml") else output


def format_of(path: PurePath) -> tuple[Format | None, str | None]:
    """What the name says: the format, and the extension of the compression."""
    last = path.suffix.lower()
    if last in COMPRESSIONS or last == ZIP:
        return EXTENSIONS.get(path.with_suffix("").suffix.lower()), last
    return EXTENSIONS.get(last), None


def table_extension(path: PurePath) -> str:
    """Under any compression; "" if the name is no table's."""
    extension = (path.with_suffix("") if path.suffix.lower() in COMPRESSIONS else path).suffix.lower()
    return extension * (extension in TABLES)


def compressing(file: IO[bytes], path: PurePath) -> AbstractContextManager[IO[bytes]]:
    """A stream into `file`, compressed as the name `path` says. Leaving it does not close `file`."""
    compression = format_of(path)[1]
    if compression == ZIP:
        return _zipping(file, path.stem)
    return COMPRESSIONS[compression](file, "wb") if compression else nullcontext(file)


@contextmanager
def _zipping(file: IO[bytes], name: str) -> Iterator[IO[bytes]]:
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive, archive.open(name, "w", force_zip64=True) as out:
        yield out
