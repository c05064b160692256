"""Views: sparse matrices of individuals × features, each a different way of looking at the graph."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from zlib import crc32

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy import sparse

from kpreason.features.network import Network
from kpreason.features.words import letter_runs, word_counts, words
from kpreason.model.arrays import (
    NONE,
    Floats,
    Ints,
    concat,
    distinct,
    groups,
    locate,
    mix,
    numbered,
    run_ends,
    run_starts,
)
from kpreason.model.constants import QUANTILES
from kpreason.model.literals import literal_values
from kpreason.model.matrices import Matrix, beside, column_counts, matrix, row_entries
from kpreason.model.naming import local_names, naming_properties
from kpreason.model.terms import Kind, Terms, factorize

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

    def parts(self, terms: Terms) -> Ints:
        """A hash of each column's kind and step."""
        return mix(crc32(self.kind.encode()), step_keys(self.steps, terms)).view(np.int64)

    def keys(self, terms: Terms) -> Ints:
        """A hash of what each column stands for, which is the same in another store."""
        return mix(self.parts(terms), self.values.hash().to_numpy()).view(np.int64)


def step_keys(steps: Ints, terms: Terms) -> Ints:
    return mix(terms.hashes[np.maximum(steps, 0) >> 1], steps & 1).view(np.int64)


@dataclass(frozen=True)
class Scales:
    """Where the numbers of each step are cut."""

    keys: Ints
    cuts: Floats
    texts: NDArray[np.str_]
    """Both are steps × (QUANTILES − 1): the values, and how they were written."""


def dense_view(kind: str, values: Floats | Matrix) -> View:
    """Of coordinates that have no meaning each by itself."""
    width = values.shape[1]
    return View(kind, sparse.csr_array(values), np.full(width, NO_STEP), pl.int_range(width, eager=True).cast(str))


def together(views: Sequence[View]) -> Matrix:
    return beside([view.counts for view in views])


