"""From the terms of a store to the names that users read."""

import re
from collections.abc import Sequence
from functools import cached_property, partial

import numpy as np
import polars as pl

from kpreason.compute.arrays import NONE, Ints, concat, distinct, ints
from kpreason.compute.memo import Memo
from kpreason.model import naming
from kpreason.model import vocabulary as v
from kpreason.model.facts import Relation
from kpreason.model.tables import described
from kpreason.model.terms import Kind, abbreviate
from kpreason.runs.lookup import Lookup
from kpreason.runs.settings import last_predicting
from kpreason.store.snapshot import Snapshot

_NAME_LIKE = r"(?i)[/#:](has|full|display|pref|preferred)?_?(name|title|label|caption|heading)>$"
_LONGEST, _NAMESAKES = 80, 20
_AT_ONCE = 500
"""Naming so many terms costs little more than naming one."""
_NAMING_WORTH, _NAMED, _IN_USE = Memo[float](), Memo[dict[int, str]](), Memo[pl.DataFrame]()


class Names:
    """`naming` replaces the last `--label-property`."""

    def __init__(self, snapshot: Snapshot, naming: Sequence[str] | None = None) -> None:
        self._snapshot, self._terms, self._asserted = snapshot, snapshot.terms, snapshot.dataset.asserted
        self._naming = naming

    @cached_property
    def _labelling(self) -> list[int]:
        """The user's own properties for names, and then the standard ones."""
        named = last_predicting(self._snapshot.meta).label_properties if self._naming is None else self._naming
        own = Lookup(self._snapshot, lenient=True).properties(named) if named else NONE
        return [*own.tolist(), *naming.naming_properties(self._terms).tolist()]

    def _stand_ins(self, ids: Ints) -> list[tuple[int, bool]]:
        """The other properties of these terms that could name them, the best first, and whether each is called so."""
        facts, terms = self._asserted, self._terms
        used = [p for p in facts.predicates if (terms.kinds[facts[p].objects(ids)] == Kind.LITERAL).any()]
        called = {*naming.matching(facts, terms, _NAME_LIKE), *facts[v.SUBPROPERTY_OF].subjects(v.LABEL).tolist()}
        worths = {p: _NAMING_WORTH.of(facts[p], partial(self._naming_worth, facts[p])) for p in used}
        ranked = sorted((p not in called, -worths[p], terms[p], p) for p in used)
        return [(p, not is_other) for is_other, worth, _, p in ranked if worth or not is_other]

    def _naming_worth(self, pairs: Relation) -> float:
        """0 unless most values are words that one thing alone has. More for a property that is common and short."""
        values = distinct(pairs.columns[1])
        texts = self._terms.decode(values[self._terms.kinds[values] == Kind.LITERAL])
        texts = texts.filter(texts.str.contains(r'^"[^"]*\p{L}{2}') & ~texts.str.contains(r'^"[^ "]*[@/]'))
        is_naming = 2 * len(texts) > len(pairs) and 2 * len(distinct(pairs.columns[0])) > len(pairs)
        return len(texts) ** 2 / int(texts.str.len_chars().sum()) if is_naming else 0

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

        def listed() -> pl.DataFrame:
            ids = concat([ints(list(self._asserted.predicates)), Lookup(self._snapshot).nodes()])
            ends = self._terms.decode(ids).str.replace(r"^.*[/#:]", "").str.strip_suffix(">")
            return pl.DataFrame({"id": ids, "end": ends})

        return _IN_USE.of(self._snapshot.dataset, listed)

    def apart(self, ids: Ints) -> list[str]:
        """Short names. Where another term has the same, each gets as much of its IRI as tells them apart."""
        known = _NAMED.of(self._snapshot.dataset, dict, (*self._labelling, *naming.user_languages()))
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
