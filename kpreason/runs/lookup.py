"""From the names that users type to the terms of a store."""

from collections.abc import Iterable, Sequence
from difflib import get_close_matches
from itertools import compress
from urllib.parse import quote

import numpy as np
import pyoxigraph as ox

from kpreason.compute.arrays import NONE, Ints, among, concat, distinct, ints, unpack
from kpreason.labels.hierarchies import skos_order
from kpreason.model import vocabulary as v
from kpreason.model.errors import InputError
from kpreason.model.membership import Target
from kpreason.model.terms import Kind
from kpreason.store.snapshot import Snapshot


class Lookup:
    """If `lenient`, a name that the store does not have is no error."""

    def __init__(self, snapshot: Snapshot, *, lenient: bool = False) -> None:
        self._snapshot, self._terms, self._lenient = snapshot, snapshot.terms, lenient
        self._asserted, self._inferred = snapshot.dataset.asserted, snapshot.dataset[v.INFERRED]
        self._rejected = snapshot.dataset.rejected

    def all_classes(self, targets: Iterable[Target] = ()) -> Ints:
        facts = self._asserted
        known = [facts[v.TYPE].subjects(self._terms.named("owl:Class rdfs:Class")), self._inferred[v.TYPE].columns[1]]
        known += [facts[p].columns[1] for p in (v.TYPE, v.DOMAIN, v.RANGE)] + [self._rejected[v.TYPE].columns[1]]
        for p in (v.SUBCLASS_OF, v.EQUIVALENT_CLASS, v.DISJOINT_WITH, v.COMPLEMENT_OF):
            known += facts[p].columns
        for target in targets:
            known += [facts[target.predicate].columns[1], self._inferred[target.predicate].columns[1]]
            known += [*facts[target.hierarchy].columns, self._rejected[target.predicate].columns[1]]
        ids = np.flatnonzero(self._terms.mask(concat(known)))
        return ints(ids[self._terms.kinds[ids] == Kind.IRI])

    def values(self, names: Iterable[str], targets: Sequence[Target]) -> Ints:
        """Classes and quoted literals. Another property than rdf:type may have any term of the store as its value,
        and a text that is one of its values needs no quotes."""
        texts, others = [name.strip() for name in names], [t.predicate for t in targets if t.predicate != v.TYPE]
        if others and (bare := [text for text in texts if ":" not in text]):
            used = concat([self._asserted[p].columns[1] for p in others])
            known = set(compress(bare, np.isin(self._terms.find(str(ox.Literal(text)) for text in bare), used)))
            texts = [str(ox.Literal(text)) if text in known else text for text in texts]
        ids, is_literal = np.empty(len(texts), np.int64), np.array([text.startswith('"') for text in texts], np.bool_)
        ids[is_literal] = self._terms.encode(map(self._snapshot.expand, compress(texts, is_literal)))
        classes, nodes = self.all_classes(targets), self.nodes() if others else NONE
        ids[~is_literal] = self._resolve(list(compress(texts, ~is_literal)), "class", classes, nodes)
        return ids

    def properties(self, names: Iterable[str], *, may_be_new: bool = False) -> Ints:
        """One that nobody has yet `may_be_new`, if there are concepts for it and its name is no slip of the pen."""
        declared = self._asserted[v.TYPE].subjects(
            ints([v.OBJECT_PROPERTY, v.DATATYPE_PROPERTY, v.ANNOTATION_PROPERTY])
        )
        used = ints([v.TYPE, *self._asserted.predicates, *self._inferred.predicates, *self._rejected.predicates])
        known = distinct(concat([used, declared, skos_order(self._terms, used), self._asserted[v.RANGE].columns[0]]))
        may_be_new = may_be_new and len(self._asserted[v.TYPE].subjects(self._terms.find([v.CONCEPT]))) > 0
        return self._resolve(list(names), "property", known, may_be_new=may_be_new)

    def individuals(self, names: Iterable[str]) -> Ints:
        return self._resolve(list(names), "individual", self.nodes())

    def nodes(self) -> Ints:
        is_node = self._terms.mask(NONE)
        for facts in (self._asserted, self._rejected):
            for column in unpack(concat([relation.pairs for relation in facts.relations.values()])):
                is_node[column] = True
        return np.flatnonzero(is_node & (self._terms.kinds < Kind.LITERAL))

    def _resolve(
        self, names: Sequence[str], what: str, known: Ints, others: Ints = NONE, *, may_be_new: bool = False
    ) -> Ints:
        """A name is an IRI or a prefixed name of a known term or one of the `others`, or else a bare local name that
        only one known term has. Both are sorted."""
        ids = self._terms.find(self._snapshot.expand(name) if ":" in name else "?" for name in names)
        for place in np.flatnonzero(~among(ids, known) & ~among(ids, others)).tolist():
            name = names[place].strip()
            local = self._terms.decode(known).str.extract(r"([^/#:]*)>$").fill_null("")
            same = known[(local == name).to_numpy()]
            if len(same) == 1:
                ids[place] = same[0]
                continue
            if self._lenient:
                (ids[place],) = self._terms.encode(
                    [self._snapshot.expand(name if ":" in name else f"urn:{quote(name)}")]
                )
                continue
            wanted = name.rstrip(">").replace("#", ":").replace("/", ":").rpartition(":")[2].lower()
            lower = local.str.to_lowercase()
            near = get_close_matches(wanted, lower.filter(lower.str.starts_with(wanted[:1]))[:20_000].to_list(), 3)
            hints = sorted(map(self._snapshot.show, known[lower.is_in(near).to_numpy()].tolist()))[:4]
            if may_be_new and ":" in name and not hints:
                (ids[place],) = self._terms.encode([self._snapshot.expand(name)])
                continue
            problem = f"Several terms are named {name}." if len(same) else f"The store has no {what} {name}."
            raise InputError(problem + (f" Did you mean {' or '.join(hints)}?" if hints else ""))
        return ids
