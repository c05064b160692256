"""Between the names that users type or read, and the terms of a store."""

from collections.abc import Iterable, Sequence
from difflib import get_close_matches
from urllib.parse import quote

import numpy as np

from kpreason.model import naming
from kpreason.model import vocabulary as v
from kpreason.model.arrays import Ints, concat, distinct, ints
from kpreason.model.errors import InputError
from kpreason.model.membership import Target
from kpreason.model.tables import described
from kpreason.model.terms import Kind
from kpreason.store.connection import Connection


class Names:
    """Valid during one session. If `lenient`, a name that the store does not have is no error."""

    def __init__(self, connection: Connection, *, lenient: bool = False) -> None:
        self._lenient = lenient
        self._connection, self._terms = connection, connection.terms
        self._asserted, self._inferred = connection.dataset.asserted, connection.dataset[v.INFERRED]

    def classes(self, names: Iterable[str], targets: Iterable[Target] = ()) -> Ints:
        return self._resolve(list(names), "class", self.all_classes(targets))

    def all_classes(self, targets: Iterable[Target] = ()) -> Ints:
        facts = self._asserted
        known = [facts[v.TYPE].subjects(self._terms.named("owl:Class rdfs:Class")), self._inferred[v.TYPE].columns[1]]
        known += [facts[p].columns[1] for p in (v.TYPE, v.DOMAIN, v.RANGE)] + [
            self._connection.dataset.rejected[v.NOT_A].columns[1]
        ]
        for p in (v.SUBCLASS_OF, v.EQUIVALENT_CLASS, v.DISJOINT_WITH, v.COMPLEMENT_OF):
            known += facts[p].columns
        for target in targets:
            known += [facts[target.predicate].columns[1], self._inferred[target.predicate].columns[1]]
            known += facts[target.hierarchy].columns
        ids = np.flatnonzero(self._terms.mask(concat(known)))
        return ints(ids[self._terms.kinds[ids] == Kind.IRI])

    def properties(self, names: Iterable[str]) -> Ints:
        declared = self._asserted[v.TYPE].subjects(
            ints([v.OBJECT_PROPERTY, v.DATATYPE_PROPERTY, v.ANNOTATION_PROPERTY])
        )
        return self._resolve(
            list(names), "property", distinct(concat([ints(list(self._asserted.predicates)), declared]))
        )

    def individuals(self, names: Iterable[str]) -> Ints:
        subjects, _, objects = (self._asserted | self._connection.dataset.rejected).columns()
        ids = np.flatnonzero(self._terms.mask(concat([subjects, objects])) & (self._terms.kinds < Kind.LITERAL))
        return self._resolve(list(names), "individual", ids)

    def _resolve(self, names: Sequence[str], what: str, known: Ints) -> Ints:
        """A name is an IRI, a prefixed name, or a bare local name that only one known term has."""
        ids = self._terms.find(self._connection.expand(name) if ":" in name else "?" for name in names)
        for place in np.flatnonzero(~np.isin(ids, known)).tolist():
            name = names[place].strip()
            local = self._terms.decode(known).str.extract(r"([^/#:]*)>$").fill_null("")
            same = known[(local == name).to_numpy()]
            if len(same) == 1:
                ids[place] = same[0]
                continue
            if self._lenient:
                ids[place] = self._terms.encode(
                    [self._connection.expand(name if ":" in name else f"urn:{quote(name)}")]
                )[0]
                continue
            wanted = name.rstrip(">").replace("#", ":").replace("/", ":").rpartition(":")[2].lower()
            lower = local.str.to_lowercase()
            near = get_close_matches(wanted, lower.filter(lower.str.starts_with(wanted[:1]))[:20_000].to_list(), 3)
            hints = sorted(map(self._connection.show, known[lower.is_in(near).to_numpy()].tolist()))[:4]
            problem = f"Several terms are named {name}." if len(same) else f"The store has no {what} {name}."
            raise InputError(problem + (f" Did you mean {' or '.join(hints)}?" if hints else ""))
        return ids

    def labels(self, ids: Ints) -> list[str]:
        return naming.labels(self._asserted, self._terms, ids).to_list()

    def short(self, ids: Ints) -> list[str]:
        return naming.names(self._asserted, self._terms, ids).to_list()

    def described(self, ids: Ints) -> list[str]:
        """Prefixed names, each with its label."""
        return list(map(described, map(self._connection.show, ids.tolist()), self.labels(ids)))
