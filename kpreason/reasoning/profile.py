"""The class expressions that OWL 2 RL can use only in part."""

from collections import defaultdict

from kpreason.model import vocabulary as v
from kpreason.model.facts import Facts
from kpreason.model.terms import Kind, Terms
from kpreason.reasoning.lists import items

_COUNTING = "owl:cardinality owl:minCardinality owl:qualifiedCardinality owl:minQualifiedCardinality owl:hasSelf"
_NEVER_CONCLUDED = f"owl:someValuesFrom owl:unionOf owl:oneOf {_COUNTING}"
_NEVER_RECOGNISED = f"owl:allValuesFrom owl:complementOf owl:maxCardinality owl:maxQualifiedCardinality {_COUNTING}"


class Faults:
    def __init__(self, asserted: Facts, terms: Terms) -> None:
        self._asserted, self._terms = asserted, terms
        self._unusable = {False: terms.named(_NEVER_RECOGNISED).tolist(), True: terms.named(_NEVER_CONCLUDED).tolist()}
        self._links: dict[int, list[tuple[int, int]]] = defaultdict(list)
        for s, p, o in asserted.only({*self._unusable[False], *self._unusable[True], v.INTERSECTION_OF}):
            self._links[s].append((p, o))

    def of(self, expression: int, concluded: bool) -> list[str]:
        """Why RL cannot use the expression as a superclass (`concluded`), or as a subclass."""
        terms = self._terms
        faults, seen, stack = set(), set(), [(expression, concluded)]
        while stack:
            node, above = item = stack.pop()
            if item in seen or (node != expression and terms.kinds[node] != Kind.BLANK):
                continue
            seen.add(item)
            for p, o in self._links[node]:
                if p in self._unusable[above] or (p in v.CARDINALITIES and terms[o][:3] not in ('"0"', '"1"')):
                    place = "superclass" if above else "subclass"
                    faults.add(f"owl:{terms[p][len(v.OWL) + 1 : -1]} as a {place} is outside OWL 2 RL")
                if p in (v.UNION_OF, v.INTERSECTION_OF):
                    stack += [(part, above) for part in items(self._asserted, o)]
                elif p in (v.SOME_VALUES_FROM, v.ALL_VALUES_FROM, v.COMPLEMENT_OF):
                    stack.append((o, above != (p == v.COMPLEMENT_OF)))
        return sorted(faults)
