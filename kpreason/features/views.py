"""Views: sparse matrices of individuals × features, each a different way of looking at the graph."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from zlib import crc32

import numpy as np
import polars as pl
from scipy import sparse

from kpreason.compute.arrays import (
    NONE,
    Floats,
    Ints,
    Mask,
    concat,
    distinct,
    groups,
    mix,
    numbered,
    run_ends,
    run_starts,
)
from kpreason.compute.matrices import Matrix, beside, column_counts, matrix, row_entries
from kpreason.features.network import Network
from kpreason.features.numbers import AXES, QUANTILES, Numbers, Scales, coordinates
from kpreason.features.words import letter_runs, word_counts, words
from kpreason.model.literals import literal_values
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


def dense_view(kind: str, values: Floats | Matrix) -> View:
    """Of coordinates that have no meaning each by itself."""
    width = values.shape[1]
    return View(kind, sparse.csr_array(values), np.full(width, NO_STEP), pl.int_range(width, eager=True).cast(str))


def together(views: Sequence[View]) -> Matrix:
    return beside([view.counts for view in views])


class Views:
    """Each property is one view of a network. Newcomers to a model are given its `scales`."""

    def __init__(self, network: Network, scales: Scales | None = None, *, reads_iris: bool = True) -> None:
        self.network, self.reads_iris, self._scales, self._terms = network, reads_iris, scales, network.terms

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

    def _values(self, kind: str, links: Mask) -> View:
        network = self.network
        return self._view(kind, network.rows[links], network.steps[links], network.targets[links], self._things)

    @cached_property
    def _things(self) -> pl.Series:
        return self._terms.decode(self.network.things)

    @cached_property
    def value(self) -> View:
        return self._values("value", ~self.network.is_inner)

    @cached_property
    def content(self) -> View:
        """The values inside its lists and blank nodes."""
        return self._values("content", self.network.is_inner)

    @cached_property
    def _hosts(self) -> pl.Series:
        """Of a URN, all but its last part."""
        iris = self._terms.decode(self.network.individuals)
        return iris.str.extract(r"^<(?:\w+://|)([^/#>]*?)(?:[/#]|:[^:]*>|>)").fill_null("no host")

    @cached_property
    def origin(self) -> View:
        """Each property that links to it, with the host of its own IRI. A fragment sets a thing apart from a page."""
        rows, steps, _ = self.network.uses
        fragments = self._terms.decode(self.network.individuals).str.extract("(#)").fill_null("")
        table, codes = factorize(self._hosts + fragments.str.replace("#", ", with a #,"))
        is_backward = steps & 1 == 1
        return self._view("origin", rows[is_backward], steps[is_backward], codes[rows[is_backward]], table)

    @cached_property
    def type(self) -> View:
        rows, codes, table = self._classes(self.network.individuals)
        return self._view("type", rows, None, codes, table)

    @cached_property
    def linked_type(self) -> View:
        return self._of_things("linked type", *self._classes(self.network.things))

    @cached_property
    def _literals(self) -> tuple[Ints, pl.Series, Floats]:
        """Their positions among the things, their forms, and their coordinates."""
        places = np.flatnonzero(self._terms.kinds[self.network.things] == Kind.LITERAL)
        values = literal_values(self._terms, self.network.things[places])
        return places, values["form"], coordinates(values)

    @cached_property
    def word(self) -> View:
        places, forms, numbers = self._literals
        is_text = np.asarray(np.isnan(numbers).all(axis=1))
        texts, found = words(forms.filter(is_text))
        table, codes = factorize(found)
        if (is_host := table.str.contains("://", literal=True)).any():  # the graph's own is its namespace, and no word
            is_host &= table.str.replace(r".*//", "").is_in(self._hosts.implode())
        kept = ~is_host.to_numpy()[codes]
        return self._of_things("word", places[is_text][texts[kept]], codes[kept], table)

    @property
    def text_property(self) -> str:
        """That which holds the most words."""
        steps, places = numbered(self.word.steps)
        totals = np.bincount(places, column_counts(self.word.counts), len(steps))
        return max(zip(totals.tolist(), self._terms.decode(steps >> 1), strict=True), default=(0, ""))[1]

    @cached_property
    def _numbers(self) -> list[Numbers]:
        network, (places, _, numbers) = self.network, self._literals
        values, keys = np.full((len(network.things), len(AXES)), np.nan), step_keys(network.step_ids, self._terms)
        values[places] = numbers
        found = []
        for axis, own in enumerate(values.T):
            links = np.flatnonzero(~np.isnan(own)[network.targets])
            for step, at in groups(network.steps[links]):
                found.append(Numbers(int(keys[step]) ^ axis, axis, links[at], own[network.targets[links[at]]]))
        return sorted(found, key=lambda own: own.key)

    @cached_property
    def scales(self) -> Scales:
        if self._scales is not None:
            return self._scales
        places, forms, _ = self._literals
        return Scales.of(self._numbers, lambda links: forms.gather(places.searchsorted(self.network.targets[links])))

    @cached_property
    def _quantiles(self) -> tuple[Ints, Ints, Ints]:
        return self.scales.quantiles(self._numbers)

    @cached_property
    def number(self) -> View:
        """Which half, quarter, eighth and so on. The value "3/8" is the fourth eighth."""
        links, axes, parts = self._quantiles
        depths = np.arange(QUANTILES.bit_length() - 1)
        at, codes = np.tile(links, len(depths)), ((parts + QUANTILES) >> depths[:, None]) + 2 * QUANTILES * axes
        ranges = [f"{code - size}/{size}" for code in range(2 * QUANTILES) for size in [1 << code.bit_length() >> 1]]
        table = pl.Series([axis + own for axis in AXES for own in ranges])
        return self._view("number", self.network.rows[at], self.network.steps[at], codes.ravel(), table)

    @cached_property
    def level(self) -> View:
        """How high it lies among them, for a class that grows likelier with the value."""
        (at, axes, parts), network = self._quantiles, self.network
        return self._view("level", network.rows[at], network.steps[at], axes, pl.Series(AXES), (parts + 1) / QUANTILES)

    @cached_property
    def _name_words(self) -> tuple[pl.Series, pl.Series, Ints, pl.Series, Ints]:
        iris = self._terms.decode(self.network.individuals)
        namespaces, names = local_names(iris if self.reads_iris else iris.str.head(0))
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
        return _spelt("name letters", [self.name, self.word.only(np.flatnonzero(self.is_label))])

    @property
    def is_label(self) -> Mask:
        """For each column of `word`."""
        return np.isin(self.word.steps >> 1, naming_properties(self._terms))


def _spelt(kind: str, views: list[View]) -> View:
    table, codes = factorize(pl.concat([view.values.alias("") for view in views]))
    spellings, runs = letter_runs(table, "  " if kind == "name letters" else " ")
    return View(kind, together(views) @ spellings[codes], np.full(len(runs), NO_STEP), runs)


def spelling(kind: str, texts: pl.Series) -> View:
    """Of texts that belong to no individual."""
    counts, table = word_counts(texts)
    return _spelt(kind, [View("word", counts, NONE, table)])