class Views:
    """Each property is one view of a network. Newcomers to a model are given its `scales`."""

    def __init__(self, network: Network, scales: Scales | None = None) -> None:
        self.network, self._scales, self._terms = network, scales, network.terms

    def _view(
        self, kind: str, rows: Ints, steps: Ints | None, codes: Ints, table: pl.Series, counts: Floats | None = None
    ) -> View:
        keys, columns = numbered(codes if steps is None else steps * len(table) + codes)
        column_steps, column_codes = np.divmod(keys, max(len(table), 1))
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

    def _classes(self, ids: Ints) -> tuple[Ints, Ints, pl.Series]:
        owners, classes = self.network.evidence.types.follow(ids)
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
        rows, codes, table = self._classes(self.network.individuals)
        return self._view("type", rows, None, codes, table)

    @cached_property
    def linked_type(self) -> View:
        return self._of_things("linked type", *self._classes(self.network.things))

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

    @property
    def text_property(self) -> str:
        """That which holds the most words."""
        steps, places = numbered(self.word.steps)
        totals = np.bincount(places, column_counts(self.word.counts), len(steps))
        return max(zip(totals.tolist(), self._terms.decode(steps >> 1), strict=True), default=(0, ""))[1]

    @cached_property
    def _numbers(self) -> list[tuple[int, Ints, Floats]]:
        """For each step that leads to numbers or dates: its key, its links, and their values."""
        network, (places, _, numbers) = self.network, self._literals
        values = np.full(len(network.things), np.nan)
        values[places] = numbers
        links = np.flatnonzero(~np.isnan(values[network.targets]))
        keys = step_keys(network.step_ids, self._terms)[network.steps[links]]
        return [(key, links[at], values[network.targets[links[at]]]) for key, at in numbered_groups(keys)]

    @cached_property
    def scales(self) -> Scales:
        if self._scales is not None:
            return self._scales
        (places, forms, numbers), shape = self._literals, (-1, QUANTILES - 1)
        links = [at[np.argsort(x)[np.arange(1, QUANTILES) * len(x) // QUANTILES]] for _, at, x in self._numbers]
        literals = places.searchsorted(self.network.targets[concat(links)])
        texts = np.array(forms.gather(literals).str.slice(0, 32).to_list(), np.str_).reshape(shape)
        return Scales(np.array([key for key, _, _ in self._numbers], np.int64), numbers[literals].reshape(shape), texts)

    @cached_property
    def quantiles(self) -> tuple[Ints, Ints]:
        """The links to numbers and dates, and in which part of its property's values each lies."""
        places, known = locate(self.scales.keys, np.array([key for key, _, _ in self._numbers], np.int64))
        found = [(self._numbers[i][1], self.scales.cuts[places[i]], self._numbers[i][2]) for i in np.flatnonzero(known)]
        return concat([at for at, _, _ in found]), concat([cuts.searchsorted(x, "right") for _, cuts, x in found])

    @cached_property
    def number(self) -> View:
        """Which half, quarter, eighth and so on. The value "3/8" is the fourth eighth."""
        links, parts = self.quantiles
        depths = np.arange(QUANTILES.bit_length() - 1)
        at, codes = np.tile(links, len(depths)), ((parts + QUANTILES) >> depths[:, None]).ravel()
        table = [f"{code - size}/{size}" for code in range(2 * QUANTILES) for size in [1 << code.bit_length() >> 1]]
        return self._view("number", self.network.rows[at], self.network.steps[at], codes, pl.Series(table))

    @cached_property
    def level(self) -> View:
        """How high it lies among them, for a class that grows likelier with the value."""
        at, parts = self.quantiles
        network = self.network
        return self._view(
            "level", network.rows[at], network.steps[at], 0 * at, pl.Series([""]), (parts + 1) / QUANTILES
        )

    @cached_property
    def _name_words(self) -> tuple[pl.Series, pl.Series, Ints, pl.Series, Ints]:
        namespaces, names = local_names(self._terms.decode(self.network.individuals))
        rows, found = words(names.str.replace_all(r"\d+", " "))  # a serial number says nothing
        return namespaces, names, rows, *factorize(found)

    @cached_property
    def name(self) -> View:
        """The words of the IRI's end."""
        _, _, rows, table, codes = self._name_words
        return self._view("name", rows, None, codes, table)

    @cached_property
    def name_form(self) -> View:
        """Its first and last word, its pattern of letters, and its namespace."""
        namespaces, names, rows, table, codes = self._name_words
        first, last = run_starts(rows), run_ends(rows)
        shapes = names.str.replace_all(r"\p{Ll}+", "a").str.replace_all(r"\p{Lu}", "A").str.replace_all(r"\d+", "0")
        named = np.flatnonzero(names.is_not_null())
        parts = [
            (rows[first], ("starts with " + table).gather(codes[first])),
            (rows[last], ("ends with " + table).gather(codes[last])),
            (named, "has the pattern " + shapes.gather(named)),
            (named, "is in " + namespaces.gather(named)),
        ]
        forms, form_codes = factorize(pl.concat([texts.alias("") for _, texts in parts]))
        return self._view("name form", concat([at for at, _ in parts]), None, form_codes, forms)

    @cached_property
    def letters(self) -> View:
        """Of all its text, whatever the property."""
        return _spelt("letters", [self.word])

    @cached_property
    def name_letters(self) -> View:
        """Of its IRI's end and its labels."""
        is_label = np.isin(self.word.steps >> 1, naming_properties(self._terms))
        return _spelt("name letters", [self.name, self.word.only(np.flatnonzero(is_label))])


def numbered_groups(keys: Ints) -> list[tuple[int, Ints]]:
    table, codes = numbered(keys)
    return [(int(table[code]), at) for code, at in groups(codes)]


def _spelt(kind: str, views: list[View]) -> View:
    table, codes = factorize(pl.concat([view.values.alias("") for view in views]))
    spellings, runs = letter_runs(table, "  " if kind == "name letters" else " ")
    return View(kind, together(views) @ spellings[codes], np.full(len(runs), NO_STEP), runs)


def spelling(kind: str, texts: pl.Series) -> View:
    """Of texts that belong to no individual."""
    counts, table = word_counts(texts)
    return _spelt(kind, [View("word", counts, NONE, table)])
