"""The matrices that a method may ask for about one family's individuals. Each is built when first needed."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from kpreason.features.embeddings import Embedder
from kpreason.features.names import Likeness, descriptions, likenesses
from kpreason.features.network import Evidence
from kpreason.features.table import GROUPS, Group, Table
from kpreason.features.views import View, Views, dense_view
from kpreason.labels.families import Family
from kpreason.labels.knowledge import Knowledge
from kpreason.learn.lesson import Lesson
from kpreason.model import constants as c
from kpreason.model.arrays import Floats, Ints, Mask
from kpreason.model.facts import Relation
from kpreason.model.matrices import column_counts, row_sums
from kpreason.model.settings import Predicting
from kpreason.predict.relations import Relator


@dataclass(frozen=True)
class Sources:
    """All that families are learned from. A worker gets it once."""

    knowledge: Knowledge
    evidence: Evidence
    settings: Predicting
    pairs: Sequence[Relation] = ()
    embedder: Embedder | None = None
    without: frozenset[str] = frozenset()
    """Groups of features and steps of the method to leave out, for an ablation."""
    every_fold: bool = False
    """Score every example without its label, and not only enough to calibrate."""

    @cached_property
    def pool(self) -> Pool:
        """Of all individuals."""
        taxonomy = self.knowledge.taxonomy
        return Pool(self, taxonomy.terms.ordered(taxonomy.individuals), self.groups)

    @property
    def groups(self) -> dict[str, Group]:
        if (embed := self.embedder) is None:
            return dict(GROUPS)

        def meanings(views: Views) -> list[View]:
            vectors = embed(descriptions(self.knowledge.taxonomy.closure.stated, views.network))
            return [dense_view("meaning", vectors - vectors.mean(axis=0))]

        return GROUPS | {"meanings": Group(meanings, is_dense=True)}

    @property
    def uses_names(self) -> bool:
        return self.settings.method == "auto" and "class names" not in self.without


class Pool:
    """The features of some individuals. In a small graph all families share one."""

    def __init__(self, sources: Sources, individuals: Ints, groups: dict[str, Group]) -> None:
        self._sources = sources
        self.network = sources.evidence.around(individuals)
        kept = {name: group for name, group in groups.items() if name not in sources.without}
        self.table = Table.of(Views(self.network, sources.knowledge.visible_types), kept)

    @cached_property
    def likenesses(self) -> list[Likeness]:
        taxonomy = self._sources.knowledge.taxonomy
        return likenesses(taxonomy.closure.stated, self.network, taxonomy.classes, self._sources.embedder)


class Materials:
    def __init__(self, sources: Sources, family: Family, individuals: Ints, lesson: Lesson) -> None:
        knowledge = sources.knowledge
        self.settings, self.lesson, self.sources, self._family = sources.settings, lesson, sources, family
        self._individuals, self._taxonomy = individuals, knowledge.taxonomy
        self._evidence = sources.evidence.hiding(knowledge.giveaways.steps_to(self._taxonomy.classes[family.classes]))

    @cached_property
    def relator(self) -> Relator:
        sources, network = self.sources, self._evidence.around(self._individuals)
        return Relator(sources.knowledge, self._family, network, self.lesson, self.settings, sources.pairs)

    @cached_property
    def _pool(self) -> Pool:
        sources, groups = self.sources, self.sources.groups
        if len(self._taxonomy.individuals) <= c.POOLED_UP_TO and not (self.settings.kernels or sources.pairs):
            return sources.pool
        if self.settings.kernels:
            groups["kernels"] = Group(lambda _: [self.relator.kernel(self.settings.kernels)], is_dense=True)
        if sources.pairs:
            groups["pairs"] = Group(lambda _: [self.relator.paired], 2.0)
        if len(self.lesson.examples) > c.EXACT_UP_TO:  # with so many labels, those of the neighbours say as much
            del groups["diffused"]
        return Pool(sources, self._individuals, groups)

    @cached_property
    def table(self) -> Table:
        """Without the classes and links that a label of the family would give away, or be given away by."""
        table, related = self._pool.table, self._taxonomy.terms.decode(self._taxonomy.related(self._family.classes))
        hidden = table.columns.select((pl.col("kind") == "type") & pl.col("value").is_in(related.implode()))
        is_hidden = hidden.to_series().to_numpy() | np.isin(table.columns["step"].to_numpy(), self._evidence.hidden)
        return table.only(self._rows, self.lesson.is_example, is_hidden | self._name_schemes(table))

    def _name_schemes(self, table: Table) -> Mask:
        """Where some examples are no members: the parts of IRIs that only tell who was typed, and who was not."""
        members = row_sums(self.lesson.labels[:, : len(self._family.classes)]) > 0
        if members[self.lesson.examples].all():
            return np.zeros(table.counts.shape[1], np.bool_)
        known, others = (column_counts(table.counts[self._rows[side]]) for side in (members, ~members))
        if len(self._family.classes) > 1:
            is_new = table.of_kinds("name", "name form") & (known == 0)
            return np.asarray(is_new & (others[is_new] > (~members).sum() / 2).any())
        is_number = table.columns["value"].str.contains(r"^\d").to_numpy()
        return np.asarray(table.of_kinds("name form") | (table.of_kinds("name") & ((known * others == 0) | is_number)))

    @cached_property
    def _rows(self) -> Ints:
        return self._pool.network.row_of(self._individuals)

    @property
    def has_evidence(self) -> Mask:
        """Whether a row shares a property with an example, or a type or a word of its name with some but not all."""
        table, examples = self.table, self.lesson.examples
        users = column_counts(table.counts[examples])
        is_telling = (users > 0) & (
            table.of_kinds("has", "value", "word", "number", "link")
            | (table.of_kinds("type", "name") & (users < len(examples)))
        )
        return np.asarray(table.counts @ is_telling > 0)

    @property
    def strangers(self) -> Mask:
        return self.sources.knowledge.strangers(
            self._family, self._individuals, self._individuals[self.lesson.examples]
        )

    @property
    def sizes(self) -> Ints:
        """Each row's number of facts."""
        network = self._pool.network
        return np.bincount(network.rows, minlength=len(network))[self._rows]

    @property
    def names(self) -> list[Floats]:
        """Each rows × classes: how well what is said of the class fits."""
        classes = self._family.classes
        if len(classes) == 1 or not self.sources.uses_names:
            return []
        found = (likeness.between(self._rows, classes) for likeness in self._pool.likenesses if likeness.knows(classes))
        return [np.pad(x, ((0, 0), (0, self.lesson.classes - len(classes)))) for x in found]
