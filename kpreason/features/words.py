"""Words of text in any script, and of the names in IRIs."""

import numpy as np
import polars as pl

from kpreason.model.arrays import Ints, spans
from kpreason.model.constants import LETTERS, MOST_CHARACTERS
from kpreason.model.matrices import Matrix, matrix
from kpreason.model.terms import factorize

_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
_WORD = rf"[{_UNSPACED}]|\p{{Lu}}?[\p{{Ll}}\p{{M}}]+|\p{{Lu}}+|[\p{{L}}\p{{M}}--{_UNSPACED}]+|\p{{N}}+"


def words(texts: pl.Series) -> tuple[Ints, pl.Series]:
    """Each word, in lower case and in order, with the position of its text. camelCase and digits start new words."""
    found = texts.str.slice(0, MOST_CHARACTERS).str.normalize("NFKC").str.extract_all(_WORD)
    flat = found.to_frame("word").with_row_index("text").explode("word").drop_nulls()
    return flat["text"].to_numpy().astype(np.int64), flat["word"].str.to_lowercase()


def word_counts(texts: pl.Series) -> tuple[Matrix, pl.Series]:
    """texts × words, and the words."""
    owners, found = words(texts)
    table, codes = factorize(found)
    return matrix(owners, codes, (len(texts), len(table))), table


def letter_runs(table: pl.Series, margin: str = " ") -> tuple[Matrix, pl.Series]:
    """words × runs of letters, and the runs. By these "temp" is like "temperature", and a word like its inflections.

    A wider `margin` before the words makes runs of shorter beginnings too, so that "saws" is like "saw".
    """
    counts = np.maximum(table.str.len_chars().to_numpy().astype(np.int64) + len(margin) + 2 - LETTERS, 1)
    owners, starts = spans(np.zeros(len(table), np.int64), counts * ~table.str.contains(r"^\p{N}").to_numpy())
    runs, codes = factorize((margin + table + " ").gather(owners).str.slice(pl.Series(starts), LETTERS))
    return matrix(owners, codes, (len(table), len(runs))), runs
