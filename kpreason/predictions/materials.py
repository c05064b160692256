"""The matrices that a method may ask for about one family's individuals. Each is built when first needed."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import cached_property

import numpy as np

from kpreason.model.arrays import NONE, Floats, Ints, concat, distinct
from kpreason.model.facts import Relation
from kpreason.model.matrices import Matrix, beside, matrix, pattern, row_sums
from kpreason.model.settings import Predicting
from kpreason.predictions.families import Family
from kpreason.predictions.labels import Knowledge
from kpreason.propagation.blending import SAMPLE, Blend, blend, learn_blend, weigh
from kpreason.propagation.graph import Graph, Relations
from kpreason.propagation.refinement import refined
from kpreason.propagation.runs import Runs
from kpreason.propagation.weights import Votes, learn_weights
from kpreason.similarity import kernels
from kpreason.similarity.namesakes import name_overlap
from kpreason.similarity.neighbours import nearest, symmetric
from kpreason.similarity.views import View, Views, together

_EXPECTED = {"nearby values": 0.2, "nearby words": 0.3, "name": 2.0}
"""The weight of a group of views before any is learned, where it is not 1."""
_MOST_NEIGHBOURS = 25


class Materials:
    def __init__(
        self,
        knowledge: Knowledge,
        family: Family,
        individuals: Ints,
        runs: Runs,
        settings: Predicting,
        pairs: Sequence[Relation],
        channels: tuple[str, ...],
    ) -> None:
        taxonomy = knowledge.taxonomy
        self.settings, self.channels = settings, channels
        self._knowledge, self._family, self._runs, self._pairs = knowledge, family, runs, pairs
        self.network = knowledge.evidence_for(family).around(individuals)
        self.views = Views(self.network, knowledge.other_types(family, taxonomy.stated_types))
        self._examples = np.flatnonzero(row_sums(runs.labels))
        self._relations: tuple[Relations, list[str]] | None = None
        self._learned: Floats | None = None
        self._nearest: dict[tuple[str, ...], tuple[Ints, Ints, Ints]] = {}

    @cached_property
    def groups(self) -> dict[str, list[View]]:
        return self.views.grouped()

    @property
    def feature_views(self) -> list[View]:
        return [view for views in self.groups.values() for view in views]

    @cached_property
    def shared(self) -> list[View]:
        """The views whose columns join individuals. In `auto`, words are left to the linear model."""
        return [self.views.value.shared(), *([self.views.word.shared()] if self.settings.method == "hmrw" else [])]

    @cached_property
    def _weighed(self) -> list[Matrix]:
        return [weigh(together(views), self._examples) for views in self.groups.values()]

    def features(self, known: Blend | None, *, learn: bool = False) -> tuple[Matrix, Blend]:
        if known is None:
            examples = self._examples
            present = np.array([group[examples].nnz > 0 for group in self._weighed])
            expected = np.array([_EXPECTED.get(name, 1.0) for name in self.groups]) * np.where(present, 1, 1e-3)
            known = Blend(expected / expected.sum(), 1.0)
            if learn:
                sample = examples[np.linspace(0, len(examples) - 1, min(SAMPLE, len(examples))).astype(np.int64)]
                known = learn_blend(self._weighed, expected, self._runs.labels, sample, len(examples))
        return blend(self._weighed, known.weights), known

    @cached_property
    def namesakes(self) -> Floats:
        """Individuals × classes: how much of the class's name occurs in the individual's name or text."""
        taxonomy = self._knowledge.taxonomy
        found = np.zeros(self._runs.labels.shape, np.float32)
        classes = taxonomy.classes[self._family.classes]
        found[:, : len(classes)] = name_overlap(self.views, classes)
        return found

    def kernel(self, parameters: Mapping[str, float], names: Sequence[str] = ()) -> Matrix:
        """The feature map of the sum of some kernels: by default, of those in the settings."""
        depth, discount = int(parameters.get("depth", 2)), parameters.get("discount", 0.1)
        maps = {
            "subtree": lambda: kernels.subtree(self.views, depth, discount),
            "wl": lambda: kernels.weisfeiler_lehman(self.views, depth),
            "dl": lambda: kernels.description_logic(*self._committee()),
        }
        return beside([maps[name]() for name in names or self.settings.kernels or ("subtree",)])

    def _committee(self) -> tuple[Matrix, Matrix]:
        """Provable members and non-members of the other named classes, and of "has some value" for each property."""
        knowledge, taxonomy = self._knowledge, self._knowledge.taxonomy
        others = np.flatnonzero(~np.isin(taxonomy.classes, taxonomy.related(self._family.classes)))
        members = taxonomy.memberships(self.network.individuals)[:, others]
        non_members = members @ knowledge.exclusions.disjoint(taxonomy.classes[others], taxonomy.classes[others])
        has = self.views.has.counts
        return beside([members, has]), beside([non_members, matrix(NONE, NONE, has.shape)])

    def _neighbours(self, parameters: Mapping[str, float], names: Sequence[str] = ()) -> tuple[Ints, Ints]:
        k = int(parameters.get("k", 10))
        if tuple(names) not in self._nearest:
            self._nearest[tuple(names)] = nearest(self.kernel(parameters, names), max(k, _MOST_NEIGHBOURS))
        rows, columns, ranks = self._nearest[tuple(names)]
        return rows[ranks < k], columns[ranks < k]

    def neighbour_graph(self, parameters: Mapping[str, float]) -> Graph:
        return Graph.of(symmetric(*self._neighbours(parameters), len(self.network)))

    def graph(
        self, known: Mapping[str, float] | None, parameters: Mapping[str, float]
    ) -> tuple[Graph, dict[str, float]]:
        """The weighted sum of all relations, and the weights of those that join anybody."""
        if self._relations is None:
            self._relations = self._find_relations(parameters)
        relations, names = self._relations
        known = known or self.settings.weights
        if known:
            weights: Floats = np.array([known.get(name, 0) for name in names], np.float32)
        else:
            if self._learned is None:
                self._learned = refined(learn_weights(relations, self._runs.labels), relations, self._runs)
            weights = self._learned
        used = distinct(concat([relations.share_relation[relations.share_strength > 0], relations.link_relation]))
        return relations.weighted(weights), {names[i]: float(weights[i]) for i in used.tolist()}

    def volumes(self) -> dict[str, float]:
        """How strongly each relation, at weight 1, joins the examples to each other."""
        assert self._relations is not None
        relations, names = self._relations
        return dict(zip(names, Votes.count(relations, self._runs.labels).total.sum(axis=0).tolist(), strict=True))

    def _find_relations(self, parameters: Mapping[str, float]) -> tuple[Relations, list[str]]:
        network, terms = self.network, self.network.terms
        properties = terms.decode(network.step_ids[::2] >> 1).to_list()
        names = [f"{way}{name}" for name in properties for way in ("", "^")]
        order = np.argsort(network.step_ids)
        shared = self.shared
        share_relation = [order[network.step_ids.searchsorted(shared[0].steps, sorter=order)]]
        if len(shared) > 1:
            share_relation.append(len(names) + order[network.step_ids.searchsorted(shared[1].steps, sorter=order)] // 2)
            names += [f"words:{name}" for name in properties]

        ends = network.row_of(network.things)[network.targets]
        pairs = [(network.rows, ends, len(names) + network.steps // 2)]
        names += [f"link:{name}" for name in properties]
        extra = {f"kernel:{name}": self._neighbours(parameters, [name]) for name in self.settings.kernels}
        for number, relation in enumerate(self._pairs, 1):
            left, right = relation.columns
            extra[f"pairs:{number}"] = network.row_of(left), network.row_of(right)
        for name, (left, right) in extra.items():
            pairs.append((left, right, np.full(len(left), len(names))))
            names.append(name)
        left, right, relation_of = (concat([part[i] for part in pairs]) for i in range(3))
        inside = (left >= 0) & (right >= 0)
        links = left[inside], right[inside], relation_of[inside]
        return Relations.of(len(names), pattern(together(shared)), concat(share_relation), links), names
