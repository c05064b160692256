"""Finding, unpacking and recognising RDF files."""

import hashlib
import io
import lzma
import os
import posixpath
import re
import shutil
import sys
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import partial
from pathlib import Path, PurePath, PurePosixPath
from typing import IO, Any, TypeAlias
from urllib.parse import quote

from kpreason.model.errors import InputError, LimitError
from kpreason.store.formats.source import RELATIVE, Source
from kpreason.store.formats.table import COMPRESSIONS, EXTENSIONS, ZIP, format_of

STANDARD_INPUT = Path("-")
MAX_EXPANSION = 400
"""How many times its own size an archive may unpack to, once past ALWAYS_UNPACKED. RDF packs 5 to 100 times."""
ALWAYS_UNPACKED = 64 << 20

Opener: TypeAlias = Callable[[], AbstractContextManager[Source]]

_OPENING = 4096
_STATEMENT = r'(<\S+>|_:\S+) <\S+> (<\S+>|_:\S+|"([^"\\]|\\.)*"\S*)(?P<graph> <\S+>| _:\S+)? ?\.\s*'
_OPENINGS = {
    "rdfxml": r"<(\?xml|!--|!DOCTYPE|[\w.:-]+\s)",
    "jsonld": r'(\[\s*)?\{\s*"|\[\s*\]\s*$',
    "manchester": r"(Prefix:\s|Ontology:\s)",
    "functional": r"(Prefix|Ontology)\s*\(",
    "obo": r"format-version:\s|\[(Term|Typedef)\]",
}
_NAME_DECIDES = ("ntriples", "nquads", "jsonld", "obo")


def find_files(paths: Iterable[str | os.PathLike[str]]) -> list[Path]:
    """The named files, and the RDF files below the named folders, hidden ones aside."""
    found: list[Path] = []
    for path in map(Path, paths):
        if path.is_dir():
            inside = rdf_files_below(path)
            if not inside:
                raise InputError(f"{path}: the folder holds no RDF file ({' '.join(sorted(EXTENSIONS))}).")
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
        folders[:] = [] if is_store else [name for name in folders if not _is_hidden(name)]
        found += [Path(parent, name) for name in names if _is_rdf(PurePath(name))]
    return sorted(found)


def _is_hidden(name: str) -> bool:
    return name.startswith((".", "~", "__MACOSX", "catalog-v"))  # Protégé leaves its catalog beside every ontology


def _is_rdf(path: PurePath) -> bool:
    return format_of(path)[0] is not None and not any(map(_is_hidden, path.parts))


def content_digest(path: Path) -> str | None:
    """None for a pipe, which can be read only once."""
    if path == STANDARD_INPUT or not path.is_file():
        return None
    with _reading(str(path)), path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:24]


def sources_in(path: Path, skipped: list[str] | None) -> Iterator[Opener]:
    """The file, or each RDF file in a zip archive. Use each before asking for the next."""
    piped = path == STANDARD_INPUT
    name = "standard input" if piped else str(path)
    with _reading(name), _seekable(path) as file:
        room = Room(name, os.fstat(file.fileno()).st_size)
        if format_of(path)[1] == ZIP:
            with zipfile.ZipFile(file) as archive:
                yield from _members(archive, path, room, skipped)
            return

        def beside(reference: str) -> bytes | None:
            other = path.parent / reference
            return other.read_bytes() if other.is_file() else None

        base = Path.cwd().as_uri() + "/" if piped else path.resolve().as_uri()
        yield partial(_opened, lambda: file, path, Source(name, base, "", file, skipped, beside), room)


