"""Products and quotients of decimals that Oxigraph leaves unbound, such as 0/19.99 and 1/3*850.5."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction
from typing import Any

import pyoxigraph as ox

from kpreason.model.vocabulary import KP, XSD
from kpreason.store.sparql.syntax import Clause, Edit, edge, edited, leaves, parse_query

_PLACES = 18
"""Of Oxigraph's decimals."""
_OPERAND = r"(?:f?\(|[?0]|'\^\^f)"
_CHAIN = re.compile(rf"{_OPERAND}(?:\*-?{_OPERAND})+")
"""Over one sign for each part of a bracket, as `_sign` gives it."""
_SIGNS = {"VARIABLE": "?", "NUMBER": "0", "STRING": "'", "IRI": "f", "NAME": "f", "KEYWORD": "f"}
_WIDENING = [XSD + name for name in ("integer", "decimal", "float", "double")]


def with_fallbacks(query: str) -> str:
    """Each chain of * and / is worked out by `FUNCTIONS` wherever Oxigraph gives no value for it."""
    if not re.search(r"(?s)\(.*[*/]", query):
        return query
    clause = parse_query(query, {})
    return edited(query, 0, len(query), _edits(clause, clause.tree))


def _sign(part: Any) -> str:
    if not isinstance(part, str):
        return str(part.children[0]) if part.data == "group" else " "
    if part.upper() in ("DISTINCT", "IN", "AS"):
        return " "
    return _SIGNS.get(getattr(part, "type", "")) or {"*": "*", "/": "*", "+": "-", "-": "-", "^": "^"}.get(part, " ")


def _edits(clause: Clause, tree: Any) -> Iterator[Edit]:
    parts, done = tree.children, 0
    signs = " " + "".join(map(_sign, parts[1:]))
    for chain in _CHAIN.finditer(signs) if parts and parts[0] == "(" else ():
        own = parts[chain.start() : chain.end()]
        tokens: Iterator[Any] = (t for part in own for t in ([part] if isinstance(part, str) else leaves(part)))
        if not any(token.type in ("VARIABLE", "NUMBER", "STRING") for token in tokens):
            continue  # a property path
        yield from _within(clause, parts[done : chain.start()])
        start, stop, done = edge(own[0], 0).start_pos or 0, edge(own[-1], -1).end_pos or 0, chain.end()
        operators = [(p.start_pos, p.end_pos, f', "{p}", ') for p in own if p in ("*", "/")]
        arguments = edited(clause.request, start, stop, [*operators, *_within(clause, own)])
        yield start, stop, f" COALESCE({clause.request[start:stop]}, <{KP}product>({arguments}))"
    yield from _within(clause, parts[done:])


def _within(clause: Clause, parts: list[Any]) -> Iterator[Edit]:
    return (edit for part in parts if not isinstance(part, str) for edit in _edits(clause, part))


def _product(*chain: Any) -> ox.Literal | None:
    """Of numbers with "*" or "/" between them."""
    with suppress(AttributeError, ValueError, ArithmeticError):  # which SPARQL leaves unbound, too
        widest = max(_WIDENING.index(number.datatype.value) for number in chain[::2])
        if widest > 1:
            chain = tuple(term if i % 2 else ox.Literal(float(term.value)) for i, term in enumerate(chain))
        value = Fraction(chain[0].value)
        for operator, number in zip(chain[1::2], map(Fraction, (term.value for term in chain[2::2])), strict=True):
            value, widest = (value * number, widest) if operator.value == "*" else (value / number, max(widest, 1))
        whole, rest = divmod(int(abs(value) * 10**_PLACES), 10**_PLACES)
        exact = f"{'-' * (value < 0)}{whole}" + f".{rest:0{_PLACES}}" * widest
        return ox.Literal(repr(float(value)) if widest > 1 else exact, datatype=ox.NamedNode(_WIDENING[widest]))
    return None


FUNCTIONS: dict[ox.NamedNode, Any] = {ox.NamedNode(KP + "product"): _product}
