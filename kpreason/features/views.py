"""Views: sparse matrices of individuals × features, each a different way of looking at the graph."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np
import polars as pl
from scipy import sparse

from kpreason.features.network import Network
from kpreason.features.words import words
from kpreason.model.arrays import (
    NONE,
    Floats,
    Ints,
    concat,
    distinct,
    groups,
    numbered,
    pack,
    run_ends,
    run_starts,
    unpack,
)
from kpreason.model.constants import BORROWED, BORROWED_IN_ALL, QUANTILES
from kpreason.model.facts import Relation
from kpreason.model.literals import literal_values
from kpreason.model.matrices import Matrix, beside, column_counts, matrix, row_entries
from kpreason.model.naming import local_names
from kpreason.model.terms import Kind, factorize

NO_STEP = -1


@dataclass(frozen=True)
class View:
    kind: str
    counts: Matrix
    steps: Ints
    """For each column: the step that leads to it, or NO_STEP. `values` says what is found there."""
    values: pl.Series

    def shared(self, least: int = 2) -> View:
        """Without the columns that fewer rows have."""
        return self.only(np.flatnonzero(column_counts(self.counts) >= least))

    def only(self, kept: Ints) -> View:
        return View(self.kind, self.counts[:, kept], self.steps[kept], self.values.gather(kept))


def dense_view(kind: str, values: Floats | Matrix) -> View:
    """Of coordinates that have no meaning each by itself."""
    width = values.shape[1]
    return View(kind, sparse.csr_array(values), np.full(width, NO_STEP), pl.repeat("", width, eager=True))


def together(views: list[View]) -> Matrix:
    return beside([view.counts for view in views])


class Views:
    """Each property is one view of a network. `own_types` are the classes that may be seen of its individuals."""

    def __init__(self, network: Network, own_types: Relation) -> None:
        self.network, self._own_types = network, own_types
        self._terms = network.terms

    def _view(
        self, kind: str, rows: Ints, steps: Ints | None, codes: Ints, table: pl.Series, counts: Floats | None = None
    ) -> View:
        keys, columns = numbered(pack(0 if steps is None else steps, codes))
        column_steps, column_codes = unpack(keys)
        ids = np.full(len(keys), NO_STEP) if steps is None else self.network.step_ids[column_steps]
        return View(
            kind, matrix(rows, columns, (len(self.network), len(keys)), counts), ids, table.gather(column_codes)
        )

    def _of_things(self, kind: str, things: Ints, codes: Ints, table: pl.Series) -> View:
        """What is known of the things at the far end, seen through the steps that lead to them."""
        network = self.network
        known = matrix(things, codes, (len(network.things), len(table)))
        links, places = row_entries(known, network.targets)
        columns = known.indices[places].astype(np.int64)
        return self._view(kind, network.rows[links], network.steps[links], columns, table, known.data[places])

    def _classes(self, types: Relation, ids: Ints) -> tuple[Ints, Ints, pl.Series]:
        owners, classes = types.follow(ids)
        table = self._terms.ordered(distinct(classes))
        order = np.argsort(table)
        return owners, order[table.searchsorted(classes, sorter=order)], self._terms.decode(table)

    @cached_property
    def has(self) -> View:
        rows, steps, _ = self.network.uses
        return self._view("has", rows, steps, np.zeros_like(rows), pl.Series([""]))

    @cached_property
    def count(self) -> View:
        rows, steps, counts = self.network.uses
        table = pl.Series(["1", *(f"{2**i} to {2 ** (i + 1) - 1}" for i in range(1, 32))])
        return self._view("count", rows, steps, np.log2(counts).astype(np.int64), table)

    @cached_property
    def value(self) -> View:
        network = self.network
        return self._view("value", network.rows, network.steps, network.targets, self._terms.decode(network.things))

    @cached_property
    def type(self) -> View:
        rows, codes, table = self._classes(self._own_types, self.network.individuals)
        return self._view("type", rows, None, codes, table)

    @cached_property
    def linked_type(self) -> View:
        return self._of_things("linked type", *self._classes(self.network.evidence.types, self.network.things))

    @cached_property
    def _literals(self) -> tuple[Ints, pl.Series, Floats]:
        places = np.flatnonzero(self._terms.kinds[self.network.things] == Kind.LITERAL)
        values = literal_values(self._terms, self.network.things[places])
        # Many graphs keep their numbers in plain strings.
        written = values["form"].str.strip_chars().cast(pl.Float64, strict=False)
        numbers = values["number"].fill_null(values["moment"]).fill_null(written).to_numpy()
        return places, values["form"], np.where(np.isfinite(numbers), numbers, np.nan)

    @cached_property
    def word(self) -> View:
        places, forms, numbers = self._literals
        is_text = np.isnan(numbers)
        texts, found = words(forms.filter(is_text))
        table, codes = factorize(found)
        return self._of_things("word", places[is_text][texts], codes, table)

    @cached_property
    def _ranked(self) -> list[tuple[Ints, Ints, pl.Series]]:
        """For each step that leads to numbers or dates: its links, the rank of each, and the values in order."""
        network, found = self.network, []
        places, forms, numbers = self._literals
        literal_of = np.full(len(network.things), -1)
        literal_of[places[~np.isnan(numbers)]] = np.flatnonzero(~np.isnan(numbers))
        numeric = np.flatnonzero(literal_of[network.targets] >= 0)
        for _, same_step in groups(network.steps[numeric]):
            literals = literal_of[network.targets[numeric[same_step]]]
            ordered = literals[np.argsort(numbers[literals], kind="stable")]
            found.append((numeric[same_step], numbers[ordered].searchsorted(numbers[literals]), forms.gather(ordered)))
        return found

    @cached_property
    def number(self) -> View:
        """Which half, quarter, eighth and so on of its property's values a number or a date lies in."""
        links, codes, names = [NONE], [NONE], list[str]()
        for own, ranks, forms in self._ranked:
            for parts in QUANTILES:
                links.append(own)
                codes.append(len(names) + ranks * parts // len(ranks))
                bounds = forms.gather(np.minimum(-(-np.arange(parts + 1) * len(ranks) // parts), len(ranks) - 1))
                names += [f"{low} to {high}" for low, high in pairwise(bounds)]
        at, table = concat(links), pl.Series(names, dtype=pl.String)
        return self._view("number", self.network.rows[at], self.network.steps[at], concat(codes), table)

    @cached_property
    def level(self) -> View:
        """How low and how high it lies among them, for a class that grows likelier with the value."""
        at = np.tile(concat([own for own, _, _ in self._ranked]), 2)
        high = np.concatenate([NONE, *((ranks + 0.5) / len(ranks) for _, ranks, _ in self._ranked)])
        codes, values = np.repeat([0, 1], len(high)), np.concatenate([1 - high, high])
        return self._view(
            "level", self.network.rows[at], self.network.steps[at], codes, pl.Series(["low", "high"]), values
        )

    @cached_property
    def _name_words(self) -> tuple[pl.Series, pl.Series, Ints, pl.Series, Ints]:
        namespaces, names = local_names(self._terms.decode(self.network.individuals))
        rows, found = words(names)
        return namespaces, names, rows, *factorize(found)

    @cached_property
    def name(self) -> View:
        _, _, rows, table, codes = self._name_words
        return self._view("name", rows, None, codes, table)

    @cached_property
    def name_form(self) -> View:
        """The first and last word of the name, the endings of its words, its pattern of letters, and its namespace."""
        namespaces, names, rows, table, codes = self._name_words
        first, last = run_starts(rows), run_ends(rows)
        shapes = names.str.replace_all(r"\p{Ll}+", "a").str.replace_all(r"\p{Lu}", "A").str.replace_all(r"\d", "0")
        named = np.flatnonzero(names.is_not_null())
        parts = [
            (rows[first], ("starts with " + table).gather(codes[first])),
            (rows[last], ("ends with " + table).gather(codes[last])),
            (rows, ("has a word that ends in " + table.str.slice(-3)).gather(codes)),
            (named, "has the pattern " + shapes.gather(named)),
            (named, "is in " + namespaces.gather(named)),
        ]
        forms, form_codes = factorize(pl.concat([texts.alias("") for _, texts in parts]))
        return self._view("name form", concat([at for at, _ in parts]), None, form_codes, forms)

    @cached_property
    def _neighbours(self) -> tuple[Matrix, Views]:
        """Each row's least linked neighbours, which are the most telling, as rows × neighbours; and their views."""
        network, evidence = self.network, self.network.evidence
        degrees = evidence.degrees(network.things)
        links = np.flatnonzero((evidence.is_individual[network.things] & (degrees <= BORROWED))[network.targets])
        links = links[np.argsort(network.rows[links] * (BORROWED + 1) + degrees[network.targets[links]], kind="stable")]
        rows, costs = network.rows[links], degrees[network.targets[links]] + 4
        spent = np.cumsum(costs) - costs
        before = spent - np.maximum.accumulate(spent * run_starts(rows))
        links, costs, before = (column[before < BORROWED] for column in (links, costs, before))
        totals = np.cumsum(np.bincount(before + costs, costs - 4))
        links = links[before + costs < totals.searchsorted(BORROWED_IN_ALL, "right")]
        places, columns = numbered(network.targets[links])
        adjacency = matrix(network.rows[links], columns, (len(network), len(places)))
        return adjacency, Views(evidence.around(network.things[places]), Relation(NONE))

    def nearby(self, kind: str) -> View:
        """A view of the neighbours, summed."""
        adjacency, views = self._neighbours
        theirs: View = getattr(views, kind)
        counts = adjacency @ theirs.counts
        counts.sort_indices()
        return View(f"nearby {theirs.kind}", counts, theirs.steps, theirs.values)
