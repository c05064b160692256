"""Between the names that users type or read, and the terms of a store."""

import re
from collections.abc import Iterable, Sequence
from difflib import get_close_matches
from functools import cached_property
from itertools import compress
from urllib.parse import quote
from weakref import WeakKeyDictionary

import numpy as np
import polars as pl
import pyoxigraph as ox

from kpreason.labels.hierarchies import skos_order
from kpreason.model import naming
from kpreason.model import vocabulary as v
from kpreason.model.arrays import NONE, Ints, among, concat, distinct, ints, unpack
from kpreason.model.dataset import Dataset
from kpreason.model.errors import InputError
from kpreason.model.facts import Relation
from kpreason.model.membership import Target
from kpreason.model.tables import described
from kpreason.model.terms import Kind, abbreviate
from kpreason.runs.settings import last_predicting
from kpreason.store.snapshot import Snapshot

_NAME_LIKE = r"(?i)[/#:](has|full|display|pref|preferred)?_?(name|title|label|caption|heading)>$"
_LONGEST, _NAMESAKES = 80, 20
_AT_ONCE = 500
"""Naming so many terms costs little more than naming one."""
_NAMING_WORTH: WeakKeyDictionary[Relation, float] = WeakKeyDictionary()
_NAMED: WeakKeyDictionary[Dataset, dict[tuple[int | str, ...], dict[int, str]]] = WeakKeyDictionary()
_IN_USE: WeakKeyDictionary[Dataset, pl.DataFrame] = WeakKeyDictionary()


