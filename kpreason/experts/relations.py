"""The graphs of the paper's methods: nearest neighbours under a kernel, and numbered relations."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from scipy import sparse

from kpreason.compute.arrays import NONE, Ints, concat
from kpreason.compute.matrices import Matrix, beside, matrix, pattern
from kpreason.features import kernels
from kpreason.features.neighbours import nearest, symmetric
from kpreason.features.views import NO_STEP, View, Views, dense_view, together
from kpreason.labels.exclusions import Exclusions
from kpreason.labels.taxonomy import Taxonomy
from kpreason.learn.graph import Graph, Relations
from kpreason.model.facts import Facts, Relation
from kpreason.model.settings import Predicting

Links = tuple[Ints, Ints]
NEIGHBOURS = (10, 5, 25)
"""Values of k to try, the usual one first."""


@dataclass(frozen=True)
class Relator:
    taxonomy: Taxonomy
    classes: Ints
    """Term ids of those being learned."""
    views: Views
    settings: Predicting
    pairs: Sequence[Relation]
    _nearest: dict[tuple[str, ...], tuple[Ints, Ints, Ints]] = field(default_factory=dict)

    def options(self) -> list[View]:
        """What `--pairs` and `--kernel` add to an individual's features."""
        network, found = self.views.network, []
        if self.pairs:
            counts = sparse.eye_array(len(network), format="csr", dtype=np.float32) + self._joined(
                [*self._pairs.values()]
            )
            found.append(
                View("link", counts, np.full(len(network), NO_STEP), network.terms.decode(network.individuals))
            )
        return [*found, self._kernel(self.settings.kernels)] if self.settings.kernels else found

    @cached_property
    def _pairs(self) -> dict[str, Links]:
        """Those of `--pairs` that join two rows."""
        ends = [tuple(map(self.views.network.row_of, relation.columns)) for relation in self.pairs]
        return {f"pairs:{n}": (a[(a >= 0) & (b >= 0)], b[(a >= 0) & (b >= 0)]) for n, (a, b) in enumerate(ends, 1)}

    def _joined(self, links: list[Links]) -> Matrix:
        return symmetric(concat([a for a, _ in links]), concat([b for _, b in links]), len(self.views.network))

    def _kernel(self, names: Sequence[str]) -> View:
        """The feature map of the sum of some kernels."""
        given = self.settings.parameters
        depth, discount = int(given.get("depth", 2)), given.get("discount", 0.1)
        maps = {
            "subtree": lambda: kernels.subtree(self.views, depth, discount),
            "wl": lambda: kernels.weisfeiler_lehman(self.views, depth),
            "dl": lambda: kernels.description_logic(*self._committee()),
        }
        return dense_view("kernel", beside([maps[name]() for name in names]))

    def _committee(self) -> tuple[Matrix, Matrix]:
        """Provable members and non-members of the other named classes, and of "has some value" for each property."""
        taxonomy, has = self.taxonomy, self.views.has.counts
        is_related = np.isin(taxonomy.classes, taxonomy.related(taxonomy.number[self.classes]))
        others = np.flatnonzero(~is_related & (taxonomy.sizes > 0))
        members, ids = taxonomy.memberships(self.views.network.individuals)[:, others], taxonomy.classes[others]
        non_members = members @ Exclusions.of(taxonomy, Facts()).disjoint(ids, ids)
        return beside([members, has]), beside([non_members, matrix(NONE, NONE, has.shape)])

    def _neighbours(self, names: tuple[str, ...], k: int) -> Links:
        if names not in self._nearest:
            self._nearest[names] = nearest(self._kernel(names).counts, max(k, *NEIGHBOURS))
        rows, columns, ranks = self._nearest[names]
        return rows[ranks < k], columns[ranks < k]

    def neighbour_graph(self, k: int) -> Graph:
        return Graph.of(
            self._joined([self._neighbours(self.settings.kernels or ("subtree",), k), *self._pairs.values()])
        )

    def relations(self) -> tuple[Relations, list[str]]:
        """Sharing a value, sharing a word, and being linked, by each property; with the names that `--weight` takes."""
        views, network = self.views, self.views.network
        shared = [view.shared() for view in (views.value, views.content, views.word)]
        properties = network.terms.decode(network.step_ids[::2] >> 1).to_list()
        names = [f"{way}{name}" for name in properties for way in ("", "^")]
        order = np.argsort(network.step_ids)
        values, contents, texts = (order[network.step_ids.searchsorted(view.steps, sorter=order)] for view in shared)
        share_relation = concat([values, contents, len(names) + texts // 2])
        names += [f"words:{name}" for name in properties]
        ends = network.row_of(network.things)[network.targets]
        links = [(network.rows[ends >= 0], ends[ends >= 0], len(names) + network.steps[ends >= 0] // 2)]
        names += [f"link:{name}" for name in properties]
        k = int(self.settings.parameters.get("k", NEIGHBOURS[0]))
        extra = {f"kernel:{name}": self._neighbours((name,), k) for name in self.settings.kernels} | self._pairs
        for name, (left, right) in extra.items():
            links.append((left, right, np.full(len(left), len(names))))
            names.append(name)
        left, right, relation_of = (concat([part[i] for part in links]) for i in range(3))
        return Relations.of(len(names), pattern(together(shared)), share_relation, (left, right, relation_of)), names
