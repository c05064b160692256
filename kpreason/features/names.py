"""How well what the ontology says of a class fits an individual. It needs no example, as Lake_Constance shows."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from kpreason.features.embeddings import Embedder
from kpreason.features.network import Network
from kpreason.features.words import words
from kpreason.model import constants as c
from kpreason.model.arrays import Floats, Ints, concat, numbered, spans
from kpreason.model.facts import Facts
from kpreason.model.individuals import step_of
from kpreason.model.matrices import (
    Matrix,
    column_counts,
    entries,
    keep_entries,
    matrix,
    pattern,
    reciprocal,
    row_sums,
    scale_columns,
    scale_rows,
    unit_rows,
    with_values,
)
from kpreason.model.naming import labels, local_names, names
from kpreason.model.terms import Kind, Terms, factorize, positions

_DEFINING = r"[#/](comment|definition|description|IAO_0000115)>$"


@dataclass(frozen=True)
class Likeness:
    """Two factors, whose product is individuals × classes."""

    individuals: Any
    classes: Any

    def knows(self, classes: Ints) -> bool:
        return bool(self.classes[classes].size)

    def between(self, rows: Ints, classes: Ints) -> Floats:
        found = self.individuals[rows] @ self.classes[classes].T
        return np.asarray(found if isinstance(found, np.ndarray) else found.toarray())


def likenesses(facts: Facts, network: Network, classes: Ints, embedder: Embedder | None) -> list[Likeness]:
    """By name, by definition and by the properties that the class is said to have; and by meaning, given a model."""
    terms = network.terms
    own, theirs = _names(facts, terms, network.individuals), _names(facts, terms, classes)
    definitions, bag = _definitions(facts, terms, classes), _words(own)
    found = [
        _spelling(bag, _words(theirs)),
        _shared_words(bag, _words(definitions)),
        _properties(facts, network, classes),
    ]
    if embedder is not None:
        vectors = (
            embedder(descriptions(facts, network)),
            embedder(_spaced(names(facts, terms, classes)) + ". " + definitions),
        )
        found.append(Likeness(vectors[0], vectors[1] - vectors[1].mean(axis=0)))
    return found


def descriptions(facts: Facts, network: Network) -> pl.Series:
    """Each individual's name and literals, as one text."""
    is_text = (network.terms.kinds[network.things] == Kind.LITERAL)[network.targets]
    texts = _joined(network.terms, network.rows[is_text], network.things[network.targets[is_text]], len(network))
    return (_spaced(names(facts, network.terms, network.individuals)) + ". " + texts).str.slice(0, c.MOST_CHARACTERS)


def _names(facts: Facts, terms: Terms, ids: Ints) -> pl.Series:
    """Numbers say nothing of a class."""
    return (local_names(terms.decode(ids))[1].fill_null("") + " " + labels(facts, terms, ids)).str.replace_all(
        r"\d+", " "
    )


def _spaced(texts: pl.Series) -> pl.Series:
    return texts.str.replace_all(r"(\p{Ll})(\p{Lu})", "$1 $2").str.replace_all(r"[\W_]+", " ").str.strip_chars()


def _joined(terms: Terms, owners: Ints, literals: Ints, size: int) -> pl.Series:
    frame = terms.literals(literals).with_columns(owner=owners).sort(pl.col("form").str.len_chars(), "form")
    frame = frame.group_by("owner").agg(pl.col("form").str.join(". ")).sort("owner")
    return pl.repeat("", size, dtype=pl.String, eager=True).scatter(frame["owner"], frame["form"])


def _matching(facts: Facts, terms: Terms, expression: str) -> list[int]:
    predicates = np.array(list(facts.predicates), np.int64)
    return list(predicates[terms.decode(predicates).str.contains(expression).to_numpy()].tolist())


