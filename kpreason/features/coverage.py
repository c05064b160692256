"""How much of a class's name an individual's words cover, in full or as abbreviations."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

from kpreason.compute.arrays import Floats, Ints, concat
from kpreason.compute.matrices import (
    Matrix,
    column_counts,
    entries,
    greatest,
    highest_products,
    matrix,
    pattern,
    reciprocal,
    row_entries,
    row_sums,
    scale_columns,
    scale_rows,
)
from kpreason.features.views import Views
from kpreason.features.words import word_counts, words
from kpreason.model.naming import local_names
from kpreason.model.terms import factorize, positions

_IN_TEXT = 0.6
"""What a word counts in running text, or in a property that links to the individual. In its name it counts 1."""
_BEFORE_THE_LAST = 0.7
"""The same for a word of its IRI other than the last, which names the thing itself: a Room_Sensor is no room."""
_SHORTENED, _SKELETON = 0.8, 0.5
"""What "temp" counts for "temperature" and "rm" for "room"; and what "tmp" does, which lacks more than vowels."""
_SHORTEST_BEGINNING, _LONGEST_SKELETON = 3, 5
_AS_A_COSINE = 0.05
"""Brings the scores to the size of the other experts', with which they are added up for a shortlist."""
_RARE = 0.01
"""A word that fewer of the individuals have tells no more than this."""


def stems(found: pl.Series) -> pl.Series:
    """Of English words, without the endings of plurals and participles."""
    return found.str.replace(r"(...)(ies|y)$", "${1}i").str.replace(r"(...)(ing|ed|es|e)$|(..[^s])s$", "$1$3")


@dataclass(frozen=True)
class ClassNames:
    stems: NDArray[np.str_]
    names: Matrix
    """names × stems: each stem's share of the name. A stem that few individuals have is the greater part."""
    classes: Ints
    weights: Floats
    """With `classes`, for each name: whose it is, and how much it tells when all of it is found."""
    width: int

    @staticmethod
    def of(owners: Ints, texts: pl.Series, width: int, views: Views, others: pl.Series) -> tuple[ClassNames, Matrix]:
        """With what `found` gives for these individuals. A word of the `others` names is no abbreviation either."""
        counts, table = word_counts(pl.concat([texts, others]))
        counts = counts[: len(texts)]
        table, codes = factorize(stems(table))
        names = pattern(counts @ matrix(np.arange(len(codes)), codes, (len(codes), len(table))))
        found = _found(views, table)
        names = scale_columns(names, np.log1p(1 / (column_counts(found) / max(found.shape[0], 1) + _RARE)))
        totals = row_sums(names)
        spelt = np.array(table.to_list(), np.str_)
        return ClassNames(
            spelt, scale_rows(names, reciprocal(totals)), owners, _AS_A_COSINE * np.sqrt(totals), width
        ), found

    def found(self, views: Views) -> Matrix:
        """individuals × stems: how surely each has the stem."""
        return _found(views, pl.Series(self.stems, dtype=pl.String))

    def coverage(self, found: Matrix, most: int) -> tuple[Matrix, Matrix]:
        """individuals × classes, by its best name: the share that is covered, and that times the name's weight."""
        weighed = highest_products(found, scale_rows(self.names, self.weights).T.tocsr(), 2 * most)
        (rows, names), shape = entries(weighed), (found.shape[0], self.width)
        shares = weighed.data / self.weights[names]
        return greatest(rows, self.classes[names], shape, shares), greatest(
            rows, self.classes[names], shape, weighed.data
        )


def _found(views: Views, table: pl.Series) -> Matrix:
    links = views.has.only(np.flatnonzero(views.has.steps & 1))
    owners, roles = words(local_names(views.network.terms.decode(links.steps >> 1))[1].fill_null(""))
    is_label, forms = views.is_label, views.name_form
    last = forms.only(np.flatnonzero(forms.values.str.starts_with("ends with ")))
    parts = [
        (views.name.counts, views.name.values, np.full(len(views.name.steps), _BEFORE_THE_LAST)),
        (last.counts, last.values.str.strip_prefix("ends with "), np.ones(len(last.steps))),
        (views.word.counts, views.word.values, np.where(is_label, 1, _IN_TEXT)),
        (links.counts[:, owners], roles, np.full(len(owners), _IN_TEXT)),
    ]
    tokens, codes = factorize(pl.concat([texts.alias("") for _, texts, _ in parts]))
    is_short = ~tokens.is_in(views.word.values.filter(~is_label).implode()).to_numpy()  # running text spells words out
    meanings, found, start = _meanings(tokens, is_short, table), [], 0
    for counts, texts, weights in parts:
        rows, columns = entries(counts)
        at, places = row_entries(meanings, codes[start + columns])
        found.append((rows[at], meanings.indices[places], meanings.data[places] * weights[columns[at]]))
        start += len(texts)
    rows, columns, values = (np.concatenate(column) for column in zip(*found, strict=True))
    return greatest(rows, columns, (len(views.network), len(table)), values)


def _meanings(tokens: pl.Series, may_be_short: NDArray[np.bool_], table: pl.Series) -> Matrix:
    """tokens × stems. A token that is a stem stands for no other."""
    same = positions(stems(tokens), table)
    token, stem, lengths = pl.col("token"), pl.col("stem"), pl.col("token").str.len_chars()
    short = (
        pl.DataFrame({"token": tokens, "is_short": may_be_short}).with_row_index("row").filter(same < 0, lengths > 1)
    )
    full = table.to_frame("stem").with_row_index("column")

    def sharing(letters: int, candidates: pl.DataFrame) -> pl.DataFrame:
        return candidates.join(full, left_on=token.str.head(letters), right_on=stem.str.head(letters))

    is_inflected = token.str.starts_with(stem) & (stem.str.len_chars() > _SHORTEST_BEGINNING)
    beginnings = sharing(_SHORTEST_BEGINNING, short.filter(lengths >= _SHORTEST_BEGINNING))
    beginnings = beginnings.filter((stem.str.starts_with(token) & pl.col("is_short")) | is_inflected)
    # People shorten a word by leaving out its vowels first.
    skeletons = sharing(
        1, short.filter("is_short", lengths <= _LONGEST_SKELETON, ~token.str.contains(r"\B[aeiou]|[^a-z]"))
    )
    skeletons, rest = skeletons.with_columns(rest=stem), pl.col("rest")
    for place in range(_LONGEST_SKELETON):  # each letter must come after the one before
        after = rest.str.find(token.str.slice(place, 1), literal=True) + (lengths > place)
        skeletons = (
            skeletons.with_columns(after=after).drop_nulls("after").with_columns(rest.str.slice(pl.col("after")))
        )
    rows, columns = (
        concat([own[name].to_numpy().astype(np.int64) for own in (beginnings, skeletons)]) for name in ("row", "column")
    )
    has_all = skeletons.select(stem.str.replace_all(r"\B[aeiou]", "") == token).to_series().to_numpy()
    values = np.concatenate(
        [np.full(len(beginnings), _SHORTENED), np.where(has_all, _SHORTENED, _SKELETON), np.ones((same >= 0).sum())]
    )
    return greatest(
        concat([rows, np.flatnonzero(same >= 0)]), concat([columns, same[same >= 0]]), (len(tokens), len(table)), values
    )
