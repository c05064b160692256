"""An individual's own facts as one vector, in which each kind of fact weighs the same."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from kpreason.compute.arrays import Floats, Ints, Mask, concat, locate, mix
from kpreason.compute.matrices import (
    Matrix,
    beside,
    damped,
    entry_rows,
    holders_hash,
    rarity,
    reciprocal,
    row_blocks,
    under,
    unit_rows,
    with_columns,
    with_values,
)
from kpreason.compute.threads import in_threads, side_by_side
from kpreason.features.embeddings import Embedder
from kpreason.features.texts import descriptions
from kpreason.features.views import View, Views, dense_view
from kpreason.model.terms import Terms, factorize

GROUPS = (
    ("has", "count", "type"),
    ("value", "content", "link"),
    ("linked type",),
    ("word",),
    ("letters",),
    ("number", "level"),
    ("name", "name form", "name letters"),
    ("meaning",),
    ("kernel",),
)
NAMING = ("name", "name form", "name letters")
KINDS = tuple(kind for group in GROUPS for kind in group)
_GROUP_OF = np.repeat(np.arange(len(GROUPS)), list(map(len, GROUPS)))
_COORDINATES = ("meaning", "kernel")
"""These are no counts."""


def own_views(views: Views, embedder: Embedder | None = None) -> list[View]:
    side_by_side(lambda: (views.letters, views.number), lambda: (views.value, views.linked_type, views.name_form))
    found = [getattr(views, kind.replace(" ", "_")) for kind in KINDS if kind not in (*_COORDINATES, "link")]
    return [*found, dense_view("meaning", embedder(descriptions(views.network), "query"))] if embedder else found


def _weights(view: View) -> Floats:
    """What everybody has weighs nothing. A rare word is the more telling; a rare value would drown the common ones."""
    if view.kind in _COORDINATES:
        return np.full(len(view.steps), float(len(GROUPS)))
    return rarity(view.counts) if view.kind in ("word", "letters") else np.sqrt(rarity(view.counts))


@dataclass(frozen=True)
class Vocabulary:
    """The columns of a model's features. A newcomer is described in the same."""

    keys: Ints
    """Sorted; `places` has the column of each."""
    places: Ints
    weights: Floats
    kinds: Ints
    """Positions in KINDS."""
    parts: Ints
    """A number for each property in each view."""

    @staticmethod
    def of(views: Sequence[View], terms: Terms, is_kept: Sequence[Mask]) -> Vocabulary:
        """The columns are in an order that follows from who has them, so that no IRI changes how a sum is rounded."""
        weights, kept = [_weights(view) for view in views], np.flatnonzero(np.concatenate(is_kept))
        kinds = np.repeat([KINDS.index(view.kind) for view in views], [len(view.steps) for view in views])
        kept = kept[np.argsort(mix(concat([holders_hash(view.counts) for view in views]), kinds)[kept], kind="stable")]
        keys, parts = concat([view.keys(terms) for view in views])[kept], concat([view.parts(terms) for view in views])
        places, parts = np.argsort(keys), factorize(pl.Series(parts[kept]))[1]
        return Vocabulary(keys[places], places, np.concatenate(weights)[kept].astype(np.float32), kinds[kept], parts)

    def __len__(self) -> int:
        return len(self.keys)

    @property
    def groups(self) -> Ints:
        return np.asarray(_GROUP_OF[self.kinds])

    def of_kinds(self, *kinds: str) -> Mask:
        return np.isin(self.kinds, [KINDS.index(kind) for kind in kinds])

    def columns(self, view: View, terms: Terms) -> Ints:
        """For each of the view's own; -1 for one that is not here."""
        places, found = locate(self.keys, view.keys(terms))
        return np.where(found, self.places[places], -1) if len(self) else places - 1

    def counts(self, view: View, terms: Terms) -> Matrix:
        return with_columns(view.counts, self.columns(view, terms), len(self))

    def features(self, views: Sequence[View], terms: Terms) -> Matrix:
        """Rows of unit length."""
        columns, groups = concat([self.columns(view, terms) for view in views]), self.groups

        def block(rows: slice) -> Matrix:
            counts = with_columns(beside([view.counts[rows] for view in views]), columns, len(self))
            counts.sort_indices()
            values = damped(counts).data * self.weights[counts.indices]
            cells = entry_rows(counts) * len(GROUPS) + groups[counts.indices]
            values *= reciprocal(np.sqrt(np.bincount(cells, values**2) + 1))[cells]
            return unit_rows(with_values(counts, values))

        size = views[0].counts.shape[0]
        blocks = row_blocks(size, 2 * sum(view.counts.nnz for view in views) // max(size, 1))
        return under(in_threads(block, [slice(at[0], at[-1] + 1) for at in blocks if len(at)] or [slice(0)]))
