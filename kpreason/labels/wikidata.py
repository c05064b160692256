"""What Wikidata's RDF says about its own statements: ranks, and values that are unknown or absent."""

from dataclasses import dataclass

import numpy as np

from kpreason.compute.arrays import NONE, Ints, Mask
from kpreason.model import vocabulary as v
from kpreason.model.facts import Facts, Relation
from kpreason.model.terms import Terms

_PROP, _WIKIBASE = "<http://www.wikidata.org/prop/", "<http://wikiba.se/ontology#"
INSTANCE_OF, SUBCLASS_OF = f"{_PROP}direct/P31>", f"{_PROP}direct/P279>"
_PLUMBING = (
    r"^<http://(wikiba\.se/ontology#|www\.wikidata\.org/(prop/(P|statement|qualifier|reference|novalue)|\.well))"
)


def is_plumbing(ids: Ints, terms: Terms) -> Mask:
    """Terms that only carry statements, or that stand for an unknown value. They are no classes and no evidence."""
    return terms.decode(ids).str.contains(_PLUMBING).to_numpy()


@dataclass(frozen=True)
class Denials:
    values: Relation
    """(item, value) of statements with the rank "deprecated"."""
    items: Ints
    """Those that are stated to have no value."""

    @staticmethod
    def of(facts: Facts, terms: Terms, predicate: int) -> "Denials":
        if (name := terms[predicate].removeprefix(f"{_PROP}direct/")) == terms[predicate]:
            return Denials(Relation(NONE), NONE)
        names = [f"{_PROP}{way}{name}" for way in ("", "statement/", "novalue/")]
        claim, value, no_value, rank, low = terms.find([*names, f"{_WIKIBASE}rank>", f"{_WIKIBASE}DeprecatedRank>"])
        statements = facts[rank].subjects(np.array([low]))
        return Denials(
            facts[claim].then(Relation.of(statements, statements)).then(facts[value]),
            facts[v.TYPE].subjects(np.array([no_value])),
        )
