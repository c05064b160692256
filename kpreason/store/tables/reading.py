"""From a file or a data frame to a grid, and from a frame to one with more columns."""

from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Any

import polars as pl

from kpreason.model.errors import InputError
from kpreason.store.formats.files import sources_in
from kpreason.store.formats.table import OTHER_WORKBOOKS, WORKBOOKS, table_extension
from kpreason.store.tables.grid import Cell, Grid, as_cell


def is_frame(source: object) -> bool:
    return type(source).__name__ == "DataFrame"


def read_table(source: Any, wanted: Collection[str] = ()) -> Grid:
    """Of a path or a data frame. The header is the row that has the `wanted` names, if one has."""
    if is_frame(source):
        return _of_frame(source)
    if isinstance(source, Grid):
        return source
    path = Path(source)
    if (extension := table_extension(path)) in OTHER_WORKBOOKS:
        raise InputError(f"{path}: kpreason does not read {extension}. Save the table as .xlsx or as CSV.")
    for open_source in sources_in(path, None):
        with open_source() as opened:
            data = opened.stream.read()
    if extension in WORKBOOKS:
        from kpreason.store.tables.workbook import read_workbook

        return read_workbook(str(path), data, wanted)
    from kpreason.store.tables.delimited import read_delimited

    return read_delimited(str(path), data, wanted)


def _of_frame(frame: Any) -> Grid:
    """A row's line is its position, from 1 on."""
    if isinstance(frame, pl.DataFrame):
        rows = frame.rows()
    else:
        frame = frame.reset_index() if frame.index.name not in (None, *frame.columns) else frame
        rows = frame.astype(object).where(frame.notna(), None).to_numpy().tolist()
    header = list(map(str, frame.columns))
    return Grid.of("the frame", list(enumerate([header, *(list(map(as_cell, row)) for row in rows)])), header)


def extended_frame(frame: Any, names: Sequence[str], more: Mapping[int, Sequence[Cell]]) -> Any:
    """With a text, a number and a text for the rows of these lines."""
    rows = [more.get(line, (None,) * len(names)) for line in range(1, len(frame) + 1)]
    added = pl.DataFrame(rows, dict(zip(names, (pl.String, pl.Float64, pl.String), strict=True)), orient="row")
    if isinstance(frame, pl.DataFrame):
        return frame.hstack(added)
    return frame.assign(**{column.name: column.to_numpy() for column in added})
