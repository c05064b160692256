"""A similarity graph that is a weighted sum of relations, and is never built."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from kpreason.compute.arrays import NONE, Floats, Ints, concat, distinct
from kpreason.compute.matrices import (
    Matrix,
    column_counts,
    keep_entries,
    reciprocal,
    row_sums,
    scale_columns,
    with_values,
)


@dataclass(frozen=True)
class Relations:
    """Numbered relations between n nodes, of two kinds.

    Sharing: B (n × things, 0 or 1) stands for W = B diag(1 / (d − 1)) Bᵀ less its diagonal, d being B's column sums.
    A thing that a million nodes share thus costs a million entries. Links: pairs listed in both directions.
    """

    count: int
    shares: Matrix
    share_relation: Ints
    """The relation of each column of `shares`."""
    links: Matrix
    """n × n, 0 or 1. A pair may have an entry for each relation that holds it."""
    link_relation: Ints
    """The relation of each entry of `links`."""

    @staticmethod
    def of(count: int, shares: Matrix, share_relation: Ints, pairs: tuple[Ints, Ints, Ints]) -> Relations:
        """`pairs` are (node, node, relation), in one direction or both."""
        left, right, relation = pairs
        size = shares.shape[0]
        keys = distinct((concat([left, right]) * size + concat([right, left])) * count + np.tile(relation, 2))
        ends, relation = np.divmod(keys, max(count, 1))
        left, right = np.divmod(ends, size)
        left, right, relation = (column[left != right] for column in (left, right, relation))
        starts = left.searchsorted(np.arange(size + 1)).astype(np.int32)
        links = sparse.csr_array((np.ones(len(left), np.float32), right.astype(np.int32), starts), shape=(size, size))
        return Relations(count, shares, share_relation, links, relation)

    @property
    def size(self) -> int:
        return self.shares.shape[0]

    @cached_property
    def share_strength(self) -> Floats:
        return reciprocal(column_counts(self.shares) - 1)

    def weighted(self, weights: Floats) -> Graph:
        strength = self.share_strength * weights[self.share_relation]
        used = np.flatnonzero(strength)
        shares = self.shares[:, used]
        links = with_values(self.links, weights[self.link_relation])
        return Graph(scale_columns(shares, np.sqrt(strength[used])), keep_entries(links, links.data > 0), used)


@dataclass(frozen=True)
class Graph:
    """W = R Rᵀ less its diagonal, plus A."""

    root: Matrix
    links: Matrix
    things: Ints
    """For each column of R, its column in the relations' `shares`."""

    @staticmethod
    def of(links: Matrix) -> Graph:
        return Graph(links[:, :0], links, NONE)

    @cached_property
    def loops(self) -> Floats:
        return row_sums(with_values(self.root, self.root.data**2))

    @cached_property
    def degrees(self) -> Floats:
        return np.maximum(self @ np.ones((self.links.shape[0], 1), np.float32), 0)[:, 0]

    def with_loops(self, values: Floats) -> Floats:
        """(R Rᵀ + A) values, for n × k values."""
        product: Floats = self.links @ values
        if self.root.nnz:
            product += self.root @ (self.root.T @ values)
        return product

    def __matmul__(self, values: Floats) -> Floats:
        return self.with_loops(values) - self.loops[:, None] * values
