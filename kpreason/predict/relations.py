"""The graphs of the paper's methods: nearest neighbours under a kernel, and weighted relations."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
from scipy import sparse

from kpreason.features import kernels
from kpreason.features.neighbours import nearest, symmetric
from kpreason.features.network import Network
from kpreason.features.views import NO_STEP, View, Views, dense_view, together
from kpreason.labels.families import Family
from kpreason.labels.knowledge import Knowledge
from kpreason.learn.graph import Graph, Relations
from kpreason.learn.lesson import Lesson
from kpreason.learn.weights import Votes, learn_weights
from kpreason.model.arrays import NONE, Ints, concat, distinct
from kpreason.model.constants import NEIGHBOURS
from kpreason.model.facts import Relation
from kpreason.model.matrices import Matrix, beside, matrix, pattern
from kpreason.model.settings import Predicting

Links = tuple[Ints, Ints]


@dataclass(frozen=True)
class Relator:
    knowledge: Knowledge
    family: Family
    network: Network
    lesson: Lesson
    settings: Predicting
    pairs: Sequence[Relation]
    _nearest: dict[tuple[str, ...], tuple[Ints, Ints, Ints]] = field(default_factory=dict)

    @cached_property
    def views(self) -> Views:
        return Views(self.network, self.knowledge.other_types(self.family))

    @cached_property
    def individuals(self) -> View:
        """Each row as a feature of its own."""
        size, network = self.lesson.size, self.network
        identity = sparse.eye_array(size, format="csr", dtype=np.float32)
        return View("link", identity, np.full(size, NO_STEP), network.terms.decode(network.individuals))

    @property
    def paired(self) -> View:
        return replace(self.individuals, counts=self.individuals.counts + self._joined(list(self._pairs.values())))

    @cached_property
    def _pairs(self) -> dict[str, Links]:
        """Those of `--pairs` that join two rows."""
        ends = [tuple(map(self.network.row_of, relation.columns)) for relation in self.pairs]
        return {f"pairs:{n}": (a[(a >= 0) & (b >= 0)], b[(a >= 0) & (b >= 0)]) for n, (a, b) in enumerate(ends, 1)}

    def _joined(self, links: list[Links]) -> Matrix:
        return symmetric(concat([a for a, _ in links]), concat([b for _, b in links]), self.lesson.size)

    def kernel(self, names: Sequence[str]) -> View:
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
        taxonomy, has = self.knowledge.taxonomy, self.views.has.counts
        is_related = np.isin(taxonomy.classes, taxonomy.related(self.family.classes))
        others = np.flatnonzero(~is_related & (taxonomy.sizes > 0))
        members = taxonomy.memberships(self.network.individuals)[:, others]
        non_members = members @ self.knowledge.exclusions.disjoint(taxonomy.classes[others], taxonomy.classes[others])
        return beside([members, has]), beside([non_members, matrix(NONE, NONE, has.shape)])

    def _neighbours(self, names: tuple[str, ...], k: int) -> Links:
        if names not in self._nearest:
            self._nearest[names] = nearest(self.kernel(names).counts, max(k, *NEIGHBOURS))
        rows, columns, ranks = self._nearest[names]
        return rows[ranks < k], columns[ranks < k]

    def neighbour_graph(self, k: int) -> Graph:
        return Graph.of(
            self._joined([self._neighbours(self.settings.kernels or ("subtree",), k), *self._pairs.values()])
        )

    @cached_property
    def weighted_graph(self) -> tuple[Graph, list[View], dict[str, tuple[float, float]]]:
        """The weighted sum of all relations, what its shared things are, and each relation's weight and share."""
        values, texts, labels = self.views.value.shared(), self.views.word.shared(), self.lesson.labels
        relations, names = self._relations([values, texts])
        given = self.settings.weights
        weights = np.array([given.get(n, 0) for n in names], np.float32) if given else learn_weights(relations, labels)
        graph, width = relations.weighted(weights), len(values.steps)
        volumes = weights * Votes.count(relations, labels).total.sum(axis=0)
        used = distinct(concat([relations.share_relation[relations.share_strength > 0], relations.link_relation]))
        shares = {names[i]: (float(weights[i]), float(volumes[i] / (volumes.sum() or 1))) for i in used.tolist()}
        things = graph.things
        return graph, [values.only(things[things < width]), texts.only(things[things >= width] - width)], shares

    def _relations(self, shared: list[View]) -> tuple[Relations, list[str]]:
        network = self.network
        properties = network.terms.decode(network.step_ids[::2] >> 1).to_list()
        names = [f"{way}{name}" for name in properties for way in ("", "^")]
        order = np.argsort(network.step_ids)
        values, texts = (order[network.step_ids.searchsorted(view.steps, sorter=order)] for view in shared)
        share_relation = concat([values, len(names) + texts // 2])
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
