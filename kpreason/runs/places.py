"""Which of a store's sources a file is: the one at its path, or one that has moved there."""

import os
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path

from kpreason.model.errors import KpreasonError
from kpreason.store.formats.files import content_digest
from kpreason.store.provenance import INEXACT, Source


def located(path: Path) -> Path:
    """A link stands for itself, whatever it points to today."""
    if ".." not in path.parts:
        return path.absolute()
    last = len(path.parts) - path.parts[::-1].index("..")
    return Path(*path.parts[:last]).resolve().joinpath(*path.parts[last:])


def _identity(folder: Path) -> str:
    with suppress(OSError):
        return f"{(stat := folder.stat()).st_dev}:{stat.st_ino}"
    return "none"


def _is_gone(path: Path | str) -> bool:
    """And not merely out of reach, as behind a dead mount."""
    try:
        os.lstat(path)
    except OSError as error:
        return isinstance(error, FileNotFoundError | NotADirectoryError)
    return False


def _digest(path: Path) -> str | None:
    """What is wrong with the file is left for its loading to say."""
    with suppress(KpreasonError):
        return content_digest(path)
    return None


class Places:
    def __init__(self, sources: Sequence[Source], workspace: Path | None, graph: Callable[[], str]) -> None:
        """`graph` gives the one that is being loaded into."""
        self._home, self._graph = workspace.resolve().parent if workspace else None, graph
        self._resolved = cache(os.path.realpath)
        self.unmatched = {source: None for source in sources if source.path}
        """Those that no file has been taken for yet."""
        self._by_key: dict[str, list[Source]] = defaultdict(list)
        for source in self.unmatched:
            for key in {source.path, self._real(source.path), source.relative, source.digest.removeprefix(INEXACT)}:
                self._by_key[key].append(source)
        self._moves: dict[Source, str] = {}  # to where

    def _real(self, path: str) -> str:
        """The same for every way to one file."""
        folder, name = os.path.split(path)
        return str(Path(self._resolved(folder), name))

    def _relative(self, path: str) -> str:
        with suppress(ValueError):  # on another drive
            return os.path.relpath(self._real(path), self._home) if self._home else ""
        return ""

    def source_of(self, path: Path, digest: str) -> Source:
        name = located(path)
        return Source(str(name), self._relative(str(name)), "", digest, _identity(name.parent))

    def knows(self, path: Path) -> bool:
        return bool(self.unmatched and self._by_key[self._real(str(located(path)))])

    def _among(self, key: str) -> list[Source]:
        found = [source for source in self._by_key[key] if source in self.unmatched] if key else []
        return [source for source in found if source.graph == self._graph()]

    def at(self, found: Source) -> list[Source]:
        """What this file was before, unless that is for `moved` to say."""
        arrived = [source for source in self._among(found.digest) if self._moves.get(source) == found.path]
        here = self._among(found.path) or self._among(self._real(found.path))
        return arrived or [source for source in here if source not in self._moves]

    def is_vacated(self, found: Source) -> bool:
        return any(source in self._moves for source in self._by_key[found.path])

    def moved(self, found: Source) -> list[Source]:
        """What this file held under another path. It has moved together with the store, or is exactly as it was."""
        beside, equal = (
            [s for s in self._among(key) if s not in self._moves] for key in (found.relative, found.digest)
        )
        gone = [source for source in (*beside, *equal) if _is_gone(source.path)]
        return next((self._among(source.path) for source in (*gone, *(s for s in beside if s in equal))), [])

    def find_moves(self, paths: Iterable[Path], is_an_edit: Callable[[Path, Source], bool]) -> None:
        """Of files whose old name another has taken. If that one `is_an_edit` of it, this one is only a copy."""
        for path in paths if self.unmatched else ():
            equal, name = self._by_key[_digest(path) or "none"], str(located(path))
            if any(self._real(source.path) == self._real(name) or _is_gone(source.path) for source in equal):
                continue
            for source in (source for source in equal if source not in self._moves):
                now = _digest(Path(source.path))
                if not now or source in self._by_key[now]:
                    continue
                if self._by_key[now] or not is_an_edit(Path(source.path), source):  # swapped, or replaced
                    self._moves[source] = name
                    break

    def missing(self, roots: Sequence[Path], present: Collection[Path]) -> tuple[list[Source], list[Path]]:
        """The followed files that were deleted from these places; and the folders that seem moved or unmounted."""
        folders = [form for folder in {path.parent for path in present} for form in (located(folder), folder.resolve())]
        roots = [*roots, *(Path(self._real(str(root))) if root.is_file() else root.resolve() for root in roots)]
        deleted, away = [], set()
        for source in [source for source in self.unmatched if source.is_followed]:
            beside = [Path(os.path.normpath(self._home / source.relative))] if self._home and source.relative else []
            places = [Path(source.path), Path(self._real(source.path)), *beside]
            inside = [(place, root) for place in places for root in roots if place.is_relative_to(root)]
            if not (inside and all(_is_gone(place) for place in (Path(source.path), *(own for own, _ in inside)))):
                continue
            place, root = inside[0]
            folder = next(folder for folder in place.parents if folder.is_dir() or folder in (root, root.parent))
            is_mounted = folder == place.parent or _identity(folder).startswith(source.folder.partition(":")[0])
            is_in_use = is_mounted and any(other.is_relative_to(folder) for other in folders)
            if source.graph == self._graph() and (is_in_use or source.folder == _identity(place.parent)):
                deleted.append(source)
            elif source.graph == self._graph():
                away.add(folder)
        return deleted, sorted(away)
