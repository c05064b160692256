"""Words of text in any script, and of the names in IRIs."""

import numpy as np
import polars as pl

from kpreason.compute.arrays import Ints, spans
from kpreason.compute.matrices import Matrix, matrix
from kpreason.model.terms import factorize

MOST_CHARACTERS = 4000
"""Read of one literal. A sample of this size shows the topics of a longer text."""
_PASSAGE = 100
"""Characters that stay together in such a sample: about a sentence."""
_RUN = 5
"""Words match by runs of so many letters, which outlast endings and compounds."""

_SIGNS = r"\p{Han}\p{Hiragana}\p{Katakana}"
_UNSPACED = r"\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
"""Alphabets that put no space between words. ICU knows where those end."""
_WORD = "|".join(
    [
        r"https?://[\w.:-]+",  # a host is one name, whatever it is spelt of
        rf"[{_SIGNS}]|[{_UNSPACED}--\p{{N}}]+",
        r"(?:\p{Lu}?[\p{Ll}\p{M}]+|\p{Lu}+)(?:(?:\+\+|[+#])\B)?",
        rf"[\p{{L}}\p{{M}}--{_SIGNS}{_UNSPACED}]+|\p{{N}}+",
    ]
)
_VOWEL_MARKS = r"[[\p{scx=Arabic}\p{scx=Hebrew}\p{scx=Syriac}]&&\p{Mn}--[\u0300-\u036F]]|\u0640"
"""Which writers mostly leave out; and the stroke that only stretches a word."""


def sampled(texts: pl.Series, most: int = MOST_CHARACTERS) -> pl.Series:
    """With each longer text replaced by evenly spaced passages, from its beginning to its end."""

    def passages(text: str) -> str:
        starts = np.linspace(0, len(text) - _PASSAGE, most // _PASSAGE).astype(int).tolist()
        ends = [(_word_start(text, start), _word_start(text, start + _PASSAGE)) for start in starts]
        return " ".join(text[start:stop] for start, stop in ends)

    long = (texts.str.len_chars() > MOST_CHARACTERS).arg_true()
    return texts.clone().scatter(long, [passages(text) for text in texts.gather(long)]) if len(long) else texts


def _word_start(text: str, place: int) -> int:
    """Of the word at this place, or the place itself in a text without spaces."""
    space = text.rfind(" ", max(place - _PASSAGE // 2, 0), place)
    return place if space < 0 or place == len(text) else space


def words(texts: pl.Series) -> tuple[Ints, pl.Series]:
    """Each word, in lower case and in order, with the position of its text. camelCase and digits start new words."""
    found = sampled(texts).str.normalize("NFKC").str.replace_all(_VOWEL_MARKS, "").str.extract_all(_WORD)
    flat = found.to_frame("word").with_row_index("text").explode("word").drop_nulls()
    if len(phrases := flat["word"].filter(flat["word"].str.contains(f"^[{_UNSPACED}]")).unique()):
        from icu4py.breakers import WordBreaker  # which loads dictionaries of 30 MB

        parts = pl.DataFrame({"word": phrases, "parts": [list(WordBreaker(phrase, "und")) for phrase in phrases]})
        flat = flat.join(parts, on="word", how="left", maintain_order="left").explode("parts")
        flat = flat.with_columns(word=pl.coalesce("parts", "word"))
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
    padded = margin + table + " "
    counts = np.maximum(padded.str.len_chars().to_numpy().astype(np.int64) - _RUN + 1, 1)
    is_spelt = ~table.str.contains(r"^\p{N}|://").to_numpy()
    owners, starts = spans(np.zeros(len(table), np.int64), counts * is_spelt)
    runs, codes = factorize(padded.gather(owners).str.slice(pl.Series(starts), _RUN))
    return matrix(owners, codes, (len(table), len(runs))), runs
