"""Predictions as a spreadsheet, and verdicts read back from one."""

import csv
import io
from collections.abc import Iterable
from itertools import zip_longest
from pathlib import Path
from typing import Any

from kpreason.curation.listing import Prediction
from kpreason.model.errors import InputError

_COLUMNS = ("individual", "label", "class", "class_label", "confidence", "verdict")
_VERDICTS = {
    **dict.fromkeys(("accept", "accepted", "yes", "y", "true", "1"), True),
    **dict.fromkeys(("reject", "rejected", "no", "n", "false", "0"), False),
}


def as_csv(predictions: Iterable[Prediction]) -> str:
    output = io.StringIO()
    writer = csv.writer(output)
    writer.writerow(_COLUMNS)
    for p in predictions:
        writer.writerow([*map(_as_text, (p.individual, p.individual_label, p.cls, p.class_label)), p.confidence, ""])
    return output.getvalue()


def _as_text(cell: str) -> str:
    """A spreadsheet would run a cell that starts like a formula."""
    return f"'{cell}" if cell.lstrip().startswith(("=", "+", "-", "@")) or cell.startswith(("\t", "\r")) else cell


def read_verdicts(path: Path, default: bool) -> list[tuple[str, str, bool]]:
    """(individual, class, accepted). If any row has a verdict, rows without one are left undecided. If none has,
    every row gets the default.
    """
    rows = _rows(path)
    filled = [row for row in rows if row[3]]
    for line, individual, cls, verdict in filled or rows:
        if not (individual and cls):
            raise InputError(f"{path}, line {line}: the row needs both an individual and a class.")
        if filled and verdict.lower() not in _VERDICTS:
            raise InputError(
                f"{path}, line {line}: {verdict!r} is no verdict. Write accept or reject, or leave it empty."
            )
    return [
        (individual, cls, _VERDICTS.get(verdict.lower(), default)) for _, individual, cls, verdict in filled or rows
    ]


def _rows(path: Path) -> list[tuple[int, str, str, str]]:
    from charset_normalizer import from_path

    try:
        text = str(from_path(path).best() or "")
        for delimiter in ",;\t|":
            reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True)
            for row in reader:
                header = [cell.strip(" \ufeff\xa0").lower() for cell in row]
                if {"individual", "class"} <= set(header):
                    return _body(reader, header, path)
    except (OSError, csv.Error) as error:
        raise InputError(f"{path}: cannot be read as CSV: {getattr(error, 'strerror', None) or error}.") from None
    raise InputError(
        f"{path}: no row names the columns individual and class. Save what `kpreason predictions` wrote as CSV."
    )


def _body(reader: Any, header: list[str], path: Path) -> list[tuple[int, str, str, str]]:
    found = []
    for row in reader:
        cells = [cell.strip() for cell in row]
        named = dict(zip(header, cells, strict=False))
        stray = [
            cell
            for name, cell in zip_longest(header, cells)
            if cell and cell.lower() in _VERDICTS and cell.isalpha() and name not in _COLUMNS
        ]
        if stray and not named.get("verdict"):
            raise InputError(
                f"{path}, line {reader.line_num}: {stray[0]!r} looks like a verdict, "
                "but is not in the column named verdict."
            )
        if (named.get("individual") or named.get("class")) and [cell.lower() for cell in cells] != header:
            found.append(
                (reader.line_num, named.get("individual", ""), named.get("class", ""), named.get("verdict", ""))
            )
    return found