class Names:
    """If `lenient`, a name that the store does not have is no error. `naming` replaces the last `--label-property`."""

    def __init__(self, snapshot: Snapshot, *, lenient: bool = False, naming: Sequence[str] | None = None) -> None:
        self._lenient, self._naming = lenient, naming
        self._snapshot, self._terms = snapshot, snapshot.terms
        self._asserted, self._inferred = snapshot.dataset.asserted, snapshot.dataset[v.INFERRED]
        self._rejected = snapshot.dataset.rejected

    def classes(self, names: Iterable[str], targets: Iterable[Target] = ()) -> Ints:
        return self._resolve(list(names), "class", self.all_classes(targets))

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
        classes, nodes = self.all_classes(targets), self._nodes() if others else NONE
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
        return self._resolve(list(names), "individual", self._nodes())

    def _nodes(self) -> Ints:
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

    @cached_property
    def _labelling(self) -> list[int]:
        """The user's own properties for names, and then the standard ones."""
        named = last_predicting(self._snapshot.meta).label_properties if self._naming is None else self._naming
        own = Names(self._snapshot, lenient=True).properties(named) if named else NONE
        return [*own.tolist(), *naming.naming_properties(self._terms).tolist()]

    def _stand_ins(self, ids: Ints) -> list[tuple[int, bool]]:
        """The other properties of these terms that could name them, the best first, and whether each is called so."""
        facts, terms = self._asserted, self._terms
        used = [p for p in facts.predicates if (terms.kinds[facts[p].objects(ids)] == Kind.LITERAL).any()]
        called = {*naming.matching(facts, terms, _NAME_LIKE), *facts[v.SUBPROPERTY_OF].subjects(v.LABEL).tolist()}
        ranked = sorted((p not in called, -self._naming_worth(facts[p]), terms[p], p) for p in used)
        return [(p, not is_other) for is_other, worth, _, p in ranked if worth or not is_other]

    def _naming_worth(self, pairs: Relation) -> float:
        """0 unless most values are words that one thing alone has. More for a property that is common and short."""
        if pairs not in _NAMING_WORTH:
            values = distinct(pairs.columns[1])
            texts = self._terms.decode(values[self._terms.kinds[values] == Kind.LITERAL])
            texts = texts.filter(texts.str.contains(r'^"[^"]*\p{L}{2}') & ~texts.str.contains(r'^"[^ "]*[@/]'))
            is_naming = 2 * len(texts) > len(pairs) and 2 * len(distinct(pairs.columns[0])) > len(pairs)
            _NAMING_WORTH[pairs] = len(texts) ** 2 / int(texts.str.len_chars().sum()) if is_naming else 0
        return _NAMING_WORTH[pairs]

    def labels(self, ids: Ints) -> list[str]:
        """Or else the value of a property that is called a name, or if the IRI is a mere number, that works as one."""
        facts, terms = self._asserted, self._terms
        found = naming.labels(facts, terms, ids, self._labelling).to_numpy().copy()
        is_numbered = naming.ends(terms.decode(ids)).str.contains(r"\d|^_:").to_numpy()
        for p, is_called in self._stand_ins(ids[found == ""]):
            if len(rows := np.flatnonzero((found == "") & (is_numbered | is_called))):
                texts = naming.labels(facts, terms, ids[rows], [p])
                found[rows] = texts if is_called else texts.str.replace(rf"^(.{{{_LONGEST}}}).+", "$1…")
        return list(found)

    def all_labels(self, ids: Ints) -> tuple[Ints, Ints]:
        """In every language and with synonyms, as the position of a term and a literal."""
        others = [p for p, is_called in self._stand_ins(ids) if is_called]
        return naming.all_labels(self._asserted, self._terms, ids, list({*self._labelling, *others}))

    def short(self, ids: Ints) -> list[str]:
        ends = naming.ends(self._terms.decode(ids))
        return [label or end for label, end in zip(self.labels(ids), ends, strict=True)]

    def _in_use(self) -> pl.DataFrame:
        """The nodes and the predicates, with the ends of their IRIs."""
        if (dataset := self._snapshot.dataset) not in _IN_USE:
            ids = concat([ints(list(self._asserted.predicates)), self._nodes()])
            ends = self._terms.decode(ids).str.replace(r"^.*[/#:]", "").str.strip_suffix(">")
            _IN_USE[dataset] = pl.DataFrame({"id": ids, "end": ends})
        return _IN_USE[dataset]

    def apart(self, ids: Ints) -> list[str]:
        """Short names. Where another term has the same, each gets as much of its IRI as tells them apart."""
        known = _NAMED.setdefault(self._snapshot.dataset, {}).setdefault(
            (*self._labelling, *naming.user_languages()), {}
        )
        if missing := [x for x in ids.tolist() if x not in known]:
            some = ints([*missing, *self._in_use()["id"][: 0 if known else _AT_ONCE]])
            known |= zip(some.tolist(), self._apart(some), strict=True)
        return [known[x] for x in ids.tolist()]

    def _apart(self, ids: Ints) -> list[str]:
        facts, terms = self._asserted, self._terms
        naming_ones = (facts[p] for p in {*self._labelling, *(p for p, _ in self._stand_ins(ids))})
        others = [pairs.subjects(distinct(pairs.objects(ids))) for pairs in naming_ones]
        unlabelled = self._in_use().filter(pl.col("end").is_in(self.short(ids))).group_by("end").head(_NAMESAKES)
        every = distinct(concat([ids, ints(unlabelled["id"]), *others]))
        shown, texts = (names := self.short(every))[:], terms.decode(every)
        is_literal = terms.kinds[every] == Kind.LITERAL  # a label is no namesake of what it names
        for cut in (r"[^/#:]+/?$", r"[^/#:]+[/#:][^/#:]+/?$", ".+"):
            for row in pl.DataFrame({"name": shown, "is_literal": is_literal}).is_duplicated().arg_true():
                prefixed = abbreviate(texts[row], self._snapshot.prefixes)
                hint = found[0] if (found := re.search(cut, prefixed.strip("<>"))) else prefixed
                shown[row] = hint if hint.endswith(names[row]) else f"{names[row]} ({hint})"
        return [shown[row] for row in every.searchsorted(ids)]

    def of_text(self, text: str) -> str:
        ids = self._terms.find([text])
        return self.apart(ids)[0] if ids[0] >= 0 else abbreviate(text, self._snapshot.prefixes)

    def described(self, ids: Ints) -> list[str]:
        """Prefixed names, each with its label."""
        return list(map(described, map(self._snapshot.show, ids.tolist()), self.labels(ids)))
