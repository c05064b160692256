"""What people call a term."""

import os
import re
from collections.abc import Sequence
from urllib.parse import unquote

import numpy as np
import polars as pl

from kpreason.compute.arrays import Ints, concat, ints
from kpreason.model.facts import Facts
from kpreason.model.terms import Kind, Terms
from kpreason.model.vocabulary import OWL, RDFS, SKOS

_XL = "http://www.w3.org/2008/05/skos-xl#"
NAMING_PROPERTIES = (
    f"<{RDFS}label>",
    f"<{SKOS}prefLabel>",
    f"<{_XL}prefLabel>",
    "<http://schema.org/name>",
    "<https://schema.org/name>",
    "<http://purl.org/dc/terms/title>",
    "<http://purl.org/dc/elements/1.1/title>",
    "<http://xmlns.com/foaf/0.1/name>",
)


def naming_properties(terms: Terms) -> Ints:
    return terms.find(NAMING_PROPERTIES)


def matching(facts: Facts, terms: Terms, expression: str) -> list[int]:
    """The predicates in use whose IRI matches."""
    predicates = ints(list(facts.predicates))
    return list(predicates[terms.decode(predicates).str.contains(expression).to_numpy()].tolist())


def plain(text: pl.Expr) -> pl.Expr:
    """Without case or the marks between words. Names that are the same then are one name."""
    return text.str.normalize("NFKC").str.replace_all(r"[\s_-]", "").str.to_lowercase()


def deprecated(facts: Facts, terms: Terms) -> Ints:
    subjects, flags = facts[int(terms.find([f"<{OWL}deprecated>"])[0])].columns
    return ints(subjects[terms.decode(flags).str.contains('(?i)^"(true|1)"').to_numpy()])


def all_labels(facts: Facts, terms: Terms, ids: Ints, also: Sequence[int] = ()) -> tuple[Ints, Ints]:
    """Every label and synonym in every language, as the position of its term and a literal."""
    synonyms = matching(facts, terms, r"[#/](altLabel|hiddenLabel|alternateName|alternative|has\w+Synonym)>$")
    owners, literals, _ = _literals(facts, terms, ids, [*also, *naming_properties(terms).tolist(), *synonyms])
    return owners, literals


def _literals(facts: Facts, terms: Terms, ids: Ints, properties: Sequence[int]) -> tuple[Ints, Ints, Ints]:
    """The position of a term, a literal, and the position of its property. SKOS-XL puts a node before the literal."""
    found = [facts[p].follow(ids) for p in properties]
    owners, values = (concat([part[side] for part in found]) for side in (0, 1))
    places = np.repeat(np.arange(len(found)), [len(part[0]) for part in found])
    nodes, forms = facts[int(terms.find([f"<{_XL}literalForm>"])[0])].follow(values)
    direct = np.flatnonzero(terms.kinds[values] == Kind.LITERAL)
    at = concat([direct, nodes])
    return owners[at], concat([values[direct], forms]), places[at]


def user_languages() -> list[str]:
    """Language tags from the locale, in gettext's order, each followed by its language without a region."""
    setting = next(filter(None, map(os.environ.get, ("LANGUAGE", "LC_ALL", "LC_MESSAGES", "LANG"))), "")
    tags = [part.partition(".")[0].partition("@")[0].replace("_", "-").lower() for part in setting.split(":")]
    return list(dict.fromkeys(form for tag in (*tags, "en") for form in (tag, tag.partition("-")[0]) if form))


def labels(facts: Facts, terms: Terms, ids: Ints, by: Sequence[int] | None = None) -> pl.Series:
    """The best label of each term, or "". The language counts first, then the order of `by` or NAMING_PROPERTIES.

    A label in no language, or in all ("mul"), ranks with English, after the user's own languages and before all others.
    """
    by = naming_properties(terms).tolist() if by is None else by
    owners, literals, properties = _literals(facts, terms, _labelled(facts, terms, ids), by)
    if not len(literals):
        return pl.repeat("", len(ids), dtype=pl.String, eager=True)
    ranks = {tag: rank for rank, tag in enumerate(user_languages())}
    tag, language = pl.col("tag"), pl.col("tag").str.extract("^([a-z]+)")
    best = (
        terms.literals(literals)
        .with_columns(
            pl.col("form").str.replace_all(r"\s+", " ").str.strip_chars(),
            owner=pl.Series(owners),
            property=pl.Series(properties),
            tag=terms.decode(literals)
            .str.extract(r'"@([\w-]+)$')
            .str.to_lowercase()
            .replace("mul", None)
            .fill_null("en"),
        )
        .filter(pl.col("form") != "")
        .with_columns(
            rank=pl.coalesce(
                tag.replace_strict(ranks, default=None),
                language.replace_strict(ranks, default=None) + 0.5,  # another region of the language
                len(ranks),
            )
        )
        .sort("rank", "property", "form")
        .unique("owner", keep="first")
        .sort("owner")
    )
    return pl.repeat("", len(ids), dtype=pl.String, eager=True).scatter(best["owner"], best["form"])


def _labelled(facts: Facts, terms: Terms, ids: Ints) -> Ints:
    """Wikidata puts the label of a property on an entity that points to it."""
    places, entities = facts[int(terms.find(["<http://wikiba.se/ontology#directClaim>"])[0])].follow_back(ids)
    ids = ids.copy()
    ids[places] = entities
    return ids


def names(facts: Facts, terms: Terms, ids: Ints) -> pl.Series:
    return labels(facts, terms, ids).replace("", None).fill_null(ends(terms.decode(ids)))


def ends(texts: pl.Series) -> pl.Series:
    """What a term without a label is called: the end of its IRI, or the form of its literal."""
    return local_names(texts)[1].fill_null(texts.str.replace(r'^"(.*)"[^"]*$', "$1"))


def with_article(name: str) -> str:
    """Before a prefixed name, "a" is Turtle's."""
    is_vowel = re.match(r"(?i)(?!uni|us[ae]|eu|one\b|[\w-]*:\w)[aeiou]", name)
    return f"{'an' if is_vowel else 'a'} {name}"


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
