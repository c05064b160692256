"""Triples in Turtle for people, with anonymous class expressions and lists written out."""

import re
from collections.abc import Callable

from kpreason.compute.arrays import ints
from kpreason.model import vocabulary as v
from kpreason.model.facts import Triple
from kpreason.model.terms import Kind
from kpreason.model.vocabulary import SH
from kpreason.reasoning.closure import Closure

_MOST_ITEMS = 8
_PROSE = {f"<{SH}{name}>" for name in ("message", "name", "description")}


def with_plain_numbers(text: str) -> str:
    return re.sub(rf'"([\d+-]+|[\d+-]*\.\d+|true|false)"\^\^<{v.XSD}(integer|decimal|boolean)>', r"\1", text)


class Turtle:
    def __init__(self, closure: Closure, show: Callable[[int], str]) -> None:
        self._closure, self._show = closure, show
        terms = closure.terms
        spaces = f"<{v.OWL}", f"<{v.XSD}", f"<{SH}"
        self._structural = [
            p for p in closure.asserted.predicates if terms[p].startswith(spaces) and terms[p] not in _PROSE
        ]
        self._structural = terms.ordered(ints(self._structural)).tolist()
        self._structural.sort(key=lambda p: p != v.ON_PROPERTY)
        self._written: dict[tuple[int, int], str] = {}

    def triple(self, triple: Triple) -> str:
        s, p, o = triple
        defines = p in self._structural and p not in (v.EQUIVALENT_CLASS, v.DISJOINT_WITH, v.SAME_AS, v.DIFFERENT_FROM)
        subject = "[]" if defines and self._closure.terms.kinds[s] == Kind.BLANK else self.term(s)
        return f"{subject} {'a' if p == v.TYPE else self._show(p)} {self.term(o)}"

    def term(self, term: int, depth: int = 3) -> str:
        if self._closure.terms.kinds[term] != Kind.BLANK:
            return self._show(term)
        if (term, depth) not in self._written:
            self._written[term, depth] = self._anonymous(term, depth)
        return self._written[term, depth]

    def _anonymous(self, node: int, depth: int) -> str:
        closure = self._closure
        if len(items := closure.lists.members(ints([node])).tolist()):
            shown = [self.term(item, depth - 1) for item in items[:_MOST_ITEMS]] if depth > 0 else []
            return f"( {' '.join(shown)}{' …' if len(shown) < len(items) else ''} )"
        links = [
            (p, o)
            for p in self._structural
            if p not in (v.EQUIVALENT_CLASS, v.DISJOINT_WITH, v.SAME_AS, v.DIFFERENT_FROM)
            for o in closure.asserted[p].objects(node).tolist()
        ]
        if not links:
            return self._show(node)
        if depth <= 0:
            return "[ … ]"
        return f"[ {' ; '.join(f'{self._show(p)} {self.term(o, depth - 1)}' for p, o in links[:_MOST_ITEMS])} ]"
