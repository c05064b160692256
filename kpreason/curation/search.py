"""Finding individuals and classes by a part of their name."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from kpreason.compute.arrays import Ints, concat, distinct, ints, ranges_of
from kpreason.compute.memo import Memo
from kpreason.curation.listing import broader
from kpreason.curation.vocabularies import concepts
from kpreason.model import naming
from kpreason.model import vocabulary as v
from kpreason.model.errors import InputError
from kpreason.model.individuals import find_individuals
from kpreason.model.terms import Kind
from kpreason.runs.run import Run

_NAMED = Memo[tuple[pl.DataFrame, pl.DataFrame]]()
"""The page asks at every keystroke."""


@dataclass(frozen=True)
class Match:
    iri: str
    name: str


def _folded(text: pl.Expr) -> pl.Expr:
    """Also without accents and the vowel points of Hebrew and Arabic. Other scripts spell with their marks."""
    accents = r"[\x{300}-\x{36f}\x{591}-\x{5c7}\x{64b}-\x{65f}]"
    return naming.plain(text).str.normalize("NFD").str.replace_all(accents, "").str.normalize("NFC")


def _named(run: Run, ids: Ints) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Each term with its IRI and its name on show; and all that each is called."""
    terms, names = run.terms, run.names
    frame = pl.DataFrame({"id": ids, "iri": terms.values(ids), "name": pl.Series(names.short(ids), dtype=pl.String)})
    owners, literals = names.all_labels(ids)
    forms = [frame["name"], terms.literals(literals)["form"], naming.ends(terms.decode(ids))]
    labels = pl.DataFrame({"id": concat([ids, ids[owners], ids]), "label": pl.concat([f.alias("") for f in forms])})
    return frame, labels.with_columns(folded=_folded(pl.col("label")))


def _matching(run: Run, ids: Ints, text: str, weights: Ints) -> pl.DataFrame:
    """Those with every word in their labels or the end of their IRI: exact matches first, then those whose name on
    show has the words, then the weightiest.

    `label` is the one that fits best, which may be a synonym or in another language.
    """
    key = ids.tobytes(), tuple(naming.user_languages()), run.predicting.label_properties
    frame, labels = _NAMED.of(run.dataset, lambda: _named(run, ids), key)
    frame = frame.with_columns(weight=weights)
    folded, whole = pl.col("folded"), pl.lit(text)
    has = [folded.str.contains(_folded(pl.lit(word)), literal=True) for word in text.split()] or [folded == folded]
    fit = pl.sum_horizontal(*has, folded == _folded(whole))
    prefix, _, local = text.strip().partition(":")
    iri = run.prefixes[prefix] + local if prefix in run.prefixes else text.strip(" <>")
    possible = pl.concat([labels.filter(has[0])["id"], frame.filter(pl.col("iri") == iri)["id"]])
    found = (
        labels.filter(pl.col("id").is_in(possible.implode()))
        .group_by("id")
        .agg(
            pl.col("label").get(fit.arg_max()),
            has_all=pl.all_horizontal(own.any() for own in has),
            is_near=(folded == _folded(whole)).any(),
            is_own=pl.all_horizontal(own.first() for own in has),
            is_exact=(naming.plain(pl.col("label")) == naming.plain(whole)).any(),
        )
    )
    return (
        frame.join(found, "id")
        .with_columns(is_exact=pl.col("is_exact") | (pl.col("iri") == iri))
        .filter(pl.col("has_all") | pl.col("is_exact"))
        .sort(
            ~pl.col("is_exact", "is_near", "is_own"), -pl.col("weight"), pl.col("name").str.len_chars(), "name", "iri"
        )
    )


def individuals(run: Run, text: str, *, with_classes: bool = False) -> pl.DataFrame:
    classes = run.lookup.all_classes(run.targets)
    is_wanted = find_individuals(run.dataset.asserted, run.terms, classes)
    is_wanted[classes] = with_classes
    return _matching(run, ids := np.flatnonzero(is_wanted), text, np.zeros_like(ids))


def classes(run: Run, text: str, properties: Sequence[int] = ()) -> pl.DataFrame:
    """The values of these properties, or of all that are completed. The weight is the number of known members,
    with those of narrower values. Of those that match equally well, the deprecated come last."""
    dataset, targets = run.dataset, list(map(run.target, properties)) or run.targets
    known, ids = dataset.asserted | dataset[v.INFERRED], run.lookup.all_classes(targets)
    parts = [known[p] | known[p].then(broader(run, p)) for p in (target.predicate for target in targets)]
    ids = concat([ids, *(concepts(run, target.predicate) for target in targets)])
    ids = distinct(concat([ids, *(own[run.terms.kinds[own] == Kind.LITERAL] for own in (p.columns[1] for p in parts))]))
    found = _matching(run, ids, text, ints(sum(ranges_of(part.inverse, ids)[1] for part in parts)))
    found = found.with_columns(
        is_deprecated=pl.col("id").is_in(naming.deprecated(dataset.asserted, run.terms).tolist())
    )
    return found.sort(~pl.col("is_exact"), "is_deprecated", maintain_order=True)


def new_class(run: Run, name: str, member: str) -> Match:
    """A name that is no IRI gets one in the namespace of a member, which is the user's own."""
    name = " ".join(name.split())
    prefix = name.partition(":")[0]
    if ":" in name and (prefix in run.prefixes or re.match("<|https?:|urn:", name)):
        iri = run.expand(name)
        name = naming.local_names(pl.Series([iri]))[1][0] or name
    else:
        words = pl.Series([name]).str.normalize("NFC").str.extract_all(r"\w+")[0]  # unlike Python's, with their marks
        local = "".join(word[0].upper() + word[1:] for word in words)
        if not local:
            raise InputError("The name of a class needs a letter or a digit.")
        namespace = naming.local_names(pl.Series([run.expand(member)]))[0][0] or "urn:class:"
        iri = run.expand(f"<{namespace}{local}>")
    term, terms = int(run.terms.find([iri])[0]), run.terms
    subjects, _, objects = run.dataset.asserted.columns()
    if term >= 0 and (terms.kinds[term] != Kind.IRI or term in concat([subjects, objects])):
        raise InputError(f"{run.show(term)} is in use already. Choose another name, or give a whole IRI.")
    return Match(iri[1:-1], name)
