"""Words of text in any script, and of the names in IRIs."""

from urllib.parse import unquote

import numpy as np
import polars as pl

from kpreason.model.arrays import Ints

_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
_WORD = rf"[{_UNSPACED}]|\p{{Lu}}?[\p{{Ll}}\p{{M}}]+|\p{{Lu}}+|[\p{{L}}\p{{M}}--{_UNSPACED}]+|\p{{N}}+"
_MAX_CHARACTERS = 2000


def local_names(iris: pl.Series) -> tuple[pl.Series, pl.Series]:
    """Namespace and decoded local name of IRIs in N-Triples syntax. Both are null for other terms."""
    bare = iris.str.strip_suffix(">").str.strip_suffix("/").set(~iris.str.starts_with("<"), None)
    lengths = bare.str.len_chars()
    namespaces = bare.str.replace(r"[^/#:]+$", "")
    names = bare.str.slice(cut := namespaces.str.len_chars()).set(cut == lengths, None)
    namespaces = namespaces.str.slice(1).set(cut == lengths, None)
    escaped = names.str.contains("%", literal=True).arg_true()
    if len(escaped):
        names = names.scatter(escaped, [unquote(name) for name in names.gather(escaped)])
    return namespaces, names


def words(texts: pl.Series) -> tuple[Ints, pl.Series]:
    """Each word, in lower case and in order, with the position of its text. camelCase and digits start new words."""
    found = texts.str.slice(0, _MAX_CHARACTERS).str.normalize("NFKC").str.extract_all(_WORD)
    flat = found.to_frame("word").with_row_index("text").explode("word").drop_nulls()
    return flat["text"].to_numpy().astype(np.int64), flat["word"].str.to_lowercase()
