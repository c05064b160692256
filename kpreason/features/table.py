"""All views side by side, in the groups that are weighted as one."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl
from scipy import sparse

from kpreason.features.diffusion import diffused
from kpreason.features.views import NO_STEP, View, Views, together
from kpreason.model import constants as c
from kpreason.model.arrays import Floats, Ints, Mask, concat, numbered, pack, run_starts
from kpreason.model.matrices import Matrix, column_counts, entry_rows, keep_entries, reciprocal, tf_idf, with_values


@dataclass(frozen=True)
class Group:
    views: Callable[[Views], list[View]]
    weight: float = 1.0
    """What is expected of it before any example is seen."""
    is_dense: bool = False
    """Coordinates, and not counts."""


GROUPS = {
    "properties": Group(lambda v: [v.has, v.count, v.type]),
    "values": Group(lambda v: [v.value]),
    "name": Group(lambda v: [v.name, v.name_form], 2.0),
    "words": Group(lambda v: [v.word]),
    "numbers": Group(lambda v: [v.number, v.nearby("number")]),
    "levels": Group(lambda v: [v.level], 0.5),
    "linked types": Group(lambda v: [v.linked_type]),
    "nearby values": Group(lambda v: [v.nearby("value")], 0.2),
    "nearby words": Group(lambda v: [v.nearby("name"), v.nearby("word")], 0.3),
    "diffused": Group(lambda v: [diffused(v.network.evidence, v.network.individuals)], 0.4, is_dense=True),
}


def describe(views: Sequence[View]) -> pl.DataFrame:
    """A row for each column: its kind, step and value."""
    kinds = np.repeat(np.arange(len(views)), [len(view.steps) for view in views])
    return pl.DataFrame(
        {
            "kind": pl.Series([view.kind for view in views], dtype=pl.String).gather(kinds),
            "step": concat([view.steps for view in views]),
            "value": pl.concat([pl.Series("", [], pl.String), *(view.values.alias("") for view in views)]),
        }
    )


@dataclass(frozen=True)
class Table:
    counts: Matrix
    columns: pl.DataFrame
    """As `describe` gives them, with each column's group and part. A part is one property in one view."""
    groups: Sequence[Group]

    @staticmethod
    def of(views: Views, groups: Mapping[str, Group]) -> Table:
        found = [[view.shared() for view in group.views(views)] for group in groups.values()]
        flat = [view for own in found for view in own]
        widths, columns = [len(view.steps) for view in flat], describe(flat)
        parts = np.cumsum(
            run_starts(pack(np.repeat(np.arange(len(flat)), widths), columns["step"].to_numpy() - NO_STEP))
        )
        group_of = np.repeat(np.repeat(np.arange(len(found)), list(map(len, found))), widths)
        return Table(together(flat), columns.with_columns(group=group_of, part=parts), list(groups.values()))

    @property
    def group_of(self) -> Ints:
        return self.columns["group"].to_numpy()

    @property
    def part_of(self) -> Ints:
        return numbered(self.columns["part"].to_numpy())[1]

    def of_kinds(self, *kinds: str) -> Mask:
        return self.columns["kind"].is_in(kinds).to_numpy()

    def only(self, rows: Ints, is_example: Mask, hidden: Mask) -> Table:
        """These rows, with the columns that two of them have, less the `hidden` ones.

        What many examples have and no candidate goes too: with it, held-out examples would seem easier than they are.
        """
        counts = self.counts[rows]
        users, known = column_counts(counts), column_counts(counts[np.flatnonzero(is_example)])
        is_local = (users == known) & (known * (~is_example).sum() >= c.EXPECTED_IF_ALIKE * is_example.sum())
        kept = (users >= 2) & ~is_local & ~hidden
        counts, places = keep_entries(counts, kept[counts.indices]), np.cumsum(kept, dtype=np.int32) - 1
        narrow = sparse.csr_array((counts.data, places[counts.indices], counts.indptr), (len(rows), int(kept.sum())))
        return replace(self, counts=narrow, columns=self.columns.filter(kept))

    def weighed(self, is_example: Mask) -> tuple[Matrix, Floats]:
        """With each group's rows of one length, 1 on average over the examples; and the expected weights."""
        # What no example has cannot be learned from, and would only make the rest of its row count for less.
        is_known = column_counts(self.counts[np.flatnonzero(is_example)]) > 0
        counts, size = keep_entries(self.counts, is_known[self.counts.indices]), len(self.groups)
        groups = self.group_of.astype(np.int32)[counts.indices]
        is_dense = np.array([group.is_dense for group in self.groups])
        values = np.where(is_dense[groups], counts.data, tf_idf(counts, c.RARITY).data)
        cells = entry_rows(counts) * size + groups
        lengths = np.bincount(cells, values**2, len(is_example) * size).reshape(-1, size)
        present = (lengths[is_example] > 0).mean(axis=0)
        values *= reciprocal(np.sqrt(lengths * np.where(present > 0, present, 1))).ravel()[cells]
        return with_values(counts, values), np.array([g.weight for g in self.groups]) * np.where(present > 0, 1, 1e-3)
