"""Verdicts read back from a sheet."""

from itertools import zip_longest
from pathlib import Path

from kpreason.curation.sheets import DATA_COLUMNS
from kpreason.curation.verdicts import Row
from kpreason.model.errors import InputError
from kpreason.store.tables.grid import has_names
from kpreason.store.tables.reading import read_table

_VERDICTS = {
    **dict.fromkeys(("accept", "accepted", "yes", "y", "true", "1"), True),
    **dict.fromkeys(("reject", "rejected", "no", "n", "false", "0"), False),
}
_NEEDED = ("individual", "class")
_MARKS = {*_VERDICTS, "x", "ok"}


def read_verdicts(path: Path, for_all: bool | None) -> list[tuple[Row, bool]]:
    """Each marked triple and whether it is accepted; or with `for_all`, all triples of an unmarked sheet."""
    rows = sheet_rows(path)
    filled = [row for row in rows if row[2]]
    if for_all is None and rows and not filled:
        raise InputError(
            f"{path}: no row has a mark in the column named verdict. Write accept or reject there, "
            "or give every row this command's verdict with --all."
        )
    if for_all is not None and filled:
        raise InputError(f"{path}, line {filled[0][0]}: the row has a verdict, and --all is for a sheet with none.")
    for line, triple, verdict in filled or rows:
        if not (triple.individual and triple.value):
            raise InputError(f"{path}, line {line}: the row needs both an individual and a class.")
        if filled and verdict.lower() not in _VERDICTS:
            raise InputError(
                f"{path}, line {line}: {verdict!r} is no verdict. Write accept or reject, or leave it empty."
            )
    return [(triple, _VERDICTS.get(verdict.lower(), bool(for_all))) for _, triple, verdict in filled or rows]


def sheet_rows(path: Path) -> list[tuple[int, Row, str]]:
    """Each with its line and its mark."""
    grid = read_table(path, _NEEDED)
    if not has_names(grid.header, _NEEDED):
        raise InputError(
            f"{path}: no row names the columns individual and class. Save what `kpreason predictions` wrote as CSV."
        )
    header, found = [name.lower() for name in grid.header], []
    rows = list(zip(grid.lines, zip(*grid.columns, strict=True), strict=True))
    # A 1 or 0 is no mark in a column that holds other values too, nor where the column for marks is in use.
    counted = {
        name for _, cells in rows for name, cell in zip_longest(header, cells) if cell not in (None, "", "0", "1", name)
    }
    if any(
        cell.lower() in _VERDICTS
        for _, cells in rows
        for name, cell in zip_longest(header, cells, fillvalue="")
        if name == "verdict"
    ):
        counted = set(header)
    for line, cells in rows:
        named = dict(zip(header, cells, strict=False))
        stray = [
            cell
            for name, cell in zip_longest(header, cells)
            if cell and cell.lower() in _MARKS and name not in DATA_COLUMNS and (cell.isalpha() or name not in counted)
        ]
        if stray and not named.get("verdict"):
            raise InputError(
                f"{path}, line {line}: {stray[0]!r} looks like a verdict, but is not in the column named verdict."
            )
        if named.get("individual") or named.get("class"):
            triple = Row(*(named.get(name, "") for name in ("individual", "property", "class")))
            found.append((line, triple, named.get("verdict", "")))
    return found
