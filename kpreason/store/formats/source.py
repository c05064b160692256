"""What a reader is given, and how it gets past a bad part."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import IO, TypeAlias, TypeVar

from kpreason.model.errors import InputError
from kpreason.store.nquads import QuadTable

MAX_DEPTH = 200
"""Of brackets and of JSON. libxml2 stops at 256 levels by itself."""

RELATIVE = "file://relative.invalid"
"""With a JSON-LD file's path after it, the base of its relative IRIs while it is read."""

Reading: TypeAlias = tuple[QuadTable, dict[str, str]]
"""Quads and prefixes."""
Part = TypeVar("Part")
Result = TypeVar("Result")


@dataclass(frozen=True)
class Source:
    """An RDF file, open and unpacked."""

    name: str
    base_iri: str
    format: str
    stream: IO[bytes]
    skipped: list[str] | None = None
    """Where bad parts are noted. None if they are errors."""
    beside: Callable[[str], bytes | None] = lambda _: None
    """The content of a file, by its path from this one's folder."""

    def fault(self, reason: str, line: int | None = None, column: int | None = None) -> None:
        """Refuse the file or, if bad parts are skipped, note this one."""
        message = self.placed(reason, line, column)
        if self.skipped is None:
            raise InputError(message) from None
        self.skipped.append(message)

    def placed(self, reason: str, line: int | None = None, column: int | None = None) -> str:
        return f"{self.name}{f', line {line}' if line else ''}{f', column {column}' if column else ''}: {reason}"


def reason(error: SyntaxError) -> str:
    return re.sub(r"^Parser error (at|between) .*?: ", "", error.msg)


def bisecting(
    parts: Sequence[Part],
    read: Callable[[Sequence[Part]], Result],
    on_fault: Callable[[Part, SyntaxError], Sequence[Part] | None],
) -> Iterator[Result]:
    """Read the parts in runs as long as their faults allow. For a bad part, `on_fault` may give smaller ones to try."""
    try:
        results = [read(parts)] if parts else []
    except SyntaxError as error:
        half = len(parts) // 2
        for run in (parts[:half], parts[half:]) if half else (on_fault(parts[0], error) or (),):
            yield from bisecting(run, read, on_fault)
    else:
        yield from results
