"""Words of text in any script, and of the names in IRIs."""

import numpy as np
import polars as pl

from kpreason.model.arrays import Ints
from kpreason.model.constants import MOST_CHARACTERS

_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
_WORD = rf"[{_UNSPACED}]|\p{{Lu}}?[\p{{Ll}}\p{{M}}]+|\p{{Lu}}+|[\p{{L}}\p{{M}}--{_UNSPACED}]+|\p{{N}}+"


def words(texts: pl.Series) -> tuple[Ints, pl.Series]:
    """Each word, in lower case and in order, with the position of its text. camelCase and digits start new words."""
    found = texts.str.slice(0, MOST_CHARACTERS).str.normalize("NFKC").str.extract_all(_WORD)
    flat = found.to_frame("word").with_row_index("text").explode("word").drop_nulls()
    return flat["text"].to_numpy().astype(np.int64), flat["word"].str.to_lowercase()