def _definitions(facts: Facts, terms: Terms, classes: Ints) -> pl.Series:
    found = [facts[p].follow(classes) for p in _matching(facts, terms, _DEFINING)]
    owners, texts = (concat([part[side] for part in found]) for side in (0, 1))
    is_text = terms.kinds[texts] == Kind.LITERAL
    return _joined(terms, owners[is_text], texts[is_text], len(classes))


def _words(texts: pl.Series) -> tuple[Matrix, pl.Series]:
    """texts × words, and the words."""
    owners, found = words(texts)
    table, codes = factorize(found)
    return pattern(matrix(owners, codes, (len(texts), len(table)))), table


def _telling(classes: Matrix) -> Matrix:
    """Unit rows, in which what many classes have counts for less."""
    return unit_rows(scale_columns(classes, np.log(1 + classes.shape[0] / np.maximum(column_counts(classes), 1))))


def _triples(table: pl.Series) -> tuple[Ints, pl.Series]:
    """The letter triples of each word, by which "temp" is like "temperature"."""
    owners, starts = spans(np.zeros(len(table), np.int64), table.str.len_chars().to_numpy().astype(np.int64))
    return owners, ("^" + table + "$").gather(owners).str.slice(pl.Series(starts), 3)


def _spelling(individuals: tuple[Matrix, pl.Series], classes: tuple[Matrix, pl.Series]) -> Likeness:
    """The share of a class's name that occurs in an individual's, give or take spelling."""
    (own, own_words), (theirs, their_words) = individuals, classes
    owners, found = _triples(their_words)
    table, codes = factorize(found)
    spelt = unit_rows(matrix(owners, codes, (len(their_words), len(table))))
    owners, found = _triples(own_words)
    codes, lengths = positions(found, table), np.sqrt(np.bincount(owners, minlength=len(own_words)))
    triples = matrix(owners[codes >= 0], codes[codes >= 0], (len(own_words), len(table)))
    alike = (scale_rows(triples, reciprocal(lengths)) @ spelt.T).tocsr()
    starts = factorize(pl.concat([own_words.alias(""), their_words.alias("")]).str.slice(0, 1))[1]
    rows, columns = entries(alike)  # "publication" is no "specification", however they end
    alike = own @ keep_entries(alike, (alike.data >= c.SAME_WORD) & (starts[rows] == starts[len(own_words) + columns]))
    alike = with_values(alike, np.minimum(alike.data, 1))
    return Likeness(scale_rows(alike, reciprocal(row_sums(own) ** 0.25)), _telling(theirs))


def _shared_words(individuals: tuple[Matrix, pl.Series], classes: tuple[Matrix, pl.Series]) -> Likeness:
    (own, own_words), (theirs, their_words) = individuals, classes
    codes = positions(own_words, their_words)
    same = matrix(np.flatnonzero(codes >= 0), codes[codes >= 0], (len(own_words), len(their_words)))
    return Likeness(unit_rows(own) @ same, _telling(theirs))


def _properties(facts: Facts, network: Network, classes: Ints) -> Likeness:
    """By domains and ranges, strict or only suggested as schema.org's are."""
    terms, owners, steps = network.terms, list[Ints](), list[Ints]()
    for backward, end in enumerate(("domain", "range")):
        for p in _matching(facts, terms, rf"[#/]{end}(Includes)?>$"):
            places, properties = facts[p].follow_back(classes)
            owners.append(places)
            steps.append(step_of(properties, backward=bool(backward)))
    rows, used, _ = network.uses
    table, codes = numbered(concat([network.step_ids[used], *steps]))
    codes = np.argsort(np.lexsort((table & 1, terms.decode(table >> 1).rank("dense").to_numpy())))[codes]  # by text
    said = pattern(matrix(concat(owners), codes[len(used) :], (len(classes), len(table))))
    own = matrix(rows, codes[: len(used)], (len(network), len(table)))
    return Likeness(
        scale_rows(own, reciprocal(np.sqrt(row_sums(own)))),
        scale_columns(said, reciprocal(np.sqrt(column_counts(said)))),
    )
