"""The texts that speak of a class or of an individual."""

import numpy as np
import polars as pl

from kpreason.compute.arrays import Ints, concat
from kpreason.features.network import Network
from kpreason.features.words import sampled
from kpreason.model.naming import all_labels, local_names, matching
from kpreason.model.terms import Kind, Terms
from kpreason.reasoning.closure import Closure

_READ_BY_A_MODEL = 600
"""About the characters that a sentence model takes in."""


def labels_of(closure: Closure, classes: Ints) -> tuple[Ints, pl.Series]:
    """Each label, with the position of its class. A literal is its own; an IRI's end is one, unless it is a code."""
    terms = closure.terms
    owners, literals = all_labels(closure.stated, terms, classes)
    own = np.flatnonzero(terms.kinds[classes] == Kind.LITERAL)
    ends = local_names(terms.decode(classes))[1].fill_null("")
    is_code = ends.str.contains(r"\d{3}") & pl.Series(np.isin(np.arange(len(classes)), owners))
    texts = [
        ends.set(is_code, ""),
        terms.literals(concat([literals, classes[own]]))["form"],
    ]
    return concat([np.arange(len(classes)), owners, own]), pl.concat([text.alias("") for text in texts])


def definitions(closure: Closure, classes: Ints) -> tuple[Ints, pl.Series]:
    facts, terms = closure.stated, closure.terms
    defining = matching(facts, terms, r"[#/](comment|definition|description|scopeNote|IAO_0000115)>$")
    found = [facts[p].follow(classes) for p in defining]
    owners, texts = (concat([part[side] for part in found]) for side in (0, 1))
    is_text = terms.kinds[texts] == Kind.LITERAL
    return _joined(terms, owners[is_text], texts[is_text])


def descriptions(network: Network) -> pl.Series:
    """Each individual's literals as one text, or else the end of its IRI."""
    terms = network.terms
    is_text = (terms.kinds[network.things] == Kind.LITERAL)[network.targets]
    owners, texts = _joined(terms, network.rows[is_text], network.things[network.targets[is_text]])
    names = spaced(local_names(terms.decode(network.individuals))[1].fill_null(""))
    return sampled(names.scatter(owners, texts), _READ_BY_A_MODEL)


def spaced(texts: pl.Series) -> pl.Series:
    return texts.str.replace_all(r"(\p{Ll})(\p{Lu})", "$1 $2").str.replace_all(r"[\W_]+", " ").str.strip_chars()


def _joined(terms: Terms, owners: Ints, literals: Ints) -> tuple[Ints, pl.Series]:
    frame = terms.literals(literals).with_columns(owner=owners).sort(pl.col("form").str.len_chars(), "form")
    frame = frame.group_by("owner").agg(pl.col("form").str.join(". ")).sort("owner")
    return frame["owner"].to_numpy(), frame["form"]
