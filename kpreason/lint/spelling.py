"""Slips of the pen that no reasoner notices: misspelt terms, twin namespaces, ill-formed literals."""

import re
from collections.abc import Callable, Iterator, Mapping
from difflib import get_close_matches

import numpy as np
import polars as pl

from kpreason.compute.arrays import concat, ints
from kpreason.lint.report import Finding
from kpreason.model import vocabulary as v
from kpreason.model.facts import Facts
from kpreason.model.literals import ill_formed
from kpreason.model.tables import count
from kpreason.model.terms import Kind, Terms, abbreviate

_CLOSED = {"rdf": v.RDF, "rdfs": v.RDFS, "owl": v.OWL, "xsd": v.XSD, "skos": v.SKOS}
"""The namespaces whose terms are all known."""
_SCHEMES = "about ark cid data did doi fax file geo hdl info isbn mailto mid news sip skype sms tag tel urn uuid xmpp"
"""Those in real use whose IRIs may look like a prefixed name."""
_NOT_IN_RDFLIB = {
    v.RDF: "dirLangString langRange reifies",
    v.RDFS: "Proposition",
    v.XSD: "anyAtomicType anySimpleType anyType",
}


def _uses(facts: Facts, terms: Terms) -> pl.DataFrame:
    """Each IRI, datatypes included: how often it is used, and whether as more than the target of a link."""
    subjects, predicates, objects = facts.columns()
    uses = np.bincount(concat([subjects, predicates, objects]), minlength=len(terms))
    ids = np.flatnonzero(uses)
    classes = [facts[p].columns[1] for p in (v.TYPE, v.SUBCLASS_OF, v.SUBPROPERTY_OF, v.DOMAIN, v.RANGE)]
    is_term = terms.mask(concat([subjects, predicates, *classes])) | (terms.kinds == Kind.LITERAL)
    iris = terms.decode(ids).str.extract(r'(?:^|"\^\^)<([^<>"]*)>$')
    frame = pl.DataFrame({"iri": iris, "uses": uses[ids], "is_term": is_term[ids]})
    return frame.drop_nulls().group_by("iri").agg(pl.sum("uses"), pl.col("is_term").any()).sort("iri")


def unknown_terms(facts: Facts, terms: Terms, prefixes: Mapping[str, str]) -> Iterator[Finding]:
    """In a closed namespace, or in one that lacks only its "#"."""
    from rdflib import namespace

    known = {str(iri) for prefix in _CLOSED for iri in dir(getattr(namespace, prefix.upper()))}
    known |= {space + name for space, names in _NOT_IN_RDFLIB.items() for name in names.split()}
    by_name = {iri.partition("#")[2].lower(): iri for iri in sorted(known, key=lambda iri: (v.XSD not in iri, iri))}
    inside = f"^({'|'.join(re.escape(space[:-1]) for space in _CLOSED.values())})(#.+|[/:]?[A-Za-z]+)$"
    for iri, uses, _ in _uses(facts, terms).filter(pl.col("iri").str.contains(inside)).rows():
        if iri in known or re.fullmatch(f"{re.escape(v.RDF)}_[1-9][0-9]*", iri):
            continue
        space = next(space for space in _CLOSED.values() if iri.startswith(space[:-1]))
        name = iri[len(space) - 1 :].lstrip("#/:").lower()
        choices = by_name | {other[len(space) :].lower(): other for other in sorted(known) if other.startswith(space)}
        shown = [abbreviate(f"<{term}>", {**prefixes, **_CLOSED}) for term in (iri, *_nearest(name, choices))]
        hint = f" Did you mean {shown[1]}?" if shown[1:] else ""
        yield Finding("unknown-term", [iri], f"{shown[0]}, used {count(uses, 'time')}, does not exist.{hint}")


def _nearest(name: str, choices: Mapping[str, str]) -> list[str]:
    return [choices[found] for found in get_close_matches(name, list(choices), 1, 0.7)]


def namespace_twins(facts: Facts, terms: Terms) -> Iterator[Finding]:
    """Namespaces that differ only in http and https. Mere links to web pages do not count."""
    iri = pl.col("iri")
    spaces = (
        _uses(facts, terms)
        .filter(iri.str.contains("^https?://[^/#]+[/#]"))
        .group_by(space=iri.str.replace("[^/#]*$", ""))
        .agg(pl.sum("uses"), pl.col("is_term").any(), iri.min())
    )
    built_in = pl.DataFrame({"space": list(_CLOSED.values()), "uses": 0, "is_term": True, "iri": ""})
    spaces = pl.concat([spaces, built_in], how="vertical_relaxed").unique("space", keep="first")
    secure = spaces.with_columns(plain=pl.col("space").str.replace("^https", "http"))
    twins = spaces.join(secure.filter(pl.col("space") != pl.col("plain")), left_on="space", right_on="plain")
    for plain, uses, is_term, example, other, other_uses, is_other_term, other_example in twins.sort("space").rows():
        if is_term or is_other_term:
            yield Finding(
                "namespace-twin",
                list(dict.fromkeys(filter(None, [plain, other, example, other_example]))),
                f"<{plain}>, used {count(uses, 'time')}, and <{other}>, used {count(other_uses, 'time')}, "
                "name different things.",
                about=[(other_example or other) if other_uses <= uses else (example or plain)],
            )


def prefixed_iris(facts: Facts, terms: Terms, prefixes: Mapping[str, str]) -> Iterator[Finding]:
    """IRIs that are only a word, a colon and a name, as RDF/XML and JSON-LD make of a prefix that they do not know."""
    scheme = pl.col("iri").str.extract(r"^([\w.-]+):[\w.%-]+$").str.to_lowercase()
    for iri, uses, _ in _uses(facts, terms).filter(~scheme.is_in(_SCHEMES.split())).rows():
        prefix, _, name = iri.partition(":")
        meant = f" Did you mean <{space}{name}>?" if (space := {**_CLOSED, **prefixes}.get(prefix)) else ""
        message = f"<{iri}>, used {count(uses, 'time')}, is not expanded: it is an IRI as it stands.{meant}"
        yield Finding("prefixed-iri", [iri], message, f"{prefix}:")


def ill_formed_literals(facts: Facts, terms: Terms, show: Callable[[int], str]) -> list[Finding]:
    """One finding for each triple."""
    findings = []
    for s, p, o in facts.mentioning(terms.mask(ill_formed(terms))):
        literal, _, datatype = terms[o].rpartition("^^")
        name = abbreviate(datatype, v.PREFIXES) if datatype.startswith("<") and literal else "xsd:string"
        message = f"{show(s)} {show(p)} {(literal or datatype)[:200]} is no valid {name}."
        findings.append(Finding("ill-formed-literal", terms.values(ints([s, p, o])).to_list(), message, name))
    return sorted(findings, key=lambda finding: finding.message)
