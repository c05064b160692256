"""How much each individual is like the examples, and how much like the candidates. No class has a part in it."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from kpreason.features.table import NAMING, Vocabulary
from kpreason.model.arrays import Floats, Ints, Mask, concat, locate
from kpreason.model.constants import CROWD, FEW, SAMPLE
from kpreason.model.matrices import (
    Matrix,
    Products,
    column_counts,
    entry_rows,
    keep_entries,
    reciprocal,
    row_blocks,
    unit_rows,
)
from kpreason.model.threads import in_threads

MEASURES = (
    *("nearest example", "its lead", "examples nearby"),
    *("nearest example by links", "its lead by links", "examples nearby by links"),
    *("unknown facts", "unknown name", "known properties", "facts"),
)
_BY_LINKS = slice(3, 6)
_TIE = 1e-3


@dataclass(frozen=True)
class Reference:
    """A sample of the examples and one of the candidates, with which every row is compared."""

    rows: Ints
    members: int
    """So many of `rows` come first, and are examples."""
    facts: Matrix
    """Their features, without names: a naming scheme is no likeness."""
    known: NDArray[np.int8]
    asked: NDArray[np.int8]
    """With `known`, for each feature: how many examples and how many candidates have it, up to a crowd."""
    is_name: Mask
    is_property: Mask

    @staticmethod
    def of(features: Matrix, vocabulary: Vocabulary, is_example: Mask, is_candidate: Mask) -> Reference:
        sides, is_name = [np.flatnonzero(side) for side in (is_example, is_candidate)], vocabulary.of_kinds(*NAMING)
        known, asked = (column_counts(features[rows]).clip(0, CROWD).astype(np.int8) for rows in sides)
        rows, members = concat([side[: SAMPLE // 2] for side in sides]), len(sides[0][: SAMPLE // 2])
        return Reference(
            rows, members, _without(features[rows], is_name), known, asked, is_name, vocabulary.of_kinds("has")
        )

    @cached_property
    def _products(self) -> Products:
        return Products(self.facts)

    def measure(self, features: Matrix, rows: Ints, is_example: Mask) -> Floats:
        """MEASURES × rows, whose own `features` these are. An example is measured as if it were none."""
        facts = _without(features, self.is_name)
        nearest = self._by_blocks(lambda at: self._products(facts[at]), rows)
        columns, owners, squares = features.indices, entry_rows(features), features.data**2
        is_strange = (self.known[columns] <= is_example[owners]) & (self.asked[columns] >= CROWD)

        def strange(weights: Floats | Mask) -> Floats:
            return np.bincount(owners, weights * is_strange, len(rows)) * reciprocal(
                np.bincount(owners, weights, len(rows))
            )

        is_name = self.is_name[columns]
        found = strange(squares * ~is_name), strange(squares * is_name), 1 - strange(self.is_property[columns])
        return np.vstack([nearest, nearest, *found, np.log1p(np.diff(facts.indptr))]).astype(np.float32)

    def with_links(self, measures: Floats, rows: Ints, coordinates: Floats | None) -> Floats:
        """With likeness by links taken from an expert's coordinates. Without those, it is that by facts."""
        if coordinates is None:
            return measures
        others, measures = coordinates[self.rows].T, measures.copy()
        measures[_BY_LINKS] = self._by_blocks(lambda at: coordinates[rows[at]] @ others, rows)
        return measures

    def _by_blocks(self, likeness: Callable[[Ints], Floats], rows: Ints) -> Floats:
        blocks = row_blocks(len(rows), len(self.rows))
        return np.hstack(in_threads(lambda at: self._nearest(likeness(at), rows[at]), blocks))

    def _nearest(self, likeness: Floats, rows: Ints) -> Floats:
        likeness[np.nonzero(np.isin(rows, self.rows))[0], positions_in(self.rows, rows)] = -1
        nearest, rival = (side.max(axis=1, initial=0) for side in np.hsplit(likeness, [self.members]))
        last = min(max(len(self.rows) - FEW, 1), len(self.rows) - 1)
        is_near = likeness >= np.sort(likeness, axis=1)[:, [last]] - _TIE  # with many ties, partition is slower
        examples, others = (side.sum(axis=1, dtype=np.uint16) for side in np.hsplit(is_near, [self.members]))
        return np.stack([nearest, nearest - rival, examples / (examples + others)])


def positions_in(table: Ints, values: Ints) -> Ints:
    """Of those values that are in a table of distinct ones."""
    order = np.argsort(table)
    places, found = locate(table[order], values)
    return order[places[found]]


def _without(features: Matrix, is_dropped: Mask) -> Matrix:
    return unit_rows(keep_entries(features, ~is_dropped[features.indices]))
