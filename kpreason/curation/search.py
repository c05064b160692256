"""Finding individuals and classes by a part of their name."""

import re
from dataclasses import dataclass
from urllib.parse import quote

import numpy as np
import polars as pl

from kpreason.model import naming
from kpreason.model import vocabulary as v
from kpreason.model.arrays import Ints, concat, ints, ranges_of
from kpreason.model.errors import InputError
from kpreason.model.individuals import find_individuals
from kpreason.model.terms import Kind
from kpreason.runs.run import Run


@dataclass(frozen=True)
class Match:
    iri: str
    name: str


def _folded(text: pl.Expr) -> pl.Expr:
    """Without case, accents or the marks between words."""
    return text.str.normalize("NFKD").str.replace_all(r"[\p{Mn}\s_-]", "").str.to_lowercase()


def _matching(run: Run, ids: Ints, text: str, weights: Ints) -> pl.DataFrame:
    """Those with every word in their labels or the end of their IRI: exact matches first, then the weightiest."""
    terms = run.terms
    names, ends = naming.names(run.dataset.asserted, terms, ids), naming.local_names(terms.decode(ids))[1]
    frame = pl.DataFrame({"id": ids, "iri": terms.values(ids), "name": names, "end": ends, "weight": weights})
    owners, literals = naming.all_labels(run.dataset.asserted, terms, ids)
    others = terms.literals(literals).group_by(id=pl.Series(ids[owners])).agg(labels=pl.col("form").str.join("|"))
    frame = frame.join(others, "id", "left")
    name, end, whole = _folded(pl.col("name")), _folded(pl.col("end").fill_null("")), _folded(pl.lit(text))
    prefix, _, local = text.strip().partition(":")
    iri = run.prefixes[prefix] + local if prefix in run.prefixes else text.strip(" <>")
    has = [
        pl.concat_str(name, end, _folded(pl.col("labels").fill_null("")), separator=" ").str.contains(
            _folded(pl.lit(w)), literal=True
        )
        for w in text.split()
    ]
    return (
        frame.with_columns(is_exact=(name == whole) | (end == whole) | (pl.col("iri") == iri))
        .filter(pl.all_horizontal(True, *has) | pl.col("is_exact"))
        .sort(~pl.col("is_exact"), -pl.col("weight"), pl.col("name").str.len_chars(), "name", "iri")
    )


def individuals(run: Run, text: str) -> pl.DataFrame:
    classes = run.names.all_classes(run.targets)
    ids = np.flatnonzero(find_individuals(run.dataset.asserted, run.terms, classes))
    return _matching(run, ids, text, np.zeros_like(ids))


def classes(run: Run, text: str) -> pl.DataFrame:
    """The weight is the number of known members."""
    dataset, targets = run.dataset, run.targets
    ids = run.names.all_classes(targets)
    parts = [facts[t.predicate].inverse for facts in (dataset.asserted, dataset[v.INFERRED]) for t in targets]
    return _matching(run, ids, text, ints(sum(ranges_of(part, ids)[1] for part in parts)))


def new_class(run: Run, name: str, member: str) -> Match:
    """A name that is no IRI gets one in the namespace of a member, which is the user's own."""
    name = " ".join(name.split())
    prefix = name.partition(":")[0]
    if ":" in name and (prefix in run.prefixes or re.match("<|https?:|urn:", name)):
        iri = run.expand(name)
        name = naming.local_names(pl.Series([iri]))[1][0] or name
    else:
        local = "".join(word[0].upper() + word[1:] for word in re.findall(r"\w+", name))
        if not local:
            raise InputError("The name of a class needs a letter or a digit.")
        namespace = naming.local_names(pl.Series([run.expand(member)]))[0][0] or "urn:class:"
        iri = run.expand(f"<{namespace}{local if local.isalnum() else quote(local)}>")
    term, terms = int(run.terms.find([iri])[0]), run.terms
    subjects, _, objects = run.dataset.asserted.columns()
    if term >= 0 and (terms.kinds[term] != Kind.IRI or term in concat([subjects, objects])):
        raise InputError(f"{run.show(term)} is in use already. Choose another name, or give a whole IRI.")
    return Match(iri[1:-1], name)
