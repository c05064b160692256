"""The graph around some individuals: its nodes, their links, and what each node says of itself."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from kpreason.compute.arrays import Floats, Ints, concat, distinct
from kpreason.compute.matrices import (
    Matrix,
    beside,
    highest_entries,
    highest_products,
    holders_hash,
    matrix,
    pattern,
    reciprocal,
    row_sums,
    scale_columns,
    scale_rows,
    tf_idf,
    unit_rows,
)
from kpreason.compute.threads import in_threads
from kpreason.features.network import Network
from kpreason.features.views import Views, together

_RESTART, _HOPS = 0.15, 5
"""Of a diffusion: the usual restart of personalised PageRank, and the steps after which little changes."""
_MOST_NODES = 100_000
"""A diffusion reaches out from the individuals until it has about so many nodes."""
_MOST_NEIGHBOURS, _MOST_BORROWED = 32, 256
"""Of an individual, and the features that it takes from them. Hubs say little and cost much."""
_AT_ONCE = 48  # columns


@dataclass(frozen=True)
class Surroundings:
    """The individuals are the first nodes. The others have facts of their own: a bare value is no way through."""

    views: Views
    links: Matrix
    """nodes × nodes, 1 for a link in either direction."""

    @staticmethod
    def of(views: Views) -> Surroundings:
        evidence, individuals = views.network.evidence, views.network.individuals
        reached, frontier, is_reached = list[Ints](), individuals, evidence.terms.mask(individuals)
        for _ in range(_HOPS):
            targets = evidence.links(frontier)[2]
            frontier = distinct(targets[evidence.is_described[targets] & ~is_reached[targets]])
            if reached and is_reached.sum() + len(frontier) > _MOST_NODES:
                break
            is_reached[frontier] = True
            reached.append(frontier)
        if len(others := concat(reached)):
            views = Views(
                evidence.around(concat([individuals, evidence.terms.ordered(others)])), reads_iris=views.reads_iris
            )
        network = views.network
        ends = network.row_of(network.things)[network.targets]
        return Surroundings(views, pattern(matrix(network.rows[ends >= 0], ends[ends >= 0], (len(network),) * 2)))

    @property
    def network(self) -> Network:
        return self.views.network

    @cached_property
    def content(self) -> Matrix:
        """nodes × the values and words that several have."""
        views = self.views
        words = together([views.word.shared(), views.name.shared()])
        values = together([views.value.shared(), views.content.shared()])
        values = values[:, np.argsort(holders_hash(values), kind="stable")]  # in an order that no IRI changes
        values.sort_indices()
        return unit_rows(beside([tf_idf(values), tf_idf(words)]))

    @cached_property
    def mean(self) -> Matrix:
        """Times a value for each node, the mean over each node's neighbours."""
        return scale_rows(self.links, reciprocal(row_sums(self.links)))

    def nearby(self, size: int) -> Matrix:
        """For the first nodes: what is said of their neighbours, and of theirs. The least linked tell most."""
        steps = highest_entries(scale_columns(self.mean, 1 / np.sqrt(row_sums(self.links) + 1)), _MOST_NEIGHBOURS)
        reached = steps[:size], highest_products(self.mean[:size], steps, _MOST_NEIGHBOURS)
        return unit_rows(beside([unit_rows(highest_products(own, self.content, _MOST_BORROWED)) for own in reached]))

    @cached_property
    def _step(self) -> Matrix:
        links = (self.links + sparse.eye_array(len(self.network), dtype=np.float32)).tocsr()
        scale = reciprocal(np.sqrt(row_sums(links)))
        return scale_rows(scale_columns(links, scale), scale * (1 - _RESTART))

    def diffused(self, values: Floats) -> Floats:
        """Z ← (1 − r) S Z + r F, for nodes × columns F and the symmetrically normalised links S."""
        step = self._step

        def spread(found: Floats) -> Floats:
            kept = np.float32(_RESTART) * found
            for _ in range(_HOPS):
                found = step @ found
                found += kept
            return found

        return np.hstack(in_threads(spread, np.hsplit(values, range(_AT_ONCE, values.shape[1], _AT_ONCE))))
