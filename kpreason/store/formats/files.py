"""Finding, opening and recognising RDF files."""

import bz2
import gzip
import hashlib
import io
import lzma
import os
import re
import shutil
import sys
import tempfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

from kpreason.model.errors import InputError, LimitError

STANDARD_INPUT = Path("-")
MAX_EXPANSION = 400
"""How many times its own size an archive may unpack to, once past ALWAYS_UNPACKED. RDF packs 5 to 100 times."""
ALWAYS_UNPACKED = 64 << 20

_ARCHIVES: dict[str, Callable[[IO[bytes]], Any]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
_SYNTAX_OF = {".nt": "ntriples", ".nq": "nquads", ".jsonld": "json", ".json": "json"}
_RDF_SUFFIXES = {
    *_SYNTAX_OF,
    ".ttl",
    ".turtle",
    ".trig",
    ".n3",
    ".rdf",
    ".rdfs",
    ".owl",
    ".owx",
    ".xml",
    ".omn",
    ".ofn",
}
_OPENING = 4096
_STATEMENT = r'(<\S+>|_:\S+) <\S+> (<\S+>|_:\S+|"([^"\\]|\\.)*"\S*)(?P<graph> <\S+>| _:\S+)? ?\.\s*'
_OPENINGS = {
    "xml": r"<(\?xml|!--|!DOCTYPE|[\w.:-]+\s)",
    "json": r'(\[\s*)?\{\s*"|\[\s*\]\s*$',
    "Manchester syntax": r"(Prefix:\s|Ontology:\s)",
    "OWL functional syntax": r"(Prefix|Ontology)\s*\(",
}


@dataclass(frozen=True)
class Source:
    """An RDF file, open and unpacked."""

    name: str
    base_iri: str
    syntax: str
    """One of ntriples, nquads, trig (which includes Turtle), xml and json."""
    stream: IO[bytes]


def find_files(paths: Iterable[str | os.PathLike[str]]) -> list[Path]:
    """The named files, and the RDF files below the named folders, hidden ones aside."""
    found: list[Path] = []
    for path in map(Path, paths):
        if path.is_dir():
            inside = rdf_files_below(path)
            if not inside:
                raise InputError(f"{path}: the folder holds no RDF file ({' '.join(sorted(_RDF_SUFFIXES))}).")
            found += inside
        elif path == STANDARD_INPUT or path.exists():
            found.append(path)
        else:
            raise InputError(f"{path}: no such file or folder.")
    return list(dict.fromkeys(found))


def rdf_files_below(folder: Path) -> list[Path]:
    found = []
    for parent, folders, names in os.walk(folder):
        is_store = "CURRENT" in names and "IDENTITY" in names
        folders[:] = [] if is_store else [name for name in folders if not name.startswith((".", "__MACOSX"))]
        found += [
            Path(parent, name)
            for name in names
            # Protégé leaves its catalog beside every ontology.
            if _suffix(Path(name)) in _RDF_SUFFIXES and not name.startswith((".", "~", "catalog-v"))
        ]
    return sorted(found)


def content_digest(path: Path) -> str | None:
    """None for a pipe, which can be read only once."""
    if path == STANDARD_INPUT or not path.is_file():
        return None
    with _reading(str(path)), path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:24]


@contextmanager
def open_source(path: Path) -> Iterator[Source]:
    piped = path == STANDARD_INPUT
    name = "standard input" if piped else str(path)
    with _reading(name), _seekable(path) as file:
        stream = file
        if unpack := _ARCHIVES.get(path.suffix.lower()):
            limit = max(ALWAYS_UNPACKED, MAX_EXPANSION * os.fstat(file.fileno()).st_size)
            stream = io.BufferedReader(_Limited(unpack(file), limit, name), 1 << 16)
        opening = stream.peek(_OPENING)[:_OPENING]  # type: ignore[attr-defined]
        base = Path.cwd().as_uri() + "/" if piped else (path.with_suffix("") if unpack else path).resolve().as_uri()
        yield Source(name, base, _syntax(name, _suffix(path), opening), stream)


@contextmanager
def _seekable(path: Path) -> Iterator[IO[bytes]]:
    if path != STANDARD_INPUT:
        with path.open("rb") as file:
            yield file
        return
    with tempfile.TemporaryFile() as spool:
        shutil.copyfileobj(sys.stdin.buffer, spool)
        spool.seek(0)
        yield spool


@contextmanager
def _reading(name: str) -> Iterator[None]:
    try:
        yield
    except UnicodeDecodeError as error:
        near = error.object[max(0, error.start - 30) : error.start + 10].decode("ascii", "replace")
        raise InputError(f"{name}: the text near {near!r} is not UTF-8. Save the file as UTF-8.") from None
    except (OSError, EOFError, lzma.LZMAError, zlib.error) as error:
        raise InputError(f"{name}: cannot be read: {getattr(error, 'strerror', None) or error}.") from None


def _suffix(path: Path) -> str:
    return (path.with_suffix("") if path.suffix.lower() in _ARCHIVES else path).suffix.lower()


def _syntax(name: str, suffix: str, opening: bytes) -> str:
    """By content, since `.owl` and standard input may hold anything."""
    if suffix in _SYNTAX_OF:
        return _SYNTAX_OF[suffix]
    text = opening.replace(b"\0", b"").decode("ascii", "ignore")  # the ASCII of any encoding
    text = re.sub(r"\A(\s*#.*)*\s*", "", text)
    syntax = next((syntax for syntax, pattern in _OPENINGS.items() if re.match(pattern, text)), None)
    if syntax in ("Manchester syntax", "OWL functional syntax"):
        raise InputError(
            f"{name} is in {syntax}, which kpreason does not read. In Protégé, use File > Save as and choose "
            f"Turtle or RDF/XML, or run: robot convert --input {name} --output converted.ttl"
        )
    lines = [line for line in text.splitlines()[: -1 if len(opening) == _OPENING else None] if line.strip()]
    statements = [re.fullmatch(_STATEMENT, line) for line in lines]
    has_graph = any(found and found["graph"] for found in statements)
    all_lines = len(lines) > 4 and all(statements) and len(opening) == _OPENING and suffix not in _RDF_SUFFIXES
    return syntax or ("nquads" if has_graph or all_lines else "trig")


class _Limited(io.RawIOBase):
    def __init__(self, stream: IO[bytes], limit: int, name: str) -> None:
        self._stream, self._limit, self._name, self._size = stream, limit, name, 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        data = self._stream.read(len(buffer))
        self._size += len(data)
        if self._size > self._limit:
            raise LimitError(
                f"{self._name} unpacks to more than {MAX_EXPANSION} times its size, as an archive bomb does. "
                "If you trust it, unpack it and load the result."
            )
        buffer[: len(data)] = data
        return len(data)
