"""A table as text: its header, and the rows under it."""

from __future__ import annotations

import datetime
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from typing import TypeAlias
from unicodedata import normalize

import polars as pl

from kpreason.model.errors import InputError, LimitError
from kpreason.model.tables import some

MOST_COLUMNS, MOST_CELLS = 2000, 100_000_000
OPENING = 200
"""Rows that show how a table is laid out."""
Record: TypeAlias = tuple[int, Sequence[str]]
"""The number of the line or row where it starts, and its cells."""
Cell: TypeAlias = str | float | None
Extender: TypeAlias = Callable[[int, Mapping[int, Sequence[Cell]]], bytes]
"""The file again, with cells added to the records of these numbers, after so many columns."""


@dataclass(frozen=True)
class Grid:
    name: str
    header: list[str]
    header_line: int
    columns: list[pl.Series]
    """Without outer spaces. There may be more than the header has."""
    lines: list[int]
    """Where each row starts."""
    extended: Extender | None = None

    @staticmethod
    def of(name: str, records: Sequence[Record], wanted: Collection[str], extended: Extender | None = None) -> Grid:
        """Without what stands above the header, empty rows, and repetitions of the header."""
        records = [record for record in records if any(map(str.strip, record[1]))]
        if not records:
            raise InputError(f"{name}: the table is empty.")
        start = header_among(records[:OPENING], wanted)
        line, header = records[start]
        body = [record for record in records[start + 1 :] if record[1] != header]
        width = max(len(cells) for _, cells in records[start:])
        require_size(name, width, width * len(body))
        padded = ([*cells, *[""] * (width - len(cells))] for _, cells in body)
        columns = [_tidy(column) for column in zip(*padded, strict=True)] or [_tidy(())] * width
        return Grid(name, list(map(_name, header)), line, columns, [line for line, _ in body], extended)

    def __len__(self) -> int:
        return len(self.lines)

    def find(self, name: str) -> int | None:
        """The column of this name; or else of this name in another case."""
        exact = [place for place, own in enumerate(self.header) if own == _name(name)]
        return next(iter(exact or (place for place, own in enumerate(self.header) if _key(own) == _key(name))), None)

    def place(self, name: str) -> int:
        if (found := self.find(name)) is None:
            near = "".join(f" Did you mean {own}?" for own in get_close_matches(name, self.header, 1))
            columns = some([own for own in self.header if own], 30)
            raise InputError(f"{self.name}, line {self.header_line}: no column is named {name}, only {columns}.{near}")
        return found

    def require_order(self) -> None:
        """That each cell is under one name, or under none."""
        for place, name in enumerate(self.header):
            if name and (first := self.header.index(name)) < place:
                raise InputError(
                    f"{self.name}, line {self.header_line}: columns {first + 1} and {place + 1} are both named {name}. "
                    "Rename one."
                )
        for column in self.columns[len(self.header) :]:
            for row in (column != "").arg_true()[:1]:
                raise InputError(
                    f"{self.name}, line {self.lines[row]}: the row has more cells than the header's "
                    f"{len(self.header)}, as {column[row][:40]!r}. Put a cell that holds the separator in quotes."
                )


def require_size(name: str, columns: int, cells: int) -> None:
    if columns > MOST_COLUMNS or cells > MOST_CELLS:
        raise LimitError(f"{name}: a table may have {MOST_COLUMNS:,} columns and {MOST_CELLS:,} cells at most.")


def has_names(cells: Sequence[str], wanted: Collection[str]) -> bool:
    return bool(wanted) and set(map(_key, wanted)) <= set(map(_key, cells))


def header_among(records: Sequence[Record], wanted: Collection[str]) -> int:
    """The first that has the `wanted` names, or else that reaches as far to the right as most rows do at most."""
    filled = [[place for place, cell in enumerate(cells) if cell.strip()] for _, cells in records]
    reach = sorted(own[-1] for own in filled)[len(filled) * 9 // 10]
    full = [row for row, own in enumerate(filled) if own[-1] >= reach and 2 * len(own) > max(map(len, filled))]
    named = [row for row, (_, cells) in enumerate(records) if has_names(cells, wanted) and len(filled[row]) > 1]
    return next(iter(named or full), 0)


def _name(cell: str) -> str:
    return normalize("NFC", " ".join(cell.replace("\ufeff", "").split()))


def _key(name: str) -> str:
    return _name(name).casefold()


def _tidy(cells: Sequence[str]) -> pl.Series:
    return pl.Series("cell", cells, pl.String).str.strip_chars().str.replace_all("\r\n?", "\n").str.normalize("NFC")


def as_cell(value: object) -> str:
    """What a workbook or a data frame holds, as a text file would have it."""
    if isinstance(value, str):
        return value
    if isinstance(value, datetime.datetime):
        return value.isoformat().removesuffix("T00:00:00")
    if isinstance(value, Collection):
        return "; ".join(map(as_cell, value))
    if value is None or value != value:
        return ""
    return str(value).removesuffix(".0") if isinstance(value, float) else str(value)
