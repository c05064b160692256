"""CSV and TSV. A file is written back as it was, with cells added to the ends of its records."""

import csv
import io
import re
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import islice
from typing import Literal

from charset_normalizer import from_bytes

from kpreason.model.errors import InputError
from kpreason.model.tables import no_formula
from kpreason.store.tables.grid import OPENING, Cell, Grid, Record, has_names

_SEPARATORS = ",;\t|"
_LONGEST_CELL = 1 << 24


def read_delimited(name: str, data: bytes, wanted: Collection[str]) -> Grid:
    if (found := from_bytes(data, threshold=1).best()) is None:
        raise InputError(f"{name} is no text. Save the table as CSV in UTF-8, or as .xlsx.")
    encoding = {"ascii": "utf_8", "utf_8": "utf_8" + "_sig" * found.bom}.get(found.encoding, found.encoding)
    csv.field_size_limit(max(csv.field_size_limit(), _LONGEST_CELL))
    lines = io.StringIO(str(found), newline="").readlines()
    separator = max(_SEPARATORS, key=lambda own: _fit(lines, own, wanted))
    try:
        records = list(_records(name, lines, separator, has_quotes=True))
    except InputError:
        if separator != "\t":  # many writers of TSV quote nothing, and then a quote is a character like any other
            raise
        records = list(_records(name, lines, separator, has_quotes=False))

    def extended(width: int, more: Mapping[int, Sequence[Cell]]) -> bytes:
        has_commas = separator != "," and any(
            re.fullmatch(r"-?\d+,\d+", c) for _, own in records[:OPENING] for c in own
        )
        ends, written = [*(line for line, _ in records[1:]), len(lines) + 1], list(lines)
        for (line, cells), end in zip(records, ends, strict=True):
            if line in more:
                added = [""] * (width - len(cells)) + [_written(cell, separator, has_commas) for cell in more[line]]
                last = lines[end - 2].rstrip("\r\n")
                written[end - 2] = separator.join([last, *added]) + lines[end - 2][len(last) :]
        try:
            return "".join(written).encode(encoding)
        except UnicodeEncodeError as error:
            character = error.object[error.start]
            raise InputError(
                f"{name} is in {encoding}, which lacks the {character} of a guess. Save it as UTF-8."
            ) from None

    return Grid.of(name, records, wanted, extended)


def _records(name: str, lines: list[str], separator: str, *, has_quotes: bool) -> Iterator[Record]:
    quoting: Literal[0, 3] = csv.QUOTE_MINIMAL if has_quotes else csv.QUOTE_NONE
    reader, line = csv.reader(lines, delimiter=separator, quoting=quoting, skipinitialspace=True, strict=True), 1
    try:
        for cells in reader:
            yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        problem = "a quote is never closed, or one inside a quoted cell is not doubled"
        raise InputError(f"{name}, line {line}: {error if 'limit' in str(error) else problem}.") from None


def _fit(lines: list[str], separator: str, wanted: Collection[str]) -> tuple[bool, int, int]:
    """Whether it finds the wanted names; how many of the first records it cuts alike; and into how many cells."""
    opening: list[list[str]] = []
    with suppress(csv.Error):
        opening += islice(csv.reader(lines, delimiter=separator, skipinitialspace=True), OPENING)
    widths = Counter(len(cells) for cells in opening if len(cells) > 1)
    is_named = any(has_names(cells, wanted) and len(cells) > 1 for cells in opening)
    return is_named, *max(((number, width) for width, number in widths.items()), default=(0, 0))


def _written(cell: Cell, separator: str, has_decimal_commas: bool) -> str:
    if not isinstance(cell, str):
        return "" if cell is None else str(cell).replace(".", "," if has_decimal_commas else ".")
    text = no_formula(cell)
    return '"' + text.replace('"', '""') + '"' if re.search(f'["\r\n{_SEPARATORS}]', text) else text