def _members(archive: zipfile.ZipFile, path: Path, room: "Room", skipped: list[str] | None) -> Iterator[Opener]:
    names = sorted(name for name in set(archive.namelist()) if not name.endswith("/"))
    members = [name for name in names if _is_rdf(PurePosixPath(name)) and not name.lower().endswith(ZIP)]
    if not members:
        raise InputError(f"{path}: the archive holds no RDF file ({' '.join(sorted(EXTENSIONS))}).")

    def unzip(member: str) -> IO[bytes]:
        if archive.getinfo(member).flag_bits & 1:
            raise InputError(f"{path}/{member} is encrypted. Unpack the archive and load the result.")
        return io.BufferedReader(_Limited(archive.open(member), room))

    def beside(member: str, reference: str) -> bytes | None:
        other = posixpath.normpath(posixpath.join(posixpath.dirname(member), reference))
        return unzip(other).read() if other in names else None

    for member in members:
        base = f"{path.resolve().parent.as_uri()}/{quote(member)}"  # as if it were unpacked in place
        source = Source(f"{path}/{member}", base, "", io.BytesIO(), skipped, partial(beside, member))
        yield partial(_opened, partial(unzip, member), PurePosixPath(member), source, room)


@contextmanager
def _opened(open_stream: Callable[[], IO[bytes]], path: PurePath, like: Source, room: "Room") -> Iterator[Source]:
    named, compression = format_of(path)
    with _reading(like.name), open_stream() as stream:
        base = like.base_iri
        if compression:
            on_cut = None if like.skipped is None else like.fault
            stream = io.BufferedReader(_Limited(COMPRESSIONS[compression](stream, "rb"), room, on_cut), 1 << 16)
            base = base[: -len(compression)] if base.lower().endswith(compression) else base
        opening = stream.peek(_OPENING)[:_OPENING]  # type: ignore[attr-defined]
        found = _recognised(like.name, named.name if named else "", opening)
        if found == "jsonld":  # where a plain value such as "www.example.org" becomes a relative IRI unasked
            base = RELATIVE + "/" + base.removeprefix("file:").lstrip("/")
        yield Source(like.name, base, found, stream, like.skipped, like.beside)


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
    except (OSError, EOFError, lzma.LZMAError, zlib.error, zipfile.BadZipFile, NotImplementedError) as error:
        raise InputError(f"{name}: cannot be read: {getattr(error, 'strerror', None) or error}.") from None


def _recognised(name: str, named: str, opening: bytes) -> str:
    """The format by content, since `.owl` and standard input may hold anything."""
    if named in _NAME_DECIDES:
        return named
    text = opening.replace(b"\0", b"").decode("ascii", "ignore")  # the ASCII of any encoding
    text = re.sub(r"\A(\s*#.*)*\s*", "", text)
    found = next((format for format, pattern in _OPENINGS.items() if re.match(pattern, text)), None)
    if found == "manchester":
        raise InputError(
            f"{name} is in Manchester syntax, which kpreason does not read. In Protégé, use File > Save as and choose "
            f"Turtle or RDF/XML, or run: robot convert --input {name} --output converted.ttl"
        )
    if found or named == "functional":
        return found or named
    lines = [line for line in text.splitlines()[: -1 if len(opening) == _OPENING else None] if line.strip()]
    statements = [re.fullmatch(_STATEMENT, line) for line in lines]
    has_graph = any(statement and statement["graph"] for statement in statements)
    all_lines = len(lines) > 4 and all(statements) and len(opening) == _OPENING and not named
    return "nquads" if has_graph or all_lines else "trig"


class Room:
    """How much more an archive may unpack to."""

    def __init__(self, name: str, size: int) -> None:
        self._name, self._left = name, max(ALWAYS_UNPACKED, MAX_EXPANSION * size)

    def take(self, size: int) -> None:
        self._left -= size
        if self._left < 0:
            raise LimitError(
                f"{self._name} unpacks to more than {MAX_EXPANSION} times its size, as an archive bomb does. "
                "If you trust it, unpack it and load the result."
            )


class _Limited(io.RawIOBase):
    def __init__(self, stream: Any, room: Room, on_cut: Callable[[str], None] | None = None) -> None:
        self._stream, self._room, self._on_cut = stream, room, on_cut

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        size = 0
        try:
            while size < len(buffer) and (data := self._stream.read1(len(buffer) - size)):
                buffer[size : size + len(data)] = data
                size += len(data)
        except EOFError:
            if self._on_cut is None:
                raise
            self._on_cut("the archive is cut short, so its end is missing.")
            self._stream = io.BytesIO()
        self._room.take(size)
        return size
