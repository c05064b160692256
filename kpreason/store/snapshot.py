"""What a store holds at one moment, and the names that its terms go by."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import polars as pl
import pyoxigraph as ox

from kpreason.compute.arrays import NONE, distinct
from kpreason.model.dataset import Dataset
from kpreason.model.errors import InputError
from kpreason.model.facts import Facts, Relation, Triple
from kpreason.model.terms import Kind, Terms, abbreviate
from kpreason.model.vocabulary import PREFIXES, SH, TYPE
from kpreason.store.backends.base import FOREIGN, Place
from kpreason.store.meta import Meta
from kpreason.store.nquads import canonical, respelt


@dataclass(frozen=True, eq=False)
class Snapshot:
    """Immutable. To change the store, commit a changed copy."""

    place: Place
    terms: Terms
    dataset: Dataset
    meta: Meta
    version: int = 0
    """The number in the history up to which it reflects every action."""
    spelt: Dataset = field(default_factory=Dataset)
    """The spellings of literals, where there are shapes or the connection was asked for them."""
    naming: Callable[[str], str] | None = None
    """What messages call a term, given in N-Triples syntax, where that is not its prefixed name."""

    def with_graph(self, graph: int, facts: Facts) -> Self:
        return replace(self, dataset=self.dataset.with_graph(graph, facts))

    def writable(self, facts: Facts) -> Facts:
        """The part of some triples that the store can be sent: SPARQL cannot name a server's own blank nodes."""
        if not self.place.is_remote:
            return facts
        is_foreign = self.terms.text.str.starts_with(FOREIGN).to_numpy()
        return facts - facts.mentioning(is_foreign | (self.terms.kinds == Kind.TRIPLE))

    def as_written(self) -> Dataset:
        """The user's graphs, with each literal as it was spelt."""
        return respelt(self.dataset.own, self.spelt, self.terms)

    @property
    def has_shapes(self) -> bool:
        predicates = {p for facts in self.dataset.own.graphs.values() for p in facts.predicates}
        return any(self.terms[p].startswith(SH, 1) for p in predicates)

    @cached_property
    def spelling(self) -> tuple[Facts, Relation]:
        """For shapes: the user's triples as written, and each (canonical, written) literal where the two differ."""
        if not (self.spelt and self.has_shapes):
            return Facts(), Relation(NONE)
        written = Facts.union(self.as_written().graphs.values())
        odd = distinct((written - Facts.union(self.dataset.own.graphs.values())).columns()[2])
        return written, Relation.of(self.terms.encode(canonical(self.terms.decode(odd))), odd)

    @property
    def prefixes(self) -> dict[str, str]:
        return {**self.meta.prefixes, **PREFIXES}

    def show(self, term: int) -> str:
        return self.naming(self.terms[term]) if self.naming else abbreviate(self.terms[term], self.prefixes)

    def show_triple(self, triple: Triple) -> str:
        x, p, value = triple
        return f"{self.show(x)} {'a' if p == TYPE else self.show(p)} {self.show(value)}"

    def expand(self, name: str) -> str:
        """The N-Triples form of a prefixed name, an IRI with or without brackets, a blank node or a quoted literal."""
        name = name.strip()
        prefix, colon, local = name.partition(":")
        if name.startswith("_:"):
            return name
        if name.startswith('"'):
            return self._literal(name)
        if name.startswith("<") and name.endswith(">"):
            name = name[1:-1]
        elif colon and prefix in self.prefixes and not local.startswith("//"):
            name = self.prefixes[prefix] + local
        try:
            return str(ox.NamedNode(name))
        except ValueError:
            known = " ".join(f"{prefix}:" for prefix in sorted(self.prefixes))
            raise InputError(f"{name!r} is neither an IRI nor a name with one of the prefixes {known}") from None

    def _literal(self, text: str) -> str:
        head = "".join(f"PREFIX {prefix}: <{iri}> " for prefix, iri in self.prefixes.items())
        try:
            (quad,) = ox.parse(f"{head} <n:> <n:> {text} .", ox.RdfFormat.TURTLE)
        except (SyntaxError, ValueError):
            raise InputError(f'{text} is no literal. Write one as "text", "text"@en or "7"^^xsd:integer.') from None
        return str(canonical(pl.Series([str(quad.object)]))[0])
