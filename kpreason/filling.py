"""A table's blank cells, with no store to keep."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from kpreason.compute.arrays import rank_within
from kpreason.curation.blanks import best_guesses
from kpreason.curation.exporting import write_file
from kpreason.model import vocabulary as v
from kpreason.model.errors import InputError
from kpreason.model.facts import Facts
from kpreason.model.progress import log
from kpreason.model.settings import Predicting, require
from kpreason.model.tables import Shown, count, some
from kpreason.model.terms import checksums
from kpreason.runs import rows, stages
from kpreason.runs.cells import Column, Concepts
from kpreason.runs.loading import in_memory, is_table
from kpreason.runs.run import Run
from kpreason.store.formats.table import WORKBOOKS, table_extension
from kpreason.store.nquads import canonical
from kpreason.store.tables.grid import Cell, Grid
from kpreason.store.tables.reading import extended_frame, is_frame, read_table

_BASE = "urn:table:"
_PLACEHOLDERS = ("na", "n/a", "#n/a", "nan", "null", "none", "\\n", "-", "?")
_MOST_VALUES = 10
"""That are offered for one cell."""


@dataclass(frozen=True)
class FillReport(Shown):
    column: str
    output: str
    examples: int
    """The rows that have a value."""
    blanks: int
    confidences: Sequence[float]
    """Of the blanks that got a guess."""

    def __str__(self) -> str:
        sure, likely = (sum(own >= least for own in self.confidences) for least in (0.9, 0.5))
        head = f"{count(self.examples, 'row')} with a {self.column}, and {self.blanks:,} without."
        counts = f"{sure:,} at 0.9 or more, {likely - sure:,} from 0.5 on, and {len(self.confidences) - likely:,} below"
        right = f" About {sum(self.confidences):,.0f} are right." * bool(self.confidences)
        return f"{head} Wrote {count(len(self.confidences), 'guess')} to {self.output}: {counts}.{right}"


def fill(
    table: Any,
    column: str,
    *sources: Any,
    output: str | os.PathLike[str] | None = None,
    base: str | None = None,
    id: str | None = None,
    ignore: Sequence[str] = (),
) -> Any:
    """Guess the blank cells of a column, from the other columns but those to `ignore`.

    For a pandas or polars frame, this returns one with three more columns. For a path, it writes `output` and returns
    a `FillReport`. `sources` are vocabularies, RDF about the rows under their `base`, or more tables to learn from.
    """
    _require_output(table, output)
    grid = read_table(table, [column])
    name = grid.header[grid.place(column)]
    names = [name + ending for ending in rows.GUESSES]
    if taken := [own for own in names if own in grid.header]:
        raise InputError(f"{grid.name} has {some(taken)} from an earlier fill. Delete them, or fill the original.")
    others = [read_table(source, [column]) for source in sources if is_table(source)]
    with in_memory([source for source in sources if not is_table(source)]) as run:
        job = _Job(
            run,
            rows.as_base(base, run) if base else _BASE,
            column,
            id,
            [grid.header[grid.place(own)] for own in ignore],
        )
        examples, blanks, guesses = job.guesses([grid, *others])
    more = {grid.lines[row]: cells for row, cells in zip(blanks, guesses, strict=True)}
    if grid.extended is None or output is None:
        return extended_frame(table, names, more)
    more = {grid.header_line: names, **dict.fromkeys(grid.lines, (None,) * len(names)), **more}
    data = grid.extended(len(grid.columns), more)
    write_file(Path(output), lambda stream: stream.write(data))
    confidences = [own for _, own, _ in guesses if isinstance(own, float)]
    return FillReport(name, str(output), examples, len(blanks), confidences)


def _require_output(table: Any, output: str | os.PathLike[str] | None) -> None:
    if is_frame(table):
        require(output is None, "A frame comes back as a frame, so it takes no output.")
        return
    require(isinstance(table, str | os.PathLike), f"Cannot fill a {type(table).__name__}. Give a path or a frame.")
    require(output is not None, "Name the output, which is the table with three more columns.")
    given, wanted = (table_extension(Path(str(own))) in WORKBOOKS for own in (table, output))
    require(given == wanted, f"The output is saved as {table} is, so give {output} the same extension.")


@dataclass
class _Job:
    run: Run
    base: str
    column: str
    id: str | None
    ignored: Sequence[str]

    def guesses(self, grids: Sequence[Grid]) -> tuple[int, list[int], list[Sequence[Cell]]]:
        """The number of examples; and the first table's blank rows, each with the cells that go beside it."""
        terms, concepts = self.run.terms, Concepts(self.run.dataset.asserted, self.run.terms)
        target = rows.local_name(grids[0], grids[0].place(self.column))
        tables = [self._taken(grid, number, target, concepts) for number, grid in enumerate(grids)]
        (subjects, column), (p,) = tables[0], terms.encode([f"<{self.base}{target}>"]).tolist()
        blanks = np.setdiff1d(np.arange(len(subjects)), column.values["row"])
        values = pl.concat(own.values for _, own in tables)
        examples = sum(own.values["row"].n_unique() for _, own in tables)
        if not len(blanks):
            return examples, [], []
        if examples < 2 and not concepts.facts:
            raise InputError(
                f"{grids[0].name}: fewer than two rows have a {self.column}. Fill some, or name a vocabulary."
            )
        self._add(Facts.of(p, v.TYPE, v.OBJECT_PROPERTY) if not examples else Facts())
        settings = Predicting(property=terms[p], min_confidence=0, top=_MOST_VALUES if column.separator else 2)
        run, _ = stages.predicted(stages.reasoned(self.run)[0], settings, lenient=False)
        spelt = values.group_by("term").agg(pl.col("value").mode().min())
        spellings = dict(zip(terms.encode(canonical(spelt["term"])).tolist(), spelt["value"], strict=True))
        found = best_guesses(run, p, terms.encode(subjects.gather(blanks)), spellings, column.separator)
        return examples, blanks.tolist(), list(found)

    def _taken(self, grid: Grid, number: int, target: str, concepts: Concepts) -> tuple[pl.Series, Column]:
        """Add the table's triples. Returns its rows' names, and the column that is to be filled."""
        grid.require_order()
        place = grid.place(self.column)
        grid = replace(grid, columns=[*grid.columns[:place], _as_examples(grid, place), *grid.columns[place + 1 :]])
        id = grid.place(self.id) if self.id else rows.id_column(grid)
        id = None if id == place else id
        skipped = {id, *map(grid.find, self.ignored)} - {place}
        columns = dict(rows.columns_of(grid, concepts, skipped, {own := rows.local_name(grid, place)}))
        columns[target] = columns.pop(own)
        if id is not None and (self.base != _BASE or rows.is_unique(grid.columns[id])):
            subjects = rows.individuals(grid, id, self.base if self.base != _BASE else f"{_BASE}{number}.")
        else:  # by its content, so that the order of the rows changes nothing
            sums = checksums(
                pl.select(pl.concat_str(*(own.alias(str(i)) for i, own in enumerate(grid.columns)))).to_series()
            )
            names = zip(sums.tolist(), rank_within(sums, 0 * sums).tolist(), strict=True)
            subjects = pl.Series([f"<{self.base}{number}.{total}.{copy}>" for total, copy in names], dtype=pl.String)
        document = rows.as_document(grid, subjects, [(f"<{self.base}{name}>", own) for name, own in columns.items()])
        self._add(document.table.coded(self.run.terms)[v.DEFAULT_GRAPH])
        return subjects, columns[target]

    def _add(self, facts: Facts) -> None:
        self.run = self.run.with_graph(v.DEFAULT_GRAPH, self.run.dataset[v.DEFAULT_GRAPH] | facts)


def _as_examples(grid: Grid, place: int) -> pl.Series:
    """Cells that differ only in case or spaces get one spelling. With no empty cell, NA and its kin are blank."""
    cells = grid.columns[place]
    is_missing = cells.str.to_lowercase().is_in(_PLACEHOLDERS)
    if is_missing.any() and (cells != "").all():
        log.info(
            "No %s is empty, so %s counts as blank.",
            grid.header[place],
            some(sorted(cells.filter(is_missing).unique())),
        )
        cells = cells.set(is_missing, "")
    cell = pl.col("cell")
    word = pl.when(cell.str.contains(r"\p{L}{4}")).then(cell.str.to_lowercase()).otherwise(cell)  # mW is not MW
    return cells.to_frame().select(cell.mode().min().over(word.str.replace_all(r"[^\S\n]+", " "))).to_series()
